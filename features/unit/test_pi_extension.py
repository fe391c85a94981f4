"""What Tripod loads into the real pi and its adapter."""

import asyncio
import json
import subprocess
from dataclasses import replace

import pytest

from features.support.record import find_programs
from features.support.record_stage import Stage
from features.support.world import REAL_INSTALLS
from tripod.app.demo.model import ScriptedModel
from tripod.legs import pi_extension
from tripod.legs.leg import Launch
from tripod.legs.mcp import Server
from tripod.legs.pi import PI

pytestmark = pytest.mark.integration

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
