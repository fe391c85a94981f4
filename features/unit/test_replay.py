"""A replayed session shows as the user's words only what they typed, and nothing twice."""

import pytest

from features.support.core import LEGS, Core
from tripod.app.agent.jsonrpc import Answer
from tripod.app.conversation.core import replay_rows
from tripod.app.conversation.core.replay_diff import compare, read_known
from tripod.app.conversation.model.replay import split_turns
from tripod.app.conversation.model.transitions import Delivery
from tripod.legs.history import chunk, text_block

REPORT = "I ran a command in the project, and it exited with status 0:\n<shell>\n$ ls\na\n\nb\n</shell>"
BRIEF = "We are carrying on a conversation that I had with pi.\n\n## More\n\nMy next message follows."
ATTACHED = "Attached file: /home/user/tripod/attachments/c/a.txt"


def user(content, id="u"):
    return chunk("user_message", text_block(content) if isinstance(content, str) else content, id)


def agent(text, id=""):
    return chunk("agent_message", text_block(text), id)


def caught_up(core, replay, records=()):
    leg = core.machine.leg
    rows = core.rows("user", "agent", "tool", "compaction", "cleared", "rewind")
    turns = split_turns(leg, leg.history.correct(list(replay), list(records)))
    difference = compare(read_known(rows, leg.history), turns, is_whole=True, surely_changed=True)
    replay_rows.mark_changes(core.machine.transcript, difference)
    for turn in difference.new:
        replay_rows.add_turn(core.machine, turn)
    return core


def opened(leg, replay, records=()):
    """Reads it twice, since the second reading must add nothing."""
    once = caught_up(core := Core(leg), replay, records).rows()
    assert caught_up(core, replay, records).rows() == once
    return core


def claude_session(*records):
    linked = [
        {"type": "user", "uuid": str(place), "parentUuid": str(place - 1)} | record
        for place, record in enumerate(records)
    ]
    return opened("claude", [user("", record["uuid"]) for record in linked], linked)


def stored(content, **fields):
    return {"message": {"content": content}, **fields}


def pi_session(*messages):
    entries = (
        {"type": "message", "id": str(place), "parentId": str(place - 1), "message": message}
        for place, message in enumerate(messages)
    )
    return opened("pi", [], list(entries))


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("<ide_selection>The user selected x</ide_selection>\nFix it", "Fix it"),
        ('<terminal name="zsh">$ make</terminal> Fix it', "Fix it"),
        ("<launch-selected-element>\n<a>\n</launch-selected-element>Fix it", "Fix it"),
        ('<session-context nonce="1">\nx\n</session-context>Fix it', "Fix it"),
        ("Fix it\n<system-reminder>\nHint.\n</system-reminder>\n", "Fix it"),
        ('<pasted_content id="0a1b">\nlog\n</pasted_content id="0a1b">', "log"),
        ("<command-name>/review</command-name>\n<command-args>12</command-args>", "/review 12"),
        ("<user-memory-input>Use tabs</user-memory-input>", "# Use tabs"),
        ("<command-name>/model</command-name>", ""),
        ("<local-command-stdout>Done</local-command-stdout>", ""),
        ("[Request interrupted by user for tool use]", ""),
        ("[Tool call interrupted: the session ended before this call's result was recorded.]", ""),
        ("[Image: source: /tmp/a.png]", ""),
        ("<tick>12:00</tick>", ""),
    ],
)
def test_what_claude_code_adds_to_a_message_is_left_out(text, typed):
    assert claude_session(stored(text)).texts("user") == ([typed] if typed else [])


@pytest.mark.parametrize(
    "text",
    [
        "Why is <system-reminder>this</system-reminder> in my log?",
        "<context>My own XML</context> Explain it",
        "<system-reminder> never closes",
        "Attached file: notes.txt",
        "I ran a command and it failed.\n\nWhy?",
    ],
)
def test_words_that_only_look_injected_are_kept(text):
    assert claude_session(stored(text)).texts("user") == [text]


@pytest.mark.parametrize(
    "record",
    [
        stored('<teammate-message teammate_id="a">Ping</teammate-message>'),
        stored('<mcp-resource-update server="a" uri="b">Ping</mcp-resource-update>'),
        stored("The lint plugin sent a message:\nPing\n\nThis is how Claude Code surfaces a prompt"),
        stored("Ping", origin={"kind": "auto-continuation"}),
        stored("<task-notification><summary>Ping</summary></task-notification>\nRead the output file"),
    ],
)
def test_a_message_from_someone_else_is_a_notice(record):
    (notice,) = claude_session(stored("Go"), record).bodies()[1:]
    assert "Ping" in notice.text + notice.hint


@pytest.mark.parametrize("between", ["", "|"])
def test_a_command_run_in_claude_codes_terminal_is_a_command_row(between):
    text = f"<bash-input>ls</bash-input>{between}<bash-stdout>a.py</bash-stdout><bash-stderr></bash-stderr>"
    (row,) = claude_session(*map(stored, text.split("|"))).bodies()
    assert (row.by_user, row.call.command, row.call.output) == (True, "ls", "a.py")


def test_a_summary_is_shown_without_the_instructions_around_it():
    text = (
        "This session is being continued from a previous conversation that ran out of context.\n\n"
        "<system-reminder>\nTools used\n</system-reminder>\n\nSummary:\nFruit.\n\n"
        "If you need specific details from before compaction, read the full transcript at: /a"
    )
    (row,) = claude_session(stored(text, isCompactSummary=True)).bodies()
    assert row.summary == "Fruit."


def test_a_plan_that_cleared_the_context_keeps_the_users_feedback():
    hint = "If you need specific details from before exiting plan mode, read the full transcript at: /a"
    text = f"Implement the following plan:\n\nPrune.\n\n{hint}\n\nUser feedback on this plan: gently"
    core = claude_session(stored(text))
    assert [row.kind for row in core.rows()] == ["cleared"]
    assert core.bodies()[0].summary == "Prune.\n\nUser feedback on this plan: gently"


@pytest.mark.parametrize(
    ("text", "typed", "context"),
    [
        ('<skill name="tidy" location="/s">\nSteps\n</skill>\n\nnow', "/skill:tidy now", ()),
        ('<file name="/p/a.py">\nx = 1\n</file>\nFix it', "@/p/a.py Fix it", ()),
        ("Look\n\n[Image converted from a to b.]\n[Image: original 9x9, displayed at 3x3.]", "Look", ()),
        (" /tmp is full", "/tmp is full", ()),
        (f"One\n\nTwo\n\n{ATTACHED}", "One\n\nTwo", (ATTACHED,)),
        (ATTACHED, "", (ATTACHED,)),
        (
            f"{BRIEF}\n\n[From Tripod] Undone.\n\n{REPORT}\n\nGo",
            "Go",
            (BRIEF, "[From Tripod] Undone.", REPORT),
        ),
    ],
)
def test_what_pi_or_tripod_adds_to_a_message_is_not_the_users(text, typed, context):
    (message,) = pi_session({"role": "user", "content": text}).bodies()
    assert (message.text, message.context) == (typed, context)


def test_a_request_that_failed_in_pis_terminal_says_so():
    failed = {"role": "assistant", "stopReason": "error", "errorMessage": '429 {"message": "Slow down"}'}
    (notice,) = pi_session({"role": "user", "content": "Go"}, failed).bodies("notice")
    assert (notice.severity, notice.hint) == ("warning", "Slow down")


def test_an_answer_that_was_stopped_in_pis_terminal_is_said_to_be_forgotten():
    stopped = {"role": "assistant", "stopReason": "aborted", "content": "Half"}
    (notice,) = pi_session({"role": "user", "content": "Go"}, stopped).texts("notice")
    assert "does not have it" in notice


def test_opencodes_files_and_hidden_parts_are_not_the_users_words():
    parts = (
        text_block("\u2060") | {"annotations": {"audience": ["user"]}},
        text_block("/tmp has @a b.py"),
        text_block("Called the Read tool") | {"annotations": {"audience": ["assistant"]}},
        {"type": "resource_link", "uri": "file:///p/a%20b.py"},
        {"type": "resource", "resource": {"uri": "file:///p/c.txt", "text": "Contents"}},
    )
    (message,) = opened("opencode", list(map(user, parts))).bodies()
    assert message.text == "/tmp has @a b.py"
    assert message.context == ("Linked file: /p/a b.py", "Linked file: /p/c.txt")


def test_a_message_that_opencode_stores_again_without_its_image_shows_once():
    image = {"type": "image", "mimeType": "image/png", "data": "AA=="}
    again = (user("[Attached image/png: image]", "again"), user("Look", "again"))
    replay = [user(image), user("Look"), agent("Summary", "s"), *again, agent("Seen", "a")]
    core = opened("opencode", replay, [{"id": "s", "data": '{"summary":true,"finish":"stop"}'}])
    assert [row.kind for row in core.rows()] == ["user", "compaction", "agent"]


def test_a_template_that_got_no_answer_does_not_come_back_as_its_text():
    core = Core("pi").open()
    core.update("available_commands_update", availableCommands=[{"name": "greet"}])
    core.answer(core.send("/greet Ada"), stopReason="cancelled")
    assert caught_up(core, [user("Say hello to Ada")]).texts("user", "rewind") == ["/greet Ada"]


@pytest.mark.parametrize(
    ("leg", "command", "id", "is_abandoned"),
    [
        ("pi", "/greet Ada", "", True),
        ("pi", "/session", "", False),
        ("claude", "/review", "msg_1", True),
        ("claude", "/context", "bf6ae8c8-8aef-46d8-a158-d6ad047c6567", False),
    ],
)
def test_a_command_missing_from_the_session_was_rewound_only_if_the_model_answered_it(
    leg, command, id, is_abandoned
):
    core = Core(leg).open()
    core.update("available_commands_update", availableCommands=[{"name": command.split()[0][1:]}])
    prompt = core.send(command)
    core.say("Done", messageId=id)
    core.answer(prompt)
    assert bool(caught_up(core, []).bodies("user")[0].abandoned_at) is is_abandoned


def test_a_refused_message_that_the_agent_stored_shows_once_as_delivered():
    core = Core("claude").open()
    core.send("Go").on_answer(Answer(error={"code": -32000, "message": "Authentication required"}))
    assert core.deliveries() == [Delivery.UNSENT]
    assert caught_up(core, [user("Go")]).deliveries() == [Delivery.DELIVERED]


def test_a_longer_message_from_a_rewind_is_not_taken_for_the_one_that_it_replaced():
    core = Core("pi").open()
    prompt = core.send("Fix @a.py")
    core.say("Done")
    core.answer(prompt)
    caught_up(core, [user("Fix @a.py and @b.py"), agent("Done")])
    assert [(one.text, bool(one.abandoned_at)) for one in core.bodies("user")] == [
        ("Fix @a.py", True),
        ("Fix @a.py and @b.py", False),
    ]


@pytest.mark.parametrize(
    ("leg", "listed", "title"),
    [
        ("claude", "<ide_opened_file>The user opened the file /x/a…", ""),
        ("claude", "This session is being continued from a previous", ""),
        ("claude", "Implement the following plan: # Prune", "Prune"),
        ("pi", '<skill name="tidy" location="/ho', "/skill:tidy"),
    ],
)
def test_a_listed_title_is_not_injected_text(leg, listed, title):
    assert LEGS[leg].history.clean_title(listed) == title
