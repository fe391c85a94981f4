"""What a tool call does, whichever agent makes it. Files are really written; commands are only acted out."""

import difflib
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from features.support.fakes.script import unescaped


@dataclass
class Tool:
    id: str
    # run, read, write or edit
    action: str
    cwd: str
    asks: bool = False
    command: str = ""
    path: str = ""
    old: str = ""
    new: str = ""
    # The file's whole text.
    before: str | None = None
    after: str = ""
    output: str = ""
    exit_code: int = 0
    # Empty for success, else missing, unmatched, rejected, withdrawn, unanswered or aborted.
    failure: str = ""

    @property
    def full_path(self):
        return str(Path(self.cwd, self.path))

    @property
    def patch(self):
        """The lines of a unified diff, from its first hunk on."""
        sides = (self.before or "").splitlines(), self.after.splitlines()
        return list(difflib.unified_diff(*sides, lineterm=""))[2:]

    def is_running(self):
        """`sleep` lasts until cancel, and `until [ -e FILE ]` until a test makes that file."""
        awaited = re.match(r"until \[ -e (\S+) \]", self.command)
        return not Path(self.cwd, awaited[1]).exists() if awaited else self.command.startswith("sleep ")

    def perform(self):
        if self.action == "run":
            self._act_out_command()
        elif self.action == "read":
            self.output = self.before
        else:
            Path(self.full_path).parent.mkdir(parents=True, exist_ok=True)
            Path(self.full_path).write_text(self.after)

    def _act_out_command(self):
        for part in re.split(r";|&&", self.command):
            program, _, rest = part.strip().partition(" ")
            if program == "echo":
                self.output += rest.strip("'\"") + "\n"
            elif program == "exit":
                self.exit_code = int(rest)
                return


def plan_tool(directive, rest, cwd):
    action = {"ask": "run", "ask-edit": "edit"}.get(directive, directive)
    tool = Tool(f"toolu_{uuid4().hex[:24]}", action, cwd, asks=action != directive)
    if action == "run":
        tool.command = rest.strip()
        return tool
    if action == "edit":
        tool.path, tool.old, tool.new = map(unescaped, shlex.split(rest))
    else:
        tool.path, _, text = rest.partition(" ")
        tool.new = unescaped(text)
    file = Path(tool.full_path)
    tool.before = file.read_text() if file.is_file() else None
    if action == "write":
        tool.after = tool.new
    elif tool.before is None:
        tool.failure = "missing"
    elif tool.old not in tool.before:
        tool.failure = "unmatched"
    else:
        tool.after = tool.before.replace(tool.old, tool.new, 1)
    return tool


def text_content(text):
    return [{"type": "content", "content": {"type": "text", "text": text}}]


def diff_content(path, old, new):
    return [{"type": "diff", "path": path, "oldText": old, "newText": new}]


def permission_options(*options):
    return [{"optionId": option_id, "name": name, "kind": kind} for option_id, name, kind in options]
