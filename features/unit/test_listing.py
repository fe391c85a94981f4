"""Listing a real store, and purging what was deleted from it."""

import asyncio
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from features.support.shelf import Shelf
from tripod.app.store import listing
from tripod.app.store.purging import GRACE_HOURS, can_be_restored, purge
from tripod.app.store.rows import Changes, SessionRow
from tripod.app.store.store import Store
from tripod.app.web.pagination import Pager


def test_pages_miss_and_repeat_nothing_when_times_are_equal(tmp_path):
    with closing(Shelf(tmp_path / "store.db")) as shelf:
        for id in "abcde":
            shelf.add(id, active=7)
        shelf.add("archived", active=7, archived=True)
        shelf.add("deleted", active=7, deleted=1)
        pages, after = [], listing.START
        while page := listing.listed(shelf.db, 2, after):
            pages.append("".join(row.id for row in page))
            after = (page[-1].active, page[-1].id)
        assert pages == ["ed", "cb", "a"]
        assert [row.id for row in listing.listed(shelf.db, 9, archived=True)] == ["archived"]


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
        assert shelf.db.session("plain", "s")


_FIELDS = st.fixed_dictionaries(
    {"project": st.sampled_from(["/a", "/b", "/c"]), "leg": st.sampled_from(["one", "two"])}
    | dict.fromkeys(("used", "imported", "archived", "deleted"), st.booleans())
)


@given(st.lists(_FIELDS, max_size=10))
def test_a_group_is_as_recent_as_its_latest_conversation_that_is_not_archived(conversations):
    with TemporaryDirectory() as folder, closing(Shelf(Path(folder, "store.db"))) as shelf:
        rows = [shelf.add(str(time), active=time, **fields) for time, fields in enumerate(conversations, 1)]
        shown = [row for row in rows if (row.used or row.imported) and not row.deleted]
        for groups, key in ((listing.projects, "project"), (listing.agents, "leg")):
            latest = {getattr(row, key): 0 for row in shown}
            latest |= {getattr(row, key): row.active for row in shown if not row.archived}
            found = groups(shelf.db)
            assert {group.key: group.active for group in found} == latest
            assert [group.active for group in found] == sorted(latest.values(), reverse=True)


@pytest.mark.parametrize("query", [listing.projects, listing.agents, partial(listing.listed, limit=5)])
def test_listing_is_no_more_work_with_more_conversations(tmp_path, query):
    def steps_with(count):
        with closing(Shelf(tmp_path / f"{count}.db")) as shelf:
            for number in range(count):
                shelf.add(str(number), active=number, project=f"/{number % 3}")
            steps = []
            shelf.database.set_progress_handler(lambda: steps.append(1), 1)
            assert query(shelf.db)
            return len(steps)

    assert steps_with(200) == steps_with(10)


@pytest.mark.parametrize(
    ("answers", "opened", "has_older"),
    [
        (["short"] * 40, 40, True),
        (["short"] * 9, 9, False),
        (["line\n" * 60] * 9, 2, True),
        (["w" * 20_000] * 2, 1, True),
    ],
)
def test_a_page_opens_on_a_few_screens_of_entries(tmp_path, answers, opened, has_older):
    with closing(Shelf(tmp_path / "store.db")) as shelf:
        shelf.add("c", said=answers)
        stretch = Pager(shelf.db, "c").first_page(None)
    first = len(answers) - opened + 1
    assert [row.position for row in stretch.rows] == list(range(first, len(answers) + 1))
    assert stretch.older == (first if has_older else None)
