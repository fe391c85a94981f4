"""What Tripod tells the user about how a turn or a process ended."""

from dataclasses import replace

from tripod.app.agent.jsonrpc import Answer
from tripod.app.agent.login import Login, needs_login
from tripod.app.conversation.model.entries import Notice
from tripod.legs.model_errors import Cause, ModelError

STOPPED = Notice("Stopped.")

_STOP_REASONS = {
    "max_tokens": "The answer was cut off at the model's output limit.",
    "max_turn_requests": "The turn reached the agent's limit on model requests.",
    "refusal": "The model declined to continue.",
}


_CAUSES = {
    Cause.LOGIN: "The model's provider refused its login or key",
    Cause.LIMIT: "A rate or usage limit was reached",
    Cause.CONTEXT_FULL: "The model's context is full",
    Cause.PROVIDER: "The model's provider had a fault, or is overloaded",
    Cause.UNREACHABLE: "The model's provider could not be reached",
}


def refused(name: str, doing: str, answer: Answer, login: Login) -> Notice:
    if not needs_login(answer):
        return Notice(f"{name} could not {doing}.", "error", output=answer.reason)
    way = "Log in here, or run this in a terminal:" if login.command else "Log in, then try again."
    return Notice(
        f"{name} is not logged in. {way}", "error", command=login.command, hint=login.hint, needs_login=True
    )


def cause_of(error: ModelError) -> str:
    """A sentence, or nothing."""
    cause = _CAUSES.get(error.cause) or ("The model's provider refused the request" if error.status else "")
    return cause and cause + (f" ({error.status})." if error.status else ".")


def turn_failed(name: str, error: ModelError, login: Login) -> Notice:
    text = f"{name} could not finish the turn. {cause_of(error)}".strip()
    notice = Notice(text, "error", output=error.message)
    if error.cause is not Cause.LOGIN:
        return notice
    way = "Log in here, or run this in a terminal:" if login.command else "Log in, then try again."
    return replace(notice, text=f"{text} {way}", command=login.command, hint=login.hint, needs_login=True)


def died(name: str) -> Notice:
    return Notice(f"{name} died during the turn.", "error", hint="Your next message starts it again.")


def images_unseen(model: str, which: str) -> Notice:
    return Notice(f"{model} cannot see images, so it does not have {which}.", "warning")


def unanswered(name: str) -> Notice:
    hint = "It has the message, and will read it along with your next one."
    return Notice(f"{name} ended the turn before it came to your last message.", "warning", hint=hint)


def turn_ended(name: str, stop_reason: str, spoke: bool, message: str, is_command: bool) -> Notice | None:
    if stop_reason not in ("end_turn", ""):
        text = _STOP_REASONS.get(stop_reason, f"{name} ended the turn: {stop_reason}")
        return Notice(text, "warning", offers_continue=stop_reason.startswith("max_"))
    if spoke:
        return None
    if is_command:
        return Notice(f"{name} took {message.split()[0]} and said nothing. It may not know that command.")
    hint = "Its model may have failed: check the provider's API key, and your usage limit."
    return Notice(
        f"{name} ended the turn without saying anything.", "warning", hint=hint, offers_handover=True
    )
