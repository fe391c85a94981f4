"""Codex's scenes."""

from features.support import record_scenes
from features.support.record_client import mentions
from features.support.record_setups import scene


def _as_tripod_starts_it(play):
    def with_defaults(stage):
        stage.environment |= {
            "CODEX_ACP_PROMPT_SUGGESTIONS": "false",
            "INITIAL_AGENT_MODE": "workspace-write",
        }
        play(stage)

    with_defaults.__name__ = play.__name__
    return scene("codex")(with_defaults)


for shared in (record_scenes.turn, record_scenes.mid_turn, record_scenes.cancel, record_scenes.resume):
    _as_tripod_starts_it(shared)


@_as_tripod_starts_it
def tools(stage):
    stage.open()
    stage.turn("@@run echo early; sleep 1; echo late; exit 3 @@read notes.txt @@read missing.txt @@say Ran.")
    stage.turn("@@write new.txt first\\n @@run seq 20 > long.txt @@edit long.txt 15 XV @@say Edited.")


@_as_tripod_starts_it
def model_error(stage):
    stage.open()
    for text in ("@@error 429", "@@flaky 1 500 0 @@say Recovered.", "@@say API Error: 500 is only a quote."):
        stage.turn(text)
    for text in ("@@allowance 93 @@say Nearly.", "@@limit 4000", "@@error 401"):
        stage.turn(text)


@_as_tripod_starts_it
def steer_command(stage):
    stage.open()
    first = stage.prompt("@@run sleep 300 @@say Slept.")
    stage.until(mentions("terminal_info"))
    second = stage.interject("Outstanding @@hold never")
    stage.cancel()
    stage.finish(first, second)
    assert stage.model_heard("Outstanding")
