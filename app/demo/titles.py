"""The answer to a request without tools, which is how agents ask for a conversation's title."""

import json

from tripod.app.demo.directives import without_directives
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.steps import Say
from tripod.legs.wire import value_at

_TITLE_WORDS = 6


def give_title(request: ModelRequest) -> Say:
    words = without_directives(next(iter(request.said), "")).split()
    title = " ".join(words[:_TITLE_WORDS]) or "Scripted chat"
    wants_json = value_at(request.body, "output_config", "format") is not None
    return Say(json.dumps({"title": title}) if wants_json else title)
