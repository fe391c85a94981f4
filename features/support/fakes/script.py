"""The fakes' model. It follows the scripted model's directives, all but `@@tool`, and these besides:

@@ask COMMAND             runs it after a permission request (pi never asks)
@@ask-edit PATH OLD NEW   edits after a permission request
@@crash                   a line on stderr, then exit code 3
@@ignore-cancel           the rest of the turn does not react to cancel
@@retry                   pi's lines about retrying
@@update JSON             the plain agent sends this session update
@@elicit SCHEMA           the plain agent asks with a form, and says what it was answered
"""

import re

TOOL_DIRECTIVES = ("run", "read", "write", "edit", "ask-edit", "ask")
_OTHERS = (
    "say",
    "think",
    "words",
    "hold",
    "silent",
    "error",
    "crash",
    "ignore-cancel",
    "retry",
    "update",
    "elicit",
)
_NAMES = "|".join((*TOOL_DIRECTIVES, *_OTHERS))
_DIRECTIVE = re.compile(rf"@@({_NAMES})\b ?(.*?)(?= ?@@(?:{_NAMES})\b|\Z)", re.DOTALL)


def unescaped(text):
    return text.replace("\\n", "\n")


def words_of(text):
    return re.findall(r"\S+\s*|\s+", unescaped(text))


def title_of(text):
    return " ".join(_DIRECTIVE.sub("", text).split()[:6]) or "Scripted chat"


class Script:
    def __init__(self):
        self._left = []
        self.tool_result = None

    def hear(self, text):
        directives = _DIRECTIVE.findall(text)
        if directives or self.tool_result is None:
            self._left = directives

    def next_reply(self):
        """The directives of one model step: all up to the next tool, and that one."""
        result, self.tool_result = self.tool_result, None
        reply = []
        while self._left and not (reply and reply[-1][0] in TOOL_DIRECTIVES):
            reply.append(self._left.pop(0))
        return reply or [("say", "ok" if result is None else f"tool said: {result[:200]}")]
