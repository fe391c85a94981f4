"""`tripod ask`"""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from tripod.app.cli.background import reach
from tripod.app.cli.choosing import folder, latest, listed, named, stored
from tripod.app.cli.client import Gone, shell_environment
from tripod.app.cli.home import Home
from tripod.app.cli.output import tell
from tripod.app.cli.piped import piped_text
from tripod.app.cli.problem import Problem
from tripod.app.cli.turn import AskedTurn

_TRIES = 3


@dataclass(frozen=True)
class Wish:
    text: str
    agent: str
    continues: bool
    resumes: str | None
    as_json: bool


def ask(home: Home, wish: Wish) -> int:
    project = folder()
    conversation = _conversation(home, wish, project)
    if not (text := "\n\n".join(part for part in (wish.text, piped_text()) if part.strip())):
        raise Problem("There is nothing to ask. Give the text as an argument, or pipe it in.")
    form = {"id": secrets.token_hex(16), "text": text, "project": project, "agent": wish.agent}
    form["environment"] = shell_environment()
    for _ in range(_TRIES):
        client = reach(home, project)
        with suppress(Gone), AskedTurn(client, wish.as_json) as turn:
            return turn.follow(client.events("/api/ask", conversation=conversation, **form))
    raise Gone


def _conversation(home: Home, wish: Wish, project: str) -> str:
    """Empty for a new one."""
    if not wish.continues and wish.resumes is None:
        return ""
    with stored(home) as db:
        found = listed(db, wish.agent)
    summary = latest(found, project) if wish.resumes is None else named(found, wish.resumes, project)
    if summary.project != project:
        tell(f"tripod: That conversation works in {summary.project}, and not in this folder.")
    return summary.id
