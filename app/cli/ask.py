"""`tripod ask`"""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from tripod.app.cli.background import reach
from tripod.app.cli.choosing import folder, latest, listed, named, of_agent, stored
from tripod.app.cli.client import Client, ServerGone, shell_environment
from tripod.app.cli.home import Home
from tripod.app.cli.output import tell
from tripod.app.cli.piped import piped_text
from tripod.app.cli.problem import Problem
from tripod.app.cli.turn import AskedTurn

_TRIES = 3


@dataclass(frozen=True)
class AskOptions:
    text: str
    agent: str
    continues: bool
    resumes: str | None
    as_json: bool
    branch: str = ""
    base: str = ""
    approvals: str = ""


def ask(home: Home, options: AskOptions) -> int:
    project = folder()
    conversation = _conversation(home, options, project)
    if not (text := "\n\n".join(part for part in (options.text, piped_text()) if part.strip())):
        raise Problem("There is nothing to ask. Give the text as an argument, or pipe it in.")
    form = {"id": secrets.token_hex(16), "text": text, "project": project, "agent": options.agent}
    form |= {"environment": shell_environment(), "approvals": options.approvals}
    for _ in range(_TRIES):
        client = reach(home, project)
        with suppress(ServerGone):
            if options.branch and "worktree" not in form:
                form["worktree"] = _worktree(client, options, form)
            with AskedTurn(client, options.as_json) as turn:
                return turn.follow(client.events("/api/ask", conversation=conversation, **form))
    raise ServerGone


def _worktree(client: Client, options: AskOptions, form: dict[str, str]) -> str:
    for event in client.events(
        "/api/branches", **(form | {"text": ""}), branch=options.branch, base=options.base
    ):
        if "error" in event:
            raise Problem(event["error"])
        tell(event["remark"])
        return str(event["folder"])
    raise Problem("Tripod shut down before the branch was ready.")


def _conversation(home: Home, options: AskOptions, project: str) -> str:
    """Empty for a new one."""
    if not options.continues and options.resumes is None:
        return ""
    with stored(home) as db:
        found = of_agent(listed(db), options.agent, home)
    summary = latest(found, project) if options.resumes is None else named(found, options.resumes, project)
    if summary.project != project:
        tell(f"tripod: That conversation works in {summary.project}, and not in this folder.")
    return summary.id
