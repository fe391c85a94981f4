"""Adds the rows that say where the model's context was compacted or cleared."""

from dataclasses import replace

from tripod.app.conversation.core.activity import Activity
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model import events
from tripod.app.conversation.model.context_change import ContextChange
from tripod.app.conversation.model.status import Status
from tripod.app.store.rows import SessionRow
from tripod.legs import history
from tripod.legs.leg import Leg
from tripod.legs.wire import Json, text_at

_SUMMARY_CHUNK = "compaction_summary_chunk"
UPDATE_KINDS = (history.COMPACTION, _SUMMARY_CHUNK, history.SESSION_RUNNING)
_UNFINISHED = ContextChange("Compaction did not finish, so the model's context is unchanged.", applied=False)


def compacted(summary: str) -> ContextChange:
    return ContextChange("Compacted. The model now has a summary in place of earlier turns.", summary)


def cleared(plan: str, previous_session: str = "") -> ContextChange:
    text = f"Context cleared. The model has nothing from before this{', except the plan' if plan else ''}."
    return ContextChange(text, plan, previous_session=previous_session)


class ContextRows:
    def __init__(
        self, leg: Leg, conversation: str, transcript: Transcript, status: Status, activity: Activity
    ) -> None:
        self.leg = leg
        self._conversation = conversation
        self._transcript = transcript
        self._status = status
        self._activity = activity
        self._compaction: Entry[ContextChange] | None = None
        self._streamed: list[str] = []
        self._plan = ""
        # The summary of a compaction that has been reported only without an id.
        self._unnamed: str | None = None

    def handle(self, update: Json) -> bool:
        """Whether it showed something, which then counts as the turn's answer."""
        if update["sessionUpdate"] == history.SESSION_RUNNING:
            return self._follow(text_at(update, "id"))
        if update["sessionUpdate"] == _SUMMARY_CHUNK:
            self._streamed.append(text_at(update, "content", "text"))
        else:
            self._compact(update)
        return True

    def follow(self, event: events.Event) -> None:
        match event:
            case events.QuestionClosed(question) if question.body.call.kind == "switch_mode":
                self._plan = question.body.call.output
            case events.TurnEnded():
                self._plan = ""
                self._close()
            case events.AgentEnded():
                self._close()

    def _close(self) -> None:
        if self._compaction and self._compaction.open:
            self._transcript.close(self._compaction)
        self._compaction = None

    def _compact(self, update: Json) -> None:
        id, entry = text_at(update, "compactionId"), self._compaction
        # An update with no id is another report of the same compaction, and either can come first.
        reported, unnamed, self._unnamed = history.text_of(update, "summary").strip(), self._unnamed, None
        if id and reported and reported == unnamed:
            return
        if not entry or id not in ("", entry.source_id):
            self._unnamed = None if id else reported
            self._close()
            self._activity.finish_prose()
            entry = self._compaction = self._transcript.add(
                "compaction", _UNFINISHED, open=True, source_id=id
            )
            self._activity.last_position, self._streamed = entry.position, []
        match update.get("status"):
            case "completed":
                summary = history.text_of(update, "summary") or entry.body.summary or "".join(self._streamed)
                self._transcript.change(entry, compacted(summary), open=False)
            case "failed":
                text = f"{_UNFINISHED.text} {text_at(update, 'error')}".strip()
                self._transcript.change(entry, ContextChange(text, applied=False), open=False)
            case "cancelled":
                self._transcript.close(entry)

    def _follow(self, session_id: str) -> bool:
        """An adapter may go on answering to the old id. Waking, forks and the terminal need the new one."""
        status = self._status
        if not (session_id and status.session_id) or session_id == status.session_id:
            return False
        self._activity.finish_prose()
        entry = self._transcript.add(
            "cleared", replace(cleared(self._plan, status.session_id), previous_start=status.session_start)
        )
        self._activity.last_position, self._plan = entry.position, ""
        status.session_id, status.session_start = session_id, entry.position - 1
        status.usage, status.briefed, status.has_images, status.overflowed_at = None, False, False, 0
        self._transcript.note_session(
            SessionRow(self.leg.id, session_id, self._conversation, synced=self._transcript.now())
        )
        return True
