"""Which stored conversations the user means."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tripod.app.cli.home import Home
from tripod.app.cli.problem import Problem
from tripod.app.roster.naming import agents_named
from tripod.app.store import queries
from tripod.app.store.read_only import read_only
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.schema import StoreError
from tripod.legs import BUILT_IN

_MOST_NAMED = 10


@contextmanager
def stored(home: Home) -> Iterator[ReadTransaction | None]:
    try:
        with read_only(home.data / "store.db") as db:
            yield db
    except StoreError as error:
        raise Problem(str(error)) from None


def folder(path: str = ".") -> str:
    try:
        found = str(Path(path).expanduser().resolve())
        found.encode()
        return found
    except UnicodeError:
        raise Problem(f"The folder {path!r} has a name that is not UTF-8.") from None
    except FileNotFoundError:
        raise Problem("The current folder no longer exists.") from None
    except (OSError, RuntimeError) as error:
        raise Problem(f"Cannot use the folder {path}: {error}") from None


def listed(db: ReadTransaction | None, agent: str = "", project: str = "") -> list[Summary]:
    """The latest first."""
    found = queries.used_conversations(db) if db else []
    leg = leg_named(found, agent)
    return [one for one in found if leg in ("", one.leg) and project in ("", one.project, one.main_project)]


def leg_named(conversations: list[Summary], name: str) -> str:
    if not name:
        return ""
    known = {leg.id: leg.name for leg in BUILT_IN} | {one.leg: one.agent_name for one in conversations}
    if len(found := agents_named(known, name)) == 1:
        return found[0]
    if found:
        raise Problem(f'"{name}" could be any of these agents: {", ".join(found)}.')
    raise Problem(f'No conversation is with an agent called "{name}". The agents are: {", ".join(known)}.')


def latest(conversations: list[Summary], project: str) -> Summary:
    """A session that is stored by its agent may be open in a terminal, so it has to be asked for."""
    for one in conversations:
        if one.project == project and not one.archived and not one.imported:
            return one
    raise Problem(f"There is no conversation to continue in {project}. Leave out --continue to start one.")


def named(conversations: list[Summary], name: str, project: str = "") -> Summary:
    if not (wanted := " ".join(name.casefold().split())):
        raise Problem("The conversation's ID or title is empty.")
    titled = [one for one in conversations if one.title.casefold() == wanted]
    found = (
        [one for one in conversations if one.id.casefold() == wanted]
        or [one for one in titled if one.project == project]
        or titled
        or [one for one in conversations if one.id.casefold().startswith(wanted)]
        or [one for one in conversations if wanted in one.title.casefold()]
    )
    if len(found) == 1:
        return found[0]
    if not found:
        raise Problem(f'No conversation has the ID or title "{name}". See tripod list.')
    lines = "".join(f"\n  {one.id}  {one.agent_name}  {one.title}" for one in found[:_MOST_NAMED])
    raise Problem(f'"{name}" matches {len(found)} conversations. Give the ID of one:{lines}')
