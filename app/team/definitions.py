"""Tripod's tools as an agent sees them. Every word here is sent with each request to the model."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

SERVER = "tripod"
NoteKind = Literal["decision", "plan", "lesson", "blocker"]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, defer_build=True)


class AskUser(Arguments):
    """Ask the user to decide something, and wait. Without options it is yes or no. Not for permission."""

    question: str = Field(min_length=1, max_length=10_000)
    options: list[str] = Field([], max_length=12)


class Item(Arguments):
    text: str = Field(min_length=1, max_length=500)
    done: bool = False
    evidence: str = Field("", max_length=1000, description="What shows that it is done")


class Checklist(Arguments):
    """Keep the parts of the request as a list for the user. Give all items to set it, none to read it."""

    items: list[Item] = Field([], max_length=100)


class Notes(Arguments):
    """The project's memory, shared with its other agents and the user.
    Give text to add a note, with an id to rewrite one; only an id to read one; nothing to list them."""

    text: str = ""
    kind: NoteKind | None = None
    id: int = 0
    to: str = Field("", description="A conversation that is to be told of it")


class Delegate(Arguments):
    """Give a task to another coding agent in this project, and wait for its answer. It sees only the task."""

    task: str = Field(min_length=1)
    agent: str = ""
    conversation: str = Field("", description="From an earlier answer, to follow up")


class RunOutside(Arguments):
    """Run one shell command outside the sandbox, if the task needs what it refused. The user is asked."""

    command: str = Field(min_length=1, max_length=20_000)
    reason: str = Field(min_length=1, max_length=2000, description="Why it cannot run inside, for the user")


TOOLS: dict[str, type[Arguments]] = {
    "ask_user": AskUser,
    "checklist": Checklist,
    "notes": Notes,
    "delegate": Delegate,
}
SANDBOX_TOOLS = TOOLS | {"run_outside": RunOutside}
