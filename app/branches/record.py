"""What is stored about a worktree that Tripod made. Never rename a field: they are the stored JSON."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from pathlib import Path

from tripod.app.conversation.model.entries import codec
from tripod.app.workspace.worktrees import Worktree


class Stage(StrEnum):
    CREATING = "creating"
    READY = "ready"
    REMOVING = "removing"
    REMOVED = "removed"


class Setup(StrEnum):
    DUE = "due"
    UNTRUSTED = "untrusted"
    RUNNING = "running"
    FAILED = "failed"
    DONE = "done"


@dataclass(frozen=True)
class GitState:
    """What git said at the last look."""

    # Empty when the head is detached.
    branch: str = ""
    head: str = ""
    is_missing: bool = False
    problem: str = ""
    files: int = 0
    added: int = 0
    removed: int = 0
    uncommitted: int = 0
    ahead: int = 0
    behind: int = 0
    has_remote: bool = False
    unpushed: int = 0
    # Whether the base has all of its commits, and it has made some.
    is_in_base: bool = False
    operation: str = ""
    conflicts: tuple[str, ...] = ()
    # Changes with the files' contents, and not with a commit.
    fingerprint: str = ""


@dataclass(frozen=True)
class CheckResult:
    # "running", "passed", "failed", "stopped" or "untrusted".
    outcome: str
    fingerprint: str = ""


@dataclass(frozen=True)
class PullRequestState:
    number: int
    url: str
    # "open", "draft", "merged" or "closed".
    state: str
    head: str = ""
    # "passed", "failed", "running", or empty if there are none.
    checks: str = ""
    changes_requested: bool = False

    @property
    def is_open(self) -> bool:
        return self.state in ("open", "draft")


@dataclass(frozen=True)
class BranchRecord:
    # The project, its repository, and the folder in Tripod's home that holds the worktree.
    origin: str
    source: str
    holder: str
    name: str
    base: str
    port: int
    stage: Stage = Stage.CREATING
    # Whether Tripod made the branch, and whether it is someone else's pull request.
    is_new: bool = False
    foreign: bool = False
    # A comparison decides when its worktrees go.
    compared: bool = False
    # The files in which it began with the user's uncommitted work.
    brought: tuple[str, ...] = ()
    setup: Setup = Setup.DUE
    # An ignored file that is older than this was copied or set up, unless it is among `edited`.
    prepared: float = 0
    edited: tuple[str, ...] = ()
    # Ignored files and folders that the check made, and when it last ended.
    generated: tuple[str, ...] = ()
    checked: float = 0
    # Which of .tripod.toml's commands it has.
    commands: tuple[str, ...] = ()
    git: GitState = field(default_factory=GitState)
    check: CheckResult | None = None
    pull_request: PullRequestState | None = None
    # During a merge: the branch's last commit, and then the commit that the base is to get.
    merging: tuple[str, str] | None = None
    # The branch's last commit when Tripod last merged it, and the commit that the base then got.
    merged: str = ""
    merged_as: str = ""
    # Set once the user has been asked about removing it.
    removal_asked: bool = False

    @staticmethod
    @lru_cache(maxsize=500)
    def from_json(details: str) -> "BranchRecord":
        record: BranchRecord = codec(BranchRecord).validate_json(details)
        return record

    def to_json(self) -> str:
        return codec(BranchRecord).dump_json(self).decode()

    @property
    def worktree(self) -> Worktree:
        return Worktree(self.origin, self.source, self.holder)

    @property
    def root(self) -> Path:
        return self.worktree.root

    @property
    def folder(self) -> Path:
        """Where its conversations work."""
        return self.worktree.project

    @property
    def is_present(self) -> bool:
        return self.stage is Stage.READY and not self.git.is_missing

    @property
    def is_switched(self) -> bool:
        return self.is_present and self.git.branch != self.name and not (self.git.operation or self.merging)

    @property
    def is_merged(self) -> bool:
        """With nothing left over."""
        request = self.pull_request
        tips = (self.merged, request.head if request and request.state == "merged" else "")
        return (
            bool(self.git.head)
            and not self.git.uncommitted
            and (self.git.is_in_base or self.git.head in tips)
        )

    @property
    def check_outcome(self) -> str:
        """`outdated` once the files have changed since; empty if it has not run."""
        if not self.check:
            return ""
        is_final = self.check.outcome in ("passed", "failed") and not self.is_merged
        return (
            "outdated" if is_final and self.check.fingerprint != self.git.fingerprint else self.check.outcome
        )

    @property
    def need(self) -> str:
        """What it needs from the user: "answer", "review" or nothing."""
        if self.stage is not Stage.READY or self.is_merged:
            return ""
        if (
            self.git.conflicts
            or self.setup is Setup.FAILED
            or (self.foreign and self.setup is Setup.UNTRUSTED)
        ):
            return "answer"
        request = self.pull_request
        has_objection = (
            request and request.is_open and (request.checks == "failed" or request.changes_requested)
        )
        is_unsent = self.git.uncommitted or self.git.unpushed
        return "review" if is_unsent or has_objection or self.check_outcome == "failed" else ""
