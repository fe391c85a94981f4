"""Compares a transcript with the agent's replay of its session."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.entries import Message, Prose, read_body
from tripod.app.conversation.model.prompt_text import as_heard, squeezed
from tripod.app.conversation.model.replay import (
    CLEARED_KEY,
    COMMAND_KEY,
    SUMMARIES,
    ReplayedTurn,
    answer_in,
    id_of,
)
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.store.rows import EntryRow
from tripod.legs import history
from tripod.legs.history import History
from tripod.legs.wire import Json, text_at

COMPARED_KINDS = ("user", "agent", "tool", "compaction", "cleared", "rewind")
_SUMMARY_COMPARED = 200


@dataclass(eq=False)
class KnownTurn:
    """A turn of the transcript. It begins with a message, or with what `key` names."""

    row: EntryRow
    message: Message | None = None
    key: str = ""
    # As the replay would give it: what was sent, and the answer.
    sent: str = ""
    answer: str = ""
    ids: set[str] = field(default_factory=set)
    # True for a command that the agent may have kept no record of.
    is_local: bool = False
    # True when the session has it under other ids.
    is_copied: bool = False

    @property
    def is_abandoned(self) -> bool:
        return bool(self.message and self.message.abandoned_at)

    @property
    def is_command(self) -> bool:
        return bool(self.message and self.message.text.lstrip().startswith("/"))

    def was_asked_in(self, replayed: ReplayedTurn) -> bool:
        if not self.message:
            return self.key == replayed.key and bool(self.key or not replayed.heard)
        # An agent may replay a file as text, in a form of its own.
        return not replayed.key and (
            replayed.heard.startswith(self.sent) if self.message.attachments else replayed.heard == self.sent
        )

    def may_stand_for(self, replayed: ReplayedTurn) -> bool:
        """An agent may store a command as the text that it stood for, and then only the outcome tells."""
        if not (self.message and self.is_command) or replayed.key or self.answer != replayed.answer:
            return False
        return bool(self.answer) or self.message.text.split()[0] != "/compact"


@dataclass
class Known:
    turns: list[KnownTurn] = field(default_factory=list)
    # By source id and text.
    summaries: list[tuple[str, str]] = field(default_factory=list)
    # Messages that the agent refused, which it may have stored all the same.
    unsent: list[KnownTurn] = field(default_factory=list)


@dataclass
class Difference:
    abandoned: list[KnownTurn] = field(default_factory=list)
    # Abandoned before, and in the session again.
    restored: list[KnownTurn] = field(default_factory=list)
    # Shown as not sent, and in the session.
    arrived: list[EntryRow] = field(default_factory=list)
    # Summaries that belong above the last shared turn, each with the position of the entry that follows it.
    missed: list[tuple[Json, int]] = field(default_factory=list)
    # What the last shared turn went on to say and do.
    continuation: list[Json] = field(default_factory=list)
    new: list[ReplayedTurn] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.abandoned or self.restored or self.missed or self.continuation or self.new)


def read_known(rows: Iterable[EntryRow], facts: History | None, copied_until: int = 0) -> Known:
    known, typed = Known(), facts.typed if facts else str
    for row in rows:
        body = None if row.kind == "tool" else read_body(row)
        if isinstance(body, Message):
            # Earlier releases stored some of an agent's own text as the user's.
            is_injected = body.text.strip() and not typed(body.text)
            turn = KnownTurn(row, body, sent=as_heard(body.context, typed(body.text)))
            if body.delivery is not Delivery.WAITING and not is_injected:
                (known.unsent if body.delivery is Delivery.UNSENT else known.turns).append(turn)
        elif row.kind == "cleared" or row.source_id.startswith(COMMAND_KEY):
            known.turns.append(KnownTurn(row, key=CLEARED_KEY if row.kind == "cleared" else row.source_id))
        elif isinstance(body, ContextChange):
            if body.applied and (row.kind == "compaction" or row.source_id):
                known.summaries.append((row.source_id, squeezed(body.summary)))
        else:
            known.turns = known.turns or [KnownTurn(row)]
            known.turns[-1].ids |= {row.source_id} - {""}
            known.turns[-1].answer += squeezed(body.text) if isinstance(body, Prose) else ""
    for turn in known.turns:
        if facts and turn.message and turn.is_command:
            is_answered = turn.answer or turn.ids
            turn.is_local = not (is_answered and facts.reached_model(turn.message.text.lstrip(), turn.ids))
        if turn.row.position <= copied_until:
            turn.ids, turn.is_copied = set(), True
    return known


def find_turn(known: Known, replayed: list[ReplayedTurn], entry_id: int) -> ReplayedTurn | None:
    """The turn of a whole replay that this message began."""
    pairs = _pair_up(known.turns, replayed, is_whole=True)
    return next((replayed[index] for index, at in pairs.items() if known.turns[at].row.id == entry_id), None)


def compare(
    known: Known, replayed: list[ReplayedTurn], *, is_whole: bool, surely_changed: bool
) -> Difference:
    """Only a whole replay can show that a turn was abandoned. Any other may have been compacted."""
    turns = known.turns
    pairs = _pair_up(turns, replayed, is_whole)
    known_ids = {id for turn in turns for id in turn.ids}
    shared = [index for index, turn in enumerate(replayed) if index in pairs or turn.ids & known_ids]
    if turns and not shared and not (surely_changed or is_whole):
        return Difference()
    first, last = (shared[0], shared[-1]) if shared else (0, -1)
    difference = _new_or_arrived(replayed[last + 1 :], known.unsent)
    unmatched = list(known.summaries)
    # What comes before the first shared turn belongs to the conversation that this one was forked from.
    for index in range(first, last + 1):
        turn = replayed[index]
        rest = (
            _unseen_end(turns[pairs[index]], turn, known_ids)
            if is_whole and index == last and index in pairs and not turns[pairs[index]].is_copied
            else []
        )
        following = next(
            (turns[pairs[later]] for later in range(index + 1, last + 1) if later in pairs), None
        )
        for update in turn.updates[: len(turn.updates) - len(rest)]:
            if update["sessionUpdate"] in SUMMARIES and not _remove_match(unmatched, update):
                if following:
                    difference.missed.append((update, following.row.position))
                else:
                    difference.continuation.append(update)
        difference.continuation += _without_known_summaries(rest, unmatched)
    for turn in difference.new[:1] if not shared else ():
        turn.updates = _without_known_summaries(turn.updates, unmatched)
    if is_whole:
        difference.abandoned = list(_abandoned(turns, replayed, pairs))
        difference.restored = [turns[place] for place in pairs.values() if turns[place].is_abandoned]
    return difference


def _new_or_arrived(unshared: list[ReplayedTurn], unsent: list[KnownTurn]) -> Difference:
    difference, refused = Difference(), {turn.sent: turn.row for turn in unsent if turn.sent}
    for turn in unshared:
        if not (turn.answer or turn.ids) and (row := refused.get(squeezed(turn.text))):
            difference.arrived.append(row)
        else:
            difference.new.append(turn)
    return difference


def _pair_up(known: Sequence[KnownTurn], replayed: list[ReplayedTurn], is_whole: bool) -> dict[int, int]:
    """By a replayed turn's index: the index of the known turn that it is."""
    both_have = {id for turn in known for id in turn.ids} & {id for turn in replayed for id in turn.ids}

    def could_be(ours: KnownTurn, theirs: ReplayedTurn) -> bool:
        """After a rewind the same words are often sent again, and get another answer."""
        if not is_whole:
            return True
        if ours.ids and theirs.ids:
            return bool(ours.ids & both_have and theirs.ids & both_have)
        return ours.answer in theirs.answer or theirs.answer in ours.answer

    pairs: dict[int, int] = {}
    ahead = 0
    for index, turn in enumerate(replayed):
        places = range(ahead, len(known))
        asked = (
            place for place in places if known[place].was_asked_in(turn) and could_be(known[place], turn)
        )
        if (found := next(asked, None)) is None:
            same_ids = (place for place in places if known[place].ids & turn.ids)
            commands = (place for place in places if known[place].may_stand_for(turn))
            found = next(chain(same_ids, commands), None)
        elif not (pairs or is_whole) or known[found].is_abandoned:
            # The same words may have been sent several times, and then the answer tells which this is.
            found = min(
                (found, *asked), key=lambda at: (known[at].answer != turn.answer, known[at].is_abandoned)
            )
        if found is not None:
            pairs[index], ahead = found, found + 1
    return pairs


def _abandoned(
    known: list[KnownTurn], replayed: list[ReplayedTurn], pairs: dict[int, int]
) -> Iterator[KnownTurn]:
    replayed_ids = {id for turn in replayed for id in turn.ids}
    partner = {place: index for index, place in pairs.items()}
    nearest, follows_abandoned = 0, False
    for place, turn in enumerate(known):
        if place in partner or turn.ids & replayed_ids:
            nearest, follows_abandoned = partner.get(place, nearest), False
        elif turn.message and not turn.is_abandoned:
            # An agent may join a message to the one beside it.
            is_joined = not turn.answer and any(
                turn.sent in one.heard for one in replayed[nearest : nearest + 2]
            )
            is_in_doubt = turn.is_local or is_joined or turn.message.delivery is not Delivery.DELIVERED
            if follows_abandoned := follows_abandoned or not is_in_doubt:
                yield turn


def _unseen_end(ours: KnownTurn, theirs: ReplayedTurn, known_ids: set[str]) -> list[Json]:
    """A turn may have been running in a terminal when it was read, or have outlived Tripod."""
    seen = 0
    for count, update in enumerate(theirs.updates, 1):
        id, answer = id_of(update), answer_in(update)
        if id in known_ids if id else answer and answer in ours.answer:
            seen = count
    rest = theirs.updates[seen:]
    return rest if any(map(answer_in, rest)) else []


def _without_known_summaries(updates: list[Json], unmatched: list[tuple[str, str]]) -> list[Json]:
    return [
        one for one in updates if one["sessionUpdate"] not in SUMMARIES or not _remove_match(unmatched, one)
    ]


def _remove_match(unmatched: list[tuple[str, str]], update: Json) -> bool:
    """A compaction's id in a replay need not be the one that it had live."""
    id, text = summary_id(update), squeezed(history.text_of(update, "summary"))
    by_text = (one for one in unmatched if one[1][:_SUMMARY_COMPARED] in text)
    if match := next((one for one in unmatched if id and one[0] == id), None) or next(by_text, None):
        unmatched.remove(match)
    return bool(match)


def summary_id(update: Json) -> str:
    return text_at(update, "compactionId") or text_at(update, "id")
