"""With the real agents: the model's request holds what the page shows, or a row says where they part."""

import json
import re
import signal
from itertools import pairwise
from uuid import uuid4

import pytest

from features.support import terminal
from features.support.pictures import png
from features.support.remote import Remote
from features.support.waiting import eventually, eventually_equal
from tripod.app.demo.directives import follow_directives
from tripod.app.demo.steps import Fail, Say

NAMES = {"claude": "Claude Code", "pi": "pi", "opencode": "opencode"}
WORDS = ("apple", "berry", "cherry", "damson", "elder")
TOO_LONG = Fail(400, "prompt is too long: 250000 tokens > 200000 maximum")
slow = pytest.mark.slow


def agents(quick=""):
    return pytest.mark.parametrize(
        "leg", [pytest.param(id, marks=() if id == quick else slow) for id in NAMES]
    )


class Chat(Remote):
    """Each message is one of WORDS, and is answered with that word in capitals."""

    def __init__(self, world, leg, address=""):
        self.world, self.leg, self.overflows = world, leg, lambda request: False
        if not address:
            world.add_real(NAMES[leg], script=self._answer)
            if leg == "pi":
                file = world.user_home / ".pi/agent/settings.json"
                file.write_text(
                    json.dumps(json.loads(file.read_text()) | {"compaction": {"keepRecentTokens": 1}})
                )
            world.start()
        super().__init__(world, leg, address)

    def _answer(self, request):
        if self.overflows(request):
            return [TOO_LONG]
        if "<summary>" in request.said[-1] and "<analysis>" in request.said[-1]:
            return [Say("<summary>\nFruit was named.\n</summary>")]
        return follow_directives(request)

    def turn(self, text, **files):
        for name, data in files.items():
            self.request("POST", f"{self.address}/attachments", params={"name": name}, content=data)
        self.act("messages", id=uuid4().hex, text=text, attachments=" ".join(files))
        self.settle()

    def settle(self):
        eventually_equal(lambda: self.export()["conversation"]["state"] in ("idle", "asleep"), True)

    def say(self, *words):
        for word in words:
            self.turn(asking(word))

    @property
    def session(self):
        return self.export()["conversation"]["session"]

    def restart(self):
        assert self.world.server.stop() == 0
        self.world.start()

    def open_in_new_store(self):
        """As a session that Tripod knows only from the agent."""
        assert self.world.server.stop() == 0
        for file in self.world.home.glob("store.db*"):
            file.unlink()
        self.world.start()
        self.post("/stored/refresh", asked="1")
        eventually_equal(lambda: len(self._listed()), 1)
        self.address = f"/c/{self._listed()[0]['id']}"
        self.post("/stored/refresh", conversation=self.address[3:])

    def _listed(self):
        return json.loads(self.world.run("list", "--json").stdout)

    def model_has(self):
        request = [request for request in self.world.model.requests if request.offers_tools][-1]
        return [word for said in request.said for word in WORDS if said.strip().strip('"') == asking(word)]

    def last_request(self):
        return json.dumps([one for one in self.world.model.requests if one.offers_tools][-1].body["messages"])

    def page(self):
        """Words, with a minus if abandoned, and the kinds of the rows between them."""

        def label(entry):
            said = (
                entry["text"].strip().strip('"').split(" @@")[0]
                if entry["kind"] in ("user", "agent")
                else entry["kind"]
            )
            return "-" * entry["abandoned"] + said

        shown = ("user", "agent", "compaction", "cleared", "rewind")
        return " ".join(label(entry) for entry in self.export()["entries"] if entry["kind"] in shown)

    def fork(self, word, instead):
        (entry,) = (one for one in self.entries("user") if one["text"] == asking(word))
        address = self.act(f"entries/{entry['id']}/fork", text=asking(instead)).headers["HX-Redirect"]
        fork = Chat(self.world, self.leg, address)
        fork.until("idle")
        return fork


def asking(word):
    return f"{word} @@say {word.upper()}"


@agents()
def test_no_form_of_message_doubles_or_parts_after_sleep_and_only_typed_words_are_the_users(world, leg):
    world.configure("sleep_after = 2")
    (world.project / "notes.txt").write_text("Notes")
    chat = Chat(world, leg)
    chat.say("apple")
    chat.turn("Look @@say Seen", **{"a.png": png(2100), "a.txt": b"Text", "a.bin": b"\0\1"})
    chat.turn("", **{"b.txt": b"More text"})
    chat.turn("Read @notes.txt @@say Read")
    chat.turn("/tmp is full @@say Emptied")
    chat.turn("!echo hello")
    eventually_equal(lambda: [call["open"] for call in chat.entries("tool")], [False])
    chat.turn("See that @@say Saw")
    chat.turn("Fail @@error 400")
    chat.send("Wait @@say Begun @@hold first")
    eventually_equal(lambda: world.model.holding, ["first"])
    chat.send("Meanwhile @@say Noted")
    world.release("first")
    chat.settle()
    chat.send("Stall @@say Half @@hold never")
    eventually_equal(lambda: chat.page().endswith("Half"), True)
    chat.act("stop")
    chat.until("asleep")
    before, page, notices = chat.export()["entries"], chat.page(), chat.notices()
    terminal.say(world, leg, chat.session, asking("berry"))
    chat.say("cherry")
    assert chat.model_has() == ["apple", "berry", "cherry"]
    assert chat.export()["entries"][: len(before)] == before
    assert (chat.page(), chat.notices()) == (f"{page} berry BERRY cherry CHERRY", notices)

    def said(kind):
        return [entry["text"].strip() for entry in chat.entries(kind)]

    typed, answers = said("user"), said("agent")
    chat.open_in_new_store()
    eventually_equal(lambda: said("user"), typed)
    eventually_equal(lambda: said("agent"), answers)


@agents()
def test_an_unfinished_answer_is_marked_exactly_when_the_model_does_not_get_it_back(world, leg):
    chat = Chat(world, leg)
    chat.say("apple")
    chat.turn("Go @@say Failed halfway @@error 400")
    for word in ("Stopped", "Killed"):
        chat.send(f"Go @@say {word} halfway @@hold never")
        eventually_equal(lambda: chat.page().split()[-2:], [word, "halfway"])
        if word == "Stopped":
            chat.act("stop")
            chat.settle()
    world.server.stop(signal.SIGKILL)
    world.start()
    chat.say("berry")
    given = json.dumps([one for one in json.loads(chat.last_request()) if one["role"] == "assistant"])
    marks = {entry["text"].strip(): entry["forgotten"] for entry in chat.entries("agent")[:-1]}
    assert marks == {text: text not in given for text in marks}
    assert marks["Failed halfway"]
    assert chat.request("GET", chat.address).text.count("does not have this answer") == sum(marks.values())


@agents(quick="claude")
def test_a_rewind_in_the_terminal_is_followed_and_the_abandoned_turn_is_marked(world, leg):
    chat = Chat(world, leg)
    chat.say("apple", "berry")
    terminal.wait_past_own_writing()
    terminal.rewind(world, leg, chat.session, asking("cherry"))
    chat.say("damson")
    assert chat.model_has() == ["apple", "cherry", "damson"]
    assert chat.page() == "apple APPLE -berry -BERRY rewind cherry CHERRY damson DAMSON"
    assert "berry" not in chat.request("GET", f"{chat.address}/handover").text.split('name="brief"')[1]
    chat.fork("damson", "elder")
    assert [word in chat.last_request() for word in ("apple", "berry", "cherry")] == [True, False, True]
    assert not any("berry" in file.read_text() for file in world.home.glob("attachments/*/transcript.md"))


@slow
def test_a_claude_code_that_sat_idle_through_a_rewind_does_not_undo_it_for_the_terminal(world):
    chat = Chat(world, "claude")
    chat.say("apple", "berry")
    terminal.rewind(world, "claude", session := chat.session, asking("cherry"))
    assert world.server.stop() == 0
    terminal.say(world, "claude", session, asking("damson"))
    assert chat.model_has() == ["apple", "cherry", "damson"]


@slow
def test_opencodes_undo_counts_before_any_new_message_and_its_redo_brings_the_turn_back(world):
    chat = Chat(world, "opencode")
    chat.say("apple", "berry")
    chat.restart()
    terminal.rewind(world, "opencode", chat.session)
    chat.act("typing")
    eventually_equal(chat.page, "apple APPLE -berry -BERRY rewind")
    chat.restart()
    terminal.ask_opencode(world, chat.session, lambda client: client.post("unrevert"))
    chat.say("cherry")
    assert chat.model_has() == ["apple", "berry", "cherry"]
    assert chat.page() == "apple APPLE berry BERRY rewind rewind cherry CHERRY"


@slow
def test_pis_summary_of_a_branch_that_was_left_is_shown_once(world):
    chat = Chat(world, "pi")
    chat.say("apple", "berry")
    terminal.wait_past_own_writing()
    terminal.rewind(world, "pi", chat.session, summarize=True)
    chat.say("cherry")
    chat.restart()
    chat.say("damson")
    assert chat.model_has() == ["apple", "cherry", "damson"]
    assert chat.page() == "apple APPLE -berry -BERRY rewind rewind cherry CHERRY damson DAMSON"
    assert json.dumps(chat.entries("rewind")[1]["summary"])[1:-1] in chat.last_request()


@agents(quick="pi")
def test_a_manual_compaction_is_one_row_live_and_after_a_turn_in_the_terminal(world, leg):
    chat = Chat(world, leg)
    chat.say("apple", "berry")
    chat.turn("/compact")
    eventually_equal(chat.page, "apple APPLE berry BERRY /compact compaction")
    chat.restart()
    terminal.say(world, leg, chat.session, asking("cherry"))
    chat.say("damson")
    assert chat.page() == "apple APPLE berry BERRY /compact compaction cherry CHERRY damson DAMSON"
    assert chat.model_has() == ["cherry", "damson"]
    (row,) = chat.entries("compaction")
    assert row["summary"]
    assert json.dumps(row["summary"])[1:-1] in chat.last_request()
    assert chat.notices() == []


@agents()
def test_an_automatic_compaction_is_one_row_live_after_a_restart_and_in_another_home(world, leg):
    chat = Chat(world, leg)
    chat.say("apple", "berry")
    failures = iter([True])
    chat.overflows = lambda request: next(failures, False)
    chat.say("cherry")
    # pi's summary takes in the message itself, and its directive with it.
    expected = f"apple APPLE berry BERRY cherry compaction {'ok' if leg == 'pi' else 'CHERRY'}"
    eventually_equal(chat.page, expected)
    chat.restart()
    chat.say("damson")
    assert chat.page() == f"{expected} damson DAMSON"
    assert "apple" not in chat.model_has()
    chat.open_in_new_store()
    eventually_equal(chat.page, f"{expected} damson DAMSON")


@slow
def test_a_turn_and_a_compaction_in_the_terminal_are_both_shown(world):
    chat = Chat(world, "claude")
    chat.say("apple")
    chat.turn("/context")
    terminal.wait_past_own_writing()
    terminal.say(world, "claude", chat.session, "berry @@run echo hello @@say BERRY")
    terminal.say(world, "claude", chat.session, "/compact")
    chat.say("cherry")
    assert chat.page().endswith(" berry BERRY compaction cherry CHERRY")
    assert not any(entry["abandoned"] for entry in chat.export()["entries"])
    assert [(call["command"], call["output"]) for call in chat.entries("tool")] == [("echo hello", "hello")]
    assert chat.model_has() == ["cherry"]


def test_clear_lasts_through_a_restart_and_forks_follow_the_session_that_ran(world):
    chat = Chat(world, "claude")
    chat.say("apple", "berry")
    first = chat.session
    chat.turn("/clear")
    chat.say("cherry")
    chat.restart()
    chat.say("damson")
    assert chat.model_has() == ["cherry", "damson"]
    assert chat.page() == "apple APPLE berry BERRY /clear cleared cherry CHERRY damson DAMSON"
    assert chat.session != first
    assert f"--resume {chat.session}" in chat.request("GET", chat.address).text
    assert "berry" not in chat.request("GET", f"{chat.address}/handover").text.split('name="brief"')[1]
    assert chat.fork("berry", "elder").model_has() == ["apple", "elder"]
    assert chat.fork("damson", "elder").model_has() == ["cherry", "elder"]


@slow
def test_a_plan_approved_with_a_cleared_context_is_what_the_model_has_after_sleep(world):
    world.configure("sleep_after = 1")
    chat = Chat(world, "claude")
    chat.act("options", option="mode", value="plan")
    chat.say("apple")
    file = re.search(r"/[\w/.-]+/\.claude/plans/[\w-]+\.md", chat.last_request())[0]
    chat.send(f"Plan it @@write {file} Prune the quince @@tool ExitPlanMode")
    question = chat.question()
    choice = next(one["id"] for one in question["choices"] if "clear context" in one["name"])
    chat.act(f"entries/{question['id']}/answer", choice=choice)
    chat.settle()
    chat.say("berry")
    chat.until("asleep")
    chat.say("cherry")
    assert chat.model_has() == ["berry", "cherry"]
    assert "Prune the quince" in chat.last_request()
    assert chat.page() == "apple APPLE Plan it cleared ok berry BERRY cherry CHERRY"
    assert chat.entries("cleared")[0]["summary"] == "Prune the quince"


@agents()
def test_a_lost_session_is_said_to_be_lost_and_can_be_carried_over(world, leg):
    chat = Chat(world, leg)
    chat.say("apple")
    session = chat.session
    assert world.server.stop() == 0
    if leg == "opencode":
        terminal.in_terminal(world, "opencode", "session", "delete", session)
    for file in world.user_home.glob(f".[cp]*/**/*{session}.jsonl"):
        file.unlink()
    world.start()
    chat.send(asking("berry"))
    chat.until("failed")
    assert chat.model_has() == ["apple"]
    chat.act("fresh-session")
    chat.until("idle")
    assert "My first request" in chat.last_request()
    assert "fresh session" in chat.notices()[-1]


@agents()
def test_the_conversation_goes_on_without_a_message_that_is_too_large(world, leg):
    chat = Chat(world, leg)
    chat.overflows = lambda request: "HUGE" in json.dumps(request.body["messages"])
    # A request for a summary does not fit either.
    world.model.wants_title = lambda request: not (request.offers_tools or chat.overflows(request))
    chat.say("apple")
    for text in ("HUGE", "HUGE again"):
        chat.turn(text)
        offers = re.findall(r'hx-post="([^"]+/leave-out)"', chat.request("GET", chat.address).text)
        # pi's extension leaves it out unasked. A second press must do no harm.
        assert bool(offers) is (leg != "pi")
        for address in offers[-1:] * 2:
            chat.post(address)
    chat.say("berry")
    assert "apple" in chat.last_request()
    chat.restart()
    chat.say("cherry")
    assert all(one["abandoned"] or one["delivery"] == "unsent" for one in chat.entries("user")[1:3])
    assert "HUGE" not in chat.last_request()
    assert chat.page().count("APPLE") == 1
    assert chat.page().endswith("CHERRY")


def test_a_stored_claude_code_session_shows_turns_from_before_its_compaction_and_only_typed_words(world):
    chat, session = Chat(world, "claude"), str(uuid4())

    def message(role, *texts):
        content = [{"type": "text", "text": text} for text in texts]
        id = {"id": f"msg_{uuid4().hex}"} if role == "assistant" else {}
        return {"type": role, "message": {"role": role, "content": content, **id}}

    pointer = "Read the output file to retrieve the result: /tmp/output"
    records = [
        message("user", "<ide_opened_file>The user opened a.py</ide_opened_file>", "apple"),
        message("assistant", "APPLE"),
        {"type": "system", "subtype": "compact_boundary", "parentUuid": None},
        message("user", "This session is being continued from a previous conversation.\n\nSummary: Fruit")
        | {"isCompactSummary": True},
        message("user", "<bash-input>ls</bash-input>"),
        message("user", "<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"),
        message("user", "<system-reminder>A hint</system-reminder>\nberry"),
        message("assistant", "BERRY"),
        message("user", f"<task-notification><summary>Built</summary></task-notification>\n{pointer}"),
        message("assistant", "DONE"),
    ]
    folder = world.user_home / ".claude" / "projects" / re.sub(r"[^A-Za-z0-9]", "-", str(world.project))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{session}.jsonl").open("w") as file:
        ids = [None, *(str(uuid4()) for _ in records)]
        for record, (parent, id) in zip(records, pairwise(ids), strict=True):
            place = {"uuid": id, "parentUuid": parent, "logicalParentUuid": parent, "sessionId": session}
            print(json.dumps(place | {"cwd": str(world.project)} | record, separators=(",", ":")), file=file)
    chat.open_in_new_store()
    eventually_equal(chat.page, "apple APPLE compaction berry BERRY DONE")
    assert [(call["command"], call["output"]) for call in chat.entries("tool")] == [("ls", "a.py")]
    assert (chat.entries("compaction")[0]["summary"], chat.notices()) == ("Fruit", ["Built"])


@slow
def test_export_and_search_warn_of_a_turn_in_the_terminal_but_not_of_sleep(world):
    chat = Chat(world, "claude")
    chat.say("apple")
    terminal.wait_past_own_writing()
    chat.restart()

    def warnings():
        return [world.run(*words).stderr for words in (("export", chat.address[3:]), ("search", "apple"))]

    def listed():
        assert "Claude Code: 1 in this project" in chat.request("GET", "/new").text

    chat.post("/stored/refresh", asked="1")
    eventually(listed)
    assert warnings() == ["", ""]
    terminal.say(world, "claude", chat.session, asking("berry"))
    chat.post("/stored/refresh", asked="1")
    eventually_equal(lambda: ["outside Tripod" in text for text in warnings()], [True, True])
    assert "outside Tripod" in chat.export()["note"]
    assert "outside Tripod" in chat.request("GET", "/search?q=berry").text
