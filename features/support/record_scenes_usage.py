"""Scenes of retries, usage limits and cost."""

from dataclasses import replace

from features.support.record_setups import scene
from tripod.legs.leg import File


def subscription(model_address):
    """Claude Code reads a usage limit only for a subscriber. The proxy refuses whatever it would fetch."""
    proxy = {"HTTPS_PROXY": model_address, "NO_PROXY": "127.0.0.1"}
    return {"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy", **proxy}


def open_extended(stage, **variables):
    quick = '{"retry": {"baseDelayMs": 100}, "defaultProvider"'
    files = (File(one.path, one.text.replace('{"defaultProvider"', quick)) for one in stage.setup.files)
    stage.setup = replace(stage.setup, environment=stage.setup.environment | variables, files=tuple(files))
    stage.is_extended = True
    stage.open()


@scene("claude", "pi")
def retried(stage):
    open_extended(stage, CLAUDE_CODE_MAX_RETRIES="2")
    stage.turn("@@flaky 2 529 1 @@say Through.")
    stage.turn("@@flaky 9 500 1")


@scene("claude", "pi")
def usage_limit(stage):
    open_extended(stage, **subscription(stage.model.address) if stage.leg.id == "claude" else {})
    stage.turn("@@allowance 40 @@say One.")
    stage.turn("@@allowance 85 @@say Two.")
    stage.turn("@@limit 7200")


@scene("pi")
def cost(stage):
    open_extended(stage)
    stage.turn("@@read notes.txt @@say One.")
    stage.wake()
    stage.turn("@@say Two.")
