"""A store's file: damaged, foreign, unwritable, or in an older format."""

import ctypes
import gzip
import json
import os
import sqlite3
import stat
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from features.support.server import TRIPOD
from features.support.shelf import Shelf
from tripod.app.cli.main import main
from tripod.app.conversation.model.status import Status
from tripod.app.history.export import as_json
from tripod.app.store import schema
from tripod.app.store.opening import connect, open_for_writing
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.schema import StoreError
from tripod.app.store.search import search
from tripod.app.web.render.templates import EntryRenderer

FIXTURES = Path(__file__).parents[1] / "support" / "stores"
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIPOD_HOME", str(tmp_path))
    monkeypatch.setenv("TRIPOD_AGENT_PATH", "")
    with closing(Shelf(tmp_path / "store.db")) as shelf:
        shelf.add("kept", title="Kept", asked=["A word"])
    return tmp_path / "store.db"


def run_sql(path, script):
    with closing(connect(path)) as database:
        database.executescript(script)


def emptied_beside_its_log(path):
    path.write_bytes(b"")
    Path(f"{path}-wal").write_bytes(b"the only copy")


HARMS = {
    "overwritten": (lambda path: path.write_bytes(b"junk" * 2000), "is damaged"),
    "cut short": (lambda path: os.truncate(path, 5000), "is damaged"),
    "emptied": (emptied_beside_its_log, "is damaged"),
    "newer": (lambda path: run_sql(path, "PRAGMA user_version = 999"), "newer Tripod"),
    "foreign": (lambda path: (path.unlink(), run_sql(path, "CREATE TABLE mine (a)")), "another program's"),
}


@pytest.mark.parametrize(("harm", "cause"), HARMS.values(), ids=HARMS)
def test_a_store_that_cannot_be_opened_is_named_and_left_alone(store, capsys, harm, cause):
    harm(store)
    before = {file: file.read_bytes() for file in store.parent.iterdir()}
    assert main(["--no-open", "--port", "0"]) == 1
    said = capsys.readouterr().err
    assert (cause in said, str(store) in said) == (True, True), said
    assert {file: file.read_bytes() for file in before} == before


def obey_permissions():
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) == 0


@pytest.mark.parametrize("locked", [".", "store.db"])
def test_a_read_only_home_is_named_and_still_reads(store, locked):
    def tripod(*words):
        return subprocess.run([TRIPOD, *words], capture_output=True, text=True, preexec_fn=obey_permissions)

    (store.parent / locked).chmod(0o500)
    served, listed = tripod("--no-open", "--port", "0"), tripod("list")
    (store.parent / locked).chmod(0o700)
    assert (served.returncode, "Permission denied" in served.stderr) == (1, True), served.stderr
    assert "Kept" in listed.stdout


def facts(path):
    with closing(sqlite3.connect(path)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        (title,) = database.execute("SELECT title FROM conversations").fetchone()
        return database.execute("PRAGMA user_version").fetchone()[0], "added" in tables, title


@pytest.mark.parametrize("last_step", ["", "NONSENSE;"])
def test_a_migration_is_backed_up_first_and_is_all_or_nothing(store, monkeypatch, last_step):
    old = schema.FORMAT
    monkeypatch.setattr(schema, "FORMAT", old + 2)
    monkeypatch.setattr(schema, "MIGRATIONS", {old: "CREATE TABLE added (a);", old + 1: last_step})
    if last_step:
        with pytest.raises(StoreError, match="NONSENSE"):
            open_for_writing(store)
    else:
        open_for_writing(store).close()
    backup = store.with_name(f"store.db.format-{old}")
    assert (facts(backup), stat.S_IMODE(backup.stat().st_mode)) == ((old, False, "Kept"), 0o600)
    assert facts(store) == ((old, False, "Kept") if last_step else (old + 2, True, "Kept"))


def holds(whole, part):
    """Later releases may add fields."""
    if isinstance(part, dict):
        return all(holds(whole.get(key), value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def layout(database):
    return sorted(
        (table, [column[1:3] for column in database.execute(f"PRAGMA table_info({table})")])
        for (table,) in database.execute("SELECT name FROM sqlite_master").fetchall()
    )


@pytest.mark.parametrize("number", range(1, schema.FORMAT + 1))
def test_every_format_opens_whole(tmp_path, number):
    (tmp_path / "old.db").write_bytes(gzip.decompress((FIXTURES / f"{number}.db.gz").read_bytes()))
    with (
        closing(open_for_writing(tmp_path / "old.db")) as old,
        closing(open_for_writing(tmp_path / "new")) as new,
    ):
        assert layout(old) == layout(new)
        db = ReadTransaction(old)
        for id, export in json.loads(gzip.decompress((FIXTURES / f"{number}.json.gz").read_bytes())).items():
            assert holds(json.loads(as_json(db, id)), export)
            row, entries = db.conversation(id), db.entries(id, "1 ORDER BY position")
            assert Status.from_json(row.details).title == row.summary.title
            assert "could not draw" not in EntryRenderer(row.summary).entries(entries, [])
        assert search(db, "tangerine")
