"""Reads why a turn failed, and says what the user can do about it."""

from dataclasses import dataclass, field, replace

from tripod.app.agent.jsonrpc import AUTHENTICATION_REQUIRED, INVALID_PARAMS, Answer
from tripod.app.agent.login import Login
from tripod.app.conversation.model import notices
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.status import Status
from tripod.legs.leg import Ending, Leg
from tripod.legs.model_errors import Cause, ModelError, read_model_error, wait_in

_LATEST_RESET_SECONDS = 366 * 86400


@dataclass(frozen=True)
class TurnFailure:
    leg: Leg
    status: Status
    answer: Answer
    # What the agent told apart from its answer to the prompt.
    model_error: str = ""
    ending: Ending = field(default_factory=Ending)

    @property
    def has_died(self) -> bool:
        died = self.leg.died
        return bool(self.answer.error is not None and died and died.search(self.answer.reason))

    @property
    def is_context_full(self) -> bool:
        return self._error.cause is Cause.CONTEXT_FULL

    @property
    def keeps_message(self) -> bool:
        """Whether the turn's message is in the history that the next turn will have."""
        if self.is_context_full:
            return True
        code = self.answer.code
        session_is_dropped = code == AUTHENTICATION_REQUIRED and not self.status.remembers
        return self.leg.keeps_failed_messages and code != INVALID_PARAMS and not session_is_dropped

    def notice(self, login: Login, retries: int) -> Notice:
        """`retries` is the message that Retry sends again, or 0 when the agent should go on instead."""
        name = self.leg.name
        if self.has_died:
            notice = notices.died(name)
        elif self.model_error or self.answer.code != AUTHENTICATION_REQUIRED:
            notice = notices.turn_failed(name, self._error, login)
        else:
            notice = notices.refused(name, "finish the turn", self.answer, login)
        if not self.is_context_full:
            return replace(notice, offers_retry=True, retries=retries)
        notice = replace(notice, offers_compact=self.status.is_command("/compact"))
        if self.ending.dropped_message:
            return replace(notice, hint=f"{name} has left that message out, so you can go on without it.")
        return replace(notice, too_large=self.status.overflowed_at)

    def with_reset(self, notice: Notice, now: float) -> Notice:
        """Adds when a usage limit resets."""
        if self.has_died or self._error.cause is not Cause.LIMIT:
            return notice
        text = self.model_error or self.answer.reason
        reached = (limit.resets_at for limit in reversed(self.status.limits) if limit.is_reached)
        times = (*reached, self.leg.reset_in(text, now), now + (wait_in(text) or 0))
        if at := next((at for at in times if at and now < at < now + _LATEST_RESET_SECONDS), 0):
            return replace(notice, resets_at=at)
        return replace(notice, hint=f"{self.leg.name} gave Tripod no time at which it resets.")

    @property
    def _error(self) -> ModelError:
        # After a prompt that never reached the model, the last status is an earlier turn's.
        status = self.ending.status if self.ending.error.strip() in self.answer.reason else None
        # An agent may pass the provider's status on as its error's code.
        if self.answer.code in range(400, 600):
            status = self.answer.code
        return read_model_error(self.model_error or self.answer.reason, status)
