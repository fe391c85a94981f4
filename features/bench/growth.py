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
                "200 kB": cost(shape, 200_000, 2),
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


def _openings(table, driver, id, word):
    """The time until it is painted, and the server's part of that."""
    with table.page() as page:
        page.goto(driver.server.address)
        times = [time_to_open(page, f"{driver.server.origin}/c/{id}", _ANSWER, word) for _ in range(9)]
    return median(times), driver.time_to_get(f"/c/{id}")


def entries(table):
    with world_with_agent() as world:
        shelve(world, ((str(count), map(turn_texts, range(count // 2))) for count in (50, 50_000)))
        driver = Driver(world)
        small, large = (
            _openings(table, driver, count, f"Answer {count // 2 - 1}.") for count in (50, 50_000)
        )
    table.row("Opening 50,000 entries against 50: painted", large[0], small[0], "ms", 1.5)
    table.row("The same: the server's answer", large[1], small[1], "ms", 1.5)


def conversations(table):
    def times(count):
        with world_with_agent() as world:
            shelve(
                world,
                ((f"c{number}", map(turn_texts, range(25 if number == 0 else 1))) for number in range(count)),
            )
            starts = []
            for _ in range(5):
                if world.server:
                    world.server.stop()
                began, driver = time.perf_counter(), Driver(world)
                driver.http.get("/c/c0").raise_for_status()
                starts.append((time.perf_counter() - began) * 1000)
            return (
                median(starts),
                driver.time_to_get("/conversations"),
                driver.time_to_get("/conversations/groups"),
                *_openings(table, driver, "c0", "Answer 24."),
            )

    names = ("start", "list", "the list's groups", "open, painted", "open, the server's answer")
    for name, many, few in zip(names, times(10_000), times(10), strict=True):
        table.row(f"10,000 conversations against 10: {name}", many, few, "ms", 1.5)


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
        opening = driver.time_to_get("/c/rare")
        for name, text in (("a rare word", "quokka"), ("a word that is in all", "common")):
            address = f"/search?q={text}"
            assert "<mark>" in driver.http.get(address).text
            table.row(
                f"Searching a million entries for {name}, against opening",
                driver.time_to_get(address),
                opening,
                "ms",
                5,
            )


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
