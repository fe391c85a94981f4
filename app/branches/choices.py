"""What was last chosen for a new chat in each project. Never rename a field: they are the stored JSON."""

from dataclasses import dataclass, field, replace
from typing import Any

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import codec
from tripod.app.conversation.model.options import Option, with_current
from tripod.app.conversation.model.status import Status
from tripod.app.settings.approvals import Approvals
from tripod.app.store.choices import choices_of, save_choices
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.store import Store

# Stands in for a project, for the choice that holds in all of them.
_EVERYWHERE = ""


@dataclass(frozen=True)
class Choices:
    agent: str = ""
    # By agent and option.
    options: dict[str, dict[str, str]] = field(default_factory=dict)
    # By agent: all its options, as it offered them.
    offered: dict[str, tuple[Option, ...]] = field(default_factory=dict)
    # The project's default at the time, and what was chosen. A new default replaces the choice.
    approvals: tuple[Approvals, Approvals] | None = None
    on_branch: bool = False
    base: str = ""
    fix_attempts: int = 0


def last_choices(db: ReadTransaction, project: str) -> Choices:
    choices: Choices = codec(Choices).validate_json(choices_of(db, project))
    return choices


def first_status(choices: Choices, leg: str, default: Approvals) -> Status:
    """For a new chat. It has the options that the agent last offered in the project, until that starts."""
    chosen, options = choices.options.get(leg, {}), choices.offered.get(leg, ())
    for id, value in chosen.items():
        options = with_current(options, id, value)
    then, approvals = choices.approvals or (None, None)
    return Status(
        options=options,
        chosen=chosen,
        approvals=approvals if then is default else None,
        fix_attempts=choices.fix_attempts,
    )


async def remember(store: Store, conversation: Conversation, default: Approvals, **place: Any) -> None:
    project, status, leg = conversation.home_project, conversation.status, conversation.leg.id
    before = await store.read(lambda db: last_choices(db, project))
    choices = replace(
        before,
        agent=leg,
        options=before.options | {leg: status.chosen},
        offered=before.offered | ({leg: status.options} if status.options else {}),
        approvals=(default, status.approvals or default),
        fix_attempts=status.fix_attempts,
        **place,
    )
    details = codec(Choices).dump_json(choices).decode()
    await store.write(lambda database: save_choices(database, project, details))


def usual_agent(db: ReadTransaction) -> str:
    """The one that `tripod ask` last went to with no `--agent`."""
    return last_choices(db, _EVERYWHERE).agent


async def remember_usual_agent(store: Store, leg: str) -> None:
    details = codec(Choices).dump_json(Choices(agent=leg)).decode()
    await store.write(lambda database: save_choices(database, _EVERYWHERE, details))
