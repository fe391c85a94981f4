"""Many conversations at once, and many turns one after another."""

import socket
import time
from contextlib import closing, contextmanager, nullcontext
from statistics import quantiles

import psutil

from features.bench.driving import Driver, world_with_agent

_SECONDS = 10


def crowd(table):
    with world_with_agent() as world, table.page() as page:
        driver = Driver(world)
        watched, *others = (driver.new_chat() for _ in range(50))
        for chat in (watched, *others):
            driver.until(chat, "idle")
        page.goto(driver.server.address)

        def delay(meanwhile=lambda: None):
            driver.until(chat := driver.new_chat(), "idle")
            page.goto(driver.server.origin + chat)
            page.wait_for_selector("[data-connection=live]")
            page.evaluate("probe.collectDelays()")
            with meanwhile() or nullcontext():
                driver.order(chat, "tick", _SECONDS)
                page.evaluate("probe.when(() => document.querySelector('.whole-message'))")
            delays = page.evaluate("probe.delays")
            assert len(delays) > _SECONDS * 99
            for other in others:
                driver.until(other, "idle")
            return quantiles(delays, n=20)[-1], max(delays)

        def all_stream():
            for chat in others:
                driver.order(chat, "tick", _SECONDS + 5)

        @contextmanager
        def stalled_reader():
            with closing(socket.socket()) as reader:
                reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                reader.connect(("127.0.0.1", driver.server.port))
                head = f"Host: 127.0.0.1:{driver.server.port}\r\nAuthorization: Bearer {driver.server.token}"
                reader.sendall(
                    f"GET /stream?since=0&conversation={others[0][3:]} HTTP/1.1\r\n{head}\r\n\r\n".encode()
                )
                assert reader.recv(12).endswith(b"200")
                driver.order(others[0], "answer", "prose", 3_000_000)
                yield

        alone = delay()
        for name, meanwhile in (
            ("50 conversations streaming", all_stream),
            ("A stalled reader in another", stalled_reader),
            ("A 20 MB tool output in another", lambda: driver.order(others[1], "output", 20 * 2**20)),
        ):
            usual, worst = delay(meanwhile)
            table.row(f"{name}: p95 chunk → paint, against one alone", usual, alone[0], "ms", 2)
            table.row("The same: the slowest chunk", worst, alone[1], "ms")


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
        table.row(
            f"After 1,000 turns against 500: {name}", samples[1000][index], samples[500][index], unit, 1.05
        )
