"""How a message reaches a turn that is already running, for an agent that steers."""

from dataclasses import dataclass

from tripod.legs.wire import Json, text_at, value_at


@dataclass(frozen=True)
class Steering:
    """ACP has no method for this. The defaults are those of Claude Code's adapter."""

    method: str = "_session/steering"
    # False when nothing is known of what Stop does to a message that the agent has accepted.
    waits_for_tools: bool = True

    def is_offered(self, handshake: Json) -> bool:
        return bool(value_at(handshake, "_meta", "steering", "supported"))

    def params(self, prompt: Json) -> Json:
        # Without this, steering an idle agent starts a turn whose end is never reported.
        return prompt | {"_meta": {"steering": {"idleBehavior": "promptRequired"}}}

    def needs_prompt(self, result: Json) -> bool:
        """Whether it was turned away because no turn was running."""
        return text_at(result, "outcome") == "promptRequired"

    def has_failed(self, result: Json) -> bool:
        return text_at(result, "outcome") == "failed"
