"""Which stored conversations the user means."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tripod.app.cli.home import Home
from tripod.app.cli.problem import Problem
from tripod.app.roster.naming import Ranks, named_by_rank, rank
from tripod.app.store import queries
from tripod.app.store.read_only import read_only
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.schema import StoreError
from tripod.legs import BUILT_IN
from tripod.legs.known import KNOWN
from tripod.legs.wire import object_at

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


def listed(
    db: ReadTransaction | None, agent: str = "", project: str = "", ranks: Ranks | None = None
) -> list[Summary]:
    """The latest first."""
    found = queries.used_conversations(db) if db else []
    leg = leg_named(found, agent, ranks)
    return [one for one in found if leg in ("", one.leg) and project in ("", one.project, one.main_project)]


def agent_ranks(home: Home) -> Ranks:
    """An id that config.toml names is the user's own agent, whatever else has that id."""
    try:
        own = tomllib.loads(home.config_file.read_text(encoding="utf-8-sig")).get("agents")
    except (OSError, ValueError):
        own = None
    return {leg.id: rank(leg) for leg in (*BUILT_IN, *KNOWN) if leg.id not in object_at(own)}


def leg_named(conversations: list[Summary], name: str, ranks: Ranks | None = None) -> str:
    if not name or any(one.leg == name and not one.imported for one in conversations):
        return name
    known = {leg.id: leg.name for leg in BUILT_IN} | {one.leg: one.agent_name for one in conversations}
    if len(found := named_by_rank(known, ranks or {}, name)) == 1:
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
