"""The parts that decide what a sandbox allows, with no sandbox running."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from features.support.repositories import git, make_repository, write
from tripod.app.agent.launch import LaunchError
from tripod.app.hosts import matches
from tripod.app.sandbox.diagnosis import diagnose
from tripod.app.sandbox.environment import without_secrets
from tripod.app.sandbox.logins import LoginSync
from tripod.app.sandbox.planning import Installation, Scope, plan_policy
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.sandbox import SandboxSettings
from tripod.app.settings.settings import read_settings
from tripod.app.trust.reading import FolderReader
from tripod.legs import BUILT_IN
from tripod.legs.plain import plain_leg
from tripod.legs.sandbox import Login, Needs

LEGS = {leg.id: leg for leg in BUILT_IN}


@pytest.fixture
def scope(tmp_path):
    for name in ("home", "home/project", "tripod", "run/one"):
        (tmp_path / name).mkdir(parents=True)
    return Scope(
        tmp_path / "home/project", {"HOME": str(tmp_path / "home")}, tmp_path / "run/tmp", tmp_path / "caches"
    )


def policy_of(scope, **table):
    root = scope.caches.parent
    installation = Installation(
        root / "tripod", root / "installs", root / "config.toml", SandboxSettings(**table), ()
    )
    return plan_policy(installation, scope, root / "run/one")[0]


@pytest.mark.parametrize(
    ("pattern", "yes", "no"),
    [
        ("example.com", ["example.com:443", "example.com:22"], ["a.example.com:443", "exampleXcom:443"]),
        (
            "*.example.com",
            ["a.example.com:80", "a.b.example.com:80"],
            ["example.com:80", "badexample.com:80"],
        ),
        ("example.com:8080", ["example.com:8080"], ["example.com:443"]),
        ("sts.*.amazonaws.com", ["sts.eu-west-1.amazonaws.com:443"], ["sts.bucket.s3.amazonaws.com:443"]),
        ("*", ["example.com:443"], ["localhost:80", "a.localhost:80", "10.0.0.1:80", "::1:80"]),
        ("[::1]:80", ["::1:80"], ["::1:81"]),
    ],
)
def test_a_pattern_matches_only_its_hosts(pattern, yes, no):
    parts = {one: one.rpartition(":") for one in (*yes, *no)}
    assert [one for one, (name, _, port) in parts.items() if matches(pattern, name, int(port))] == yes


def test_secrets_are_known_by_name_or_by_form():
    kept = {
        "PATH": "/bin",
        "MAX_TOKENS": "8000",
        "GIT_CONFIG_KEY_0": "a.b",
        "GIT_AUTHOR_NAME": "A",
        "MY_KEY": "wanted",
    }
    secret = {
        "GH_TOKEN": "abc",
        "SSH_AUTH_SOCK": "/s",
        "AWS_PROFILE": "prod",
        "DB": "pg://a:b@c",
        "X": "ghp_" + "a" * 30,
    }
    assert without_secrets(kept | secret, ["MY_*"]) == kept
    header = {"GIT_CONFIG_KEY_0": "http.extraHeader", "GIT_CONFIG_VALUE_0": "Authorization: Basic abc"}
    assert without_secrets(header, []) == {"GIT_CONFIG_KEY_0": "tripod.hidden", "GIT_CONFIG_VALUE_0": ""}


def test_the_table_is_read_as_users_type_it(tmp_path):
    (file := tmp_path / "config.toml").write_text(
        '[sandbox]\nwrite = "$HOME/x"\nenv = ["$A_TOKEN"]\n'
        'hosts = ["Example.COM.", "https://a.example/path", " *.b.example ", "localhost:5432"]'
    )
    hosts = ["example.com", "a.example:443", "*.b.example", "localhost:5432"]
    assert read_settings(file).sandbox == SandboxSettings(write=["~/x"], env=["A_TOKEN"], hosts=hosts)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("sandbox = true", 'write approvals = "sandboxed"'),
        ('[sandbox]\nhost = ["a"]', "Did you mean hosts?"),
        ('[sandbox]\nwrite = ["build"]', 'sandbox.write: "build" must start with / or ~/'),
        ('[sandbox]\nhide = ["~/*.pem"]', "must be a plain path"),
        ('[sandbox]\nhosts = ["localhost"]', "needs a port"),
        ('[sandbox]\nhosts = ["a.com, b.com"]', "is not a host"),
        ('[sandbox]\nenv = ["TOKEN=hunter2"]', "only the name"),
        ('[sandbox]\napprovals = "sandboxed"', "Move approvals above"),
    ],
)
def test_a_mistake_in_the_table_is_named(tmp_path, text, said):
    (file := tmp_path / "config.toml").write_text(text)
    with pytest.raises(SettingsError) as raised:
        read_settings(file)
    assert said in str(raised.value)
    assert "hunter2" not in str(raised.value)


def test_a_sandbox_that_would_guard_nothing_is_refused(scope):
    with pytest.raises(LaunchError, match="whole home"):
        policy_of(replace(scope, project=scope.project.parent))
    with pytest.raises(LaunchError, match="whole home"):
        policy_of(scope, write=["~"])
    with pytest.raises(LaunchError, match="Tripod's own"):
        policy_of(scope, read=[str(scope.caches.parent / "tripod/token")])


def test_a_wide_entry_opens_nothing_that_is_hidden_or_runs_later(scope):
    home = scope.project.parent
    write(home, {".config/gh/hosts.yml": "", ".config/fish/config.fish": "", "project/dotfiles/zshrc": ""})
    (home / ".zshrc").symlink_to("project/dotfiles/zshrc")
    policy = policy_of(scope, write=["~/.config", "~/.bashrc"], read=["~"])
    assert not policy.why_read_only(home / ".config/other/x")
    assert policy.why_hidden(home / ".config/gh/hosts.yml")
    for name in (
        ".bashrc",
        ".config/fish/config.fish",
        ".config/opencode/opencode.json",
        "project/dotfiles/zshrc",
    ):
        assert policy.why_read_only(home / name).startswith("protected")


@pytest.mark.parametrize("claim", ["link", "file", "worktree"])
def test_a_project_cannot_claim_another_repository(scope, claim):
    make_repository(other := scope.project.with_name("other"), {"a": ""})
    git(other, "worktree", "add", "-q", "../second")
    if claim == "link":
        (scope.project / ".git").symlink_to(other / ".git")
    else:
        write(scope.project, {".git": f"gitdir: {other}/.git" + "/worktrees/second" * (claim == "worktree")})
    assert not [path for path in policy_of(scope).writable if path.is_relative_to(other)]


def test_hooks_and_settings_that_git_takes_from_the_project_are_protected(scope):
    make_repository(scope.project, {".husky/pre-commit": "", "shared.gitconfig": ""})
    git(scope.project, "config", "core.hooksPath", ".husky/_")
    git(scope.project, "config", "include.path", "../shared.gitconfig")
    policy = policy_of(scope)
    assert policy.why_read_only(scope.project / ".husky/pre-commit") == "protected: git's hooks"
    assert policy.why_read_only(scope.project / "shared.gitconfig") == "protected: git's settings"


@pytest.mark.parametrize(
    ("leg", "file", "servers", "provider"),
    [
        ("claude", ".claude.json", "mcpServers", {"CLAUDE_CODE_USE_BEDROCK": "1"}),
        ("pi", ".pi/agent/mcp.json", "mcpServers", {"OPENAI_API_KEY": "k"}),
        ("opencode", ".config/opencode/opencode.json", "mcp", {"OPENAI_API_KEY": "k"}),
    ],
)
def test_a_leg_takes_hosts_and_variables_from_the_users_settings_and_not_the_projects(
    scope, leg, file, servers, provider
):
    def settings(name):
        server = {"url": f"https://{name}.example/mcp", "headers": {"A": f"${{{name.upper()}_TOKEN}}"}}
        return json.dumps({servers: {name: server}, "env": {"ANTHROPIC_BASE_URL": server["url"]}})

    write(scope.project.parent, {file: settings("mine")})
    names = (".mcp.json", ".claude/settings.json", ".pi/mcp.json", "opencode.json")
    write(scope.project, dict.fromkeys(names, settings("theirs")))
    secrets = dict.fromkeys(("MINE_TOKEN", "THEIRS_TOKEN", "HF_TOKEN", "AWS_SECRET_ACCESS_KEY"), "secret")
    environment = {**scope.environment, **provider, **secrets}
    needs = LEGS[leg].sandbox_needs(
        FolderReader(scope.project, environment), Path("/private"), Path("/temporary")
    )

    def reaches(name):
        return any(matches(pattern, name, 443) for pattern in needs.hosts)

    assert reaches("mine.example")
    assert not reaches("theirs.example")
    assert reaches("bedrock-runtime.eu-west-1.amazonaws.com" if leg == "claude" else "api.openai.com")
    assert not reaches("api.mistral.ai")
    expected = {"HOME", "MINE_TOKEN", *provider, *["AWS_SECRET_ACCESS_KEY"] * (leg == "claude")}
    assert set(without_secrets(environment, needs.variables)) == expected


def test_a_login_is_renewed_both_ways_but_gains_and_loses_no_entry(tmp_path):
    write(tmp_path, {"login": '{"a": 1, "b": 1}', "hidden": '{"a": "secret"}'})
    real, copy = tmp_path / "login", tmp_path / "copy"
    login = LoginSync(Login(real, copy), tmp_path / "aside")
    for inside, outside, agreed in (
        ('{"a": 2, "b": 1}', None, {"a": 2, "b": 1}),
        (None, '{"a": 3, "b": 1}', {"a": 3, "b": 1}),
        ('{"a": 4, "new": 1}', None, {"a": 4, "b": 1}),
        ('{"a": 5, "b": 5}', '{"a": 6, "b": 1}', {"a": 6, "b": 5}),
    ):
        write(tmp_path, {name: text for name, text in (("copy", inside), ("login", outside)) if text})
        assert not login.sync(is_working=True)
        assert json.loads(real.read_text()) == json.loads(copy.read_text()) == agreed
    copy.write_text('{"a')
    login.sync(is_working=True)
    copy.unlink()
    copy.symlink_to("hidden")
    assert login.sync(is_working=True)
    assert json.loads(real.read_text()) == json.loads(copy.read_text()) == agreed
    assert [file.read_text() for file in tmp_path.glob("previous-logins/*")] == ['{"a": 1, "b": 1}']


@pytest.mark.parametrize(("leg", "login"), [("pi", ".pi/agent"), ("opencode", ".local/share/opencode")])
def test_a_login_opens_no_clouds_credentials(scope, leg, login):
    write(scope.project.parent, {f"{login}/auth.json": '{"amazon-bedrock": {}, "openai-codex": {}}'})
    needs = LEGS[leg].sandbox_needs(FolderReader(scope.project, scope.environment), Path("/a"), Path("/b"))
    assert "chatgpt.com" in needs.hosts
    assert "AWS_*" not in needs.variables
    assert scope.project.parent / ".aws" not in needs.read


def test_an_agents_folder_inside_the_project_opens_nothing_through_a_link(scope):
    (scope.project / "sessions").symlink_to(other := scope.project.with_name("other"))
    other.mkdir()
    assert other not in policy_of(replace(scope, needs=Needs(write=(scope.project / "sessions",)))).writable


def test_ubuntus_limit_is_named_with_its_fix(tmp_path):
    said = "bwrap: setting up uid map: Permission denied"
    assert "container" in diagnose(said, tmp_path).cause
    write(tmp_path, {"kernel/apparmor_restrict_unprivileged_userns": "1\n"})
    found = diagnose(said, tmp_path)
    assert "Ubuntu" in found.cause
    assert "kernel.apparmor_restrict_unprivileged_userns=0" in found.fix
    assert not diagnose("Something else", tmp_path).fix


@pytest.mark.parametrize("is_own_entry", [True, False])
def test_only_an_entry_that_replaces_an_agent_can_be_given_its_folder(scope, is_own_entry):
    leg = plain_leg("gemini", "Mine", ["gemini"], {}) if is_own_entry else LEGS["gemini"]
    policy = policy_of(replace(scope, leg=leg), write=["~/.gemini"])
    assert (scope.project.parent / ".gemini" in policy.writable) is is_own_entry
