"""Which stored conversations the user means."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tripod.app.cli.home import Home
from tripod.app.cli.problem import Problem
from tripod.app.store import queries
from tripod.app.store.read_only import read_only
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary
from tripod.app.store.schema import StoreError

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


def listed(db: ReadTransaction | None) -> list[Summary]:
    """The latest first."""
    return queries.used_conversations(db) if db else []


def of_agent(conversations: list[Summary], name: str, home: Home) -> list[Summary]:
    if not name:
        return conversations
    # It loads every leg, which takes longer than the rest of `tripod list`.
    from tripod.app.cli.agent_names import agent_ranks, leg_named

    leg = leg_named(conversations, name, agent_ranks(home))
    return [one for one in conversations if one.leg == leg]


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
