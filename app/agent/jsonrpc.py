"""JSON-RPC messages, as plain values."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tripod.legs.wire import Json, integer_at, text_at

RequestId = int | str
AUTHENTICATION_REQUIRED = -32000
NOT_FOUND = -32002
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602


@dataclass(frozen=True)
class Answer:
    result: Json = field(default_factory=dict)
    error: Json | None = None

    @property
    def code(self) -> int | None:
        return integer_at(self.error, "code")

    @property
    def reason(self) -> str:
        """The error in the agent's words. Some put all that is useful in `data.details`."""
        message = text_at(self.error, "message").removeprefix("Internal error").lstrip(": ")
        details = text_at(self.error, "data", "details") or text_at(self.error, "data")
        said = details if message in details else f"{message}: {details}".removesuffix(": ")
        return said or f"It gave no reason (error {self.code})."


@dataclass(frozen=True)
class Request:
    method: str
    params: Json
    # Called by the reader, before it takes the next frame.
    on_answer: Callable[[Answer], None]


@dataclass(frozen=True)
class Notification:
    method: str
    params: Json


@dataclass(frozen=True)
class Reply:
    """Tripod's answer to the agent's request; None means that the method is unknown."""

    request_id: RequestId
    result: Json | None


Outgoing = Request | Notification | Reply
