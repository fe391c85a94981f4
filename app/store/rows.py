"""What goes into the store and comes out of it. Bodies and details are JSON that the store never reads."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Summary:
    """A conversation as a list shows it."""

    id: str
    project: str
    leg: str
    agent_name: str
    mark: str
    title: str
    state: str
    unread: bool
    # False until the user has typed in it.
    used: bool
    # When the user last sent a message, in milliseconds; lists are in this order.
    active: int
    # True for a session that was begun outside Tripod, and found in the agent's own store.
    imported: bool = False
    pinned: bool = False
    archived: bool = False
    # When the user deleted it, or 0. Until it is purged, that can be undone.
    deleted: float = 0
    # The conversation that it works for.
    parent: str = ""
    # Shared by those whose worktrees began together.
    comparison: str = ""
    # How its last turn ended, where a list has to say so.
    outcome: str = ""
    # For one that works in a worktree: the project that this is a copy of.
    home: str = ""
    # From its worktree's row. Only reading fills these, so they are empty in a conversation that is open.
    branch: str = ""
    worktree: str = ""
    # When Tripod is to send it on after a usage limit, or 0.
    carry_on_at: float = 0

    @property
    def main_project(self) -> str:
        return self.home or self.project


@dataclass(frozen=True)
class ConversationRow:
    summary: Summary
    details: str


@dataclass(frozen=True)
class TurnRow:
    number: int
    started: float
    ended: float | None = None
    outcome: str = ""


@dataclass(frozen=True)
class EntryRow:
    id: int
    position: int
    kind: str
    turn: int
    # The agent's own id for the entry, or the page's for a user's message.
    source_id: str
    # An open entry is still expected to change, and has to be settled after a crash.
    open: bool
    body: str
    # The entry that this one is nested in, or 0.
    parent: int = 0
    removed: bool = False
    revision: int = 0


@dataclass(frozen=True)
class PartRow:
    """A part of a message that is still growing."""

    entry: int
    number: int
    text: str
    # The kind of block that the previous part left unfinished, and the Markdown that reopens it.
    continues: str = ""
    lead: str = ""
    revision: int = 0


@dataclass(frozen=True)
class SessionRow:
    """One of the agent's own sessions. The row outlives its conversation, which is then not listed anew."""

    leg: str
    id: str
    conversation: str
    # When the agent says that it last changed, and when Tripod last had all of it.
    updated: float = 0
    synced: float = 0

    @property
    def stale(self) -> bool:
        return not self.synced or self.updated > self.synced


@dataclass(frozen=True)
class SpendingRow:
    time: float
    project: str
    leg: str
    currency: str
    agent_name: str
    amount: float


class Indexed(NamedTuple):
    """A text as the search index holds it."""

    words: str
    humps: str
    # None where it is the same as `words`.
    original: str | None


@dataclass
class Changes:
    """One conversation's changes, committed together under one revision."""

    conversation: ConversationRow | None = None
    turns: dict[int, TurnRow] = field(default_factory=dict)
    entries: dict[int, EntryRow] = field(default_factory=dict)
    parts: dict[tuple[int, int], PartRow] = field(default_factory=dict)
    sessions: dict[str, SessionRow] = field(default_factory=dict)
    # By entry: text too large for the body, and text to be found by search.
    bulk: dict[int, str | bytes] = field(default_factory=dict)
    searchable: dict[int, str | Indexed] = field(default_factory=dict)
    # By entry and number: a picture's type, and its bytes in base64.
    images: dict[tuple[int, int], tuple[str, str]] = field(default_factory=dict)
    spending: list[SpendingRow] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any((self.conversation, self.turns, self.entries, self.parts, self.sessions, self.spending))

    def absorb(self, later: "Changes") -> None:
        self.conversation = later.conversation or self.conversation
        self.turns |= later.turns
        self.entries |= later.entries
        self.parts |= later.parts
        self.bulk |= later.bulk
        self.searchable |= later.searchable
        self.images |= later.images
        self.sessions |= later.sessions
        self.spending += later.spending
