"""The changes and checkpoints that the first release stored still show, and can be undone."""

import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

from features.support import repositories
from features.support.remote import Remote
from features.support.waiting import eventually_equal
from tripod.app.workspace.checkpoints.snapshots import Snapshots

# A project and its home after three turns of pi: one during whose command the user saved a file,
# one that was undone, and one that a SIGKILL cut short.
ARCHIVE = Path(repositories.__file__).with_name("checkpoints") / "0.1.0.tar.gz"


def unpack(world):
    with tarfile.open(ARCHIVE) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            (file := world.root / member.name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(archive.extractfile(member).read())
    (folder,) = world.home.glob("checkpoints/*")
    folder.rename(Snapshots(world.home, world.project).folder)
    with closing(sqlite3.connect(world.home / "store.db")) as store, store:
        ((id, old),) = store.execute("SELECT id, project FROM conversations WHERE used")
        store.execute("UPDATE conversations SET project = ?", (str(world.project),))
        store.execute("UPDATE entries SET body = replace(body, ?, ?)", (old, str(world.project)))
    return id


def test_its_turns_its_undo_and_its_unfinished_turn_are_shown_and_undone(world):
    id = unpack(world)
    world.start()
    chat = Remote(world, address=f"/c/{id}")
    chat.act("seen")
    eventually_equal(lambda: len(chat.entries("changes")), 4)
    first, _, undo, interrupted = (entry["id"] for entry in chat.entries("changes"))
    page = chat.request("GET", chat.address).text
    assert all(heading in page for heading in ("3 files changed", "You undid changes: 1 file"))
    assert "mine" in chat.request("GET", f"{chat.address}/review", params={"entry": first}).text

    for entry in (first, undo, interrupted):
        chat.undo(entry=entry)
    assert {file.name: file.read_text().strip() for file in world.project.iterdir()} == {
        "edited": "old",
        "redirected": "old",
        "saved": "mine",
        "undone": "new",
    }
