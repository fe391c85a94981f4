"""Many conversations at once, and many turns one after another."""

import time
from contextlib import contextmanager, nullcontext
from statistics import quantiles
from threading import Timer

import psutil

from features.bench.agent import BYTES_A_SECOND
from features.bench.driving import Driver, world_with_agent

_SECONDS = 10
_OUTPUT = 20 * 2**20
_MORE_THAN_SOCKETS_HOLD = 12 * 2**20


def delays_in_stream(page, driver, meanwhile=lambda: None):
    """From chunk to paint, for each chunk of a new conversation's answer."""
    driver.until(chat := driver.new_chat(), "idle")
    page.goto(driver.server.origin + chat)
    page.wait_for_selector("[data-connection=live]")
    with meanwhile() or nullcontext():
        page.evaluate("(since) => probe.collectDelays(since)", since := round(time.time() * 1000))
        driver.order(chat, "tick", _SECONDS, since)
        page.evaluate("probe.when(() => document.querySelector('.whole-message'))")
    delays = page.evaluate("probe.afterPaint().then(() => probe.delays)")
    assert len(delays) == _SECONDS * 100
    page.goto("about:blank")
    driver.delete(chat)
    return delays


def crowd(table):
    with world_with_agent() as world, table.page() as page:
        driver = Driver(world)
        others = [driver.new_chat() for _ in range(49)]
        for chat in others:
            driver.until(chat, "idle")
        page.goto(driver.server.address)

        driver.turn(others[1], "prepare", _OUTPUT)

        def delay(meanwhile):
            delays = delays_in_stream(page, driver, meanwhile)
            for other in others:
                driver.until(other, "idle")
            return quantiles(delays, n=20)[-1], max(delays)

        def all_stream():
            for chat in others:
                driver.order(chat, "tick", _SECONDS + 5)

        @contextmanager
        def stalled_reader():
            driver.until(chat := driver.new_chat(), "idle")
            with driver.stream(chat) as read_until:
                driver.turn(chat, "flood", _MORE_THAN_SOCKETS_HOLD)
                driver.order(chat, "answer", "prose", (_SECONDS + 1) * BYTES_A_SECOND)
                yield
                # The stream may open with the state from before the flood.
                unread = (read_until("idle") for _ in range(2))
                assert any(size > _MORE_THAN_SOCKETS_HOLD - 5 for size in unread), "It had not stalled"
            driver.delete(chat)

        def print_output():
            Timer(1, driver.order, (others[1], "output", _OUTPUT)).start()

        cases = {
            "alone": lambda: None,
            "50 conversations streaming": all_stream,
            "A stalled reader in another": stalled_reader,
            "A 20 MB tool output in another": print_output,
        }
        rounds = [{name: delay(meanwhile) for name, meanwhile in cases.items()} for _ in range(table.rounds)]
    alone, *crowded = (list(zip(*(one[name] for one in rounds), strict=True)) for name in cases)
    for name, (usual, worst) in zip(list(cases)[1:], crowded, strict=True):
        table.rounds_row(f"{name}: p95 chunk → paint, against one alone", usual, alone[0], "ms", 2)
        table.rounds_row("The same: the slowest chunk", worst, alone[1], "ms")


def endurance(table):
    """Ten conversations take five turns each, and then all sleep."""
    with world_with_agent("sleep_after = 0.3") as world:
        driver = Driver(world)
        server, chats, samples = (
            psutil.Process(driver.server.process.pid),
            [driver.new_chat() for _ in range(10)],
            {},
        )
        for turns in range(50, 1001, 50):
            for chat in chats:
                with driver.stream(chat) as until:
                    for _ in range(5):
                        driver.order(chat, "answer", "prose", 1000)
                        # A page is sent only the latest state, and this one sleeps soon.
                        until("idle", "asleep")
            while server.children():
                time.sleep(0.1)
            time.sleep(0.3)
            samples[turns] = (server.memory_info().rss / 2**20, server.num_threads(), server.num_fds())
    for index, (name, unit) in enumerate((("memory", "MB"), ("threads", ""), ("file descriptors", ""))):
        early, late = (
            max(sample[index] for turns, sample in samples.items() if last - 250 < turns <= last)
            for last in (500, 1000)
        )
        table.row(f"Turns 750 to 1,000 against 250 to 500: most {name}", late, early, unit, 1.05)
