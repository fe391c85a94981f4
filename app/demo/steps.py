"""What the scripted model can do in one reply."""

from dataclasses import dataclass

from tripod.legs.wire import Json


@dataclass(frozen=True)
class Say:
    """Streams text word by word, `delay` seconds apart."""

    text: str
    delay: float = 0


@dataclass(frozen=True)
class Think:
    text: str
    delay: float = 0


@dataclass(frozen=True)
class Call:
    tool: str
    input: Json


@dataclass(frozen=True)
class Fail:
    """An HTTP error, or an error event once the reply has begun."""

    status: int
    message: str = "scripted failure"
    headers: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Flaky:
    """Fails the first requests for a message, and asks for a wait of `seconds` after each."""

    times: int
    status: int
    seconds: int


@dataclass(frozen=True)
class UsedUp:
    """Refuses a message with a usage limit, which resets `seconds` after its first request."""

    seconds: int
    message: str


@dataclass(frozen=True)
class Headers:
    values: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class CutOff:
    """Ends the reply as if it had reached the output limit."""


@dataclass(frozen=True)
class Hold:
    """Keeps the reply open until the gate is released."""

    gate: str


@dataclass(frozen=True)
class Pause:
    seconds: float


ScriptStep = Say | Think | Call | Fail | CutOff | Hold | Pause | Flaky | UsedUp | Headers
