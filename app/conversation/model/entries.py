"""The rows of a transcript, and their stored form."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import TypeAdapter

from tripod.app.agent.actors import USER, Actor
from tripod.app.conversation.model.changes import Changed as Changed
from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.forms import Form
from tripod.app.conversation.model.transitions import DELIVERY_MOVES, Delivery, transition
from tripod.app.store.rows import EntryRow
from tripod.app.workspace.attachments import Attachment
from tripod.legs.tools import Step, ToolCall

Kind = Literal[
    "user",
    "agent",
    "thought",
    "tool",
    "plan",
    "question",
    "interlude",
    "notice",
    "run",
    "changes",
    "compaction",
    "cleared",
    "rewind",
]
Severity = Literal["info", "warning", "error"]
_MOST_WRITTEN_SEARCHED = 1_000_000


@dataclass(frozen=True)
class Message:
    text: str
    delivery: Delivery = Delivery.WAITING
    note: str = ""
    attachments: tuple[Attachment, ...] = ()
    # What Tripod sends before it: the output of the user's own commands, or a brief.
    context: tuple[str, ...] = ()
    # Pictures in a message that the agent replayed.
    images: int = 0
    # Set when Tripod wrote it: which round it starts, and of how many.
    round: tuple[int, int] | None = None
    # Once its turn is no longer in the agent's session: the position of the `rewind` entry that says so.
    abandoned_at: int = 0
    # Set when Tripod sent it after a failed check: which attempt it starts, and of how many.
    fix: tuple[int, int] | None = None
    # True when Tripod sent it for any other reason.
    by_tripod: bool = False
    # When it was sent. It is 0 for one that was read from the agent's own store.
    time: float = field(default=0, compare=False)
    # While it waits behind a permission request: that entry, which it can be the reason for refusing.
    behind_question: int = 0

    def with_delivery(self, delivery: Delivery, note: str = "") -> "Message":
        return replace(self, delivery=transition(DELIVERY_MOVES, self.delivery, delivery), note=note)


@dataclass(frozen=True)
class Prose:
    """Empty while the text is still growing; until then it lives in parts."""

    text: str = ""
    images: int = 0
    # True for an answer that was cut short, and that the agent does not give back to the model.
    forgotten: bool = False
    # When it ended, or 0.
    time: float = field(default=0, compare=False)


@dataclass(frozen=True)
class Interlude(Prose):
    """The adapter's own word. One that is open stands for a request that the agent is retrying."""

    detail: str = ""
    next_try: float = 0
    # True when the agent is waiting for a usage limit to reset.
    waits_for_limit: bool = False


@dataclass(frozen=True)
class Tool:
    call: ToolCall
    started: float
    ended: float | None = None
    # True when `call.output` is only the two ends of the output; the store has all of it as bulk.
    trimmed: bool = False
    images: int = 0
    by_user: bool = False


@dataclass(frozen=True)
class Run:
    """Holds consecutive reads and searches, so that they fold into one line."""

    reads: int = 0
    searches: int = 0
    failed: int = 0


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    # True when it came through Tripod's tool, so that the agent itself keeps no record of it.
    is_tripods: bool = False

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if step.status not in ("completed", "cancelled")]


@dataclass(frozen=True)
class Choice:
    id: str
    name: str
    kind: str


FORM_CHOICES = (Choice("accept", "Submit", "allow_once"), Choice("decline", "Decline", "reject_once"))


@dataclass(frozen=True)
class Question:
    call: ToolCall
    choices: tuple[Choice, ...]
    # None on a closed question means that it was withdrawn.
    chosen: Choice | None = None
    # Set when the agent asks for information and not for permission.
    form: Form | None = None
    # The subagent that asks.
    asker: str = ""
    # Where a command would run, when that is not the project.
    folder: str = ""
    # False when it is the agent's own request.
    by_tripod: bool = False
    answered_by: Actor = USER
    # The host that the sandbox asks about; or why the agent wants to run its command outside the sandbox.
    host: str = ""
    outside_reason: str = ""
    # Why it was refused, in the user's words.
    reason: str = ""

    @property
    def refusal(self) -> Choice | None:
        """The choice that can go with a reason."""
        refusals = (choice for choice in self.choices if choice.kind == "reject_once")
        return None if self.form or self.host else next(refusals, None)

    def refusal_for(self, choice_id: str | None) -> Choice:
        """The choice that a reason was given with, or the plain refusal if none was named."""
        chosen = next((choice for choice in self.choices if choice.id == choice_id), None)
        if self.refusal and choice_id is None:
            return self.refusal
        if not (self.refusal and chosen and chosen.kind.startswith("reject")):
            raise Refusal("A reason can only go with a refusal.")
        return chosen


@dataclass(frozen=True)
class Notice:
    text: str
    severity: Severity = "info"
    # Shown verbatim: the program that failed, its output, and a command for the user to run.
    program: str = ""
    output: str = ""
    command: str = ""
    hint: str = ""
    needs_login: bool = False
    # An open notice is a failure that offers a retry, and perhaps a fresh session.
    offers_fresh_session: bool = False
    offers_handover: bool = False
    offers_continue: bool = False
    # For a failed turn. `retries` is its message's entry, or 0 if the agent had begun on it.
    offers_retry: bool = False
    retries: int = 0
    # For a full context: whether it can be compacted, and the entry of a message to go on without.
    offers_compact: bool = False
    too_large: int = 0
    # Another conversation, or a comparison, linked after the text.
    link: str = ""
    link_text: str = ""
    link_to: Literal["c", "compare"] = "c"
    # For a usage limit, if the agent said.
    resets_at: float = 0


Body = Message | Prose | Tool | Run | Plan | Question | Notice | Changed | ContextChange

_BODIES: dict[str, type[Body]] = {
    "user": Message,
    "agent": Prose,
    "thought": Prose,
    "interlude": Interlude,
    "tool": Tool,
    "run": Run,
    "plan": Plan,
    "question": Question,
    "notice": Notice,
    "changes": Changed,
    "compaction": ContextChange,
    "cleared": ContextChange,
    "rewind": ContextChange,
}


_codecs: dict[type, TypeAdapter[Any]] = {}


def codec(shape: type) -> TypeAdapter[Any]:
    if shape not in _codecs:
        _codecs[shape] = TypeAdapter(shape)
    return _codecs[shape]


def read_body(row: EntryRow) -> Body:
    body: Body = codec(_BODIES[row.kind]).validate_json(row.body)
    return body


def write_body(body: Body) -> str:
    return codec(type(body)).dump_json(body).decode()


def searchable_text(body: Body) -> str:
    match body:
        case Message() | Prose():
            return body.text
        case Tool(call):
            paths = (place.path for place in call.locations)
            return "\n".join((call.title, call.command, *paths, call.output, *_written(call)))
        case _:
            return ""


def _written(call: ToolCall) -> Iterator[str]:
    """The lines that its edits added, and not the rest of the file that may have come with them."""
    room = _MOST_WRITTEN_SEARCHED
    for change in call.changes:
        kept = set((change.old or "")[:room].split("\n"))
        yield "\n".join(line for line in change.new[:room].split("\n") if line not in kept)
        room = max(room - len(change.new), 0)
