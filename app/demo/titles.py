"""The answer to a request without tools, which is how agents ask for a conversation's title."""

import json
import re

from tripod.app.demo.directives import without_directives
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.steps import Say
from tripod.legs.wire import value_at

_TITLE_WORDS = 6
_QUOTED_SESSION = re.compile(r"<session>(.*)</session>", re.DOTALL)


def give_title(request: ModelRequest) -> Say:
    # The user's words come after the agent's instructions, or quoted inside them.
    text = request.said[-1] if request.said else ""
    quoted = _QUOTED_SESSION.search(text)
    words = without_directives(quoted[1] if quoted else text).split()
    title = " ".join(words[:_TITLE_WORDS]) or "Scripted chat"
    wants_json = value_at(request.body, "output_config", "format") is not None
    return Say(json.dumps({"title": title}) if wants_json else title)
