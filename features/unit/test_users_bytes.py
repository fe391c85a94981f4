"""Whatever happens in a project, an undo with its default choices takes away nothing that the user wrote."""

import asyncio
import os
import re
from itertools import count

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from features.support.repositories import write
from features.support.workbench import Killed, kill_after, workbench
from tripod.app.conversation.model.errors import Refusal
from tripod.app.safety.undo import Scope

EXAMPLES = int(os.environ.get("TRIPOD_TEST_EXAMPLES", 20))
COMMANDS = (
    "echo {line} >> {a}",
    "echo {line} > {a}",
    "rm {a}",
    "mv {a} {b}",
    "cp {a} {b} && rm {a}",
    "touch {a}",
    "sed -i s/agent/Agent/ {a}",
    "name={a}; echo {line} >> $name",
    "cat {a}",
)
name, who, flag = st.sampled_from("abc"), st.sampled_from((0, 0, 0, 1)), st.booleans()
actions = st.one_of(
    st.tuples(st.just("save"), name),
    st.tuples(st.just("save"), name),
    st.tuples(st.just("edit"), who, name, flag, flag),
    st.tuples(st.just("command"), who, st.sampled_from(COMMANDS), name, name, flag, st.none() | name),
    st.tuples(st.just("command"), who, st.sampled_from(COMMANDS), name, name, flag, st.none()),
    st.tuples(st.just("end"), who),
    st.tuples(st.just("undo"), who, st.integers(0, 3), st.none() | st.integers(0, 2)),
    st.tuples(st.sampled_from(("crash", "delete")), name),
)


class Run:
    def __init__(self, bench, chats):
        self.bench, self.chats, self.numbers = bench, chats, count()
        self.brought_back = set()

    def users_lines(self):
        return set(re.findall(r"user\d+", "".join(self.bench.files().values())))

    async def working(self, who):
        if not (chat := self.chats[who]).prompt:
            await chat.begin()
        return chat

    async def save(self, name):
        self.bench.save(name, f"{self.bench.files().get(name, '')}user{next(self.numbers)}\n")

    async def delete(self, name):
        if name in self.bench.files():
            self.bench.save(name, None)

    async def edit(self, who, name, whole, gated):
        chat, text, line = (
            await self.working(who),
            self.bench.files().get(name, ""),
            f"agent{next(self.numbers)}\n",
        )
        if whole or not text:
            await chat.edit(name, None, text + line, gated)
        else:
            first = text.splitlines(keepends=True)[0]
            await chat.edit(name, first, line + first, gated)

    async def command(self, who, form, a, b, gated, saved_meanwhile):
        # Nothing tells a save from an edit in place that Tripod hears of only afterwards.
        in_place = form.startswith("sed")
        chat = await self.working(who)
        finish = await chat.start_command(
            form.format(a=a, b=b, line=f"agent{next(self.numbers)}"), gated or in_place
        )
        if saved_meanwhile and not (in_place and saved_meanwhile == a):
            await self.save(saved_meanwhile)
        await finish()

    async def end(self, who):
        if self.chats[who].prompt:
            await self.chats[who].end()

    async def crash(self, _=None):
        await self.bench.restart(*self.chats)
        for chat in self.chats:
            chat.prompt = None

    async def undo(self, who, which, writes_before_crash):
        await self.end(who)
        chat, mine = self.chats[who], self.users_lines()
        turns = [Scope(id) for id, changed in (await chat.entries("changes")).items() if not changed.deed]
        scopes = [*reversed(turns), *(Scope(since=id) for id in await chat.entries("user"))]
        if not scopes:
            return
        scope, before = scopes[which % len(scopes)], self.bench.files()
        ticked = {step.path for step in await chat.plan(scope) if step.is_ticked}
        try:
            with pytest.MonkeyPatch.context() as patch:
                kill_after(patch, writes_before_crash)
                await chat.undo(scope)
        except Killed:
            await self.crash()
        except Refusal:
            assert self.chats[1 - who].prompt
            ticked = set()
        after = self.bench.files()
        assert {name for name in {*before, *after} if before.get(name) != after.get(name)} == ticked
        # Going back to a message also takes back the undos since, as the user asked.
        assert mine - (self.brought_back if scope.since else set()) <= self.users_lines()
        self.brought_back |= self.users_lines() - mine


@settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
@given(st.lists(actions, min_size=8, max_size=16))
@example([("command", 0, "touch {a}", "c", "c", True, None), ("save", "c"), ("edit", 0, "c", True, False)])
@example([("command", 0, "cp {a} {b} && rm {a}", "c", "a", True, "a")])
def test_no_default_undo_takes_away_what_the_user_wrote(tmp_path_factory, steps):
    async def main():
        async with workbench(tmp_path_factory.mktemp("run")) as bench:
            write(bench.project, {"a": "user1000\nagent1001\n", "b": "user1002\n"})
            run = Run(bench, [await bench.chat(), await bench.chat()])
            for action, *arguments in (
                *steps,
                ("end", 1),
                ("undo", 0, 0, None),
                ("undo", 1, 0, None),
                ("undo", 0, 2, None),
            ):
                await getattr(run, action)(*arguments)

    asyncio.run(main())
