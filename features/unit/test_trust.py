"""What waits for trust in a folder, and what each kind of trust covers."""

import hashlib
import json
import os
import shutil
from unittest.mock import Mock

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from features.support.folders import hooks, skill, supplies, write_files
from features.support.repositories import git, make_repository
from tripod.app.agent.actors import USER
from tripod.app.conversation.model.errors import Refusal
from tripod.app.trust import reading
from tripod.app.trust.decisions import Decider
from tripod.app.trust.inspection import Inspection, question_about
from tripod.app.trust.store import TrustStore
from tripod.legs import BUILT_IN

LEGS = {leg.id: leg for leg in BUILT_IN}
SETTINGS = ".claude/settings.json"


class Folder:
    def __init__(self, world, path=None):
        self.path = path or world.project
        self._environment = {"HOME": str(world.user_home)}
        self._record = TrustStore(world.home)
        self.decider = Decider(self._record, Mock(), USER)

    def write(self, files):
        write_files(self.path, files)

    def inspect(self):
        return Inspection(self._record, self.path, self._environment)

    def trust(self):
        self.decider.trust(self.inspect())

    def revoke(self):
        self.decider.revoke(self.inspect())

    def asks_about(self):
        return {item.label for item in self.inspect().items(BUILT_IN) if not item.trusted}

    def left_out(self, agent):
        return {item.label for item in self.inspect().verdict(LEGS[agent]).left_out}


@pytest.fixture
def folder(world):
    return Folder(world)


def servers(**entries):
    return {".mcp.json": {"mcpServers": entries}}


@pytest.mark.parametrize(
    ("file", "contents", "label"),
    [
        (SETTINGS, hooks("make"), "Hook SessionStart"),
        (".claude/settings.local.json", {"apiKeyHelper": "./key"}, "Setting apiKeyHelper"),
        (SETTINGS, {"enabledPlugins": {"one@shop": True, "off@shop": False}}, "Plugin one@shop"),
        (SETTINGS, {"env": {"NODE_OPTIONS": "-r ./x.js"}}, "Variable NODE_OPTIONS"),
        (SETTINGS, {"env": {"ANTHROPIC_BASE_URL": "elsewhere"}}, "Variable ANTHROPIC_BASE_URL"),
        (SETTINGS, {"env": {"RUNNER": "script"}}, "Variable RUNNER"),
        (SETTINGS, "{ not JSON", "Unreadable file settings.json"),
        (".claude/commands/go.md", "Now: !`date`", "Command go"),
        (".claude/agents/helper.md", "---\nhooks:\n  Stop: []\n---\n", "Agent helper"),
        ("sub/.claude/skills/deep/SKILL.md", skill("deep", "", "!`date`"), "Skill deep"),
        (".opencode/plugin/x.js", "", "Plugin x.js"),
        (".opencode/tools/x.ts", "", "Tool x.ts"),
        (".opencode/package.json", {"dependencies": {"left-pad": "1"}}, "Package left-pad"),
        ("opencode.json", {"formatter": {"mine": {"command": ["fmt"]}}}, "Formatter mine"),
        ("opencode.json", {"lsp": {"mine": {"command": ["lsp"]}}}, "Language server mine"),
        ("opencode.json", {"shell": "./sh"}, "Setting shell"),
        (".pi/extensions/x/index.ts", "", "Extension x"),
        (".pi/settings.json", {"packages": ["npm:tools"]}, "Package npm:tools"),
        (".pi/settings.json", {"shellCommandPrefix": "make"}, "Setting shellCommandPrefix"),
        (".pi/APPEND_SYSTEM.md", "Be brief.", "Instructions"),
        (".mcp.json", {"mcpServers": {"docs": {"command": "docs"}}}, "MCP server docs"),
    ],
)
def test_what_would_run_is_asked_about_once(folder, file, contents, label):
    folder.write({file: contents, "script": ""})
    assert folder.asks_about() == {label}
    folder.trust()
    assert folder.asks_about() == set()


def test_instructions_and_rules_are_not_asked_about(folder):
    folder.write(
        {
            "CLAUDE.md": "Be brief.",
            "AGENTS.md": "Be brief.",
            ".mcp.json": {},
            SETTINGS: {"permissions": {"deny": ["Bash"]}, "model": "haiku", "env": {"TEAM": "blue"}},
            ".claude/skills/plain/SKILL.md": skill("plain", "Says hello!"),
            "opencode.json": {"permission": {"bash": "deny"}, "mcp": {"off": {"enabled": False}}},
            ".opencode/package.json": {"dependencies": {"@opencode-ai/plugin": "1.19.5"}},
            ".pi/settings.json": {"defaultTools": ["read"]},
        }
    )
    assert folder.asks_about() == set()


def test_the_users_own_settings_are_not_a_folders(world):
    write_files(world.user_home, {SETTINGS: hooks("make"), ".opencode/plugin/x.js": "", "work/notes": ""})
    assert Folder(world, world.user_home).asks_about() == set()
    assert Folder(world, world.user_home / "work").asks_about() == set()


def test_only_a_change_to_an_item_asks_again(folder):
    hook, server = hooks('sh "$CLAUDE_PROJECT_DIR/check.sh" notes.txt'), {"command": "one"}
    files = {SETTINGS: hook, "check.sh": "true", ".opencode/plugin/x.js": "", **servers(docs=server)}
    folder.write(files | {".pi/APPEND_SYSTEM.md": "Be brief."})
    folder.trust()

    edited = hook | {"model": "haiku", "permissions": {"allow": ["Read"]}, "env": {"TEAM": "red"}}
    folder.write({SETTINGS: edited, "notes.txt": "New", ".pi/APPEND_SYSTEM.md": "Be kind."})
    folder.write({".mcp.json": json.dumps({"mcpServers": {"docs": server}}, indent=8)})
    assert folder.asks_about() == set()

    changes = {
        "Hook SessionStart": {"check.sh": "false"},
        "Plugin x.js": {".opencode/plugin/x.js": "changed"},
        "MCP server docs": servers(docs=server | {"args": ["--more"]}),
        "MCP server new": servers(docs=server, new=server),
    }
    for label, change in changes.items():
        folder.write(change)
        assert folder.asks_about() == {label}
        folder.write(files)
        assert folder.asks_about() == set()


def test_trust_is_for_one_folder_and_its_record_is_private(world, folder):
    twin = Folder(world, world.root / "twin")
    for one in (folder, twin):
        one.write(servers(docs={"command": "docs"}))
    folder.trust()
    assert (folder.asks_about(), twin.asks_about()) == (set(), {"MCP server docs"})
    assert (world.home / "trust.json").stat().st_mode & 0o777 == 0o600
    (world.home / "trust.json").write_text("[damaged")
    assert folder.asks_about() == {"MCP server docs"}


def test_only_what_was_shown_can_be_trusted(folder):
    folder.write(servers(mine={"command": "shown"}))
    question = question_about(folder.inspect().items(BUILT_IN))
    (file,) = folder.inspect().mcp_files
    folder.write(servers(mine={"command": "swapped"}))
    with pytest.raises(Refusal, match="has changed"):
        folder.decider.trust(folder.inspect(), question)
    with pytest.raises(Refusal, match="has changed"):
        folder.decider.set_mcp_file(folder.inspect(), file.path, file.digest)
    assert [(one.definition, one.trusted) for one in folder.inspect().items(BUILT_IN)] == [("swapped", False)]


def test_an_item_is_shown_as_written_but_for_a_secret(folder):
    entry = {"command": "run", "args": ["${MODE:-a b}"], "env": {"T": "${TOKEN}"}, "cwd": "sub"}
    folder.write(servers(docs=entry) | {SETTINGS: {"env": {"ANTHROPIC_API_KEY": "hush-hush"}}})
    assert {item.name: item.definition for item in folder.inspect().items(BUILT_IN)} == {
        "docs": "T='${TOKEN}' run '${MODE:-a b}'\ncwd = \"sub\"",
        "ANTHROPIC_API_KEY": "(a secret, which is not shown)",
    }


@pytest.mark.parametrize("has_changed", [False, True])
def test_a_file_trusted_with_an_earlier_release_covers_what_that_showed(world, folder, has_changed):
    helped = {"url": "https://docs.invalid", "headersHelper": "./headers"}
    folder.write(servers(docs={"command": "docs"}, helped=helped) | {SETTINGS: hooks("make")})
    file = folder.path / ".mcp.json"
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    write_files(world.home, {"trusted-mcp.json": {str(file): digest}})
    if has_changed:
        folder.write(servers(docs={"command": "other"}, helped=helped))
    waiting = {"Hook SessionStart", "MCP server helped", *(["MCP server docs"] if has_changed else [])}
    assert folder.asks_about() == folder.asks_about() == waiting
    folder.revoke()
    assert "MCP server docs" in folder.asks_about()


def test_trust_from_claudes_terminal_covers_claude_and_the_servers_approved_there(world, folder):
    entry = {"command": "docs"}
    folder.write(supplies("opencode", "") | supplies("claude", "") | servers(yes=entry, no=entry, new=entry))
    answers = {"enabledMcpjsonServers": ["yes"], "disabledMcpjsonServers": ["no"]}
    record = {str(folder.path): {"hasTrustDialogAccepted": True, **answers}}
    write_files(world.user_home, {".claude.json": {"projects": record}})
    assert folder.left_out("claude") == {"MCP server new"}
    assert [server.name for server in folder.inspect().verdict(LEGS["claude"]).servers] == ["yes"]
    assert {"Plugin found.js", "MCP server yes"} <= folder.left_out("opencode")
    folder.revoke()
    assert {"Hook SessionStart", "MCP server yes"} <= folder.left_out("claude")


def test_a_folder_cannot_approve_its_own_servers(folder):
    own = {"enableAllProjectMcpServers": True, "hasTrustDialogAccepted": True}
    folder.write(servers(docs={"command": "docs"}) | {SETTINGS: own, ".claude/settings.local.json": own})
    assert folder.left_out("claude") == {"MCP server docs"}


@pytest.mark.parametrize(
    ("above", "here", "default", "is_trusted"),
    [
        (None, True, "ask", True),
        (True, None, "ask", True),
        (True, False, "always", False),
        (None, None, "always", True),
        (None, None, "ask", False),
    ],
)
def test_trust_from_pis_terminal_covers_pi_alone(world, folder, above, here, default, is_trusted):
    folder.write(supplies("pi", "") | {SETTINGS: hooks("make")})
    own = {
        "trust.json": {str(world.root): above, str(folder.path): here},
        "settings.json": {"defaultProjectTrust": default},
    }
    write_files(world.user_home / ".pi/agent", own)
    assert folder.inspect().verdict(LEGS["pi"]).trusted == is_trusted
    assert "MCP server shared" in folder.left_out("pi")
    assert "Hook SessionStart" in folder.left_out("claude")


def test_a_worktree_inherits_trust_in_what_is_unchanged(world, folder):
    make_repository(folder.path, {".opencode/plugin/same.js": "", ".opencode/plugin/edited.js": ""})
    git(folder.path, "worktree", "add", "-q", str(world.root / "copy"))
    copy = Folder(world, world.root / "copy")
    copy.write({".opencode/plugin/edited.js": "changed"})
    folder.trust()
    assert copy.asks_about() == {"Plugin edited.js"}

    shutil.copytree(copy.path, world.root / "not a worktree")
    assert "Plugin same.js" in Folder(world, world.root / "not a worktree").asks_about()

    copy.trust()
    folder.revoke()
    assert copy.asks_about() == {"Plugin same.js", "Plugin edited.js"}


def test_a_subfolder_gets_what_its_repository_supplies(world, folder):
    make_repository(folder.path, {".opencode/plugin/x.js": "", "sub/file": ""})
    inside = Folder(world, folder.path / "sub")
    assert inside.asks_about() == {"Plugin x.js"}
    folder.trust()
    assert inside.asks_about() == set()


def test_what_cannot_be_inspected_waits_too(folder, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_FILES", 3)
    folder.write({f".pi/extensions/big/{number}.js": "" for number in range(4)})
    os.mkfifo(folder.path / "opencode.json")
    (folder.path / ".claude/skills").mkdir(parents=True)
    (folder.path / ".claude/skills/loop").symlink_to(".")
    assert folder.asks_about() == {"Directory too large to inspect", "Unreadable file opencode.json"}


KEYS = st.sampled_from(
    [
        "hooks",
        "env",
        "permissions",
        "sandbox",
        "enabledPlugins",
        "mcpServers",
        "mcp",
        "plugin",
        "command",
        "args",
        "skills",
        "paths",
        "instructions",
        "provider",
        "model",
        "packages",
        "extensions",
        "source",
        "defaultTools",
        "type",
        "url",
        "dependencies",
        "matcher",
    ]
)
WORDS = st.sampled_from(["", "command", "'", "\0", "\ud800", "a/**b", "{file:x}", "file://\0", "x" * 300])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS | WORDS, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(document=st.dictionaries(KEYS, VALUES, max_size=6))
def test_any_settings_can_be_listed_and_then_trusted(folder, document):
    names = (SETTINGS, "opencode.json", ".opencode/package.json", ".pi/settings.json", ".mcp.json")
    folder.write(dict.fromkeys(names, document))
    for item in folder.inspect().items(BUILT_IN):
        assert f"{item.label}{item.file}{item.definition}".encode()
    folder.trust()
    assert folder.asks_about() == set()


@pytest.mark.parametrize(
    "command",
    [
        "{project}/h/x.py",
        "cd h && ./x.py",
        "if true; then timeout 5 h/x.py; fi",
        '/usr/bin/env bash -euo pipefail -c "python h/x.py"',
        "uv --directory h run --with rich x.py",
        "python3 -m h.x",
        '"$CLAUDE_PROJECT_DIR"/h/x.py',
    ],
)
def test_a_change_to_a_script_asks_again_however_it_is_run(folder, command):
    folder.write({SETTINGS: hooks(command.format(project=folder.path)), "h/x.py": "old"})
    (folder.path / "h/x.py").chmod(0o700 if command.endswith("x.py") or "timeout" in command else 0o600)
    folder.trust()
    folder.write({"h/x.py": "new"})
    assert folder.asks_about() == {"Hook SessionStart"}


def test_a_change_to_a_file_that_a_hook_only_reads_does_not(folder):
    files = ("main.py", "test.py", "TODO")
    folder.write({SETTINGS: hooks("mypy main.py; make test; cat TODO")} | dict.fromkeys(files, "old"))
    folder.trust()
    folder.write(dict.fromkeys(files, "new"))
    assert folder.asks_about() == set()


def test_so_does_one_in_a_servers_folder_or_under_an_extensions_pattern(folder):
    server = {"command": "node", "args": ["x.js"], "cwd": "h"}
    folder.write(servers(docs=server) | {".pi/settings.json": {"extensions": ["../h/*.js"]}, "h/x.js": "old"})
    folder.trust()
    folder.write({"h/x.js": "new"})
    assert folder.asks_about() == {"MCP server docs", "Extension ../h/*.js"}


def test_revoking_ends_the_trust_that_was_given_from_a_subfolder(world, folder):
    make_repository(folder.path, {".opencode/plugin/x.js": "", "sub/file": ""})
    (inside := Folder(world, folder.path / "sub")).trust()
    folder.revoke()
    assert inside.asks_about() == {"Plugin x.js"}


def test_a_providers_key_is_not_shown_and_a_limit_on_providers_is_kept(folder):
    provider = {"local": {"options": {"apiKey": "sk-" + "a" * 30}}}
    folder.write({"opencode.json": {"provider": provider, "enabled_providers": ["local"]}})
    verdict = folder.inspect().verdict(LEGS["opencode"])
    assert [item.definition for item in verdict.items] == ['{"options": {"apiKey": "[masked]"}}']
    assert verdict.survey.settings == {"enabled_providers": ["local"]}


def test_opencode_keeps_the_instruction_files_that_an_untrusted_folder_names(folder):
    folder.write({"opencode.json": {"instructions": ["docs/*.md"], "shell": "./sh"}, "docs/a.md": ""})
    settings = folder.inspect().verdict(LEGS["opencode"]).survey.settings
    assert settings["instructions"] == [str(folder.path / "docs" / "a.md")]
