"""Scenes that several agents play. Each becomes the trace of its name, for the legs that it lists."""

from dataclasses import replace

from features.support.record_client import is_call, mentions
from features.support.record_setups import open_asking, scene, tool
from tripod.legs.leg import MidTurn, ScriptedSetup

ASKING_LEGS = ("claude", "opencode")


@scene()
def turn(stage):
    stage.open()
    stage.turn("Greet me @@think A greeting, then. @@say Hello there, reader.")
    stage.turn("@@say Hello again.")


@scene()
def tools(stage):
    stage.open()
    stage.turn("@@run echo hello @@say Ran.")
    stage.turn("@@run echo broken; exit 3 @@say Failed.")
    stage.turn("@@read notes.txt @@say Read.")
    stage.turn("@@read missing.txt @@say Missing.")
    stage.turn("@@write new.txt first\\n @@say Written.")
    stage.turn("@@write new.txt second\\n @@say Overwritten.")
    stage.turn("@@edit notes.txt two TWO @@say Edited.")
    stage.turn("@@edit notes.txt four FOUR @@say Unmatched.")


def answer_twice(stage, text):
    open_asking(stage)
    for kind in ("reject_once", "allow_once"):
        prompt = stage.prompt(text)
        stage.choose(stage.permission_request(), kind)
        if stage.leg.id == "opencode" and kind == "allow_once" and "@@edit" in text:
            stage.client.reply(stage.client.until(is_call("fs/write_text_file")), {})
        stage.finish(prompt)


@scene(*ASKING_LEGS)
def permission_command(stage):
    answer_twice(stage, "@@run touch made.txt @@say Done.")


@scene(*ASKING_LEGS)
def permission_edit(stage):
    answer_twice(stage, "@@read notes.txt @@edit notes.txt two TWO @@say Done.")


@scene(*ASKING_LEGS)
def permission_cancel(stage):
    open_asking(stage)
    prompt = stage.prompt("@@run touch made.txt @@say Done.")
    request = stage.permission_request()
    stage.cancel_while_asked(prompt, request)
    stage.turn("@@say Still here.")


@scene()
def mid_turn(stage):
    stage.open()
    first = stage.prompt("@@say Before  @@hold go @@say after.")
    stage.until(mentions("Before"))
    second = stage.interject("@@say Second answer.")
    stage.model.release("go")
    stage.finish(first, second)


@scene()
def cancel(stage):
    stage.open()
    prompt = stage.prompt("@@say Before  @@hold never @@say after.")
    stage.until(mentions("Before"))
    stage.cancel()
    stage.finish(prompt)
    stage.turn("@@say Still here.")


@scene()
def cancel_mid_turn(stage):
    stage.open()
    first = stage.prompt("@@run sleep 300 @@say Slept.")
    stage.until(mentions("sleep 300"))
    second = stage.interject("Outstanding @@say Second answer.")
    stage.cancel()
    stage.finish(first, second)
    assert not stage.model_heard("Outstanding")
    stage.turn("@@say Still here.")
    stage.load()
    stage.turn("@@say Back.")
    assert stage.model_heard("Outstanding") == (stage.leg.mid_turn is MidTurn.JOINS)


@scene()
def silent(stage):
    stage.open()
    stage.turn("@@silent")


@scene()
def model_error(stage):
    stage.open()
    stage.turn("@@error 400")
    stage.turn("@@error 401")
    stage.turn("@@say Still here.")


@scene("pi")
def off_path(stage):
    stage.on_path.unlink()
    stage.open()


@scene("pi")
def retry(stage):
    stage.open()
    stage.turn("@@error 500")


@scene()
def no_login(stage):
    # The provider stays: opencode with none would turn to a free model on the internet.
    environment = {name: value for name, value in stage.setup.environment.items() if value != "dummy"}
    files = [replace(file, text=file.text.replace(', "apiKey": "dummy"', "")) for file in stage.setup.files]
    stage.setup = ScriptedSetup(environment, tuple(files))
    stage.open()
    if stage.session_id:
        stage.turn("@@say Hello.")


@scene()
def options(stage):
    stage.open()
    model = {"claude": "haiku"}.get(stage.leg.id, "scripted/small")
    mode = ("thought_level", "high") if stage.leg.id == "pi" else ("mode", "plan")
    for option, value in (mode, ("model", model), ("model", "no/such-model")):
        stage.finish(stage.send("session/set_config_option", configId=option, value=value))
    stage.turn("@@say Changed.")
    stage.wake()


@scene()
def resume(stage):
    stage.open()
    stage.turn("Remember the heron @@think Noted. @@run echo hello @@say Remembered.")
    stage.wake()
    stage.model.requests.clear()
    stage.turn("@@say Back again.")
    assert stage.model_heard("heron")


@scene()
def resume_unknown(stage):
    stage.session_id = "ses_unknown" if stage.leg.id == "opencode" else "00000000-0000-4000-8000-000000000000"
    stage.wake()


@scene()
def resume_unprompted(stage):
    stage.open()
    stage.wake()


@scene("claude", "opencode")
def todo(stage):
    if stage.leg.id == "claude":
        stage.environment["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
        calls = [tool("TaskCreate", subject=subject, description=subject) for subject in ("Read", "Write")]
        calls += [tool("TaskUpdate", taskId="1", status=status) for status in ("in_progress", "completed")]
    else:
        calls = [
            tool("todowrite", todos=[{"content": "Read", "status": status, "priority": "high"}])
            for status in ("in_progress", "completed")
        ]
    stage.open()
    stage.turn(" ".join(calls) + " @@say Planned.")
