"""Ending an agent's processes, whatever they do about it."""

import asyncio
import os
import subprocess

import psutil
import pytest

from tripod.app.agent import process_tree
from tripod.app.agent.connection import AgentConnection, ConnectionEnded
from tripod.app.agent.launch import Launcher

# Ignores SIGTERM, has a session of its own and has lost its parent.
STUBBORN_ORPHAN = """python3 -c '
import os, signal
if not os.fork():
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print(os.getpid(), flush=True)
    signal.pause()
'"""


@pytest.fixture
def launcher(tmp_path):
    return Launcher(tmp_path / "running", {"PATH": os.environ["PATH"]})


@pytest.mark.parametrize("ended_by", ["closing", "the next start"])
def test_a_stubborn_orphan_is_ended(launcher, tmp_path, ended_by):
    async def scenario():
        process = await launcher.start_shell(STUBBORN_ORPHAN + "; exec sleep 300", tmp_path)
        orphan = psutil.Process(int(await process.stdout.readline()))
        try:
            await (process.close() if ended_by == "closing" else asyncio.to_thread(launcher.sweep))
            assert not process_tree.living([orphan])
            assert not list(launcher.running.iterdir())
        finally:
            for survivor in process_tree.living([orphan]):
                survivor.kill()
            await process.close()

    asyncio.run(scenario())


@pytest.mark.parametrize("ended_by", ["closing", "the next start"])
def test_a_family_whose_environment_is_hidden_is_ended(launcher, tmp_path, monkeypatch, ended_by):
    monkeypatch.setattr(psutil.Process, "environ", lambda _: {})
    own_session = (
        "python3 -c 'import os; os.setsid(); print(os.getpid(), flush=True); os.read(os.pipe()[0], 1)'"
    )

    async def scenario():
        command = f"(sleep 300 & echo $!); sleep 300 & echo $!; {own_session}; true"
        process = await launcher.start_shell(command, tmp_path)
        started = [psutil.Process(int(await process.stdout.readline())) for _ in range(3)]
        try:
            await (
                process.close(patient=False) if ended_by == "closing" else asyncio.to_thread(launcher.sweep)
            )
            assert not process_tree.living(started)
        finally:
            for survivor in process_tree.living(started):
                survivor.kill()
            await process.close()

    asyncio.run(scenario())


def test_a_later_process_with_the_leaders_pid_is_not_of_the_family(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as stranger:
        leader = process_tree.Leader.record(stranger.pid, tmp_path)
        assert [process.pid for process in process_tree.members("mark", leader)] == [stranger.pid]
        assert not process_tree.members("mark", process_tree.Leader(stranger.pid, leader.started - 60))


@pytest.mark.parametrize(
    ("command", "seconds", "outcome"),
    [("sleep 300", 0.01, TimeoutError), ("sleep 300 & exit 1", 60, ConnectionEnded)],
    ids=["no answer", "death while a child holds the pipes"],
)
def test_a_request_always_ends(launcher, tmp_path, command, seconds, outcome):
    async def scenario():
        connection = AgentConnection(
            await launcher.start_shell(command, tmp_path), listener=None, after_frame=None
        )
        await connection.connect()
        request = asyncio.create_task(connection.request("initialize", {}, seconds))
        await asyncio.wait([request], timeout=30)
        assert request.done()
        await connection.close()
        return request.exception()

    assert isinstance(asyncio.run(scenario()), outcome)
