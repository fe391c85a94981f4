"""Runs a project's own commands in a conversation's transcript, once they are trusted."""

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
from tripod.app.terminal.terminal import Terminal
from tripod.app.terminal.terminals import Program, Terminals
from tripod.app.trust.inspection import Inspection
from tripod.app.trust.service import TrustService
from tripod.app.workspace.command_writes import BASH
from tripod.legs.tools import ToolCall

_SECONDS = {"setup": 30 * 60, "check": 60 * 60, "teardown": 10 * 60}


class Untrusted(Refusal):
    pass


class ProjectCommands:
    def __init__(
        self, records: Records, trust: TrustService, notifier: Notifier, terminals: Terminals
    ) -> None:
        self._notifier = notifier
        self._records = records
        self._trust = trust
        self._terminals = terminals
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
        command, options = await self._prepare(conversation, command)
        async with self.around(conversation) if key in ("setup", "check") else nullcontext():
            return await conversation.run_command(key.capitalize(), command, options, seconds=_SECONDS[key])

    async def run_app(self, conversation: Conversation, *, restart: bool = False) -> Terminal:
        """In a terminal's tab. One that is running is left so, unless `restart`."""
        running = [one for one in self._terminals.in_folder(conversation.project) if one.kind == "run"]
        if running and running[0].is_running and not restart:
            return running[0]
        if not (command := await self.command(conversation, "run")):
            example = 'run = "npm run dev -- --port $TRIPOD_PORT"'
            raise Refusal(f"{NAME} has no run command. Add a line like this to it: {example}")
        for terminal in running:
            await terminal.stop()
        command, options = await self._prepare(conversation, command)
        words = (options.shell, "-c", command)
        program = Program("run", "Run", words, conversation.environment, options.confinement)
        return await self._terminals.open(conversation.project, program)

    async def _prepare(self, conversation: Conversation, command: str) -> tuple[str, ShellOptions]:
        self._records.give_variables(conversation.project)
        # The file is shared, so it cannot depend on each person's own shell.
        shell = shutil.which("bash", path=conversation.environment.get("PATH", os.defpath)) or "/bin/sh"
        sandbox = await self._records.sandbox_in(conversation.project, conversation)
        return (
            _failing_early(command, shell) if "\n" in command else command,
            ShellOptions(shell, await sandbox.for_command() if sandbox else None),
        )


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
