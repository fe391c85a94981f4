"""A Messages API request, read for what a script needs."""

from dataclasses import dataclass

from tripod.legs.wire import Json, object_at, objects_at, text_at

_AGENTS_OWN_NOTES = ("<system-reminder>", "<session_context>", "[Image: ", "[Image source: ")


@dataclass(frozen=True)
class Remark:
    """One user text, and how many replies the model has given since."""

    text: str
    replies: int


@dataclass(frozen=True)
class ModelRequest:
    body: Json

    @property
    def tools(self) -> dict[str, Json]:
        """Each offered tool's parameters, by the tool's name."""
        return {
            text_at(tool, "name"): object_at(tool, "input_schema", "properties")
            for tool in objects_at(self.body, "tools")
        }

    @property
    def offers_tools(self) -> bool:
        return bool(self.tools)

    @property
    def remarks(self) -> list[Remark]:
        messages = objects_at(self.body, "messages")
        replies = sum(map(_is_reply, messages))
        remarks: list[Remark] = []
        for message in messages:
            if _is_reply(message):
                replies -= 1
            elif message.get("role") == "user":
                typed = (text for text in _texts(message) if not text.startswith(_AGENTS_OWN_NOTES))
                remarks.extend(Remark(text, replies) for text in typed)
        return remarks

    @property
    def said(self) -> list[str]:
        return [remark.text for remark in self.remarks]

    @property
    def tool_results(self) -> list[str]:
        """The results that came back since the model's last reply."""
        results: list[str] = []
        for message in objects_at(self.body, "messages"):
            if _is_reply(message):
                results.clear()
            blocks = objects_at(message, "content")
            results.extend("\n".join(_texts(block)) for block in blocks if block.get("type") == "tool_result")
        return results


def _is_reply(message: Json) -> bool:
    return message.get("role") == "assistant"


def _texts(holder: Json) -> list[str]:
    if text := text_at(holder, "content"):
        return [text]
    return [text_at(block, "text") for block in objects_at(holder, "content") if block.get("type") == "text"]
