"""The real conversation, store and stream, under every order of events that Hypothesis can think of."""

import asyncio
import os
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import httpx
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from features.support.core import LEGS
from features.support.dom import Page
from features.support.sandboxes import unused_sandboxes
from features.support.simulation import SimulatedAgent
from tripod.app.agent.launch import Launcher
from tripod.app.branches.service import Branches
from tripod.app.cli.hook_order import hooks_for
from tripod.app.compare.comparisons import Comparisons
from tripod.app.conversation.core import turns
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.registry import Conversations
from tripod.app.conversation.runtime import writer
from tripod.app.conversation.services import AgentServices
from tripod.app.history.session_import import StoredSessions
from tripod.app.roster.roster import Availability
from tripod.app.safety.safety import Safety
from tripod.app.safety.transactions import Transactions
from tripod.app.settings.config_file import ConfigFile
from tripod.app.settings.settings import Settings
from tripod.app.store.store import Store
from tripod.app.team.child_conversations import ChildConversations
from tripod.app.team.team import Team
from tripod.app.terminal.agent_interface import AgentInterface
from tripod.app.terminal.terminals import Terminals
from tripod.app.trust.service import TrustService
from tripod.app.web.access import Keys
from tripod.app.web.app import build_app
from tripod.app.web.context import AppContext
from tripod.app.web.stream import View
from tripod.legs.leg import Launch, Programs

EXAMPLES = int(os.environ.get("TRIPOD_TEST_EXAMPLES", 40))
AT_REST = ("idle", "asleep", "failed")
TEXTS = st.sampled_from(["word ", "```\ncode\n", "A paragraph.\n\n" * 40])


class Loop(asyncio.SelectorEventLoop):
    """Has no threads, so that a run repeats exactly and can be cut after any step."""

    def run_in_executor(self, executor, work, *arguments):
        return super().run_in_executor(AtOnce(), work, *arguments)

    def step(self, steps):
        while steps and self._ready:
            self.stop()
            self.run_forever()
            steps -= 1


class AtOnce(Executor):
    def submit(self, work, *arguments):
        future = Future()
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class Interleaving(RuleBasedStateMachine):
    def __init__(self, leg):
        super().__init__()
        self.leg = replace(leg, adapter=None)
        self.folder, self.loop = TemporaryDirectory(), Loop()
        self.home = Path(self.folder.name)
        self.accepted, self.heard, self.agent, self.faults = [], [], None, []
        self.loop.set_exception_handler(lambda _, fault: self.faults.append(fault))

    def run(self, work):
        return self.loop.run_until_complete(asyncio.wait_for(work, 30))

    def read(self, query):
        return self.store._read(query)

    def start(self):
        async def launch(*_, **__):
            self.agent = SimulatedAgent(self.leg, self.heard)
            return self.agent

        async def settled(_):
            return roster.candidates[0]

        programs = Programs(Path("/agent"))
        roster = SimpleNamespace(
            candidates=[SimpleNamespace(leg=self.leg, programs=programs, availability=Availability.READY)],
            settled=settled,
            searched=(),
        )
        self.store = Store(self.home / "store.db")
        launcher = SimpleNamespace(
            new_launch=lambda programs: Launch(programs, self.home, "secret"),
            carry_out=launch,
            sweep=lambda: None,
            environment=(environment := {"HOME": str(self.home)}),
            environment_for=lambda *owners: environment,
        )
        # Snapshots and the tools' server need real processes and threads. Their hooks still run.
        chosen = Settings(checkpoints=False, tools=False)
        services = AgentServices(roster, launcher, chosen, self.home)
        self.conversations = conversations = Conversations(self.store, services)
        self.safety = safety = Safety(self.home, self.store, chosen, environment, (), ())
        team = Team(ChildConversations(self.store, roster, conversations, safety), 1, chosen)
        trust = TrustService(self.home, safety.audit, launcher)
        transactions = Transactions(self.store, conversations, safety.checkpointers)
        sandboxes = unused_sandboxes(self.home, safety, conversations, self.store)
        terminals = Terminals(Launcher(self.home / "running", environment), self.store.notifier.notify)
        interface_of = cache(lambda conversation: AgentInterface(conversation, services, terminals))
        branches = Branches(self.home, chosen, transactions, launcher, trust, sandboxes, terminals)
        comparisons = Comparisons(self.home, self.store, conversations, safety, branches)
        features = (safety, team, branches, comparisons, trust, sandboxes, terminals, interface_of)
        conversations.hooks_for = partial(
            hooks_for, services, safety, team, branches, trust, sandboxes, interface_of
        )
        stored = StoredSessions(self.store, services, conversations)
        self.context = AppContext(
            self.home,
            ConfigFile(self.home / "config.toml", chosen),
            "",
            Keys("token", 1),
            self.store,
            roster,
            conversations,
            stored,
            *features,
            push=None,
            pairing=None,
        )
        self.run(self.conversations.recover())

    def load(self):
        async def get():
            async with httpx.AsyncClient(transport=httpx.ASGITransport(build_app(self.context))) as client:
                address = f"http://127.0.0.1:1/c/{self.chat.id}"
                return Page((await client.get(address, headers={"Authorization": "Bearer token"})).text)

        return self.run(get())

    def entries(self, kind):
        rows = self.read(lambda db: db.entries(self.chat.id, "kind = ? ORDER BY position", kind))
        return [(row, read_body(row)) for row in rows]

    def stored(self):
        return self.read(lambda db: db.conversation(self.chat.id))

    def let_pass(self, steps):
        self.loop.step(steps)
        if self.agent and steps:
            self.agent.read()

    def quieten(self):
        self.loop.step(10_000)
        while self.agent and self.agent.alive and self.agent.inbox:
            self.agent.read()
            self.loop.step(10_000)

    @initialize()
    def begin(self):
        self.start()
        self.chat = self.conversations.draft(self.leg, self.home)
        self.run(self.chat.wake())
        self.run(self.chat.seen())
        self.page = self.load()
        self.view = View(self.context, self.page.revision, self.chat.id, str(self.home))

    @rule(hold=st.booleans(), twice=st.booleans(), patient=st.booleans())
    def send(self, hold, twice, patient):
        text = f"Message {len(self.accepted)}"
        for _ in range(1 + twice):
            self.run(self.chat.send(text.replace(" ", "-"), Message(text), hold=hold))
        self.accepted.append(text)
        if patient:
            self.quieten()

    @rule()
    def send_again_and_resume(self):
        self.run(self.chat.save())
        for row, message in self.entries("user"):
            if message.delivery == "unsent":
                self.run(self.chat.send_again(row.id))
        self.run(self.chat.resume_held())

    @rule()
    def stop(self):
        self.run(self.chat.stop())

    @rule()
    def answer(self):
        self.quieten()
        for row, _ in self.entries("question"):
            if row.open:
                self.run(self.chat.answer(row.id, {"choice": "yes"}))

    @rule(
        deed=st.sampled_from(["speak", "speak", "ask", "finish", "finish"]),
        text=TEXTS,
        steps=st.integers(0, 30),
    )
    def the_agent_acts(self, deed, text, steps):
        if self.agent and self.agent.alive:
            getattr(self.agent, deed)(*[text] * (deed == "speak"))
        self.let_pass(steps)

    @rule(steps=st.integers(0, 30))
    def the_agent_dies(self, steps):
        if self.agent:
            self.agent.die()
        self.let_pass(steps)

    @rule()
    def time_passes(self):
        self.quieten()

    @rule()
    def sleep(self):
        async def rest():
            if self.chat.state == "idle":
                self.chat.sleep()

        self.run(rest())

    @rule(killed=st.booleans())
    def restart(self, killed):
        self.shut_down(killed)
        self.start()
        self.chat = self.run(self.conversations.get(self.chat.id))
        self.reconnect()

    def shut_down(self, killed):
        if killed:
            self.store.write = lambda _: asyncio.Future()
        else:
            self.run(self.conversations.close())
        if self.agent:
            self.agent.read()
            self.agent.die()
        while tasks := asyncio.all_tasks(self.loop):
            for task in tasks:
                task.cancel()
            self.loop.step(1)
        self.store.close()
        self.safety.close()

    @rule()
    def reconnect(self):
        self.view = View(self.context, self.page.revision, self.chat.id, str(self.home))

    @rule()
    def the_page_follows(self):
        if update := self.read(self.view.catch_up):
            self.page.take(update)
            self.page.revision = self.view.revision

    @invariant()
    def every_message_is_kept_and_arrives_at_most_once(self):
        assert len(self.heard) == len(set(self.heard))
        messages = [message for _, message in self.entries("user")]
        held = [held.message for held in Status.from_json(self.stored().details).held]
        assert sorted(message.text for message in messages + held) == sorted(self.accepted)
        for message in messages + held:
            if message.delivery in ("unsent", "delivered"):
                assert (message.text in self.heard) == (message.delivery == "delivered"), message

    def settle(self):
        for _ in range(2 * len(self.accepted) + 3):
            self.answer()
            self.quieten()
            self.the_agent_acts("finish", "", 1)
        self.quieten()
        assert self.stored().summary.state in AT_REST
        for row in self.read(lambda db: db.open_entries(self.chat.id)):
            assert self.stored().summary.state == "failed", row
        self.every_message_is_kept_and_arrives_at_most_once()
        self.the_page_follows()
        fresh = self.load()
        for region in ("log", "header", "activity", "pending", "controls"):
            assert self.page.shown(region) == fresh.shown(region)
        assert not self.faults

    def teardown(self):
        try:
            self.settle()
        finally:
            self.shut_down(killed=True)
            self.loop.close()
            self.folder.cleanup()


@pytest.mark.parametrize("leg", LEGS)
def test_no_order_of_events_loses_or_doubles_a_message_or_leaves_a_page_wrong(leg, monkeypatch, caplog):
    monkeypatch.setattr(writer, "_GATHER_STEPS", (0,))
    monkeypatch.setattr(turns, "_TRAILING_SECONDS", 0)
    examples = settings(
        max_examples=EXAMPLES, stateful_step_count=30, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(lambda: Interleaving(LEGS[leg]), settings=examples)
    assert not caplog.records
