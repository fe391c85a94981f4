"""With the real agents: what the model receives after an edit, a retry, a return and a refusal."""

import json
import re
from uuid import uuid4

import pytest

from features.support import terminal
from features.support.remote import Remote
from features.support.sandboxes import prepare
from features.support.waiting import eventually_equal
from features.unit.test_context import NAMES, Chat, agents, asking

slow = pytest.mark.slow


def entry_of(chat, kind, text):
    return next(one["id"] for one in chat.entries(kind) if one["text"] == text and not one["abandoned"])


def edit(chat, word, instead):
    chat.act(
        f"entries/{entry_of(chat, 'user', asking(word))}/edit", message_id=uuid4().hex, text=asking(instead)
    )
    chat.settle()


def go_back_to_last_left(chat):
    chat.act(f"entries/{chat.entries('rewind')[-1]['id']}/return")


def requests_of(world):
    return [json.dumps(one.body["messages"]) for one in world.model.requests if one.offers_tools]


@agents("pi")
def test_after_an_edit_the_model_has_all_before_and_nothing_after_and_can_return(world, leg):
    chat = Chat(world, leg)
    chat.say("apple", "berry")
    chat.turn("@@write made.txt quince")
    edit(chat, "berry", "cherry")
    assert chat.model_has() == ["apple", "cherry"]
    assert "APPLE" in chat.last_request()
    assert not re.search("(?i)berry|quince|carrying on", chat.last_request())
    assert (world.project / "made.txt").exists()
    assert list(chat.undo_plan(entry=chat.entries("rewind")[0]["id"])) == ["made.txt"]
    edit(chat, "cherry", "damson")
    assert chat.model_has() == ["apple", "damson"]
    chat.act(f"entries/{chat.entries('rewind')[0]['id']}/return")
    chat.say("elder")
    assert chat.model_has() == ["apple", "berry", "elder"]
    assert chat.page().endswith("rewind -cherry -CHERRY rewind -damson -DAMSON rewind elder ELDER")
    assert chat.notices() == []


@slow
@agents()
def test_an_edited_session_goes_on_in_a_terminal_and_after_a_restart(world, leg):
    chat = Chat(world, leg)
    chat.say("apple", "berry")
    edit(chat, "berry", "cherry")
    session = chat.session
    assert world.server.stop() == 0
    command = {"claude": "claude -p --resume", "pi": "pi -p --session", "opencode": "opencode run --session"}
    terminal.in_terminal(world, *command[leg].split(), session, typed=asking("damson"))
    world.start()
    chat.say("elder")
    assert chat.model_has() == ["apple", "cherry", "damson", "elder"]
    assert chat.page() == "apple APPLE -berry -BERRY rewind cherry CHERRY damson DAMSON elder ELDER"


@slow
@agents()
def test_a_repeated_message_after_a_stopped_turn_is_edited_while_it_runs(world, leg):
    chat = Chat(world, leg)
    chat.say("apple", "apple")
    chat.send("@@run echo quince; sleep 100")
    eventually_equal(lambda: "sleep 100" in str(chat.entries("tool")), True)
    chat.act("stop")
    chat.settle()
    chat.say("apple")
    chat.send("@@say medlar @@hold never")
    eventually_equal(lambda: "medlar" in chat.last_request(), True)
    chat.act(f"entries/{chat.entries('user')[3]['id']}/edit", message_id="edit", text=asking("berry"))
    chat.settle()
    assert chat.last_request().count("APPLE") == 4
    assert "quince" in chat.last_request()
    assert not re.search("medlar|carrying on", chat.last_request())


@slow
@agents()
def test_editing_on_either_side_of_a_compaction(world, leg):
    chat = Chat(world, leg)
    chat.say("apple", "berry")
    chat.turn("/compact")
    chat.say("cherry")
    edit(chat, "cherry", "damson")
    assert "apple" not in chat.model_has()
    assert not re.search("cherry|carrying on a", chat.last_request())
    edit(chat, "berry", "elder")
    assert chat.model_has() == ["apple", "elder"]


@slow
@agents()
def test_a_sandboxed_agent_goes_back_and_resumes(world, leg):
    project = prepare(world, NAMES[leg])
    world.start()
    chat = Chat(world, leg, project.start(asking("apple")).address)
    chat.say("berry")
    edit(chat, "berry", "cherry")
    chat.restart()
    chat.say("damson")
    # The sandbox's briefing comes before a message, with an escaped line break between.
    said = re.findall(r"(\w+) @@say", chat.last_request().replace("\\n", " "))
    assert said == ["apple", "cherry", "damson"]
    assert not re.search("berry|carrying on", chat.last_request())


@slow
@pytest.mark.parametrize(
    ("leg", "model", "asked_as"),
    [
        ("claude", "haiku", "haiku"),
        ("pi", "scripted/small", "small"),
        ("opencode", "scripted/small", "small"),
    ],
)
def test_an_answer_is_retried_with_another_model_once(world, leg, model, asked_as):
    chat = Chat(world, leg)
    chat.say("apple", "berry")
    address = f"entries/{entry_of(chat, 'agent', 'BERRY')}/retry-answer"
    for _ in range(2):
        chat.act(address, message_id="again", model=model)
    chat.settle()
    assert chat.model_has() == ["apple", "berry"]
    assert asked_as in [one for one in world.model.requests if one.offers_tools][-1].body["model"]
    assert chat.page() == "apple APPLE -berry -BERRY rewind berry BERRY"
    go_back_to_last_left(chat)
    go_back_to_last_left(chat)
    chat.say("cherry")
    assert chat.page() == "apple APPLE -berry -BERRY rewind berry BERRY rewind rewind cherry CHERRY"


def test_an_agent_that_cannot_go_back_gets_a_brief_and_bad_input_changes_nothing(world):
    world.add_fake("Plain")
    world.start()
    chat = Remote(world, "plain")
    chat.turn("apple")
    chat.turn("berry")
    asked, answer = chat.entries("user")[1]["id"], chat.entries("agent")[1]["id"]
    for path, form in (
        (f"{asked}/edit", {"text": " "}),
        (f"{answer}/edit", {"text": "cherry"}),
        (f"{answer}/retry-answer", {"model": "none"}),
        (f"{answer}/retry-answer", {"agent": "none"}),
        (f"{asked}/return", {}),
    ):
        chat.request("POST", f"{chat.address}/entries/{path}", 409, data={"message_id": "bad"} | form)
    assert not chat.entries("rewind")
    chat.act(f"entries/{asked}/edit", message_id="edit", text="cherry")
    chat.until("idle")
    prompt = json.dumps(world.frames("session/prompt")[-1])
    assert ("apple" in prompt, "berry" in prompt, "cherry" in prompt) == (True, False, True)
    assert "cannot go back to that message, so it has a fresh session" in chat.notices()[0]


def test_forks_handovers_and_retries_with_another_agent_can_be_told_apart(world):
    world.add_fake("pi")
    world.add_fake("Plain")
    world.start()
    chat = Remote(world, "pi")
    chat.turn("apple")
    chat.turn("berry")
    for _ in range(2):
        chat.act(f"entries/{chat.entries('user')[1]['id']}/fork", text="cherry")
    chat.act("handover", agent="pi", brief="Go on")
    retried = chat.act(
        f"entries/{chat.entries('agent')[1]['id']}/retry-answer", message_id="again", agent="plain"
    )
    Remote(world, address=retried.headers["HX-Redirect"]).until("idle")
    assert world.prompts() == ["berry"]
    titles = {one["title"] for one in json.loads(world.run("list", "--json").stdout)}
    assert titles == {"apple", "Fork: apple", "Fork 2: apple", "Handover: apple", "Retry with Plain: apple"}


@slow
@pytest.mark.parametrize("is_typed_in_box", [False, True])
@pytest.mark.parametrize("asker", ["pi gate", "claude gate", "claude own", "claude plan", "opencode own"])
def test_the_reason_for_a_refusal_is_in_the_models_next_request(world, asker, is_typed_in_box):
    leg, kind = asker.split()
    if kind == "gate":
        world.configure('approvals = "ask"')
    if asker == "opencode own":
        world.environment["OPENCODE_PERMISSION"] = '{"bash": "ask"}'
    chat = Chat(world, leg)
    if kind == "plan":
        chat.act("options", option="mode", value="plan")
    elif asker == "claude own":
        (world.user_home / ".claude/settings.json").write_text('{"permissions": {"ask": ["Bash"]}}')
        chat = Chat(world, leg, Remote(world, leg).address)
    chat.send("@@tool ExitPlanMode" if kind == "plan" else "@@run python3 -c \"open('made', 'w')\"")
    question, before = chat.question(), len(requests_of(world))
    if is_typed_in_box:
        chat.send("Drop step 3")
    chat.act(
        f"entries/{question['id']}/answer",
        **({"waiting": "1"} if is_typed_in_box else {"reason": "Drop step 3"}),
    )
    chat.settle()
    assert requests_of(world)[before].count("Drop step 3") == 1
    assert not (world.project / "made").exists()
    assert chat.notices() == [] or all("mode" in text for text in chat.notices())
