"""Agents from the table: finding them, never starting one unasked, and what names then mean."""

import asyncio
import json
import os
from dataclasses import replace

import pytest

from features.support.fakes import install_fake
from features.support.remote import Remote
from tripod.app.doctor.known import known_checks
from tripod.app.roster.naming import ids_starting, legs_named
from tripod.app.roster.program_index import ProgramIndex
from tripod.app.roster.roster import Roster
from tripod.legs import BUILT_IN
from tripod.legs.known import KNOWN
from tripod.legs.plain import plain_leg

FIRST = [leg for leg in BUILT_IN if not leg.added_later]


def own(id, name="", program="mine"):
    return plain_leg(id, name or id, [program], {})


LATER = [replace(own(*names), package="pinned") for names in (("codex", "Codex"), ("gemini", "Gemini CLI"))]


def add_program(path, body="exit 1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_only_the_first_three_are_of_the_first_release():
    assert [leg.id for leg in FIRST] == ["claude", "pi", "opencode"]


def test_no_two_agents_share_an_id_a_name_or_a_program():
    for field in ("id", "name", "binary"):
        values = [getattr(leg, field).casefold() for leg in (*BUILT_IN, *KNOWN)]
        assert len(set(values)) == len(values)


@pytest.mark.parametrize(
    ("mine", "typed", "meant"),
    [
        ([], "c", ["claude"]),
        ([], "cl", ["claude"]),
        ([], "co", ["codex"]),
        ([], "g", ["gemini"]),
        ([], "GitHub copilot", ["copilot"]),
        ([], "goose", ["goose"]),
        ([], "goo", []),
        ([own("gptme")], "g", ["gptme"]),
        ([own("gem", "Gemini")], "gemini", ["gem"]),
        ([own("goose-local")], "goose", ["goose-local"]),
        ([own("codex-a"), own("codex-b")], "codex", ["codex"]),
        ([own("crush")], "c", ["claude", "crush", "codex"]),
    ],
)
def test_a_name_keeps_its_agent(mine, typed, meant):
    assert legs_named([*FIRST, *mine, *LATER, *KNOWN], typed) == meant


@pytest.mark.parametrize(
    ("typed", "ids"),
    [("c", {"claude", "crush"}), ("co", {"codex"}), ("cop", {"copilot"}), ("z", set())],
)
def test_a_prefix_of_the_audit_trail_keeps_its_agents(typed, ids):
    assert ids_starting(["claude", "crush", "codex", "copilot"], {"codex": 1, "copilot": 2}, typed) == ids


def test_an_unchanged_folder_costs_one_look(tmp_path, monkeypatch):
    index = ProgramIndex(["goose", "qwen"])
    os.utime(tmp_path, (0, 0))
    assert index.find([tmp_path, tmp_path / "absent"]) == {}
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "lexists", lambda path: pytest.fail(f"looked for {path}"))
        assert index.find([tmp_path]) == {}
    (tmp_path / "qwen").touch()
    os.utime(tmp_path, (1, 1))
    assert index.find([tmp_path]) == {}
    (tmp_path / "qwen").chmod(0o755)
    assert index.find([tmp_path]) == {"qwen": tmp_path / "qwen"}


def test_one_is_a_candidate_only_while_it_is_there_and_is_not_the_users_own(tmp_path):
    roster = Roster([], tmp_path, {"TRIPOD_AGENT_PATH": str(tmp_path)}, lambda: None, KNOWN)

    async def found():
        await roster.refresh()
        return [(one.leg.id, one.leg.untested) for one in roster.candidates]

    async def scenario():
        assert await found() == []
        for name in ("goose", "kimi", "qwen"):
            add_program(tmp_path / name)
        assert await found() == [("goose", True), ("kimi", True), ("qwen", True)]
        roster.set_legs([own("goose"), own("moon", program="/opt/kimi")])
        assert await found() == [("goose", False), ("moon", False), ("qwen", True)]
        (tmp_path / "qwen").unlink()
        assert await found() == [("goose", False), ("moon", False)]

    asyncio.run(scenario())


def test_one_starts_only_when_it_is_chosen_and_changes_no_command(world):
    programs, started = world.fakes / "bin", world.root / "started"
    add_program(programs / "goose", f"touch {started}")
    world.environment["TRIPOD_ADAPTER_CLAUDE"] = str(programs / "claude-agent-acp")
    world.environment["TRIPOD_ADAPTER_CODEX"] = str(programs / "codex")
    world.start()
    page = Remote(world, address="/new")
    assert page.post("/conversations").headers["HX-Redirect"].startswith("/new?project=")
    chooser = page.request("GET", "/new").text
    assert "Untested" in chooser
    assert 'hx-trigger="load"' not in chooser
    assert "Qwen" not in chooser
    assert "--agent: goose." in world.run("ask", "Hello").stderr
    assert "qwen was not found. Get it from https://" in world.run("ask", "--agent", "qwen", "Hello").stderr

    install_fake("claude", world.fakes)
    for name in ("codex", "gemini"):
        add_program(programs / name)
    assert world.run("ask", "@@say First.").stdout == "First.\n"
    world.add_fake("Plain")
    add_program(programs / "copilot", f'exec {programs / "plain-agent"} "$@"')
    assert world.run("ask", "--agent", "copilot", "@@say Chosen.").stdout == "Chosen.\n"
    assert world.run("ask", "@@say Again.").stdout == "Again.\n"

    def agents(*words):
        return [one["agent"] for one in json.loads(world.run("list", "--json", *words).stdout)]

    assert world.run("ask", "--agent", "c", "@@say Short.").stdout == "Short.\n"
    assert (agents("--agent", "c"), agents("--agent", "cop")) == (["claude"] * 3, ["copilot"])
    page.request("GET", "/agents")
    page.post("/stored/refresh", project=world.project, asked="1")
    offer = page.request("GET", "/compare").text
    assert 'name="entrant:0:goose" value="">' in offer
    checks = known_checks([], world.home, world.environment)
    assert [check.subject for check in checks] == ["GitHub Copilot: program", "goose: program"]
    assert not started.exists()
    chosen = Remote(world, "goose")
    chosen.until("failed")
    assert "may be another tool of that name" in chosen.entries("notice")[0]["hint"]
