"""An agent is started to list its sessions only when they have changed."""

import asyncio
import sqlite3
from contextlib import closing
from unittest.mock import Mock

import pytest

from features.support.core import LEGS
from tripod.app.history import listing_cache
from tripod.app.history.listing import ListingReport
from tripod.app.history.listing_cache import ListingCache, fingerprint
from tripod.app.store.store import Store


def append(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as session:
        session.write("{}\n")


def insert(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS session (id, title, time_updated)")
        database.execute("INSERT INTO session VALUES (random(), '', 1)")


CHANGES = {
    "claude": (append, ".claude/projects/-shop/one.jsonl"),
    "pi": (append, ".pi/agent/sessions/--shop--/then_one.jsonl"),
    "opencode": (insert, ".local/share/opencode/opencode.db"),
}


@pytest.mark.parametrize("id", CHANGES)
def test_a_listing_holds_through_a_restart_until_a_session_changes(tmp_path, monkeypatch, id):
    leg, (change, name) = LEGS[id], CHANGES[id]
    services = Mock(home=tmp_path, launcher=Mock(environment_for=lambda project: {"HOME": str(tmp_path)}))
    report = ListingReport(leg, "listed", 7)
    monkeypatch.setattr(listing_cache, "list_sessions", lambda *_: asyncio.sleep(0, report))

    async def check():
        with closing(Store(tmp_path / "store.db")) as store:
            change(tmp_path / name)
            assert await ListingCache(store, services).unchanged(leg, "/shop") is None
            await ListingCache(store, services).list(leg, "/shop")
            cache = ListingCache(store, services)
            assert [await cache.unchanged(leg, one) for one in ("/shop", "/other")] == [report, None]
            change(tmp_path / name)
            assert await cache.unchanged(leg, "/shop") is None

    asyncio.run(check())


def test_sessions_that_may_be_elsewhere_are_always_listed(tmp_path):
    environment, leg = {"HOME": str(tmp_path)}, LEGS["pi"]
    assert fingerprint(leg, environment)
    assert not fingerprint(leg, environment | {"TRIPOD_ADAPTER_PI": "/own"})
    (folder := tmp_path / ".pi" / "agent").mkdir(parents=True)
    (folder / "settings.json").write_text('{"sessionDir": "/elsewhere"}')
    assert not fingerprint(leg, environment)
