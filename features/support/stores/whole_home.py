"""A whole home as a release left it, with its project and its agents' sessions.

`python -m features.support.stores.whole_home TRIPOD NAME` has that program write one, as NAME.tar.gz.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import signal
import sys
import tarfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from features.support.remote import Remote
from features.support.repositories import make_repository
from features.support.waiting import eventually_equal
from features.support.world import World

# A home holds its projects' paths, and digests of them, so it is always opened where it was written.
_ROOT = Path("/tmp/tripod-whole-home")
_FOLDER = Path(__file__).parent
_SERVERS = json.dumps({"mcpServers": {"local": {"command": "true"}}})
_KEPT = ("tripod", "project", "fakes/claude/sessions", "fakes/pi/sessions", "shown.json")


@contextmanager
def _empty_world() -> Iterator[World]:
    with os.fdopen(os.open(f"{_ROOT}.lock", os.O_RDONLY | os.O_CREAT)) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(_ROOT, ignore_errors=True)
        _ROOT.mkdir(mode=0o700)
        try:
            with closing(World(_ROOT)) as world:
                world.add_fake("Claude Code")
                world.add_fake("pi")
                yield world
        finally:
            shutil.rmtree(_ROOT)


@contextmanager
def unpacked(name: str) -> Iterator[tuple[World, dict]]:
    """Also gives what the release showed: its conversations by name, and what its commands printed."""
    with _empty_world() as world:
        with tarfile.open(_FOLDER / f"{name}.tar.gz") as archive:
            archive.extractall(_ROOT, filter="data")
        # Otherwise the checkpoints would be old enough to be pruned.
        for path in world.home.glob("checkpoints/**/*"):
            os.utime(path)
        yield world, json.loads((_ROOT / "shown.json").read_text())


def _changing(chat: Remote, text: str) -> None:
    before = len(chat.entries("changes"))
    # The words give the checkpoint time.
    chat.turn(f"@@words 20 0.05 {text}")
    eventually_equal(lambda: len(chat.entries("changes")), before + 1)


def _use(world: World) -> dict[str, Remote]:
    edits, asking, filed = Remote(world, "claude"), Remote(world, "claude"), Remote(world, "pi")
    _changing(edits, "@@edit a.txt one quokka @@write new.txt made @@say Edited")
    _changing(edits, "@@write undone.txt gone")
    edits.undo(entry=edits.entries("changes")[-1]["id"])
    chip = edits.request("POST", f"{edits.address}/attachments?name=spec.txt", content=b"The spec")
    edits.act(
        "messages", id="with-file", text="Read it", attachments=re.findall('data-name="(.*?)"', chip.text)
    )
    edits.until("idle")
    edits.act("notes", kind="decision", text="Use tabs")
    edits.act("messages", id="held", text="@@say Later", hold="1")
    digest = hashlib.sha256(_SERVERS.encode()).hexdigest()
    trusted = {"path": str(world.project / ".mcp.json"), "digest": digest}
    edits.request("POST", f"{edits.address}/mcp/trust", data=trusted)

    filed.turn("@@say Tangerine")
    filed.act("filing", action="rename", title="Filed")
    filed.act("filing", action="archive")
    apart = Remote(world, address=Remote(world, "claude").act("worktree").headers["HX-Redirect"])
    _changing(apart, "@@write apart.txt apart")

    asking.send("@@ask echo allowed")
    asking.choose("allow_once")
    asking.until("idle")
    asking.act("approvals/default", approvals="guarded")
    return {"edits": edits, "asking": asking, "filed": filed, "apart": apart}


def _without_install_path(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    return None if member.name.endswith("/tripod.js") else member


def _write(program: str, name: str) -> None:
    with _empty_world() as world:
        make_repository(world.project, {"a.txt": "one\n", "b.txt": "two\n", ".mcp.json": _SERVERS})
        shutil.rmtree(world.project / ".git" / "hooks")
        world.configure("sleep_after = 600")
        # A fake has no gate to ask "Always". The release writes this file again when the default is set.
        rules = {str(world.project): {"always": [{"action": "command", "subject": "make test"}]}}
        (world.home / "approvals.json").write_text(json.dumps(rules))
        world.program = program
        world.start()
        chats = _use(world)
        exports = {name: chat.export() for name, chat in chats.items()}
        printed = {word: json.loads(world.run(word, "--json").stdout) for word in ("audit", "list")}
        # A clean exit first, and then one more turn, which a crash cuts short.
        world.server.stop()
        world.start()
        cut = Remote(world, "pi")
        cut.act("approvals", approvals="agent")
        cut.send("@@words 20 0.05 @@edit b.txt two cut @@say Halfway @@hold never")
        eventually_equal(lambda: [one["text"].strip() for one in cut.entries("agent")[1:]], ["Halfway"])
        world.server.stop(signal.SIGKILL)
        for process in world.processes():
            process.kill()
        eventually_equal(world.processes, [])
        (_ROOT / "shown.json").write_text(json.dumps({"exports": exports, "cut": cut.address, **printed}))
        with tarfile.open(_FOLDER / f"{name}.tar.gz", "w:gz") as archive:
            for kept in _KEPT:
                archive.add(_ROOT / kept, kept, filter=_without_install_path)


if __name__ == "__main__":
    _write(*sys.argv[1:])
