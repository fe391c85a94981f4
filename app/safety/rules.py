"""Each project's default setting, and what the user has allowed there for good."""

import asyncio
import logging
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.status import Status
from tripod.app.private_files import write_private
from tripod.app.settings.approvals import Approvals
from tripod.app.store.rows import Summary
from tripod.legs.gate import Action

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rule:
    action: Action
    # The whole command, or the tool's name. Empty for edits, since the rule is for all that can be undone.
    subject: str = ""
    # Where the command runs, when that is not the project.
    folder: str = ""

    def __str__(self) -> str:
        what = f"the {self.action} {self.subject}" if self.subject else "edits"
        return f"{what} in {self.folder}" if self.folder else what


@dataclass(frozen=True)
class Choices:
    default: Approvals | None = None
    always: tuple[Rule, ...] = ()
    # Those that the sandbox may reach.
    hosts: tuple[str, ...] = ()
    # Entries of [sandbox] in config.toml that do not apply here, each as "KEY VALUE".
    revoked: tuple[str, ...] = ()


class Rules:
    def __init__(self, file: Path, default: Approvals) -> None:
        self.overall_default = default
        self._file = file
        self._problem = ""
        self._by_project: dict[str, Choices] = {}
        self._changing = asyncio.Lock()
        try:
            if file.exists():
                self._by_project = TypeAdapter(dict[str, Choices]).validate_json(file.read_bytes())
        except (OSError, ValueError):
            self._problem = f"{file} cannot be read. Fix or delete it, and restart Tripod."
            _log.error("%s", self._problem)

    def of(self, project: str) -> Choices:
        return self._by_project.get(project, Choices())

    def in_force(self, summary: Summary, status: Status) -> Approvals:
        return status.approvals or self.default_for(status.home or summary.project)

    def default_for(self, project: str) -> Approvals:
        # The file may have asked for more care than config.toml does.
        if self._problem and self.overall_default is not Approvals.SANDBOXED:
            return Approvals.ASK
        return self.of(project).default or self.overall_default

    async def set_default(self, project: str, default: Approvals | None) -> None:
        async with self._changing:
            await self._save(project, replace(self.of(project), default=default))

    async def set_rule(self, project: str, rule: Rule, *, holds: bool) -> None:
        async with self._changing:
            others = tuple(other for other in self.of(project).always if other != rule)
            await self._save(project, replace(self.of(project), always=(*others, rule) if holds else others))

    async def set_host(self, project: str, host: str, *, allowed: bool) -> None:
        async with self._changing:
            others = tuple(other for other in self.of(project).hosts if other != host)
            await self._save(project, replace(self.of(project), hosts=(*others, host) if allowed else others))

    async def set_revoked(self, project: str, entry: str, *, revoked: bool) -> None:
        async with self._changing:
            others = tuple(other for other in self.of(project).revoked if other != entry)
            await self._save(
                project, replace(self.of(project), revoked=(*others, entry) if revoked else others)
            )

    async def _save(self, project: str, choices: Choices) -> None:
        if self._problem:
            raise Refusal(self._problem)
        changed = self._by_project | {project: choices}
        text = TypeAdapter(dict[str, Choices]).dump_json(changed, indent=2).decode()
        try:
            await asyncio.to_thread(write_private, self._file, text)
        except OSError as error:
            raise Refusal(f"Cannot write {self._file}: {error.strerror}.") from None
        self._by_project = changed
