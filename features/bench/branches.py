"""Making a worktree, opening Changes, and what idle branches cost."""

import time
from statistics import median

import psutil

from features.bench.driving import world_with_agent
from features.support.remote import Remote
from features.support.repositories import git, make_repository, write

_FILES = 5000
_TRIES = 9
_IDLE_BRANCHES, _IDLE_SECONDS = 50, 120
_TEXT = "".join(f"line {number}\n" for number in range(40))


def _files(count, text):
    return {f"d{number % 50}/f{number}.txt": f"{number}\n{text}" for number in range(count)}


def _time_of(work, *arguments, **fields):
    began = time.perf_counter()
    work(*arguments, **fields)
    return (time.perf_counter() - began) * 1000


def worktree(table):
    with world_with_agent() as world:
        make_repository(world.project, _files(_FILES, _TEXT))
        world.start()
        tripod = Remote(world, address="/")
        pairs = [
            (
                _time_of(tripod.post, "/api/branches", id="1", agent="bench", branch=f"ours-{number}"),
                _time_of(
                    git, world.project, "worktree", "add", "-q", "-b", f"own-{number}", f"../own-{number}"
                ),
            )
            for number in range(_TRIES)
        ]
    name = f"A worktree of {_FILES:,} files, against `git worktree add`"
    table.row(name, *map(median, zip(*pairs, strict=True)), "ms", 1.5)


def changes(table):
    with world_with_agent() as world, table.page() as page:
        chats = []
        world.start()
        for count in (1000, 10):
            make_repository(project := world.root / str(count), _files(1000, _TEXT))
            write(project, _files(count, _TEXT.replace("line 20", "changed")))
            opened = Remote(world, address="/").post("/conversations", agent="bench", project=str(project))
            chats.append(opened.headers["HX-Redirect"])
        page.goto(world.server.address)

        def opening(chat):
            page.goto(world.server.origin + chat)
            page.wait_for_selector("#branch p")
            took = page.evaluate(
                """async () => {
                    const began = Date.now();
                    document.getElementById("open-changes").click();
                    return (await probe.when(() => document.querySelector("#changes .line"))) - began;
                }"""
            )
            # Otherwise the next visit opens with it.
            page.get_by_role("button", name="Close the pane").click()
            return took

        pairs = [list(map(opening, chats)) for _ in range(_TRIES)]
    table.row(
        "Changes with 1,000 files against 10: first diff painted",
        *map(median, zip(*pairs, strict=True)),
        "ms",
        2,
    )


def idle_branches(table):
    with world_with_agent("sleep_after = 1") as world, table.page() as page:
        make_repository(world.project, _files(200, _TEXT))
        world.start()
        blank = Remote(world, "bench")
        for number in range(_IDLE_BRANCHES):
            blank.act("messages", id=str(number), text='["tick", 0]', where="new", hold="1")
        page.goto(world.server.address)
        server = psutil.Process(world.server.process.pid)
        while server.children():
            time.sleep(5)
        before = sum(server.cpu_times()[:4])
        time.sleep(_IDLE_SECONDS)
        used = sum(server.cpu_times()[:4]) - before
        assert len(git(world.project, "worktree", "list").splitlines()) == _IDLE_BRANCHES + 1
    name = f"{_IDLE_BRANCHES} idle branches: CPU of Tripod and its git, against the time"
    table.row(name, used * 1000, _IDLE_SECONDS * 1000, "ms", 0.01)
