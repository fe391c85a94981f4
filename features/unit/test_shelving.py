"""Listing a real store, and purging what was deleted from it."""

import asyncio
import time
from contextlib import closing

from features.support.shelf import Shelf
from tripod.app.store import listing
from tripod.app.store.purging import GRACE_HOURS, can_be_restored, purge
from tripod.app.store.rows import Changes, SessionRow
from tripod.app.store.store import Store


def test_pages_miss_and_repeat_nothing_when_times_are_equal(tmp_path):
    with closing(Shelf(tmp_path / "store.db")) as shelf:
        for id in "abcde":
            shelf.add(id, active=7)
        shelf.add("archived", active=7, archived=True)
        shelf.add("deleted", active=7, deleted=1)
        pages, after = [], listing.START
        while page := listing.listed(shelf.snapshot, 2, after):
            pages.append("".join(row.id for row in page))
            after = (page[-1].active, page[-1].id)
        assert pages == ["ed", "cb", "a"]
        assert [row.id for row in listing.listed(shelf.snapshot, 9, archived=True)] == ["archived"]


def test_after_the_grace_period_only_the_record_of_the_session_is_left(tmp_path):
    files, long_ago = tmp_path / "attachments", time.time() - (GRACE_HOURS + 1) * 3600
    with closing(Shelf(tmp_path / "store.db")) as shelf, closing(Store(tmp_path / "store.db")) as store:
        old = shelf.add("old", title="Quince", said=["quince"] * 250, deleted=long_ago)
        shelf.save(old, Changes(sessions={"s": SessionRow("plain", "s", "old")}))
        recent = shelf.add("recent", said=["pear"], deleted=time.time() - 3600)
        shelf.add("kept", said=["apple"])
        for id in ("old", "recent", "kept"):
            (files / id).mkdir(parents=True)
            (files / id / "note.txt").touch()

        asyncio.run(purge(store, files))

        assert (can_be_restored(old), can_be_restored(recent)) == (False, True)
        assert sorted(folder.name for folder in files.iterdir()) == ["kept", "recent"]
        for table in ("conversations", "titles", "entries", "search"):
            assert shelf.database.execute(f"SELECT count(*) FROM {table}").fetchone() == (2,)
        assert shelf.snapshot.session("plain", "s")
