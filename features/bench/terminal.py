"""The terminal: a key's echo beside a bare xterm.js page, and the rest of Tripod while `yes` runs."""

import subprocess
import sys
import time
from contextlib import contextmanager
from statistics import median, quantiles

import psutil

from features.bench import bare_terminal
from features.bench.driving import Driver, world_with_agent
from features.bench.load import delays_in_stream
from features.support.shell_tab import PROMPT, use_bash

_FRAME_MS = 1000 / 60
_KEYS = 60
# Until the rows' text passes the test, from the key's own time.
_TIME_KEYS = """() => addEventListener("keydown", ({ timeStamp }) => {
  const rows = document.querySelector(".xterm-rows");
  probe.echoed = probe.when(() => rows.textContent.trimEnd().endsWith(probe.awaited))
    .then((painted) => painted - performance.timeOrigin - timeStamp);
}, true)"""


def _time_of(frame, key, awaited):
    frame.evaluate("(awaited) => (probe.awaited = awaited)", awaited)
    frame.page.keyboard.press(key)
    return frame.evaluate("probe.echoed")


def _at_prompt(frame):
    frame.get_by_text(PROMPT.strip()).last.wait_for()
    frame.evaluate(_TIME_KEYS)
    return frame


def _open_panel(page, driver):
    page.goto(driver.server.address)
    page.goto(driver.server.origin + driver.new_chat())
    page.get_by_role("button", name="Terminal", exact=True).click()
    return _at_prompt(page.wait_for_selector("#terminal iframe").content_frame())


def _echo(frame):
    times = []
    for count in range(1, _KEYS + 1):
        times.append(_time_of(frame, "a", f"{PROMPT}{'a' * count}"))
        # Not a whole number of frames, so that the keys fall all through one.
        time.sleep(0.053)
    _time_of(frame, "Control+u", PROMPT.strip())
    return median(times)


@contextmanager
def _bare_page(page, world):
    command = [sys.executable, bare_terminal.__file__]
    with subprocess.Popen(command, env=world.environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            page.goto(server.stdout.readline())
            yield _at_prompt(page.main_frame)
        finally:
            server.terminate()


def echo(table):
    with world_with_agent() as world, table.page() as page, table.page() as other:
        use_bash(world)
        panel = _open_panel(page, Driver(world))
        with _bare_page(other, world) as bare:
            ours, theirs = zip(*((_echo(panel), _echo(bare)) for _ in range(table.rounds)), strict=True)
    target = round(1 + _FRAME_MS / median(theirs), 2)
    table.rounds_row("A key → its echo painted, against a bare xterm.js page", ours, theirs, "ms", target)


def flood(table):
    with world_with_agent() as world, table.page() as page, table.page() as other:
        use_bash(world)
        panel = _open_panel(page, driver := Driver(world))
        server = psutil.Process(driver.server.process.pid)
        other.goto(driver.server.address)

        def p95():
            return quantiles(delays_in_stream(other, driver), n=20)[-1]

        def one_round():
            alone = p95()
            page.keyboard.type("yes\n")
            time.sleep(5)
            early = server.memory_info().rss / 2**20
            beside = p95()
            time.sleep(10)
            late = server.memory_info().rss / 2**20
            return alone, beside, early, late, _time_of(panel, "Control+c", PROMPT.strip())

        alone, beside, early, late, stops = zip(*(one_round() for _ in range(table.rounds)), strict=True)
    half_second = [500] * table.rounds
    table.rounds_row("While `yes` runs: Ctrl-C → the prompt painted", stops, half_second, "ms", 1)
    table.rounds_row("The same: the server's memory after 25 s, against 5 s", late, early, "MB", 1.05)
    table.rounds_row("The same: another conversation's p95 chunk → paint", beside, alone, "ms", 2)
