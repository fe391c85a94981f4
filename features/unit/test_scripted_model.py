import json
import time
from contextlib import contextmanager

import httpx
import pytest

from tripod.app.demo.directives import follow_directives
from tripod.app.demo.model import ScriptedModel
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.steps import Call, Fail, Hold, Pause, Say, Think


def tools(**parameters):
    return [
        {"name": name, "input_schema": {"properties": {key: {} for key in keys.split()}}}
        for name, keys in parameters.items()
    ]


SNAKE_CASE = tools(
    Bash="command description",
    Read="file_path",
    Write="file_path content",
    Edit="file_path old_string new_string",
)
CAMEL_CASE = tools(
    bash="command", read="filePath", write="filePath content", edit="filePath oldString newString"
)
EDIT_LISTS = tools(bash="command", read="path", write="path content", edit="path edits")
REPLY = {"role": "assistant", "content": "a reply"}


def user(*texts):
    return {"role": "user", "content": [{"type": "text", "text": text} for text in texts]}


def result(text):
    return {"role": "user", "content": [{"type": "tool_result", "content": text}]}


def body(*messages, offered=SNAKE_CASE, stream=True):
    return {"model": "large", "messages": list(messages), "tools": offered, "stream": stream}


def steps(*messages, offered=SNAKE_CASE):
    return follow_directives(ModelRequest(body(*messages, offered=offered)))


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model


def post(model, request):
    return httpx.post(f"{model.address}/v1/messages", json=request, verify=False, trust_env=False)


@contextmanager
def stream(model, text):
    address = f"{model.address}/v1/messages?beta=true"
    with httpx.stream("POST", address, json=body(user(text)), verify=False, trust_env=False) as response:
        yield (json.loads(line[6:]) for line in response.iter_lines() if line.startswith("data: "))


def next_delta(events):
    return next(event for event in events if event["type"] == "content_block_delta")


def eventually(condition):
    deadline = time.monotonic() + 5
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("hello", [Say("ok")]),
        ("Please @@think hm @@say a\\nb", [Think("hm"), Say("a\nb")]),
        ("@@say one  @@hold g @@say  two ", [Say("one "), Hold("g"), Say(" two ")]),
        ("@@say @@ -1 +1 @@\n-a @@sayonara", [Say("@@ -1 +1 @@\n-a @@sayonara")]),
        ("@@words 3 0.5", [Say("w0 w1 w2 ", 0.5)]),
        ("@@silent", []),
        ("@@error 529", [Fail(529)]),
        ('@@tool Look {"at": "it"} @@say later', [Call("Look", {"at": "it"})]),
        ("@@run ls -l", [Call("Bash", {"command": "ls -l", "description": "ls -l"})]),
        ("@@read a.txt", [Call("Read", {"file_path": "a.txt"})]),
        ("@@write a.txt one two\\n", [Call("Write", {"file_path": "a.txt", "content": "one two\n"})]),
    ],
)
def test_directives_become_steps(text, expected):
    assert steps(user(text)) == expected


def test_the_agents_note_about_a_picture_is_not_the_users_message():
    assert steps(user("@@say Seen", "[Image: source: /tmp/a.png]")) == [Say("Seen")]


@pytest.mark.parametrize(
    ("offered", "expected"),
    [
        (SNAKE_CASE, Call("Edit", {"file_path": "a", "old_string": "b c", "new_string": "d"})),
        (CAMEL_CASE, Call("edit", {"filePath": "a", "oldString": "b c", "newString": "d"})),
        (EDIT_LISTS, Call("edit", {"path": "a", "edits": [{"oldText": "b c", "newText": "d"}]})),
    ],
)
def test_a_call_is_spelled_as_the_offered_tool_wants(offered, expected):
    assert steps(user("@@edit a 'b c' d"), offered=offered) == [expected]


def test_a_script_goes_on_after_each_result():
    script = user("@@read a @@say next @@read b")
    assert steps(script, REPLY, result("A")) == [Say("next"), Call("Read", {"file_path": "b"})]
    assert steps(script, REPLY, result("A"), REPLY, result("@@say B")) == [Say("tool said: @@say B")]


def test_a_message_during_a_tool_takes_over_only_if_it_has_directives():
    running = (user("@@read a @@say first"), REPLY, result("A"))
    assert steps(*running, user("@@say second")) == [Say("second")]
    assert steps(*running, user("by the way")) == [Say("first")]


@pytest.mark.parametrize("before", [(user("@@say hi"), REPLY), (user("@@error 400"),), (user("@@hold g"),)])
def test_an_earlier_turns_directives_are_not_followed_again(before):
    assert steps(*before, user("hello")) == [Say("ok")]


def test_what_an_agent_adds_by_itself_is_not_the_users_word():
    nudge = "<system-reminder>Say something.</system-reminder>"
    assert steps(user("@@silent\n", nudge), {"role": "system", "content": "Today is Monday."}) == []


def test_a_held_reply_goes_on_in_the_same_block_once_released(model):
    with stream(model, "@@say one  @@hold g @@say two three") as events:
        assert next_delta(events)["delta"]["text"] == "one "
        assert eventually(lambda: model.holding == ["g"])
        model.release("g")
        rest = list(events)
    deltas = [(event["index"], event["delta"]["text"]) for event in rest[:2]]
    assert deltas == [(0, "two "), (0, "three")]
    assert [event["type"] for event in rest[2:]] == ["content_block_stop", "message_delta", "message_stop"]


def test_a_hold_ends_when_the_client_goes_away(model):
    with stream(model, "@@hold g"):
        assert eventually(lambda: model.holding == ["g"])
    assert eventually(lambda: model.holding == [])


def test_an_error_is_a_status_before_the_reply_and_an_event_during_it(model):
    refusal = post(model, body(user("@@error 401")))
    assert (refusal.status_code, refusal.json()["error"]["type"]) == (401, "authentication_error")
    with stream(model, "@@say partly @@error 529") as events:
        assert list(events)[-1]["error"]["type"] == "overloaded_error"


@pytest.mark.parametrize("text", ["@@words many", "@@tool Look {", "@@edit only-a-path"])
def test_a_mistaken_directive_is_refused_with_the_reason(model, text):
    refusal = post(model, body(user(text)))
    assert refusal.status_code == 400
    assert "the script failed" in refusal.json()["error"]["message"]


def test_a_script_of_ones_own_answers_whole_when_not_streamed():
    with ScriptedModel(
        lambda request: [Think("hm"), Pause(0), Say(request.said[0]), Call("Look", {})]
    ) as model:
        message = post(model, body(user("echo this"), stream=False)).json()
    assert [block["type"] for block in message["content"]] == ["thinking", "text", "tool_use"]
    assert (message["content"][1]["text"], message["stop_reason"]) == ("echo this", "tool_use")
    assert [request.said for request in model.requests] == [["echo this"]]


@pytest.mark.parametrize(
    "texts",
    [
        ["Generate a title:", "Fix the parser @@hold never"],
        ["<session>\nFix the parser @@hold never\n</session> Write the title."],
    ],
)
def test_a_request_without_tools_gets_a_title(model, texts):
    request = body(user(*texts), offered=[], stream=False)
    assert post(model, request).json()["content"][0]["text"] == "Fix the parser"
    as_json = post(model, request | {"output_config": {"format": {"type": "json_schema"}}})
    assert json.loads(as_json.json()["content"][0]["text"]) == {"title": "Fix the parser"}
