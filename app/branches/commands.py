"""Runs a project's own commands in a conversation's transcript, once they are trusted."""

import asyncio
import os
import shutil
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from itertools import pairwise

from tree_sitter import Parser

from tripod.app.branches.records import Records
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.shell_options import ShellOptions
from tripod.app.settings.project import COMMANDS, NAME
from tripod.app.store.notifier import Notifier
from tripod.app.trust.inspection import Inspection
from tripod.app.trust.service import TrustService
from tripod.app.workspace.command_writes import BASH
from tripod.legs.tools import ToolCall

_SECONDS = {"setup": 30 * 60, "check": 60 * 60, "teardown": 10 * 60}


class Untrusted(Refusal):
    pass


class ProjectCommands:
    def __init__(self, records: Records, trust: TrustService, notifier: Notifier) -> None:
        self._notifier = notifier
        self._records = records
        self._trust = trust
        self._servers: dict[str, asyncio.Task[None]] = {}
        # Wraps a setup or a check, for whoever must tell what that wrote from what the agent did.
        self.around: Callable[[Conversation], AbstractAsyncContextManager[None]] = lambda _: nullcontext()

    async def inspect(self, conversation: Conversation) -> Inspection:
        folder = await self._trust.inspect(conversation)
        if record := self._records.of(conversation):
            await self._records.update(
                record, commands=tuple(key for key in COMMANDS if getattr(folder.settings, key))
            )
        return folder

    async def ask_for_trust(self, conversation: Conversation) -> None:
        """Puts the question on its page."""
        await self._trust.watcher_of(conversation).refresh()

    async def wait_for_answer(self, conversation: Conversation) -> None:
        await self._notifier.wait_while(lambda: bool(conversation.status.trust.question))

    async def command(self, conversation: Conversation, key: str) -> str:
        """Empty if the project has none."""
        folder = await self.inspect(conversation)
        if folder.settings_problem:
            raise Refusal(folder.settings_problem)
        if folder.waits_for_trust(key):
            await self.ask_for_trust(conversation)
            raise Untrusted(f"The {key} command in {NAME} waits until you trust this folder.")
        command: str = getattr(folder.settings, key)
        return command

    async def require_trusted_hooks(self, conversation: Conversation) -> None:
        record = self._records.of(conversation)
        if record and record.foreign and (await self.inspect(conversation)).waits_for_trust("hooks"):
            await self.ask_for_trust(conversation)
            raise Untrusted(
                "This is someone else's pull request, and git's hooks may run its code."
                " Trust the folder first."
            )

    async def run(self, conversation: Conversation, key: str, command: str) -> ToolCall:
        self._records.give_variables(conversation.project)
        # The file is shared, so it cannot depend on each person's own shell.
        shell = shutil.which("bash", path=conversation.environment.get("PATH", os.defpath)) or "/bin/sh"
        command = _failing_early(command, shell) if "\n" in command else command
        sandbox = await self._records.sandbox_in(conversation.project, conversation)
        options = ShellOptions(shell, key == "run", await sandbox.for_command() if sandbox else None)
        async with self.around(conversation) if key in ("setup", "check") else nullcontext():
            return await conversation.run_command(
                key.capitalize(), command, options, seconds=_SECONDS.get(key)
            )

    async def start_server(self, conversation: Conversation) -> None:
        record = self._records.require(conversation)
        if not (command := await self.command(conversation, "run")):
            raise Refusal(f"{NAME} has no run command.")

        async def serve() -> None:
            try:
                sandbox = await self._records.sandbox_in(conversation.project, conversation)
                await self._records.update(record, running=True, runs_confined=sandbox is not None)
                await self.run(conversation, "run", command)
            finally:
                del self._servers[record.holder]
                await self._records.update(record, running=False)

        if record.holder not in self._servers:
            self._servers[record.holder] = conversation.spawn(serve())

    def stop_server(self, conversation: Conversation) -> None:
        if server := self._servers.get(self._records.require(conversation).holder):
            server.cancel()


def _failing_early(script: str, shell: str) -> str:
    """A shell reports only the last line's failure, and even `set -e` passes over one in `a && b`."""
    text = script.encode()
    statements = Parser(BASH).parse(text).root_node.children
    for statement, following in reversed(list(pairwise(statements))):
        words, end = statement.text or b"", statement.end_byte
        is_chain = (
            statement.type in ("list", "redirected_statement") and b"&&" in words and b"<<" not in words
        )
        if is_chain and following.type != "&":
            text = text[:end] + b" || exit" + text[end:]
    return f"set -e{'o pipefail' if shell.endswith('bash') else ''}\n{text.decode()}"
