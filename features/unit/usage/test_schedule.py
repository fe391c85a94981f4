"""What becomes of a schedule, and of the totals, as a conversation is handed over, deleted or left."""

import asyncio
import json
import signal
import time
from contextlib import closing

from features.support.remote import Remote
from features.support.waiting import eventually_equal
from features.unit.usage.test_real_usage import in_store
from tripod.app.store.store import Store
from tripod.app.web.lifetime import Lifetime


def schedule(world, chat, moment):
    stop = json.dumps({"position": 1000, "resets_at": moment, "is_scheduled": True})
    changes = "carry_on_at = ?, details = json_set(details, '$.limit_stop', json(?))"
    in_store(world, f"UPDATE conversations SET {changes} WHERE id = ?", moment, stop, chat.address[3:])


def test_a_schedule_ends_with_a_handover_a_deletion_or_a_day_of_lateness(world):
    world.add_fake("Claude Code")
    world.start()
    handed, deleted, late, kept = chats = [Remote(world, "claude") for _ in range(4)]
    for chat in chats:
        chat.turn("@@say One")
    world.server.stop(signal.SIGTERM)
    for chat in chats:
        schedule(world, chat, time.time() + (-25 if chat is late else 1) * 3600)
    spent = in_store(world, "SELECT sum(amount) FROM spending")[0][0]
    assert spent

    world.start()
    eventually_equal(lambda: ["did not carry on" in text for text in late.notices()], [True])
    deleted.act("filing", action="delete")
    assert in_store(world, "SELECT sum(amount) FROM spending") == [(spent,)]
    handed.act("handover", agent="claude", brief="Go on")
    assert in_store(world, "SELECT id FROM conversations WHERE carry_on_at") == [(kept.address[3:],)]
    work = kept.post("/api/work").json()
    assert (work["others"], ["after a usage limit" in line for line in work["scheduled"]]) == ([], [True])
    assert len(late.entries("user")) == 1
    kept.request("GET", "/usage/totals", 400, params={"today": "0001-01-01", "starts": "1,2"})
    kept.request("POST", f"{kept.address}/carry-on", 400, data={"choice": "soon"})

    world.server.stop(signal.SIGTERM)
    with closing(Store(world.home / "store.db")) as store:
        lifetime = Lifetime(None, store, in_background=True)
        asyncio.run(store.read(lifetime._catch_up))
    assert lifetime._at_work == {kept.address[3:]}, "a background server would not stay for it"
