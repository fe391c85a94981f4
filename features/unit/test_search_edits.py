"""Search finds the call whose edit wrote a word."""

import asyncio
import gzip
from contextlib import closing
from pathlib import Path

from features.support.core import Core
from features.support.shelf import Shelf
from tripod.app.conversation.reindexing import reindex
from tripod.app.store import indexing
from tripod.app.store.read_only import read_only
from tripod.app.store.search import search
from tripod.app.store.store import Store

FORMAT_1 = Path(__file__).parents[1] / "support" / "stores" / "1.db.gz"


def test_an_edit_is_found_by_what_it_wrote_and_not_by_the_rest_of_the_file(tmp_path):
    core = Core("plain").open()
    core.answer(core.send("Go"))
    diff = {"type": "diff", "path": "/a.txt", "oldText": "kept\nold\n", "newText": "kept\nquokka\n"}
    core.update("tool_call", toolCallId="1", kind="edit", status="completed", content=[diff])
    (call,) = core.rows("tool")
    with closing(Shelf(tmp_path / "store.db")) as shelf:
        shelf.save(core.machine.summary, core.stored)
        (hit,) = search(shelf.db, "quokka")
        assert (hit.entry, hit.snippet[slice(*hit.marks[0])]) == (call.id, "quokka")
        assert not search(shelf.db, "kept")


def test_edits_that_format_1_stored_are_indexed_once(tmp_path, monkeypatch):
    def calls():
        with read_only(file) as db:
            hits = search(db, "second")
            return {
                hit.conversation.id for hit in hits if db.entry(hit.conversation.id, hit.entry).kind == "tool"
            }

    (file := tmp_path / "store.db").write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    monkeypatch.setattr(indexing, "_CALLS_A_BATCH", 2)
    assert calls() == set()
    with closing(Store(file)) as store:
        asyncio.run(reindex(store))
        assert calls() == {"claude-tools", "pi-tools", "opencode-tools"}
        assert (
            asyncio.run(store.write(lambda database: indexing.reindex_some_calls(database, 0, str))) is None
        )
