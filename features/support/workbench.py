"""Tripod's conversations, store and checkpoints in this process, with the test in the agents' place."""

import asyncio
import inspect
import os
import subprocess
import time
from contextlib import asynccontextmanager
from itertools import count
from uuid import uuid4

from features.support.core import LEGS, STEERS
from features.support.sandboxes import unused_sandboxes
from tripod.app.agent.jsonrpc import Answer
from tripod.app.agent.launch import Launcher
from tripod.app.agent.login import Login
from tripod.app.branches.service import Branches
from tripod.app.compare.comparisons import Comparisons
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.services import AgentServices
from tripod.app.roster.roster import Roster
from tripod.app.safety.safety import Safety
from tripod.app.safety.transactions import Transactions
from tripod.app.safety.undo import Scope, Undo
from tripod.app.settings.settings import Settings
from tripod.app.store.store import Store
from tripod.app.terminal.terminals import Terminals
from tripod.app.trust.service import TrustService
from tripod.app.workspace.checkpoints import restoring
from tripod.legs.tools import ToolCall


class Workbench:
    def __init__(self, root):
        self.project, self.home = root.resolve() / "project", root.resolve() / "home"
        self.project.mkdir(exist_ok=True)
        self.home.mkdir(exist_ok=True)

    async def start(self):
        self.store = Store(self.home / "store.db")
        self._roster = Roster([LEGS["claude"]], self.home / "installs", {}, lambda: None)
        launcher = Launcher(self.home / "running", {"PATH": os.environ["PATH"]})
        self.conversations = Conversations(
            self.store, AgentServices(self._roster, launcher, Settings(), self.home)
        )
        safety = Safety(self.home, self.store, Settings(), {}, [], [])
        self.snapshot_registry, self.checkpointers, self._safety = (
            safety.snapshot_registry,
            safety.checkpointers,
            safety,
        )
        self.transactions = Transactions(self.store, self.conversations, self.checkpointers)
        trust = TrustService(self.home, safety.audit, launcher)
        self.branches = Branches(
            self.home,
            Settings(),
            self.transactions,
            launcher,
            trust,
            unused_sandboxes(self.home, safety, self.conversations, self.store),
            Terminals(launcher, self.store.notifier.notify),
        )
        self.comparisons = Comparisons(self.home, self.store, self.conversations, safety, self.branches)
        self.conversations.leg_for = lambda summary: LEGS[summary.leg]
        self.conversations.hooks_for = lambda one: (
            self.checkpointers.of(one),
            self.branches.checker_of(one),
        )
        await self.conversations.recover()
        await self.branches.start()
        await self.comparisons.recover()

    async def kill(self):
        """Nothing more is stored."""
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self.store.close()
        self._safety.close()

    async def restart(self, *chats):
        await self.kill()
        await self.start()
        for chat in chats:
            chat.conversation = await self.conversations.get(chat.conversation.id)
            await chat.checkpointer.settled()
            await chat.conversation.save()

    async def chat(self, project=None, comparison=""):
        conversation = self.conversations.draft(
            LEGS["claude"], project or self.project, comparison=comparison
        )
        await conversation.save()
        return Chat(self, conversation)

    def next_tick(self):
        """A file's time is coarse, and this waits until it has moved on from now."""
        now, probe = time.time(), self.home / "probe"
        probe.touch()
        while probe.stat().st_ctime <= now:
            probe.touch()

    def save(self, name, text):
        """As the user. None deletes the file."""
        self.next_tick()
        file = self.project / name
        file.unlink() if text is None else file.write_text(text)
        self.next_tick()

    def files(self):
        found = (file for file in self.project.rglob("*") if file.is_file() and ".git" not in file.parts)
        return {str(file.relative_to(self.project)): file.read_text() for file in found}


@asynccontextmanager
async def workbench(root):
    await (bench := Workbench(root)).start()
    try:
        yield bench
    finally:
        await bench.kill()


class Chat:
    """Its calls are announced as Claude Code's are, and a gated one waits for Tripod before it starts."""

    def __init__(self, bench, conversation):
        self.bench, self.conversation, self.prompt = bench, conversation, None
        self._ids = count()

    @property
    def checkpointer(self):
        return self.bench.checkpointers.of(self.conversation)

    @property
    def undoing(self):
        return Undo(self.conversation, self.bench.store, self.bench.checkpointers)

    def post(self):
        """Gives the prompt, if it left."""
        machine = self.conversation._machine
        if not machine.turns:
            machine.starting()
            machine.opened("session", {})
            machine.ready(STEERS, Login("agent login"))
        self.bench.next_tick()
        machine.accept(uuid4().hex, Message("Go"))
        self.conversation._writer.soon()
        return next(iter(machine.drain_outgoing()), None)

    async def begin(self):
        self.prompt = self.post()
        await self.checkpointer._turn.first_snapshot

    async def end(self):
        self.prompt.on_answer(Answer({"stopReason": "end_turn"}))
        self.conversation._writer.soon()
        self.prompt = None
        await self.checkpointer.settled()
        await self.conversation.save()

    async def call(self, tool, kind, arguments, work, gated, **result):
        id = f"call-{next(self._ids)}"
        if not gated:
            work()
        self._update("tool_call", id, tool, kind=kind, status="pending", rawInput=arguments)
        if gated:
            await self.checkpointer.before_acting(id, ToolCall())
            work()

        async def finish():
            self._update("tool_call_update", id, tool, status="completed", **result)
            await self.checkpointer._turn.file_watcher.settled()
            await self.conversation.save()

        return finish

    async def start_command(self, command, gated=True):
        """It counts as running until the result is awaited."""

        def work():
            subprocess.run(command, shell=True, cwd=self.conversation.project, capture_output=True)

        return await self.call("Bash", "execute", {"command": command}, work, gated)

    async def run(self, command, gated=True):
        await (await self.start_command(command, gated))()

    async def edit(self, name, old, new, gated=True):
        """With no old text, it writes the whole file."""
        file = self.bench.project / name
        before = file.read_text() if file.exists() else None
        after = new if old is None else before.replace(old, new, 1)
        tool, arguments = (
            ("Write", {"content": new}) if old is None else ("Edit", {"old_string": old, "new_string": new})
        )
        diff = {"type": "diff", "path": name, "oldText": before if old is None else old, "newText": new}
        finish = await self.call(
            tool,
            "edit",
            {"file_path": name, **arguments},
            lambda: file.write_text(after),
            gated,
            content=[diff],
        )
        await finish()

    async def entries(self, kind):
        rows = await self.bench.store.read(lambda db: db.newest_entries(self.conversation.id, 999))
        return {row.id: read_body(row) for row in rows if row.kind == kind}

    async def last_scope(self):
        return Scope(max(await self.entries("changes")))

    async def plan(self, scope=None):
        return await self.undoing.plan(await self.undoing.changes(scope or await self.last_scope()))

    async def origins(self):
        """Of the last turn's files, with a tick for each that Undo would take unasked."""
        return {step.path: f"{step.origin}{' ✓' * step.is_ticked}" for step in await self.plan()}

    async def undo(self, scope=None):
        scope = scope or await self.last_scope()
        if ticked := {step.path: step.now for step in await self.plan(scope) if step.is_ticked}:
            await self.undoing.undo(scope, ticked, self.bench.transactions)

    def _update(self, update, id, tool, **fields):
        frame = {"sessionUpdate": update, "toolCallId": id, "_meta": {"claudeCode": {"toolName": tool}}}
        self.conversation._machine.notified("session/update", {"update": frame | fields})
        self.conversation._writer.soon()


def on_workbench(test):
    """Runs an async test whose first parameter is `bench`."""

    def run(tmp_path, **others):
        async def main():
            async with workbench(tmp_path) as bench:
                await test(bench, **others)

        asyncio.run(main())

    first, *rest = inspect.signature(test).parameters.values()
    run.__signature__ = inspect.Signature([first.replace(name="tmp_path"), *rest])
    return run


class Killed(Exception):
    pass


def kill_after(patch, writes):
    """Makes the next undo or Keep stop dead after that many files."""
    made, real = count(), restoring._make

    def make(*arguments):
        if next(made) == writes:
            raise Killed
        real(*arguments)

    patch.setattr(restoring, "_make", make)
