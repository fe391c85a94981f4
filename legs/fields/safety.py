"""How an agent asks, what it runs from a folder, and what it needs in the sandbox."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tripod.legs.gate import Gate
from tripod.legs.sandbox import Needs
from tripod.legs.trust import Folder, Survey
from tripod.legs.wire import Json


@dataclass(frozen=True, kw_only=True)
class SafetyFields:
    # Finds what it would run from a project's folder.
    survey: Callable[[Folder], Survey] = lambda folder: Survey()
    # How it asks Tripod before each tool runs.
    gate: Gate | None = None
    # What it does when left to its own approvals, by the id of its mode; "" stands for any other.
    own_approvals: Mapping[str, str] = field(default_factory=lambda: {"": "Asks only when it chooses to"})
    # The modes in which it does not edit unasked.
    careful_modes: tuple[str, ...] = ()
    # The files and folders that hold its settings or hooks, and variables that name more.
    own_files: tuple[str, ...] = ()
    own_folder_variables: tuple[str, ...] = ()
    # The folders in a project from which it loads settings.
    settings_folders: tuple[str, ...] = ()
    # Where it keeps its login and sessions. The sandbox hides these from other agents.
    own_paths: Callable[[Folder], tuple[Path, ...]] = lambda folder: ()
    # Takes a private folder that lasts as long as the process, and the sandbox's temporary folder.
    sandbox_needs: Callable[[Folder, Path, Path], Needs] = lambda folder, private, temporary: Needs()
    # The modes that still hold it back in the sandbox.
    holding_modes: tuple[str, ...] = ("plan",)
    # True when it offers "always" only for a question that no rule of the user's raised.
    offers_always_unless_ruled: bool = False
    # False only if no rule or hook of the user's could make it ask about this command, or if none, an edit.
    may_have_rule: Callable[[Folder, str], bool] = lambda folder, command: True
    # True when a turn with no tool call has surely changed no file.
    reports_every_tool: bool = False
    # Turns a permission request's `toolCall` into the call that it is really about.
    asked_about: Callable[[Json], Json] = lambda call: call
    # True when a permission request may be the only frame that has its call's arguments.
    describes_call_when_asking: bool = False
    # By the name of a permission request's option: the mode that choosing it switches to, unannounced.
    mode_after_choice: Callable[[str], str] = lambda name: ""
    # Requests that only tell Tripod something: they are answered with `{}`, and nothing is done.
    advisory_requests: tuple[str, ...] = ()
