"""Codex's leg: what it was recorded saying, and what Tripod reads from its settings."""

import json
import subprocess
from datetime import datetime
from pathlib import Path

import pytest

from features.support.core import replay
from features.support.repositories import git, make_repository, write
from features.support.traces import read_trace
from tripod.app.settings.settings import read_settings
from tripod.app.trust.reading import FolderReader
from tripod.legs.codex import CODEX
from tripod.legs.gate import Action, Door
from tripod.legs.leg import Launch, Programs, Retry
from tripod.legs.tools import Change


@pytest.fixture
def folder(tmp_path):
    def with_files(project=(), user="", at="project", **environment):
        write(tmp_path, {"home/.codex/config.toml": user, "project/.git/HEAD": ""})
        write(tmp_path / "project", dict(project))
        return FolderReader(tmp_path / at, {"HOME": str(tmp_path / "home"), **environment})

    return with_files


def notifications(trace):
    frames = (line["frame"] for line in read_trace("codex", trace))
    return [(frame["method"], frame["params"]) for frame in frames if "id" not in frame]


def test_a_turn_is_a_thought_and_an_answer_and_says_how_full_the_context_is():
    core = replay("codex", "turn")
    assert [row.kind for row in core.rows()] == ["user", "thought", "agent", "user", "agent"]
    assert core.texts("thought", "agent") == ["A greeting, then.", "Hello there, reader.", "Hello again."]
    assert 0 < core.machine.status.usage.used < core.machine.status.usage.size
    assert replay("codex", "resume").texts("agent") == ["Remembered.", "Back again."]


def test_calls_have_their_whole_output_and_diffs_their_line_numbers():
    ran, read, missing, wrote, _, edited = (tool.call for tool in replay("codex", "tools").bodies("tool"))
    assert (ran.output, ran.exit_code, ran.status) == ("early\nlate\n", 3, "failed")
    assert (read.kind, read.output, missing.status) == ("read", "one\ntwo\nthree\n", "failed")
    assert "No such file" in missing.output
    assert wrote.changes == (Change("/home/user/project/new.txt", None, "first\n"),)
    assert edited.changes == (Change("/home/user/project/long.txt", "14\n15\n16\n", "14\nXV\n16\n", 14, 14),)


def test_steering_cuts_in_and_is_not_given_back_by_a_later_stop():
    assert [text.strip() for text in replay("codex", "mid-turn").texts("agent")] == [
        "Before",
        "Second answer.",
    ]
    stopped = replay("codex", "steer-command")
    assert (stopped.deliveries(), stopped.texts("notice")) == (["delivered"] * 2, ["Stopped."])
    assert replay("codex", "cancel").texts("notice") == ["Stopped."]


def test_a_models_error_is_an_error_and_an_answer_that_quotes_one_is_not():
    core = replay("codex", "model-error")
    assert core.texts("agent") == ["Recovered.", "API Error: 500 is only a quote.", "Nearly."]
    outcomes = [turn.outcome for turn in core.stored.turns.values()]
    assert outcomes == ["failed", "end_turn", "end_turn", "end_turn", "failed", "failed"]
    limited, used_up, refused = (one for one in core.bodies("notice") if one.severity == "error")
    assert ("429" in limited.text, "usage limit" in used_up.output) == (True, True)
    assert refused.command == "agent login"
    # The recorded quote came word by word.
    assert not CODEX.model_error({"messageId": "m", "content": {"type": "text", "text": "API Error: 500"}})


def test_retries_and_limits_are_read():
    heard = notifications("model-error")
    (retry,) = filter(None, (CODEX.retry_in(*one) for one in heard))
    assert retry == Retry(1, 1, error=retry.error)
    assert "high demand" in retry.error
    limits = [limit for one in heard for limit in CODEX.limits_in(*one)]
    assert {(one.name, one.percent, one.is_reached) for one in limits} == {
        ("5-hour limit", 93, False),
        ("5-hour limit", 100, True),
    }
    assert all(one.resets_at for one in limits)


@pytest.mark.parametrize(
    ("words", "moment"),
    [
        ("Try again at 12:05 PM.", (2030, 5, 6, 12, 6)),
        ("or try again at Jun 2nd, 2030 12:30 AM.", (2030, 6, 2, 0, 31)),
        ("Try again at Feb 31st, 2030 1:00 AM.", None),
        ("Try again later.", None),
    ],
)
def test_a_reset_is_read_in_local_time(words, moment):
    now = datetime(2030, 5, 6, 9, 0).timestamp()
    assert CODEX.reset_in(words, now) == (moment and datetime(*moment).timestamp())


def test_all_that_could_run_waits_for_trust(folder):
    settings = """
        model = "x"
        notify = ["./ring"]
        unheard_of = 2030-01-01
        mcp_servers.files.command = "./serve"
        hooks.Stop = [{ hooks = [{ type = "command", command = "./stop" }] }]
    """
    files = {
        ".codex/config.toml": settings,
        ".codex/rules/mine.rules": "",
        ".codex/agents/helper.toml": "",
        "inner/.codex/hooks.json": json.dumps({"hooks": {"SessionStart": []}}),
        "inner/.codex/config.toml": "not TOML",
    }
    found = CODEX.survey(folder(files, at="project/inner"))
    assert {(item.kind, item.name) for item in found.items} == {
        ("setting", "notify"),
        ("setting", "unheard_of"),
        ("MCP server", "files"),
        ("hook", "Stop"),
        ("hook", "SessionStart"),
        ("rules", "mine.rules"),
        ("agent", "helper.toml"),
        ("unreadable file", "config.toml"),
    }
    assert not found.trusted_in_terminal


def test_trust_given_in_its_terminal_counts_and_the_users_own_folder_is_no_project(folder, tmp_path):
    user = f'notify = ["x"]\nprojects."{tmp_path}/project".trust_level = "trusted"'
    assert CODEX.survey(folder(user=user)).trusted_in_terminal
    assert CODEX.survey(folder(user=user, at="home")).items == ()


def test_a_worktree_lists_the_hooks_of_its_main_checkout(tmp_path):
    make_repository(tmp_path / "main", {"a": ""}, "main")
    git(tmp_path / "main", "worktree", "add", "-q", str(tmp_path / "tree"))
    write(tmp_path / "main", {".codex/hooks.json": '{"hooks": {"Stop": []}}'})
    (item,) = CODEX.survey(FolderReader(tmp_path / "tree", {"HOME": str(tmp_path)})).items
    assert (item.name, item.folder) == ("Stop", tmp_path / "main")


UNRESTRICTED = 'sandbox_mode = "danger-full-access"\napproval_policy = "never"'


@pytest.mark.parametrize(
    ("user", "project", "untrusted", "trusted"),
    [
        ("", "", "workspace-write", "workspace-write"),
        ('approvals_reviewer = "auto_review"', "", "agent", "agent"),
        ('sandbox_mode = "read-only"', UNRESTRICTED, "read-only", "agent-full-access"),
        (UNRESTRICTED, 'sandbox_mode = "read-only"', "read-only", "read-only"),
        ('default_permissions = "mine"', "", None, None),
    ],
)
def test_the_first_mode_follows_its_settings_and_a_folder_loosens_it_only_with_trust(
    folder, user, project, untrusted, trusted
):
    found = CODEX.survey(folder({".codex/config.toml": project}, user))
    assert (found.kept_options.get("mode"), found.options.get("mode")) == (untrusted, trusted)


def test_a_key_or_a_provider_stands_in_for_a_login(folder):
    assert [CODEX.is_logged_in(one) for one in ("Logged in using ChatGPT", "Not logged in", "")] == [
        True,
        False,
        None,
    ]
    assert not CODEX.can_skip_login(folder(user='model_provider = "openai"'))
    assert CODEX.can_skip_login(folder(OPENAI_API_KEY="dummy"))
    assert CODEX.can_skip_login(folder(user='model_provider = "ollama"'))


def test_the_sandbox_gives_only_the_provider_in_use_and_no_way_to_write_its_settings(folder, tmp_path):
    user = """
        model_provider = "used"
        model_providers.used = { base_url = "https://used.example/v1", env_key = "USED_KEY" }
        model_providers.other = { base_url = "https://other.example/v1", env_key = "OTHER_KEY" }
    """
    write(tmp_path, {"home/.codex/shell_snapshots/a.sh": "", "home/.codex/state_5.sqlite": ""})
    needs = CODEX.sandbox_needs(folder(user=user), Path("/private"), Path("/temporary"))
    assert ("used.example:443" in needs.hosts, "other.example:443" in needs.hosts) == (True, False)
    assert ("USED_KEY" in needs.variables, "OTHER_KEY" in needs.variables) == (True, False)
    assert {path.name for path in needs.links} - {path.name for path in needs.write} == {"config.toml"}
    assert tmp_path / "home/.codex" not in needs.write


def test_the_gate_sees_every_file_of_a_patch_and_refuses_when_its_hook_breaks(tmp_path):
    patch = (
        "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** Delete File: c\n*** End Patch"
    )
    intent = CODEX.gate.read({"name": "apply_patch", "input": {"command": patch}})
    assert (intent.action, intent.call.paths) == (Action.EDIT, ["a", "b", "c"])
    plan = CODEX.launch(Launch(Programs(Path("codex")), tmp_path, "", door=Door(0, "secret")))
    (group,) = json.loads(plan.files[0].text)["overrides"]["hooks.PreToolUse"]
    broken = group["hooks"][0]["command"].replace("claude_hook.py", "missing.py")
    done = subprocess.run(broken, shell=True, capture_output=True, text=True)
    assert (done.returncode, "the call was not made" in done.stderr) == (2, True)


def test_a_users_own_entry_takes_its_place(tmp_path):
    (file := tmp_path / "config.toml").write_text('[agents.codex]\ncommand = ["codex-acp", "-x"]\n')
    (leg,) = (one for one in read_settings(file).legs() if one.id == "codex")
    assert (leg.binary, leg.adapter, leg.gate) == ("codex-acp", None, None)
