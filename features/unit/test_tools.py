"""Tripod's own tools, with each real agent."""

import json
import re
import subprocess

import httpx
import pytest

from features.support.remote import Remote
from features.support.waiting import eventually_equal
from tripod.legs import BUILT_IN

LEGS = {leg.id: leg for leg in BUILT_IN[:3]}


def call(leg, name, **arguments):
    # The model would otherwise obey the directives that are meant for a child.
    text = json.dumps(arguments).replace("@@", "\\u0040@")
    return f"@@tool {LEGS[leg].gate.mcp_tool_name.format('tripod', name)} {text}"


def start(world, *legs):
    world.add_real(*(LEGS[leg].name for leg in legs))
    world.start()


def last_result(chat):
    return chat.entries("agent")[-1]["text"].removeprefix("tool said: ").strip()


def children(world, chat):
    ids = [
        notice["linked_conversation"] for notice in chat.entries("notice") if "Delegated" in notice["text"]
    ]
    return [Remote(world, address=f"/c/{id}") for id in ids]


@pytest.mark.parametrize("leg", LEGS)
@pytest.mark.slow
def test_an_agent_asks_keeps_a_checklist_and_notes_and_delegates(world, leg):
    world.configure('approvals = "ask"')
    start(world, *{leg, "pi"})
    chat = Remote(world, leg)
    chat.send(call(leg, "ask_user", question="Which colour?", options=["Red", "Blue"]))
    question = chat.question()
    assert [option["title"] for option in question["form"]["fields"][0]["options"]] == ["Red", "Blue"]
    chat.act(f"entries/{question['id']}/answer", choice="accept", f0="Blue")
    chat.until("idle")
    assert last_result(chat) == "The user answered: Blue"

    items = [{"text": "Parse", "done": True, "evidence": "3 tests pass"}, {"text": "Print"}]
    chat.turn(f"{call(leg, 'notes', text='Use tabs', kind='lesson')} {call(leg, 'checklist', items=items)}")
    assert [(step["status"], step["evidence"]) for step in chat.entries("plan")[-1]["steps"]] == [
        ("completed", "3 tests pass"),
        ("pending", ""),
    ]

    chat.turn(call(leg, "notes"))
    assert "Use tabs" in last_result(chat)

    chat.send(call(leg, "delegate", agent="pi", task="@@run touch made @@say Made it"))
    assert chat.choose("allow_once")["asker"].startswith("pi: ")
    chat.until("idle")
    assert last_result(chat).startswith("Made it")
    assert (world.project / "made").exists()
    (child,) = children(world, chat)
    assert child.export()["conversation"]["parent"] == chat.address[3:]
    assert "Use tabs" in child.entries("user")[0]["context"][0]
    assert "- [ ] Print" in chat.entries("user")[-1]["context"][0]

    chat.send(call(leg, "delegate", conversation=child.address[3:], task="@@say Again @@hold never"))
    eventually_equal(lambda: world.model.holding, ["never"])
    chat.act("stop")
    for each in (child, chat):
        each.until("idle")
        assert each.notices()[-1] == "Stopped."


@pytest.mark.slow
def test_delegation_is_bounded_and_never_looser(world):
    world.add_fake("Plain")
    world.configure('approvals = "guarded"')
    start(world, "pi")
    chat = Remote(world, "pi")
    chat.turn(call("pi", "delegate", agent="plain", task="Go"))
    assert "Plain would need the approvals “Guarded”" in last_result(chat)
    task = "Go"
    for _ in range(3):
        task = call("pi", "delegate", agent="pi", task=task)
    chat.turn(task)
    assert "Delegation goes only 2 deep" in last_result(chat)
    (child,) = children(world, chat)
    chat.turn(call("pi", "delegate", conversation=children(world, child)[0].address[3:], task="Go"))
    assert "has no child" in last_result(chat)

    chat.act("approvals", approvals="ask")
    chat.send(call("pi", "delegate", conversation=child.address[3:], task="@@run touch made"))
    assert chat.question()["command"] == "touch made"
    child.act("stop")
    chat.until("idle")
    assert not chat.entries("question")[-1]["answer"]
    assert chat.notices()[-1] == "Stopped."

    chat.send(call("pi", "ask_user", question="Still there?"))
    chat.until("waiting")
    world.server.stop()
    assert "ERROR" not in world.log.read_text()


def test_the_key_opens_only_the_tools_of_its_own_conversation_while_its_agent_lives(world):
    world.add_fake("Plain")
    world.start()
    chat, other = Remote(world, "plain"), Remote(world, "plain")
    chat.turn("Hello")
    other.turn("Hello")
    (server,) = world.frames("session/new")[0]["params"]["mcpServers"]
    (key,) = (variable["value"] for variable in server["env"])

    def status(method, path):
        return httpx.request(
            method, world.server.origin + path, headers={"Authorization": f"Bearer {key}"}, trust_env=False
        ).status_code

    assert (
        status("GET", chat.address)
        == status("POST", f"{chat.address}/stop")
        == status("GET", "/stream")
        == 401
    )
    # An agent that takes no HTTP servers is given them on stdio.
    with subprocess.Popen(
        [server["command"], *server["args"]],
        env={"TRIPOD_TOOLS_KEY": key},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as bridge:

        def ask(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=bridge.stdin,
                flush=True,
            )
            return json.loads(bridge.stdout.readline())

        tools = ask("tools/list")["result"]["tools"]
        assert [tool["name"] for tool in tools] == ["ask_user", "checklist", "notes", "delegate"]
        assert len(json.dumps(tools)) < 2000
        unproven = ask("tools/call", name="checklist", arguments={"items": [{"text": "A", "done": True}]})[
            "result"
        ]
        assert unproven["isError"]
        assert "no evidence" in unproven["content"][0]["text"]
        ask("tools/call", name="checklist", arguments={"items": [{"text": "A"}]})
        assert sorted(len(one.entries("plan")) for one in (chat, other)) == [0, 1]
        chat.send("/btw The user's own words")
        for is_refused in (True, False):
            rewriting = ask("tools/call", name="notes", arguments={"id": 1, "text": "Mine"})["result"]
            assert rewriting["isError"] == ("own words" in rewriting["content"][0]["text"]) == is_refused
        for one in (chat, other):
            one.act("filing", action="delete")
        assert "401" in ask("tools/list")["error"]["message"]


def test_notes_reach_new_conversations_in_a_bounded_index_and_an_addressed_one_its_reader(world):
    world.add_fake("pi")
    world.start()
    chat = Remote(world, "pi")
    chat.turn("Hello")
    for number in range(12):
        for _ in range(2):
            chat.send(f"/btw lesson: Number {number} {'x' * 500}", id=f"note-{number}")
    assert world.prompts() == ["Hello"]
    fresh = Remote(world, "pi")
    for text in ("First", "Second"):
        fresh.turn(text)
    (index,), nothing = (message["context"] for message in fresh.entries("user"))
    assert re.findall(r"lesson, by the user\): Number (\d+)", index) == [
        str(number) for number in range(11, 1, -1)
    ]
    assert (len(index) < 2500, nothing) == (True, [])

    chat.act("notes", kind="blocker", text="The API is down", to=fresh.address[3:])
    world.server.stop()
    world.start()
    fresh.turn("Third")
    assert "The API is down" in fresh.entries("user")[-1]["context"][0]
