"""Turns what the agent says and does into entries."""

from tripod.app.conversation.core.tool_calls import ToolCalls
from tripod.app.conversation.core.transcript import Entry, Transcript
from tripod.app.conversation.model.entries import Kind, Plan, Prose
from tripod.app.conversation.model.status import Status
from tripod.legs.leg import Leg
from tripod.legs.tools import Image, Step
from tripod.legs.wire import Json

_SHORTEST_ECHO = 12


class Activity:
    def __init__(self, leg: Leg, transcript: Transcript, status: Status, project: str) -> None:
        self.tools = ToolCalls(leg, transcript, project)
        self.last_position = self._position_before = 0
        self._transcript = transcript
        self._status = status
        self._prose: Entry[Prose] | None = None
        self._leading_space = ""
        # The open entry's text, if it came in one piece.
        self._only_chunk = ""
        self._plan: Entry[Plan] | None = None

    def say(self, kind: Kind, text: str, message_id: str) -> None:
        prose, self._only_chunk = self._prose, ""
        if not prose or prose.kind != kind or (message_id and prose.source_id not in ("", message_id)):
            # Blank text opens no entry, and does not break the one that is open.
            if not text.strip():
                self._leading_space += text
                return
            text, self._leading_space = self._leading_space + text, ""
            self.finish_prose()
            prose = self._prose = self._transcript.add(kind, Prose(), open=True, source_id=message_id)
            self._position_before, self.last_position = self.last_position, prose.position
            self._only_chunk = text.strip()
        if text:
            self._transcript.extend(prose, text)

    def show(self, image: Image) -> None:
        self.finish_prose()
        self._transcript.keep_images(self._transcript.add("agent", Prose(images=1)), [image])

    def use_tool(self, update: Json) -> None:
        call, is_new = self.tools.handle(update)
        # A subagent works while its parent talks.
        if is_new and not call.parent:
            self.finish_prose()
            self.last_position = self._transcript.last_position
        if call.plan is not None and call.status == "completed":
            self.plan(call.plan)

    def plan(self, steps: tuple[Step, ...], *, is_tripods: bool = False) -> None:
        """One checklist follows the work from turn to turn. Only a finished one is left behind."""
        status, plan = self._status, Plan(steps, is_tripods)
        clears_nothing = not steps and (not status.plan or status.plan.is_tripods != is_tripods)
        if plan == status.plan or clears_nothing:
            return
        if not self._plan:
            self.finish_prose()
            if status.plan and not _is_replaced(status.plan, plan):
                self._plan = Entry(status.plan_entry, 0, "plan", self._transcript.turn, "", False, plan)
                self._transcript.move_to_end(self._plan)
            elif steps:
                self._plan = self._transcript.add("plan", plan)
        # An agent that clears its list has finished with it; the page keeps the last state.
        if self._plan:
            self._transcript.change(self._plan, plan if steps else status.plan or plan, open=False)
        status.plan, status.plan_entry = (plan, self._plan.id) if steps and self._plan else (None, 0)
        self._plan = self._plan if steps else None

    def discard_echo_of(self, error: str) -> None:
        """Some agents say an error as if it were their answer, and then fail with it."""
        if self._prose and len(self._only_chunk) >= _SHORTEST_ECHO and error.endswith(self._only_chunk):
            self._transcript.discard(self._prose)
            self._prose, self.last_position = None, self._position_before

    def finish_prose(self) -> None:
        if self._prose:
            self._transcript.finish(self._prose)
            self._prose = None

    def end_prose(self, outcome: str) -> None:
        """Finishes what was being said when the turn ended in this way."""
        if self._prose and self.tools.leg.history and outcome in self.tools.leg.history.forgets_after:
            self._transcript.finish(self._prose, forgotten=True)
            self._prose = None
        self.finish_prose()

    def settle(self) -> None:
        """The turn is over: nothing is still being said, and no tool is still running."""
        self.finish_prose()
        self._leading_space, self._plan = "", None
        self.tools.settle()


def _is_replaced(old: Plan, new: Plan) -> bool:
    carried = {step.text for step in old.steps} & {step.text for step in new.steps}
    return not new.steps or not (old.open_steps or carried)
