"""What is known about a conversation apart from its transcript."""

from dataclasses import FrozenInstanceError, dataclass, field, replace
from enum import StrEnum

from tripod.app.agent.tasks import Task
from tripod.app.conversation.model.changes import OpenCheckpoint as OpenCheckpoint
from tripod.app.conversation.model.entries import Message, Plan, codec
from tripod.app.conversation.model.folder_trust import FolderTrust
from tripod.app.conversation.model.options import Option, in_category, read_options, with_current
from tripod.app.mcp.status import ServerStatus
from tripod.app.settings.approvals import Approvals
from tripod.app.workspace.worktrees import Worktree
from tripod.legs.leg import Abilities, Command, Leg, Limit, MidTurn, Wakeup
from tripod.legs.wire import Json, integer_at, number_at, objects_at, text_at

_TITLE_LENGTH = 80
# The provider's clock may be behind this machine's.
_CLOCK_MARGIN_SECONDS = 5


@dataclass(frozen=True)
class Usage:
    used: int
    size: int
    cost: float | None = None
    currency: str = ""

    @property
    def percent(self) -> int:
        return round(100 * self.used / self.size) if self.size else 0


@dataclass(frozen=True)
class LimitStop:
    """Work that a usage limit has stopped, until the user's next message."""

    # Where the transcript ended then.
    position: int
    resets_at: float
    # The entry of a message to send again, or 0 when the agent has it and only needs to go on.
    resend: int = 0
    is_scheduled: bool = False

    @property
    def due(self) -> float:
        return self.resets_at + _CLOCK_MARGIN_SECONDS if self.is_scheduled else 0


@dataclass(frozen=True)
class Held:
    id: str
    message: Message
    # While the user edits it, it stays where it is.
    editing: bool = False


@dataclass(frozen=True)
class RemovedHeld:
    held: Held
    # Its place in the list, with the removed ones counted.
    row: int


@dataclass(frozen=True)
class ShellOutput:
    command: str
    report: str


@dataclass(frozen=True)
class Carried:
    """What a new session is to be told of the conversation before it."""

    brief: str
    # The session and answer to fork instead, if the agent can.
    fork_of: str = ""
    fork_after: str = ""
    # The place in that session, as its leg names it.
    fork_at: str = ""
    # When it goes back within one conversation: the position of the first message that is left out.
    back_to: int = 0


@dataclass(frozen=True)
class SandboxStatus:
    # Whether the running process, or else the last one, is inside.
    confined: bool = False
    # For a child: every edit and command waits for the user too.
    also_asks: bool = False
    # Whether the agent has been told that it is inside.
    briefed: bool = False
    # Those that the user can still allow, and those that are allowed until a turn ends.
    refused_hosts: tuple[str, ...] = ()
    once_hosts: tuple[str, ...] = ()
    # The refused ones about which the user has said nothing.
    unanswered_hosts: tuple[str, ...] = ()
    # By a server's port inside: the address at which a browser reaches it.
    links: dict[int, str] = field(default_factory=dict)


class ExtensionState(StrEnum):
    # The leg has none, it is switched off, or the agent has not opened its session yet.
    ABSENT = "absent"
    LOADED = "loaded"
    FAILED = "failed"


@dataclass
class Status:
    """Every field is immutable, so a shallow copy is a snapshot."""

    title: str = ""
    # True once the user has chosen the title, which the agent then cannot change.
    named: bool = False
    # Set by the first prompt: agents do not keep a session that was never prompted.
    session_id: str = ""
    # Whether the agent has ever answered in that session, and so has something to remember.
    remembers: bool = False
    # Whether the agent can delete a session, and whether it is to once the conversation is past restoring.
    can_delete_session: bool = False
    deletes_session: bool = False
    # The entries up to this position belong to earlier sessions.
    session_start: int = 0
    # The answers up to this position have other ids in the session, which is a copy.
    copied_until: int = 0
    carried: Carried | None = None
    # The conversation that holds what came before this one, and the position at which that ends.
    ancestor: tuple[str, int] | None = None
    # While turns are being fetched from the agent's own store, and why that last failed.
    loading: bool = False
    load_problem: str = ""
    mid_turn: MidTurn = MidTurn.WAITS
    options: tuple[Option, ...] = ()
    # The options that were changed in this conversation; the rest follow the agent's defaults.
    chosen: dict[str, str] = field(default_factory=dict)
    running_model: str = ""
    usage: Usage | None = None
    # The account's, as the agent last reported them, and when that was.
    limits: tuple[Limit, ...] = ()
    limits_time: float = 0
    limit_stop: LimitStop | None = None
    commands: tuple[Command, ...] = ()
    abilities: Abilities = field(default_factory=Abilities)
    # Whether a prompt can hold a text file. None until the agent first starts.
    embeds_text: bool | None = None
    # Whether the model's context may hold an image.
    has_images: bool = False
    # The first of the messages that have failed on a full context since the last turn that did not.
    overflowed_at: int = 0
    wakeups: tuple[Wakeup, ...] = ()
    # Set once a start has taken long enough to mention.
    starting_since: float | None = None
    silent_since: float | None = None
    silence_hint: str = ""
    plan: Plan | None = None
    plan_entry: int = 0
    held: tuple[Held, ...] = ()
    held_paused: bool = False
    # These can be put back until the user's next message.
    held_removed: tuple[RemovedHeld, ...] = ()
    # What the user's finished shell commands printed since the last message.
    shell_output: tuple[ShellOutput, ...] = ()
    shell_running: bool = False
    background: tuple[Task, ...] = ()
    # Of the running process, or else the last one. Both are known before its first prompt.
    extension: ExtensionState = ExtensionState.ABSENT
    servers: tuple[ServerStatus, ...] = ()
    trust: FolderTrust = field(default_factory=FolderTrust)
    # The servers and files that have had their notice, so that waking does not repeat it.
    told: tuple[str, ...] = ()
    # What the agent is to be told with the next message.
    news: tuple[str, ...] = ()
    # None until its agent first starts, which fixes the default of that moment.
    approvals: Approvals | None = None
    # Why only the agent's own approvals can be had.
    ungated: str = ""
    sandbox: SandboxStatus = field(default_factory=SandboxStatus)
    checkpoint: OpenCheckpoint | None = None
    # Whether it has had the index of the project's notes.
    briefed: bool = False
    worktree: Worktree | None = None
    # For one that works in a worktree, its own or not: the project that this is a copy of.
    home: str = ""
    # How far the user has seen the transcript.
    seen_position: int | None = None
    # How many times in a row a failed check may go back to the agent by itself.
    fix_attempts: int = 0
    # Unlike the summary's outcome, this stays once the user has looked.
    last_turn_failed: bool = False

    @staticmethod
    def from_json(details: str) -> "Status":
        status: Status = codec(Status).validate_json(details)
        return status

    def to_json(self) -> str:
        return codec(Status).dump_json(self).decode()

    def read_only(self) -> "Status":
        """A snapshot that raises when it is assigned to."""
        snapshot = object.__new__(_ReadOnlyStatus)
        vars(snapshot).update(vars(self))
        return snapshot

    @property
    def model(self) -> str:
        option = in_category(self.options, "model")
        return self.running_model or (option.current_name if option else "")

    @property
    def mode(self) -> str:
        option = in_category(self.options, "mode")
        return option.current if option else ""

    @property
    def sees_images(self) -> bool:
        option = in_category(self.options, "model")
        return not (option and option.current in self.abilities.text_only_models)

    @property
    def held_rows(self) -> list[tuple[Held, bool]]:
        """Each with whether it is removed. Those keep their place, so that no button moves under a finger."""
        rows = [(held, False) for held in self.held]
        for removed in sorted(self.held_removed, key=lambda removed: removed.row):
            rows.insert(removed.row, (removed.held, True))
        return rows

    @property
    def compact_command(self) -> str:
        return next(filter(self.is_command, ("/compact", "/compress")), "")

    @property
    def carry_on_at(self) -> float:
        return self.limit_stop.due if self.limit_stop else 0

    def limits_at(self, now: float) -> list[Limit]:
        """Those that have not reset since they were reported, the fullest first."""
        current = (limit for limit in self.limits if not limit.resets_at or limit.resets_at > now)
        return sorted(current, key=lambda limit: (not limit.is_reached, -(limit.percent or 0)))

    def set_cost(self, cost: float, currency: str) -> None:
        if cost or self.usage:
            self.usage = replace(self.usage or Usage(0, 0), cost=cost, currency=currency)

    def is_command(self, text: str) -> bool:
        return any(text.split(maxsplit=1)[:1] == [f"/{command.name}"] for command in self.commands)

    def change_options(self, options: tuple[Option, ...], *, lasting: bool) -> None:
        """A lasting change, by the user or the agent within an open session, is restored on waking."""
        before = {option.id: option.current for option in self.options}
        changed = [option for option in options if before.get(option.id, option.current) != option.current]
        if lasting:
            self.chosen = self.chosen | {option.id: option.current for option in changed}
        if in_category(tuple(changed), "model"):
            self.running_model = ""
        self.options = options

    def apply_update(self, leg: Leg, update: Json, *, in_session: bool) -> bool:
        """Apply an update; False if it is not about status."""
        self.running_model = leg.running_model(update) or self.running_model
        match update.get("sessionUpdate"):
            case "config_option_update":
                self.change_options(read_options(update) or self.options, lasting=in_session)
            case "current_mode_update":
                if mode := in_category(self.options, "mode"):
                    current = text_at(update, "currentModeId") or mode.current
                    self.change_options(with_current(self.options, mode.id, current), lasting=in_session)
            case "available_commands_update":
                self.commands = tuple(
                    Command(
                        text_at(item, "name"), text_at(item, "description"), text_at(item, "input", "hint")
                    )
                    for item in objects_at(update, "availableCommands")
                )
                listed = {command.name for command in self.commands}
                self.commands += tuple(extra for extra in leg.unlisted_commands if extra.name not in listed)
            case "usage_update":
                self._update_usage(update)
            case "session_info_update":
                pass
            case _:
                return False
        return True

    def _update_usage(self, update: Json) -> None:
        used, size = integer_at(update, "used"), integer_at(update, "size")
        # Zero is what agents report before the first turn and after a failed one.
        if used and size:
            self.usage = replace(self.usage or Usage(0, 0), used=used, size=size)
        if (cost := number_at(update, "cost", "amount")) or (used and size and cost is not None):
            self.set_cost(cost, text_at(update, "cost", "currency"))


class _ReadOnlyStatus(Status):
    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"Only a Conversation's methods can change {name}")


def title_from(text: str) -> str:
    words = " ".join(text[: _TITLE_LENGTH * 10].split())
    return words if len(words) <= _TITLE_LENGTH else words[: _TITLE_LENGTH - 1] + "…"
