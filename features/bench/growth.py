"""How the cost of one thing grows with its size."""

import time
from statistics import median

import psutil

from features.bench.agent import SHAPES
from features.bench.driving import Driver, time_to_open, world_with_agent
from features.bench.stores import chatter, shelve, turn_texts
from features.bench.table import new_world
from features.support.repositories import git, make_repository
from tripod.app.workspace.checkpoints.snapshots import Snapshots

_ANSWER = "[data-kind=agent]"
_REQUESTS = 100


def answers(table):
    with world_with_agent() as world:
        driver = Driver(world)
        server = psutil.Process(driver.server.process.pid)

        def cost(shape, size, times):
            driver.until(chat := driver.new_chat(), "idle")
            with driver.stream(chat) as until:
                before, sent = sum(server.cpu_times()[:2]), 0
                for _ in range(times):
                    driver.order(chat, "answer", shape, size)
                    sent += until("working") + until("idle")
                return (sum(server.cpu_times()[:2]) - before) * 1000 / times, sent / 1000 / times

        for shape in SHAPES:
            cost(shape, 20_000, 1)
            costs = {
                "20 kB": cost(shape, 20_000, 10),
                "200 kB": cost(shape, 200_000, 3),
                "2 MB": cost(shape, 2_000_000, 1),
            }
            for small, large in (("20 kB", "200 kB"), ("200 kB", "2 MB")):
                for index, (name, unit) in enumerate((("CPU", "ms"), ("bytes sent", "kB"))):
                    table.row(
                        f"{shape.title()}, {large} against {small}: {name}",
                        costs[large][index],
                        costs[small][index],
                        unit,
                        12,
                    )


def _in_turn(measure, subjects, times):
    """The median for each subject. They alternate, so that a slow spell falls on all."""
    figures = [[measure(*subject) for subject in subjects] for _ in range(times)]
    return map(median, zip(*figures, strict=True))


def _openings(table, name, subjects):
    """Each subject is a driver, an address and the last words there."""
    with table.page() as page:
        for driver, _, _ in subjects:
            page.goto(driver.server.address)

        def painted(driver, address, words):
            return time_to_open(page, driver.server.origin + address, _ANSWER, words)

        table.row(f"{name}, painted", *_in_turn(painted, subjects, 15), "ms", 1.5)
    answered = _in_turn(Driver.time_to_get, [subject[:2] for subject in subjects], _REQUESTS)
    table.row("The same: the server's answer", *answered, "ms", 1.5)


def entries(table):
    counts = (50_000, 50)
    with world_with_agent() as world:
        shelve(world, ((str(count), map(turn_texts, range(count // 2))) for count in counts))
        driver = Driver(world)
        subjects = [(driver, f"/c/{count}", f"Answer {count // 2 - 1}.") for count in counts]
        _openings(table, "Opening 50,000 entries against 50", subjects)


def conversations(table):
    def start(world):
        if world.server:
            world.server.stop()
        began, drivers[world.home] = time.perf_counter(), Driver(world)
        drivers[world.home].http.get("/c/c0").raise_for_status()
        return (time.perf_counter() - began) * 1000

    name, drivers = "10,000 conversations against 10", {}
    with world_with_agent() as many, world_with_agent() as few:
        for world, count in ((many, 10_000), (few, 10)):
            shelve(world, ((f"c{n}", map(turn_texts, range(1 if n else 25))) for n in range(count)))
        table.row(f"{name}: start", *_in_turn(start, [(many,), (few,)], 7), "ms", 1.5)
        for what, address in (("list", "/conversations"), ("the list's groups", "/conversations/groups")):
            times = _in_turn(
                Driver.time_to_get, [(driver, address) for driver in drivers.values()], _REQUESTS
            )
            table.row(f"{name}: {what}", *times, "ms", 1.5)
        _openings(table, f"{name}: open", [(driver, "/c/c0", "Answer 24.") for driver in drivers.values()])


def search(table):
    with world_with_agent() as world:
        shelve(
            world,
            (
                ("rare", [("a quokka", "Yes."), *map(turn_texts, range(25))]),
                *((f"c{number}", chatter(500, number)) for number in range(1000)),
            ),
        )
        driver = Driver(world)
        for name, text in (("a rare word", "quokka"), ("a word that is in all", "common")):
            address = f"/search?q={text}"
            assert "<mark>" in driver.http.get(address).text
            times = _in_turn(driver.time_to_get, [(address,), ("/c/rare",)], _REQUESTS)
            table.row(f"Searching a million entries for {name}, against opening", *times, "ms", 5)


def checkpoint(table):
    def time_of(work):
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    with new_world() as world:
        make_repository(
            world.project,
            {f"d{number % 50}/e{number % 1000}/f{number}.txt": f"{number}\n" for number in range(50_000)},
        )
        snapshots = Snapshots(world.home, world.project)
        snapshots.take()
        pairs = [(time_of(snapshots.take), time_of(lambda: git(world.project, "status"))) for _ in range(11)]
    table.row(
        "Checkpoint of 50,000 unchanged files, against `git status`",
        *map(median, zip(*pairs, strict=True)),
        "ms",
        2,
    )
