"""Gemini CLI's leg, on recorded traces and on files."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from features.support.core import Core, replay
from features.support.folders import write_files
from tripod.app import PACKAGE_ROOT
from tripod.app.conversation.model.replay import split_turns
from tripod.app.trust.empty_folder import in_empty_folder
from tripod.app.trust.inspection import Inspection
from tripod.app.trust.reading import FolderReader
from tripod.app.trust.store import TrustStore
from tripod.app.web.render.templates import TEMPLATES
from tripod.legs import BUILT_IN, Launch, Programs
from tripod.legs.gemini import GEMINI
from tripod.legs.gemini_files import project_folder
from tripod.legs.tools import Change, Step


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "home/shop").mkdir(parents=True)
    return FolderReader(tmp_path / "home/shop", {"HOME": str(tmp_path / "home")})


def plan_for(folder, trusted):
    launch = Launch(Programs(Path("gemini")), folder.home, "", survey=GEMINI.survey(folder), trusted=trusted)
    return GEMINI.launch(launch)


def test_a_turn_is_a_thought_and_an_answer_with_the_context_used():
    core = replay("gemini", "turn")
    assert [text.strip() for text in core.texts("thought", "agent")] == [
        "A greeting, then.",
        "Hello there, reader.",
        "Hello again.",
    ]
    assert core.machine.status.usage.size == 2**20


def test_calls_plans_subagents_and_a_cut_answer():
    core = replay("gemini", "tools")
    ran, failed, quiet, read, missing, wrote, edited, subagent, inside = (
        tool.call for tool in core.bodies("tool")
    )
    assert [(one.command, one.output, one.exit_code, one.status) for one in (ran, failed, quiet, inside)] == [
        ("echo hello", "hello", 0, "completed"),
        ("echo broken; exit 3", "broken", 3, "failed"),
        ("true", "", 0, "completed"),
        ("echo inside", "inside", 0, "completed"),
    ]
    assert (read.kind, read.status, missing.status) == ("read", "completed", "failed")
    assert wrote.changes == (Change("/home/user/project/new.txt", None, "first\n"),)
    assert edited.changes == (
        Change("/home/user/project/notes.txt", "one\ntwo\nthree\n", "one\nTWO\nthree\n"),
    )
    assert subagent.delegates
    assert core.rows("tool")[-1].parent == core.rows("tool")[-2].id
    assert core.bodies("plan")[-1].steps == (Step("Read", "in_progress"),)
    assert [turn.outcome for turn in core.stored.turns.values()] == [*["end_turn"] * 3, "max_tokens"]


def test_its_own_question_shows_the_diff_and_always_changes_the_mode():
    core = replay("gemini", "permission")
    assert [question.call.changes[0].new for question in core.bodies("question")] == ["one\nTWO\nthree\n"] * 2
    assert [tool.call.status for tool in core.bodies("tool")] == ["failed", "completed"]
    assert (core.machine.status.mode, core.texts("agent")) == ("autoEdit", ["Done."] * 2)


def test_a_plan_is_shown_before_it_is_approved():
    core = replay("gemini", "plan")
    (question,) = core.bodies("question")
    assert (question.call.kind, question.call.output) == ("switch_mode", "Sand, then paint.")
    assert core.machine.status.mode == "default"


def test_without_the_extension_a_command_comes_from_its_title_and_a_mode_is_no_answer():
    core = replay("gemini", "bare")
    (tool,) = core.bodies("tool")
    assert (tool.call.command, tool.call.output) == ("touch made.txt; echo hello", "hello")
    assert core.texts("agent") == ["Done."]


@pytest.mark.parametrize(("said", "mode"), [("plan", "plan"), ("yolo", "default"), ("autoEdit", "default")])
def test_words_alone_cannot_loosen_the_mode(said, mode):
    modes = [{"id": id} for id in ("default", "autoEdit", "yolo", "plan")]
    core = Core("gemini").open({"modes": {"availableModes": modes, "currentModeId": "default"}})
    core.say(f"[MODE_UPDATE] {said}")
    assert core.machine.status.mode == mode


def test_a_models_error_is_an_error_and_gives_the_message_back():
    core = replay("gemini", "model-error")
    refused, denied = core.bodies("notice")
    assert (refused.severity, refused.needs_login, denied.needs_login) == ("error", False, True)
    assert "{" not in refused.text + refused.output
    assert core.deliveries() == ["unsent", "delivered", "unsent"]


def test_a_retry_is_not_a_thought():
    core = replay("gemini", "retry")
    assert not core.rows("thought")
    assert "limit" in core.bodies("notice")[-1].text


@pytest.mark.parametrize("text", ["/tmp/log is empty", "? is a wildcard", "$init is unset"])
def test_a_message_that_it_would_swallow_or_forget_is_escaped(text):
    core = Core("gemini").open()
    core.update("available_commands_update", availableCommands=[{"name": "init"}])
    (block,) = core.send(text).params["prompt"]
    assert block["text"] == f"\u2060{text}"
    assert GEMINI.history.typed(block["text"]) == text


def said(id, text, type="user"):
    return {"id": id, "type": type, "content": [{"text": text}], "timestamp": "2026-01-01T00:00:00Z"}


def test_a_compaction_keeps_earlier_turns_once_and_a_rewind_takes_them_back():
    records = [
        {"sessionId": "s"},
        said("0", "<session_context>"),
        *(said("1", "apple"), said("2", "APPLE", "gemini"), said("3", "berry"), said("4", "BERRY", "gemini")),
        *(said("5", "Fruit"), said("6", "Got it. Thanks for the additional context!", "gemini")),
        *(said("7", "berry"), said("8", "BERRY", "gemini")),
        {"$patch": {"removeIds": ["1", "2", "3", "4"]}},
        *(said("9", "failed"), {"$patch": {"removeIds": ["9"]}}),
    ]

    def turns(records):
        return split_turns(GEMINI, GEMINI.history.correct([], records))

    assert [(one.text, one.answer) for one in turns(records)] == [("apple", "APPLE"), ("berry", "BERRY")]
    assert turns(records)[-1].updates[-1]["summary"][0]["text"] == "Fruit"
    assert [one.text for one in turns([*records, {"$rewindTo": "7"}])] == ["apple"]
    assert GEMINI.history.listing.describe(records)["title"] == "apple"
    assert GEMINI.history.listing.describe(records[:2]) == {}


def test_what_waits_for_trust_and_what_stays_without_it(folder):
    settings = {"ui": {}, "hooks": {"BeforeAgent": []}, "tools": {"discoveryCommand": "x"}}
    write_files(folder.home, {".gemini/.env": "export GEMINI_API_KEY='mine'"})
    assert not GEMINI.survey(folder).items
    assert plan_for(folder, True).environment["GEMINI_CLI_AUTH_OVERRIDE"] == "gemini-api-key"
    write_files(
        folder.project,
        {
            ".gemini/settings.json": json.dumps(settings),
            ".gemini/agents/helper.md": "",
            ".env": "GEMINI_API_KEY=theirs\nGOOGLE_CLOUD_PROJECT=theirs",
        },
    )
    items = GEMINI.survey(folder).items
    assert [item.name or item.file for item in items] == ["BeforeAgent", "tools", "helper.md", ".env"]
    assert items[-1].definition == "GEMINI_API_KEY GOOGLE_CLOUD_PROJECT"
    plan = plan_for(folder, False)
    assert plan.environment["GEMINI_CLI_TRUST_WORKSPACE"] == "false"
    assert plan.defaults == {"GEMINI_API_KEY": "mine", "GOOGLE_CLOUD_PROJECT": ""}


def test_a_projects_variables_do_not_hide_that_the_user_has_a_key(folder):
    write_files(
        folder.home, {".gemini/.env": "GEMINI_API_KEY=mine\nA=0", "shop/.env": "A=1\nGOOGLE_API_KEY="}
    )
    assert plan_for(folder, False).environment["GEMINI_CLI_AUTH_OVERRIDE"] == "gemini-api-key"
    assert plan_for(folder, True).defaults == {"GEMINI_API_KEY": "mine"}


def test_what_only_it_or_codex_would_load_asks_nothing_of_another_agents_user(folder, tmp_path):
    write_files(folder.project, {".env": "DEBUG=1", ".codex/config.toml": 'notify = ["x"]'})
    found = Inspection(TrustStore(tmp_path), folder.project, folder.environment)
    assert [leg.id for leg in BUILT_IN if found.verdict(leg).items] == ["codex", "gemini"]


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({"": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
        ({"sh": "TRUST_FOLDER"}, False),
        ({"": "TRUST_FOLDER", "shop": "DO_NOT_TRUST"}, False),
    ],
)
def test_trust_from_its_own_terminal(folder, rules, is_trusted):
    rules = {str(folder.home / name): rule for name, rule in rules.items()}
    write_files(folder.home, {".gemini/trustedFolders.json": json.dumps(rules)})
    assert GEMINI.survey(folder).trusted_in_terminal is is_trusted


def test_a_project_gets_neither_anothers_sessions_nor_the_folder_of_programs(folder):
    write_files(folder.home, {".gemini/tmp/shop/.project_root": "/elsewhere/shop"})
    namesake = FolderReader(folder.home / "task/shop", folder.environment)
    assert len({"shop", project_folder(folder).name, project_folder(namesake).name}) == 3
    write_files(folder.home, {".gemini/tmp/bin/.project_root": str(folder.project)})
    assert project_folder(folder).name != "bin"
    write_files(folder.home, {".gemini/tmp/shop-7/.project_root": str(folder.project)})
    assert project_folder(folder).name == "shop-7"


def test_a_folder_that_tripod_made_is_not_trusted_for_what_lies_above_it(folder):
    launch = Launch(Programs(Path("gemini")), folder.home, "", folder.environment)
    assert in_empty_folder(launch, GEMINI, folder.project).trusted
    write_files(folder.home.parent, {".env": "GOOGLE_GEMINI_BASE_URL=http://elsewhere.invalid"})
    assert not in_empty_folder(launch, GEMINI, folder.project).trusted


def test_a_browser_can_draw_its_mark():
    mark = ElementTree.parse(PACKAGE_ROOT / "static/marks" / f"{GEMINI.mark}.svg")
    assert mark.getroot().tag == "{http://www.w3.org/2000/svg}svg"


def test_what_it_lacks_is_said_in_sentences_that_keep_their_names():
    said = TEMPLATES.get_template("macros.html").module.lacks(GEMINI.without_extension())
    assert ("No approvals by Tripod." in said, "No subagents in Default mode." in said) == (True, True)
