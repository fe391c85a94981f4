"""Starts a conversation's agent with what is trusted in its folder, and says what is left out."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tripod.app.agent.actors import TRIPOD
from tripod.app.agent.environment import lasting_variables
from tripod.app.agent.launch import Launcher
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import ContextProvider, LaunchHook, Observer
from tripod.app.conversation.model.entries import Notice
from tripod.app.conversation.model.events import Place
from tripod.app.conversation.model.folder_trust import FolderTrust, ListedItem
from tripod.app.conversation.model.states import State
from tripod.app.mcp.project_files import project_files
from tripod.app.safety.audit_log import AuditLog
from tripod.app.settings.project import NAME as SETTINGS_NAME
from tripod.app.trust.inspection import Inspection, Verdict, question_about
from tripod.app.trust.store import TrustStore
from tripod.legs import BUILT_IN
from tripod.legs.leg import Launch

_MOST_LISTED = 200
_MOST_NAMED = 30
_LONGEST_DEFINITION = 4000


class TrustWatcher(ContextProvider, LaunchHook, Observer):
    def __init__(
        self, conversation: Conversation, record: TrustStore, audit: AuditLog, launcher: Launcher
    ) -> None:
        self._conversation = conversation
        self._record = record
        self._audit = audit
        self._launcher = launcher
        self._looking = asyncio.Lock()
        # All that the running process was started with, to tell when it is out of date.
        self._launched: object = None
        self._put_off: object = None
        # What the agent goes without, as of the last look.
        self.notice: Notice | None = None

    async def before_launch(self, launch: Launch) -> Launch:
        if self._conversation.leg.is_remote:
            return replace(launch, inherited=self._conversation.environment)
        async with self._looking:
            environment = self._conversation.environment
            folder, verdict = await self._look()
            # An agent that is given a stand-in for the project reads the files above that.
            above = await asyncio.to_thread(project_files, launch.scratch)
            self._launched = _conditions(verdict, environment)
        self._note_environment(environment)
        names = dict.fromkeys(server.name for file in (*folder.mcp_files, *above) for server in file.servers)
        return replace(
            launch,
            inherited=environment,
            survey=verdict.survey,
            trusted=verdict.trusted,
            servers=(*launch.servers, *verdict.servers),
            project_servers=tuple(names) if verdict.trusted or all(file.digest for file in above) else None,
        )

    def agent_ended(self) -> None:
        self._launched = None

    async def before_message(self) -> None:
        await self.apply()

    def turn_ended(self, outcome: str, end: Place) -> None:
        # It does not restart now, since what the turn has left running is not known yet.
        self._conversation.spawn(self.refresh())

    async def refresh(self) -> None:
        if not self._conversation.leg.is_remote:
            async with self._looking:
                await self._look()

    async def apply(self) -> None:
        """Also restarts the agent, if it would now start differently."""
        if self._conversation.leg.is_remote:
            return
        async with self._looking:
            _, verdict = await self._look()
            wanted = _conditions(verdict, self._conversation.environment)
            if self._launched in (None, wanted) or self._conversation.state in (State.ASLEEP, State.FAILED):
                return
            if (obstacle := self._conversation.restart_agent()) and wanted != self._put_off:
                self._put_off = wanted
                name = self._conversation.leg.name
                text = f"{name} keeps its earlier trust, settings and environment until it next starts."
                self._conversation.notify(Notice(text, hint=obstacle))

    def postpone(self) -> None:
        self._conversation.set_trust(replace(self._conversation.status.trust, postponed=True))

    def inspect(self) -> Inspection:
        """Blocks."""
        home = self._conversation.status.home
        project = self._conversation.project
        return Inspection(self._record, project, self._conversation.environment, Path(home) if home else None)

    async def _look(self) -> tuple[Inspection, Verdict]:
        def look() -> tuple[Inspection, Verdict, list[ListedItem]]:
            folder = self.inspect()
            verdict = folder.verdict(self._conversation.leg)
            return folder, verdict, folder.items(BUILT_IN) if verdict.items else []

        folder, verdict, items = await asyncio.to_thread(look)
        before, decision = self._conversation.status.trust, folder.last_decision
        question = question_about(items) if verdict.left_out else ""
        trust = replace(
            before,
            items=tuple(map(_shortened, items[:_MOST_LISTED])),
            unlisted=len(items[_MOST_LISTED:]),
            question=question,
            postponed=before.postponed and question == before.question,
            decided=decision.time,
        )
        self._conversation.set_trust(trust)
        if before.decided is not None and decision.time > before.decided:
            self._conversation.notify(Notice(decision.summary))
        elif before.items:
            self._note_other_change(before, items)
        self.notice = self._left_out(verdict)
        if self.notice and question != before.question:
            self._conversation.notify(self.notice)
        for file in folder.mcp_files:
            if file.problem:
                notice = Notice(f"{file.path} is not used.", "warning", output=file.problem)
                self._conversation.notify_once(str(file.path), notice)
        if problem := folder.settings_problem:
            notice = Notice(".tripod.toml has a mistake, so none of it is used.", "warning", output=problem)
            self._conversation.notify_once(problem, notice)
        return folder, verdict

    def _note_other_change(self, before: FolderTrust, items: list[ListedItem]) -> None:
        """Trust also begins in an agent's own terminal, and ends when an item changes."""
        asks = bool(self._conversation.status.trust.question)
        waited = {item.digest for item in before.items if not item.trusted}
        if asks and not before.question:
            old, new, files = "trusted", "untrusted", {item.file for item in items if not item.trusted}
            text = "Something in this folder has changed, so it is no longer trusted."
        elif before.question and not asks and any(item.digest in waited for item in self._own(items)):
            old, new, files = "untrusted", "trusted", {item.file for item in items if item.digest in waited}
            text = f"This folder was trusted elsewhere, such as in {self._conversation.leg.name}'s terminal."
        else:
            return
        self._conversation.notify(Notice(text))
        summary = self._conversation.summary
        where = {"conversation": summary.id, "agent": summary.leg, "paths": sorted(files)}
        self._audit.setting_changed("trust", old, new, TRIPOD, project=summary.project, **where)

    def _own(self, items: list[ListedItem]) -> list[ListedItem]:
        return [item for item in items if item.agent in ("", self._conversation.leg.name)]

    def _left_out(self, verdict: Verdict) -> Notice | None:
        if not (items := verdict.left_out):
            return None
        lines = list(dict.fromkeys(f"{item.label[:200]} ({item.file})" for item in items))
        more = [f"and {len(lines) - _MOST_NAMED} more"] if len(lines) > _MOST_NAMED else []
        text = f"{self._conversation.leg.name} works without these until you trust this folder:"
        return Notice(
            text,
            output="\n".join((*lines[:_MOST_NAMED], *more)),
            hint="" if verdict.trusted else verdict.survey.caveat,
        )

    def _note_environment(self, environment: Mapping[str, str]) -> None:
        status = self._conversation.status
        if status.trust.own_environment and environment is self._launcher.environment:
            text = (
                f"Tripod restarted, so {self._conversation.leg.name} no longer has your shell's environment."
            )
            hint = "To give it that again, run this in the project's shell."
            self._conversation.notify(Notice(text, command="tripod .", hint=hint))
        is_own = lasting_variables(environment) != lasting_variables(self._launcher.environment)
        self._conversation.set_trust(replace(status.trust, own_environment=is_own))


def _conditions(verdict: Verdict, environment: Mapping[str, str]) -> object:
    # What Tripod itself runs for the project is nothing to the agent.
    given = (item for item in verdict.items if Path(item.file).name != SETTINGS_NAME)
    digests = {item.digest for item in given} - {item.digest for item in verdict.left_out}
    return (
        verdict.trusted,
        digests,
        verdict.survey.settings,
        verdict.survey.allow_rules,
        verdict.linked,
        lasting_variables(environment),
    )


def _shortened(item: ListedItem) -> ListedItem:
    if item.trusted:
        return replace(item, definition="")
    if (rest := len(item.definition) - _LONGEST_DEFINITION) > 0:
        shown = f"{item.definition[:_LONGEST_DEFINITION]}\n[{rest} more characters are in the file]"
        return replace(item, definition=shown)
    return item
