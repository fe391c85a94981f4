"""Scenes that only Claude Code can play."""

import re

from features.support.record_client import is_call, mentions
from features.support.record_setups import open_asking, scene, set_claude_mode, tool

UNTIL_GO = "until [ -e go ]; do sleep 0.1; done"


@scene("claude")
def auto_mode_refusal(stage):
    set_claude_mode(stage, "auto")
    stage.open()
    stage.turn("@@run echo broken; exit 3 @@say Refused.")


@scene("claude")
def steer_idle(stage):
    stage.open()
    stage.turn("@@say Hello.")
    stage.finish(stage.steer("@@say Too late."))
    assert not stage.model_heard("Too late")


@scene("claude")
def steer_command(stage):
    stage.open()
    prompt = stage.prompt(f"@@run {UNTIL_GO} @@say Waited.")
    stage.until(mentions("until"))
    stage.interject("@@say Second answer.")
    (stage.project / "go").touch()
    stage.finish(prompt)


@scene("claude")
def steer_permission(stage):
    open_asking(stage)
    prompt = stage.prompt("@@run touch made.txt @@say Done.")
    request = stage.permission_request()
    stage.interject("@@say Second answer.")
    stage.choose(request, "allow_once")
    stage.finish(prompt)


@scene("claude")
def steer_permission_cancel(stage):
    open_asking(stage)
    prompt = stage.prompt("@@run touch made.txt @@say Done.")
    request = stage.permission_request()
    stage.interject("Outstanding @@say Second answer.")
    stage.cancel_while_asked(prompt, request)
    stage.turn("@@say Still here.")
    assert not stage.model_heard("Outstanding")


@scene("claude")
def steer_twice(stage):
    stage.open()
    prompt = stage.prompt(f"@@run {UNTIL_GO} @@say Waited.")
    stage.until(mentions("until"))
    stage.interject("@@say Second answer.")
    stage.interject("@@say Third answer.")
    (stage.project / "go").touch()
    stage.finish(prompt)


@scene("claude")
def steer_taken_cancel(stage):
    stage.open()
    prompt = stage.prompt("@@say Before  @@hold never")
    stage.until(mentions("Before"))
    stage.interject("Taken up @@hold never")
    stage.cancel()
    stage.finish(prompt)
    stage.model.requests.clear()
    stage.turn("@@say Still here.")
    assert stage.model_heard("Taken up")


@scene("claude")
def background(stage):
    stage.open()
    command = f"{UNTIL_GO}; echo finished"
    stage.turn(tool("Bash", command=command, run_in_background=True) + " @@say Started.")
    (stage.project / "go").touch()
    stage.until(mentions("task-notification"))


@scene("claude")
def subagent(stage):
    stage.open()
    task = {"description": "Look around", "subagent_type": "general-purpose", "run_in_background": False}
    stage.turn(tool("Agent", **task, prompt="@@run echo inside @@say Looked.") + " @@say Delegated.")


@scene("claude")
def question(stage):
    stage.open()
    choices = [{"label": label, "description": f"Paint it {label.lower()}"} for label in ("Red", "Blue")]
    questions = [
        {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": choices},
        {"question": "Which trims?", "header": "Trims", "multiSelect": True, "options": choices},
    ]
    accepted = {"action": "accept", "content": {"question_0": "Red", "question_1": ["Red", "Blue"]}}
    for answer in (accepted, {"action": "decline"}):
        prompt = stage.prompt(tool("AskUserQuestion", questions=questions) + " @@say Noted.")
        stage.client.reply(stage.until(is_call("elicitation/create")), answer)
        stage.finish(prompt)


@scene("claude")
def leave_plan_mode(stage):
    stage.open()
    stage.finish(stage.send("session/set_config_option", configId="mode", value="plan"))
    stage.turn("@@say Planning.")
    plan = re.search(
        r"/[\w/-]+/\.claude/plans/[\w-]+\.md", str([each.body for each in stage.model.requests])
    )[0]
    stage.turn(f"@@write {plan} # Plan\\n\\n1. Edit the notes.\\n @@say Planned.")
    for kind in ("reject_once", "allow_once"):
        prompt = stage.prompt(tool("ExitPlanMode") + " @@say Noted.")
        stage.choose(stage.permission_request(), kind)
        stage.finish(prompt)
