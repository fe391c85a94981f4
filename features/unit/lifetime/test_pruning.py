import asyncio
import hashlib
import json
import os
import subprocess
import time
from dataclasses import replace

import pytest
from filelock import FileLock

from features.support.repositories import write
from features.support.waiting import PATIENCE_SECONDS
from tripod.app.cli import doctor
from tripod.app.cli.home import Home
from tripod.app.roster import pins
from tripod.app.upkeep import pruning
from tripod.app.upkeep.old_installs import mark_if_shared
from tripod.app.upkeep.pruning import Pruner
from tripod.legs import SMALLEST


@pytest.fixture
def pruner(tmp_path):
    (home := tmp_path.resolve() / "home").mkdir()
    return Pruner(home, home / "installs", home / "config.toml", {"PATH": str(tmp_path / "bin")})


def aged(path, days=31):
    os.utime(path, (time.time() - days * 86400,) * 2)
    return path


def agent(pruner, version=""):
    """As `install_agent` leaves it."""
    folder = pins.agent_folder(pruner.installs, SMALLEST)
    folder = (
        folder.with_name(folder.name.replace(pins.TESTED_VERSIONS[SMALLEST.package], version))
        if version
        else folder
    )
    write(folder, {"node_modules/.bin/agent": "program"})
    (folder / "bin").mkdir()
    (folder / "bin" / "agent").symlink_to("../node_modules/.bin/agent")
    return folder


def left(folder):
    return sorted(path.name for path in folder.glob("[!.]*"))


def test_an_old_install_goes_once_its_replacement_is_there(pruner):
    old, newer = agent(pruner, "0.0.1"), agent(pruner, "999.0.0")
    write(pruner.installs, {f"{old.name[:-1]}2/notes.txt": "mine", "gh/bin/gh": ""})
    sandbox = pins.sandbox_folder(pruner.installs)
    earlier = sandbox.with_name(sandbox.name[:-12] + hashlib.sha256(b"earlier").hexdigest()[:12])
    write(earlier, {"package-lock.json": "earlier"})
    assert pruner.prunable() == []
    current = agent(pruner)
    write(sandbox, {"package-lock.json": pins.SANDBOX_PINS[1].read_text()})
    pruner.prune()
    assert left(pruner.installs) == sorted(
        [current.name, newer.name, sandbox.name, f"{old.name[:-1]}2", "gh"]
    )
    assert pruner.prunable() == []


def test_an_old_install_stays_while_anything_may_use_it(pruner, tmp_path):
    agent(pruner)
    linked, configured, on_path, in_use, unused = (agent(pruner, f"0.0.{number}") for number in range(5))
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "agent").symlink_to(linked / "bin" / "agent")
    pruner.config_file.write_text(f'[agents.old]\ncommand = "~/home/installs/{configured.name}/bin/agent"')
    pruner.environment["TRIPOD_AGENT_PATH"] = str(on_path / "bin")
    with subprocess.Popen(["sh", "-c", "echo; read _", in_use / "bin/agent"], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        assert pruner.prunable() == [unused]
    assert replace(pruner, home=tmp_path).prunable() == []
    mark_if_shared(tmp_path, pruner.installs)
    assert pruner.prunable() == []


def test_old_logs_and_leftovers_go_while_it_runs_and_the_users_files_stay(pruner, monkeypatch):
    home = pruner.home
    going = [
        "logs/a.log",
        "logs/a.log.1",
        "probes/a.jsonl",
        f"caches/{'a' * 16}/npm",
        "installs/.unfinished/a/x",
    ]
    staying = [
        "logs/notes.txt",
        f"worktrees/{'a' * 12}/work",
        f"attachments/{'a' * 12}/a.png",
        "store.db.format-2",
    ]
    staying += ["audit.jsonl", "caches/mine/x", "installs/.unfinished/busy/x"]
    write(home, dict.fromkeys((*going, *staying), "text"))
    (empty := home / "worktrees" / ("b" * 12)).mkdir()
    for path in home.rglob("*"):
        aged(path)
    write(home, {"logs/new.log": "text", "background.log": "x" * 2**20 + "last"})
    monkeypatch.setattr(pruning, "_FIRST_SECONDS", 0)

    async def run():
        task = asyncio.create_task(pruner.keep_pruning())
        async with asyncio.timeout(PATIENCE_SECONDS):
            while (home / "background.log").stat().st_size:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        task.cancel()

    with FileLock(home / "installs/.unfinished/busy.lock"):
        asyncio.run(run())
    files = {
        str(path.relative_to(home)) for path in home.rglob("*") if path.is_file() and path.suffix != ".lock"
    }
    assert files == {*staying, "logs/new.log", "background.log", "background.log.1"}
    assert (empty.exists(), (home / "background.log.1").read_text()[-4:]) == (False, "last")


def test_doctor_shows_sizes_and_what_would_be_pruned_and_removes_nothing(pruner, monkeypatch, capsys):
    monkeypatch.setattr(doctor, "_checks", lambda home: ())
    write(pruner.home, {"logs/a.log": "x" * 2500, "store.db": "x" * 30, "store.db-wal": "x", "token": "xx"})
    log = aged(pruner.home / "logs/a.log")
    home = Home(pruner.config_file, pruner.home, pruner.installs)
    doctor.doctor(home, as_json=True)
    assert json.loads(capsys.readouterr().out)["home"] == {
        "parts": {"logs": 2500, "store": 31, "other": 2},
        "prunable": [{"path": str(log), "bytes": 2500}],
        "shared": [],
    }
    doctor.doctor(home, as_json=False)
    text = capsys.readouterr().out
    assert ("2.5 kB  logs" in text, f"2.5 kB  {log}" in text, log.exists()) == (True, True, True)
