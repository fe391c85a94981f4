"""Gemini CLI's scenes. All but `bare` have Tripod's extension."""

from features.support import record_scenes
from features.support.record_setups import scene, tool


def extend(stage):
    stage.is_extended = stage.is_trusted = True


def open_in(stage, mode):
    stage.open()
    stage.finish(stage.send("session/set_mode", modeId=mode))


@scene("gemini")
def turn(stage):
    extend(stage)
    record_scenes.turn(stage)


@scene("gemini")
def model_error(stage):
    extend(stage)
    stage.open()
    for text in ("@@error 400", "@@say Still here.", "@@error 401"):
        stage.turn(text)


@scene("gemini")
def tools(stage):
    extend(stage)
    open_in(stage, "yolo")
    stage.turn(
        "@@run echo hello @@run echo broken; exit 3 @@run true @@read notes.txt @@read missing.txt "
        "@@write new.txt first\\n@@edit notes.txt two TWO @@say Done."
    )
    stage.turn(
        tool("write_todos", todos=[{"description": "Read", "status": "in_progress"}]) + " @@say Planned."
    )
    stage.turn(tool("invoke_agent", agent_name="generalist", prompt="@@run echo inside") + " @@say Back.")
    stage.turn("@@say Half @@cut")


@scene("gemini")
def permission(stage):
    extend(stage)
    stage.open()
    for kind in ("reject_once", "allow_always"):
        prompt = stage.prompt("@@edit notes.txt two TWO @@say Done.")
        stage.choose(stage.permission_request(), kind)
        stage.finish(prompt)


@scene("gemini")
def plan(stage):
    extend(stage)
    open_in(stage, "plan")
    prompt = stage.prompt(
        "@@write plan.md Sand, then paint." + tool("exit_plan_mode", plan_filename="plan.md")
    )
    stage.choose(stage.permission_request(), "allow_once")
    stage.finish(prompt)


@scene("gemini")
def retry(stage):
    extend(stage)
    stage.open()
    stage.turn("@@error 429")


@scene("gemini")
def bare(stage):
    open_in(stage, "plan")
    stage.finish(stage.send("session/set_mode", modeId="default"))
    prompt = stage.prompt("@@run touch made.txt; echo hello @@say Done.")
    stage.choose(stage.permission_request(), "allow_once")
    stage.finish(prompt)
