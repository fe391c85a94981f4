"""MCP servers, and extensions to an agent."""

import json
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.waiting import eventually_equal

SERVER = [sys.executable, str(Path(__file__).parents[1] / "support" / "mcp_server.py")]
OWN_EXTENSION = """
export default function (pi) {
  pi.on("session_start", (_, context) => context.ui.notify("Mine has started"));
  pi.on("tool_call", async (_, context) => {
    context.ui.notify(`Mine heard ${await context.ui.confirm("Mine", "Let this command run?")}`);
  });
}
"""


def _list(world, name, settings):
    with (world.home / "config.toml").open("a") as file:
        file.write(f"\n[mcp.{name}]\n{settings}\n")


@given(words('config.toml lists the stdio server "{name}" with the word "{word}"'))
def stdio_server(world, name, word):
    _list(world, name, f'command = {json.dumps(SERVER)}\nenv = {{ WORD = "{word}" }}')


@given(words('config.toml lists the HTTP server "{name}" behind a token'))
def http_server(world, name):
    process = world.cleanup.enter_context(
        subprocess.Popen([*SERVER, "sesame"], stdout=subprocess.PIPE, text=True)
    )
    world.cleanup.callback(process.kill)
    world.environment["DOOR"] = "sesame"
    url = process.stdout.readline().strip()
    _list(world, name, f'url = "{url}"\nheaders = {{ Authorization = "Bearer ${{DOOR}}" }}')


@given(words('config.toml lists the server "{name}", which exits at once'))
def dying_server(world, name):
    _list(world, name, "command = \"sh -c 'read request; exit 3'\"")


@given(words('{agent} has the server "{name}" in its own settings, with a missing program'))
def own_server(world, agent, name):
    usual = {"mcpServers": {name: {"command": "/missing"}}}
    path, settings = {
        "Claude Code": (".claude.json", usual),
        "pi": (".pi/agent/mcp.json", usual),
        "opencode": (
            ".config/opencode/opencode.json",
            {"mcp": {name: {"type": "local", "command": ["/missing"]}}},
        ),
    }[agent]
    file = world.user_home / path
    file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))


@step(words('the project\'s .mcp.json lists "{name}", which leaves a mark'))
def project_server(world, name):
    server = {"command": "touch", "args": [str(world.root / "mark")]}
    (world.project / ".mcp.json").write_text(json.dumps({"mcpServers": {name: server}}))


@given("Tripod's extensions are switched off")
def extensions_off(world):
    world.configure("extend_agents = false")


@then("the project's server has not run")
def has_not_run(world):
    assert not (world.root / "mark").exists()


@then("the project's server has run")
def has_run(world):
    eventually_equal((world.root / "mark").exists, True)


@when("I trust the project's servers")
def trust(world, tab):
    tab.expect_state("idle")
    supplied = tab.page.get_by_role("list", name="What the folder supplies")
    expect(supplied).to_contain_text(f"touch {world.root}/mark")
    tab.button("Trust this folder").click()
    expect(tab.button("Trust this folder")).to_have_count(0)
    tab.expect_state("idle")


@when("I stop trusting the project's servers")
def distrust(tab):
    tab.button("Folder trust").click()
    tab.button("Stop trusting").click()
    expect(tab.button("Trust this folder")).to_be_visible()


@then("the servers are:")
def servers_are(tab, datatable):
    tab.button("MCP servers").click()
    rows = tab.page.get_by_role("region", name="MCP servers").get_by_role("listitem")
    said = (".*".join(map(re.escape, (name, *standing.split(" … ")))) for name, standing in datatable)
    expect(rows).to_have_text([re.compile(pattern, re.DOTALL) for pattern in said])
    tab.page.keyboard.press("Escape")


@when(words('I call the tool "{name}"'))
def call_tool(world, tab, name):
    tab.send(f"@@tool {name} {{}}")
    allow = tab.button("Yes")
    expect(allow.or_(tab.entries("agent"))).to_be_visible()
    if allow.is_visible():
        allow.click()


@then(words('{count} notice says "{text}"'))
def notices_saying(tab, count, text):
    expect(tab.entries("notice").filter(has_text=text)).to_have_count(int(count))


@then(words('the agent\'s sessions were opened with the servers "{listed}"'))
def opened_with(world, listed):
    def names():
        opens = (frame["params"]["mcpServers"] for frame in world.frames("session/new"))
        return ", ".join(
            " ".join(one["name"] for one in servers if one["name"] != "tripod") or "none" for servers in opens
        )

    eventually_equal(names, listed)


@then(words('the agent is said to have "{text}"'))
def said_to_have(tab, text):
    tab.button("About this agent").click()
    expect(tab.page.locator("#about")).to_contain_text(text)
    tab.page.keyboard.press("Escape")


@then(words('nothing that the agent was given holds "{secret}"'))
def not_given(world, secret):
    files = [file.read_text() for file in (world.home / "running").rglob("*") if file.is_file()]
    processes = [(process.cmdline(), process.environ()) for process in world.processes()]
    assert secret not in json.dumps([files, processes, world.recorded("frames")])


def _pi_settings(world):
    folder = world.user_home / ".pi" / "agent"
    files = (
        folder / "settings.json",
        folder / "models.json",
        *folder.glob("mcp*"),
        *folder.glob("extensions/*"),
    )
    return {file: file.read_text() for file in files}


@given("I have a pi extension of my own", target_fixture="pi_settings")
def own_extension(world):
    (folder := world.user_home / ".pi" / "agent" / "extensions").mkdir()
    (folder / "mine.js").write_text(OWN_EXTENSION)
    return _pi_settings(world)


@then("my pi settings are as I left them")
def pi_settings_kept(world, pi_settings):
    assert _pi_settings(world) == pi_settings


@when(words('I am told "{first}" and "{second}" with a line separator between them'))
def says_separator(tab, first, second):
    tab.send(f"@@say {first}\u2028{second}")
    expect(tab.entries("agent").last).to_have_text(re.compile(rf"{first}\s{second}"))
    tab.expect_state("idle")
