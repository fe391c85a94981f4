"""Drives Tripod and the benchmark's own agent with as little work as can be."""

import json
import sys
import time
from contextlib import contextmanager
from urllib.parse import quote
from uuid import uuid4

import httpx

from features.bench import agent
from features.bench.table import new_world


class Driver:
    def __init__(self, world):
        self.world = world
        self.server = world.start()
        headers = {"Authorization": f"Bearer {self.server.token}"}
        self.http = httpx.Client(
            base_url=self.server.origin, headers=headers, timeout=300, trust_env=False, verify=False
        )

    def new_chat(self):
        return self.http.post("/conversations", data={"agent": "bench"}).headers["HX-Redirect"]

    def order(self, chat, *order):
        self.http.post(
            f"{chat}/messages", data={"id": uuid4().hex, "text": json.dumps(order)}
        ).raise_for_status()

    def delete(self, chat):
        self.http.post(f"{chat}/filing", data={"action": "delete"}).raise_for_status()

    def turn(self, chat, *order):
        self.order(chat, *order)
        self.until(chat, "idle")

    @contextmanager
    def stream(self, chat):
        """Gives a function that reads the page's stream until a state is shown, and gives the bytes read."""

        def until(*states):
            size, last = 0, b""
            for data in chunks:
                size += len(data)
                if any(f'data-conversation-state="{state}"'.encode() in last + data for state in states):
                    return size
                last = data[-50:]
            raise AssertionError("The stream ended")

        since = self.http.get(chat).text.partition('data-revision="')[2].partition('"')[0]
        with self.http.stream(
            "GET", "/stream", params={"since": since, "conversation": chat[3:]}
        ) as response:
            chunks = response.iter_raw()
            yield until

    def until(self, chat, state):
        while f'data-conversation-state="{state}"' not in self.http.get(chat).text:
            time.sleep(0.05)

    def time_to_get(self, address):
        began = time.perf_counter()
        self.http.get(address).raise_for_status()
        return (time.perf_counter() - began) * 1000


@contextmanager
def world_with_agent(*settings):
    with new_world() as world:
        world.configure(f"[agents.bench]\ncommand = {json.dumps([sys.executable, '-IS', agent.__file__])}")
        for setting in settings:
            world.configure(setting)
        yield world


def time_to_open(page, address, selector, word):
    """From the start of the navigation until that word is painted in view."""
    page.goto("about:blank")
    time.sleep(0.3)
    page.goto(f"{address}#newest={quote(json.dumps([selector, word]))}", wait_until="commit")
    took = page.evaluate("async () => await probe.newest - performance.timeOrigin")
    page.wait_for_load_state()
    return took


def time_to_follow_link(page, address, selector, word, pointing_seconds=0.2):
    """From the end of a click in a page that is open already. The link lies over the sidebar."""
    sought = [selector, word]
    page.mouse.move(640, 400)
    page.evaluate(
        """([href, sought]) => {
          probe.newest = probe.inView(...sought);
          const link = Object.assign(document.createElement("a"), { href });
          link.style = "position: fixed; inset: 0 auto auto 0; padding: 20px; z-index: 9999";
          link.onpointerup = () => (sessionStorage.clicked = Date.now());
          (document.querySelector("#sidebar nav") ?? document.body).append(link);
        }""",
        [f"{address}#newest={quote(json.dumps(sought))}", sought],
    )
    page.mouse.move(10, 10)
    time.sleep(pointing_seconds)
    page.mouse.click(10, 10)
    # The peer moves on to another address for the same conversation.
    page.wait_for_url(lambda url: address.rpartition("/")[2] in url, wait_until="commit")
    return page.evaluate("async () => await probe.newest - sessionStorage.clicked")
