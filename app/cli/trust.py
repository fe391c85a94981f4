"""`tripod trust`"""

import os
from contextlib import closing, suppress
from pathlib import Path

from tripod.app.agent.actors import actor_of_this_command
from tripod.app.cli.client import Client, ServerGone
from tripod.app.cli.home import Home
from tripod.app.cli.output import spelled_out, write
from tripod.app.cli.owner import Ownership, unusable
from tripod.app.cli.problem import Problem
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.folder_trust import ListedItem
from tripod.app.safety.audit_log import AuditLog
from tripod.app.trust.decisions import Decider
from tripod.app.trust.inspection import Inspection
from tripod.app.trust.store import TrustStore

_TRIES = 3


def trust(home: Home, project: Path, revoke: bool) -> int:
    if not project.is_dir():
        raise Problem(f"{project} is not a folder.")
    items = _decide(home, project, revoke)
    if revoke:
        lines = [f"{project} is no longer trusted."]
    elif items:
        was_trusted = all(item.trusted for item in items)
        lines = [f"{project} {'was already' if was_trusted else 'is now'} trusted, with:"]
        lines += map(_described, items)
    else:
        lines = [f"{project} supplies nothing that would run, so there is nothing to trust."]
    write(spelled_out("\n".join(lines)) + "\n")
    return 0


def _decide(home: Home, project: Path, revoke: bool) -> list[ListedItem]:
    """A running server must do it, since only the home's owner writes there."""
    for _ in range(_TRIES):
        ownership = Ownership(home)
        try:
            port = ownership.claim()
            client = Client(port, home.token()) if port else None
        except OSError as error:
            raise unusable(home, error) from None
        if not client:
            try:
                return _decide_here(home, project, revoke)
            finally:
                ownership.release()
        with suppress(ServerGone):
            listed = client.post("/api/trust", project=str(project), revoke="1" if revoke else "")
            return [ListedItem(**item) for item in listed]
    raise ServerGone


def _decide_here(home: Home, project: Path, revoke: bool) -> list[ListedItem]:
    record = TrustStore(home.data)
    with closing(AuditLog(home.data)) as audit:
        decider = Decider(record, audit, actor_of_this_command(home.data / "running"))
        folder = Inspection(record, project, os.environ)
        try:
            return decider.revoke(folder) if revoke else decider.trust(folder)
        except Refusal as refusal:
            raise Problem(str(refusal)) from None


def _described(item: ListedItem) -> str:
    heading = f"  {item.label} ({item.file}, for {item.agent or 'every agent'})"
    return "\n    ".join((heading, *item.definition.splitlines()))
