"""What a leg knows about its agent's own record of a session, which says more than a replay does."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.legs.trust import Folder
from tripod.legs.wire import Json, objects_at, text_at

# ACP's own update for a compaction.
COMPACTION = "compaction_update"
# Updates that legs make, for what ACP has no word for.
CLEARED = "_tripod/cleared"
BRANCH_SUMMARY = "_tripod/branch_summary"
SESSION_RUNNING = "_tripod/session_running"
USER_COMMAND = "_tripod/user_command"


@dataclass(frozen=True)
class SessionFile:
    """JSON lines, in the newest file under `folder` that matches `pattern`."""

    folder: Path
    pattern: str
    # A JSON file, and the keys that lead in it to the path of a session that is kept somewhere else.
    index: tuple[Path, tuple[str, ...]] | None = None
    # Large fields that are not needed.
    unused: tuple[str, ...] = ()


@dataclass(frozen=True)
class SessionQuery:
    """Rows of an SQLite database. The query's one parameter is `:session`."""

    database: Path
    query: str


@dataclass(frozen=True)
class SessionFiles:
    """Every file under `folder` that matches `pattern`."""

    folder: Path
    pattern: str
    # A JSON file, and the key in it that would put the sessions somewhere else.
    moved_by: tuple[Path, str] | None = None


@dataclass(frozen=True)
class SessionCopy:
    """A new session file, to go beside the old one."""

    id: str
    name: str
    records: list[Json]
    # Takes the file's path, and gives its entry in `SessionFile.index`.
    index_entry: Callable[[Path], Json]


@dataclass(frozen=True, kw_only=True)
class Forking:
    """How to find the place in a session that is just before one of the user's messages."""

    # Gives a replay from the records alone, in which each of the user's messages has an id.
    replay: Callable[[list[Json]], list[Json]]
    # Takes the records and such an id, and names the place. Empty if nothing comes before it.
    place_before: Callable[[list[Json], str], str]
    # Where the records are, if those of `History.locate` do not hold the messages' text.
    locate: Callable[[Mapping[str, str], str], SessionFile | SessionQuery] | None = None
    # For an agent that cannot be asked to fork. Takes the records and the place.
    copy: Callable[[list[Json], str], SessionCopy | None] | None = None


@dataclass(frozen=True, kw_only=True)
class Listing:
    """For an agent that cannot list its sessions. They are then listed and read without starting it."""

    # From the agent's environment. Each is JSON lines.
    files: Callable[[Mapping[str, str]], SessionFiles]
    # Takes a session's file, and gives the one that holds the path of its project.
    project_file: Callable[[Path], Path]
    # Takes one's records, and gives what `session/list` would. Empty for one to leave out.
    describe: Callable[[list[Json]], Json]


@dataclass(frozen=True, kw_only=True)
class History:
    # Takes the agent's environment and a session's id.
    locate: Callable[[Mapping[str, str], str], SessionFile | SessionQuery]
    # Takes a replay and the session's records, and gives every turn of the branch that the model will get.
    # With no records, it can only correct what the replay's own text shows.
    correct: Callable[[list[Json], list[Json]], list[Json]]
    # What the user typed, of a text that the agent stores as theirs.
    typed: Callable[[str], str] = lambda text: text
    # Takes a `/command` and the ids of what answered it. False if the agent answered it without the model.
    reached_model: Callable[[str, set[str]], bool] = lambda command, ids: bool(ids)
    # The outcomes of a turn after which the model is not given the answer that was cut short.
    forgets_after: frozenset[str] = frozenset(("failed",))
    clean_title: Callable[[str], str] = lambda title: title
    # Takes a live notification's method and parameters, and may give an update to use in its place.
    translate: Callable[[str, Json], Json | None] = lambda method, params: None
    # Gives a record to append, when the agent would otherwise resume a branch other than the newest.
    repair: Callable[[list[Json]], Json | None] | None = None
    # When the last message was written, for an agent that lists a session as changed after any write.
    last_message_time: Callable[[list[Json]], float] | None = None
    # The ids of the messages that are summaries, for an agent that streams one as an ordinary answer.
    summary_ids: Callable[[list[Json]], set[str]] | None = None
    listing: Listing | None = None
    # The folders that it keeps for this project alone. Doctor removes those of its own trial.
    project_folders: Callable[[Folder], list[Path]] = lambda folder: []
    forking: Forking | None = None
    # Takes the agent's environment, and gives what changes whenever its list of sessions does.
    all_sessions: Callable[[Mapping[str, str]], SessionFiles | SessionQuery] | None = None


def home_in(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("HOME") or Path.home())


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def blocks_of(holder: Json, key: str = "content") -> list[Json]:
    """Agents store a message's content as either one string or a list of blocks."""
    return [text_block(text)] if (text := text_at(holder, key)) else objects_at(holder, key)


def text_of(holder: Json, key: str = "content") -> str:
    return "\n".join(filter(None, (text_at(block, "text") for block in blocks_of(holder, key))))


def chunk(speaker: str, content: Json, message_id: str = "") -> Json:
    """`speaker` is "user_message", "agent_message" or "agent_thought"."""
    return {"sessionUpdate": f"{speaker}_chunk", "content": content, "messageId": message_id}


def tool_call(id: str, title: str, kind: str, arguments: Json, output: str, status: str) -> Json:
    path = text_at(arguments, "path") or text_at(arguments, "file_path")
    return {
        "sessionUpdate": "tool_call",
        "toolCallId": id,
        "title": title,
        "kind": kind,
        "status": status,
        "rawInput": arguments,
        "locations": [{"path": path}] if path else [],
        "content": [{"type": "content", "content": text_block(output)}] if output else [],
    }


def compaction(id: str, summary: str) -> Json:
    return {
        "sessionUpdate": COMPACTION,
        "compactionId": id,
        "status": "completed",
        "summary": [text_block(summary)],
    }


def user_command(id: str, command: str, output: str, exit_code: int | None = None) -> Json:
    """A shell command that the user ran in the agent's terminal."""
    return {
        "sessionUpdate": USER_COMMAND,
        "id": id,
        "command": command,
        "output": output,
        "exitCode": exit_code,
    }


def notice(title: str, description: str = "", severity: str = "info") -> Json:
    return {"sessionUpdate": "notice", "title": title, "description": description, "severity": severity}


def branch_to(leaf: Json, parent_of: Callable[[Json], Json | None]) -> list[Json]:
    """The records from the root to `leaf`. A damaged file's loop of parents ends the walk."""
    branch: dict[int, Json] = {}
    record: Json | None = leaf
    while record and id(record) not in branch:
        branch[id(record)] = record
        record = parent_of(record)
    return list(branch.values())[::-1]
