"""A message reaches the agent once, however often it is posted."""

from concurrent.futures import ThreadPoolExecutor

from features.support.remote import Remote
from features.support.waiting import eventually_equal


def test_posting_again_sends_nothing_whether_at_once_held_or_after_a_restart(world):
    world.add_fake("pi")
    world.start()
    chat = Remote(world, "pi")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: chat.send("First", id="first"), range(4)))
    chat.until("idle")
    chat.request("POST", f"{chat.address}/entries/{chat.entries('user')[0]['id']}/send", status=409)

    chat.send("@@hold gate @@say Done")
    chat.until("working")
    for _ in range(2):
        chat.act("messages", id="held", text="Held", hold="1")
    assert len(chat.export()["held"]) == 1
    world.release("gate")
    eventually_equal(world.prompts, ["First", "@@hold gate @@say Done", "Held"])
    chat.until("idle")

    world.server.stop()
    world.start()
    chat.send("First", id="first")
    chat.turn("Last")
    assert world.prompts() == ["First", "@@hold gate @@say Done", "Held", "Last"]
