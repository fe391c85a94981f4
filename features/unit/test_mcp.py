"""Which MCP servers a session gets, and what is made of the agents' reports."""

import asyncio
import json
import os
from unittest.mock import Mock

import pytest

from features.support.core import LEGS, Core
from tripod.app.agent.handshake import opening_params
from tripod.app.agent.launch import Launcher
from tripod.app.conversation.runtime.mcp_session import McpSession
from tripod.app.mcp.project_files import project_files
from tripod.app.mcp.resolver import servers_for
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.settings import read_settings
from tripod.app.trust.store import TrustStore
from tripod.app.trust.watcher import TrustWatcher
from tripod.legs.leg import Launch
from tripod.legs.mcp import Attached, Server

DOCS = Server("docs", "config.toml", command=("docs",), environment={"KEY": "hush-hush"})
WEB = Server("web", "config.toml", "http", url="http://127.0.0.1/mcp", headers={"A": "Bearer hush-hush"})


def list_in(folder, **servers):
    folder.mkdir(exist_ok=True)
    (folder / ".mcp.json").write_text(json.dumps({"mcpServers": servers}))


def open_with(leg_id, folder, *servers, journal=""):
    """Gives the core, its equipment, and the parameters that open its session."""
    core = Core(leg_id, folder)
    mcp_session = McpSession(core.machine, Mock(), lambda: servers)
    core.conversation.add_hooks([mcp_session])
    launcher = Launcher(folder, {"HOME": str(folder / "home")})
    trust = TrustWatcher(core.conversation, TrustStore(folder), Mock(), launcher)

    async def start():
        launch = await mcp_session.prepare(await trust.before_launch(Launch(None, folder, "")))
        if journal:
            core.machine.leg.report_source(launch).path.write_text(journal + "\n")
        place = mcp_session.place({})
        await mcp_session.opened(Mock(command_pid=0))
        return place

    return core, mcp_session, asyncio.run(start())


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[mcp.a]", "mcp.a: Give either command"),
        ('[mcp.a]\ncommand = "a"\nurl = "http://a"', "mcp.a: Give either command"),
        ('[mcp.a]\nurl = "a.example"', "mcp.a.url: It must start with http"),
        ('[mcp.a]\nurl = "http://a"\nenv = { A = "1" }', "env goes with command"),
        ('[mcp.a]\nurl = "http://a"\nheader = {}', "mcp.a.header is not a setting. Did you mean headers?"),
        ('[mcp.a]\ncommand = "a"\nargs = []', "The ones here are: command, env, url, headers."),
        ('[mcp."a b"]\ncommand = "a"', "mcp.a b: A server's name can have only"),
        ('[mcp]\ncommand = "a"', "under a heading like [mcp.NAME]"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, text, said):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(SettingsError) as raised:
        read_settings(tmp_path / "config.toml")
    assert said in str(raised.value)


def test_a_server_is_filled_in_and_says_what_an_agent_cannot_be_given(tmp_path):
    filled = {"command": "run", "args": ["${MODE:-a b}"], "env": {"T": "${TOKEN}"}, "timeout": 9000}
    list_in(tmp_path, filled=filled, unset={"url": "${NOPE}"}, odd={"command": 1}, docs={"command": "other"})
    (file,) = project_files(tmp_path)
    launch = Launch(None, tmp_path, "", {"TOKEN": "hush-hush"}, servers=(WEB, *file.servers))
    web, docs, filled, unset, odd = servers_for(launch, [DOCS])
    assert (web, docs) == (WEB, DOCS)
    assert (filled.command, filled.environment) == (("run", "a b"), {"T": "hush-hush"})
    assert filled.dropped == ("timeout",)
    assert "NOPE is not set" in unset.problem
    assert odd.problem.startswith("command: ")


def test_claude_is_kept_from_the_files_above_the_project_too(tmp_path):
    list_in(tmp_path, above={"command": "a"})
    list_in(tmp_path / "project", here={"command": "a"})
    *_, place = open_with("claude", tmp_path / "project")
    assert place["_meta"]["claudeCode"]["options"]["settings"]["disabledMcpjsonServers"] == ["here", "above"]
    assert opening_params(LEGS["claude"], "/")["_meta"]["claudeCode"]["options"]["strictMcpConfig"]


@pytest.mark.parametrize("text", ["{ // comment", "[" * 9000, '{"mcpServers": {"\\ud800": {}}}', None])
def test_a_file_that_cannot_be_read_is_shut_out_whole(tmp_path, text):
    (tmp_path / ".mcp.json").write_text(text) if text else os.mkfifo(tmp_path / ".mcp.json")
    core, _, place = open_with("claude", tmp_path)
    assert place["_meta"]["claudeCode"]["options"]["strictMcpConfig"]
    assert f"{tmp_path}/.mcp.json is not used." in core.texts("notice")


@pytest.mark.parametrize(("text", "is_odd"), [("{}", False), ("", False), ("[1]", True), ('{"a": {}}', True)])
def test_a_file_that_lists_no_server_leaves_claude_its_own(tmp_path, text, is_odd):
    (tmp_path / ".mcp.json").write_text(text)
    core, _, place = open_with("claude", tmp_path)
    assert "strictMcpConfig" not in place["_meta"]["claudeCode"]["options"]
    assert core.texts("notice") == [f"{tmp_path}/.mcp.json is not used."] * is_odd


def test_a_plain_agent_gets_only_the_kinds_that_it_takes(tmp_path):
    core, _, place = open_with("plain", tmp_path, DOCS, WEB)
    handed = {"name": "docs", "command": "docs", "args": [], "env": [{"name": "KEY", "value": "hush-hush"}]}
    assert place["mcpServers"] == [handed]
    assert [server.attached for server in core.machine.status.servers] == [Attached.UNCONFIRMED, Attached.NO]
    assert [notice.output for notice in core.bodies("notice")] == ["Plain takes no HTTP servers."]


def test_an_extension_that_failed_says_what_is_missing(tmp_path):
    core, _, place = open_with("pi", tmp_path, DOCS, journal='{"problem": "SyntaxError"}')
    extension, server = core.bodies("notice")
    assert (core.machine.status.extension, place["mcpServers"]) == ("failed", [])
    assert (extension.output, extension.hint) == (
        "SyntaxError",
        "Missing: Permission requests, Error reports, Exact templates, Cost figure, Added servers.",
    )
    assert "extension, which did not load" in server.output


def test_a_reason_keeps_no_secret(tmp_path):
    listing = "docs: failed (direct)\n    Closed\n    bad key hush-hush\nown: disabled (codemode)"
    core, *_ = open_with("pi", tmp_path, DOCS, journal=json.dumps({"loaded": True, "listing": listing}))
    assert core.machine.status.extension == "loaded"
    assert [server.reason for server in core.machine.status.servers] == ["Closed\nbad key $docs.KEY"]
