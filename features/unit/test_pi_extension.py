"""What Tripod loads into the real pi and its adapter."""

import asyncio
import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from features.support.core import Core
from features.support.record import find_programs
from features.support.record_client import is_call
from features.support.record_stage import Stage
from features.support.world import REAL_INSTALLS
from tripod.app.demo.model import ScriptedModel
from tripod.legs import pi_extension
from tripod.legs.leg import Launch
from tripod.legs.mcp import Server
from tripod.legs.pi import PI
from tripod.legs.tools import Change, Location

ECHO_LINES = """
import * as readline from "node:readline";
readline.createInterface({ input: process.stdin }).on("line", (line) => console.log(line));
"""


@pytest.fixture(scope="module")
def programs():
    return asyncio.run(find_programs(PI, REAL_INSTALLS))


@pytest.fixture
def start(programs, tmp_path):
    with ScriptedModel() as model:
        stage = Stage(PI, programs, model, tmp_path.resolve())

        def start(**wishes):
            stage.leg = replace(PI, launch=lambda bare: PI.launch(replace(bare, extended=True, **wishes)))
            stage.open()
            return stage

        yield start
        stage.stop()


def report_of(stage):
    return PI.read_report(
        PI.report_source(Launch(None, stage.home / "scratch", "", extended=True)).path.read_text()
    )


def next_question(stage, core, asked):
    request = stage.client.until(
        lambda frame: is_call("session/request_permission")(frame) and frame not in asked
    )
    asked.append(request)
    core.dialogue.asked(request["id"], request["method"], request["params"])
    for path in core.dialogue.questions.take_files_to_read():
        core.dialogue.questions.file_read(path, Path(path).read_text())
    return core.bodies("question")[-1].call


def test_gated_it_asks_before_all_but_looking(start):
    stage, core, asked = start(gated=True), Core("pi").open(), []
    notes = str(stage.project / "notes.txt")
    assert report_of(stage).extension_loaded
    prompt = stage.prompt(
        "@@read notes.txt @@edit @notes.txt two TWO @@write ../project/notes.txt gone @@run touch made"
    )

    edit = next_question(stage, core, asked)
    assert (edit.kind, edit.locations) == ("edit", (Location(notes),))
    assert edit.changes == (Change(notes, "one\ntwo\nthree\n", "one\nTWO\nthree\n"),)
    stage.choose(asked[-1], "allow_once")

    write = next_question(stage, core, asked)
    assert write.changes == (Change(notes, "one\nTWO\nthree\n", "gone"),)
    stage.choose(asked[-1], "reject_once")

    command = next_question(stage, core, asked)
    assert (command.kind, command.command) == ("execute", "touch made")
    assert stage.model.requests[-1].tool_results == ["Permission to use this tool was refused."]
    stage.cancel()
    assert stage.client.answer_to(prompt)["result"]["stopReason"] == "cancelled"

    updates = [frame.get("params", {}).get("update", {}) for frame in stage.client.heard()]
    calls = [update["toolCallId"] for update in updates if update.get("sessionUpdate") == "tool_call"]
    assert [row.source_id for row in core.rows("question")] == calls[1:]
    assert Path(notes).read_text() == "one\nTWO\nthree\n"
    assert not (stage.project / "made").exists()


def test_pi_runs_although_the_extension_cannot_load(start, tmp_path, monkeypatch):
    (broken := tmp_path / "broken.mjs").write_text("export function extend( {")
    monkeypatch.setattr(pi_extension, "SOURCE", broken)
    stage = start(servers=(Server("docs", "config.toml", command=("docs",), environment={"K": "hush-hush"}),))
    stage.client.answer_to(stage.prompt("@@say Alive"))
    assert "Alive" in json.dumps(stage.client.heard())
    report = report_of(stage)
    assert report.extension_problem
    assert not report.extension_loaded
    assert not any("hush-hush" in file.read_text() for file in (stage.home / "scratch").iterdir())


def test_the_adapter_never_sees_a_unicode_line_separator(programs, tmp_path):
    frames = [{"text": "a\u2028b\u2029c" * 20_000}, {"text": "next"}]
    *node_with_guard, _ = PI.launch(Launch(programs, tmp_path, "")).command
    lines = subprocess.run(
        [*node_with_guard, "--input-type=module", "-e", ECHO_LINES],
        input="".join(json.dumps(frame, ensure_ascii=False) + "\n" for frame in frames).encode(),
        capture_output=True,
        check=True,
    ).stdout
    assert lines.isascii()
    assert list(map(json.loads, lines.splitlines())) == frames
