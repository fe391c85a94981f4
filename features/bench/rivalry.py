"""Tripod and opencode's own web UI, in alternating rounds."""

import time
from collections import defaultdict
from contextlib import closing
from itertools import count
from statistics import median
from subprocess import DEVNULL

import psutil

from features.bench.driving import time_to_follow_link, time_to_open
from features.bench.sides import LIVE, LONG_TURNS, Peer, Tripod
from features.bench.table import new_world
from features.support.record_client import WireClient, mentions
from features.support.remote import Remote
from features.support.repositories import make_repository
from tripod.app.demo import project as basket
from tripod.app.demo.steps import Say
from tripod.legs import BUILT_IN

ROWS = {
    "start": ("Start of the server → usable page", "ms", 0.25),
    "load": ("First load", "kB", 0.03),
    "asleep": ("Memory, with a stored conversation open and no agent awake", "MB", 0.2),
    "awake": ("Memory after the long answer, with the agent", "MB", None),
    "rested": ("The same, once the agent has gone back to sleep", "MB", 0.3),
    "send": ("Send → first word, later messages", "ms", 1.0),
    "first": ("Model's first word → painted", "ms", 1.0),
    "last": ("Model's last word → painted", "ms", 1.0),
    "busy": ("Main thread during a 5,000-word answer", "ms", 0.25),
    "reopen": (f"Reopening {LONG_TURNS} turns → newest entry painted", "ms", 0.33),
    "follow": ("The same, by a link in a page that is open", "ms", 0.33),
    "cold": ("The same, the first time since the server started", "ms", None),
    "jump": ("By a link on which the pointer has not rested", "ms", None),
}
_LATER_MESSAGES = 7
_QUIET_SECONDS = 1.2
_SLEEP_SECONDS = 10


def now():
    return time.time() * 1000


class _TimedSay(Say):
    """Notes when the model read its text, which it does as it comes to it."""

    def __getattribute__(self, name):
        if name == "text":
            vars(self)["said_at"] = now()
        return super().__getattribute__(name)


class Speech(list):
    """An answer whose first and last words are its own, and which notes when the model came to each."""

    _numbers = count()

    def __init__(self, words, delay):
        self.marks = [f"{end}{next(self._numbers)}x" for end in ("first", "last")]
        middle = "".join(f"w{number} " for number in range(words - 2))
        super().__init__(
            [_TimedSay(self.marks[0] + " ", delay), Say(middle, delay), _TimedSay(self.marks[1])]
        )


def measure(table):
    speeches = [Speech(3, 0)]
    with new_world() as world:
        world.add_real("opencode", script=lambda request: speeches[-1])
        world.configure(f"sleep_after = {_SLEEP_SECONDS}")
        basket.restore_project(world.project)
        make_repository(world.project, {})
        sides = Tripod(world), Peer(world)
        rounds = {side: [] for side in sides}
        bare, new_homes = [], []
        for number in range(table.rounds + 1):
            for side in sides[:: 1 if number % 2 else -1]:
                with table.page() as page:
                    rounds[side].append(_medians(_round(side, page, speeches)))
            bare.append(_bare_client(world, sides[1].program, speeches))
            new_homes.append(_start_in_new_home(table))
    five_awake = _memory_with_every_agent(table)

    def figures(side, name):
        """The first round is left out: it fills each side's caches on disk."""
        return [one[name] for one in rounds[side][1:]]

    for name, (label, unit, target) in ROWS.items():
        table.rounds_row(label, *(figures(side, name) for side in sides), unit, target)
    for label, ours, theirs, unit, target in (
        ("Start → usable page, with a new home", new_homes[1:], figures(sides[1], "start"), "ms", 0.25),
        ("Tripod's own memory with five agents awake", five_awake, figures(sides[1], "awake"), "MB", 0.3),
        ("Send → first word, against a bare ACP client's", figures(sides[0], "send"), bare[1:], "ms", 1.3),
    ):
        table.rounds_row(label, ours, theirs, unit, target)


def _start_in_new_home(table):
    """It opens on a new chat, and starts the agent."""
    with new_world() as world, table.page() as page:
        world.add_real("opencode")
        basket.restore_project(world.project)
        make_repository(world.project, {})
        began = now()
        page.goto(world.start().address, wait_until="commit")
        return page.evaluate(f"probe.when({LIVE})") - began


def _memory_with_every_agent(table):
    """After each of several rounds, in which each takes a turn."""
    with new_world() as world, table.page() as page:
        world.add_real(*(leg.name for leg in BUILT_IN))
        server = psutil.Process(world.start().process.pid)
        chats, sizes = [Remote(world, leg.id) for leg in BUILT_IN], []
        page.goto(world.server.address)
        for _ in range(table.rounds):
            for chat in chats:
                chat.turn("@@say Done")
            sizes.append(server.memory_info().rss / 2**20)
    return sizes


def _medians(named_figures):
    figures = defaultdict(list)
    for name, figure in named_figures:
        figures[name].append(figure)
    return {name: median(values) for name, values in figures.items()}


def _round(side, page, speeches):
    session, sizes = page.context.new_cdp_session(page), []
    session.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    for domain in ("Network", "Performance"):
        session.send(f"{domain}.enable")

    def busy():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration") * 1000

    def exchange(words, delay):
        speeches.append(speech := Speech(words, delay))
        page.locator(side.box).first.click()
        page.keyboard.insert_text("Go on")
        time.sleep(0.2)
        page.evaluate("(sought) => probe.watch(...sought)", [side.answer, speech.marks])
        page.keyboard.press("Enter")
        first, last = page.evaluate("probe.marks")
        time.sleep(_QUIET_SECONDS)
        return first - page.evaluate("probe.sent"), first - speech[0].said_at, last - speech[-1].said_at

    began = now()
    with side.serving() as (process, address):
        server = psutil.Process(process.pid)
        page.goto(address, wait_until="commit")
        yield "start", page.evaluate(f"probe.when({side.usable})") - began
        time.sleep(4)
        page.evaluate("0")
        yield "load", sum(sizes) / 1000
        _until_alone(server)
        newest = (side.long_conversation, side.answer, f"Answer {LONG_TURNS - 1}.")
        elsewhere = page.url
        yield "cold", time_to_follow_link(page, *newest)
        _until_alone(server)
        yield "asleep", _memory(server)
        for _ in range(3):
            _until_alone(server)
            yield "reopen", time_to_open(page, *newest)
            for name, pointing_seconds in (("follow", 0.2), ("jump", 0)):
                page.goto(elsewhere)
                page.evaluate(f"probe.when({side.usable})")
                _until_alone(server)
                yield name, time_to_follow_link(page, *newest, pointing_seconds)

        page.goto(address)
        page.wait_for_selector(side.box)
        side.new_chat(page)
        time.sleep(5)
        exchange(30, 0.01)
        for _ in range(_LATER_MESSAGES):
            sending, first, _ = exchange(30, 0.01)
            yield from (("send", sending), ("first", first))
        before = busy()
        yield "last", exchange(5000, 0.002)[2]
        yield from (("busy", busy() - before), ("awake", _memory(server)))
        time.sleep(_SLEEP_SECONDS)
        _until_alone(server)
        yield "rested", _memory(server)


def _until_alone(server):
    """Tripod starts the agent for a moment, to list its sessions."""
    time.sleep(1.5)
    while server.children():
        time.sleep(0.2)


def _memory(server):
    return sum(process.memory_info().rss for process in (server, *server.children(recursive=True))) / 2**20


def _bare_client(world, program, speeches):
    with closing(WireClient([program, "acp"], world.environment, world.project, stderr=DEVNULL)) as client:
        client.ask("initialize", {"protocolVersion": 1})
        session = client.ask("session/new", {"cwd": str(world.project), "mcpServers": []})["result"][
            "sessionId"
        ]
        times = []
        for _ in range(_LATER_MESSAGES + 1):
            speeches.append(speech := Speech(30, 0.01))
            began, since = now(), len(client.trace)
            prompt = client.send(
                "session/prompt", {"sessionId": session, "prompt": [{"type": "text", "text": "Go on"}]}
            )
            client.until(mentions(speech.marks[0]), since)
            times.append(now() - began)
            client.answer_to(prompt)
            time.sleep(_QUIET_SECONDS)
    return median(times[1:])
