"""Quick open in a large project and in a small one."""

import random
import time
from statistics import median, quantiles

from features.bench.driving import world_with_agent
from features.support.remote import Remote
from features.support.repositories import git, make_repository

_SIZES = (100_000, 1000)
_SECONDS_A_KEY = 0.12
_WORDS = (
    "account adapter api app auth basket billing cache cart client config core data event form handler index "
    "invoice item list model order page parser payment price query render report route search server service "
    "session store stream table test user util view widget"
)
_TYPED = ("service", "payinv", "core/user", "e.ts", "handler_t")
# Until the list is the answer to all that has been typed.
_ANSWERED = """() => {
  addEventListener("keydown", ({ timeStamp, key }) => {
    if (key === "Control") return;
    const first = () => document.querySelector("#quick-open-options:not([aria-busy]) > *");
    const before = first();
    const began = performance.timeOrigin + timeStamp;
    probe.answered = probe.when(() => first() && first() !== before).then((painted) => painted - began);
  }, true);
}"""


def _files(count):
    chance, words = random.Random(count), _WORDS.split()
    folders = ["/".join(chance.choices(words, k=chance.randint(2, 5))) for _ in range(count // 12)]
    files = {f"core/user/{name}": "" for name in ("service.ts", "payment_invoice.py", "handler_test.py")}
    while len(files) < count:
        name = "_".join(chance.choices(words, k=2)) + chance.choice((".py", ".ts", ".md"))
        files[f"{chance.choice(folders)}/{name}"] = ""
    return files


def _time_of(page, key):
    began = time.monotonic()
    page.keyboard.press(key)
    took = page.evaluate("probe.answered")
    time.sleep(max(began + _SECONDS_A_KEY - time.monotonic(), 0))
    return took


def _visit(page, address):
    """The time of each opening, and of each key."""
    page.goto(address)
    page.wait_for_selector("#branch p")
    page.evaluate(_ANSWERED)
    openings, keys = [], []
    for typed in _TYPED:
        with page.expect_response("**/names?fresh=*"):
            openings.append(_time_of(page, "Control+p"))
            keys += [_time_of(page, key) for key in typed]
        page.evaluate("document.getElementById('quick-open').close()")
    return openings, keys


def measure(table):
    with world_with_agent() as world, table.page() as page:
        chats = []
        world.start()
        for count in _SIZES:
            make_repository(project := world.root / str(count), _files(count))
            # Until the index is newer than every file, git reads them all again.
            time.sleep(1)
            git(project, "status")
            opened = Remote(world, address="/").post("/conversations", agent="bench", project=str(project))
            chats.append(world.server.origin + opened.headers["HX-Redirect"])
        page.goto(world.server.address)
        first = [_visit(page, chat)[0][0] for chat in chats]
        rounds = [[_visit(page, chat) for chat in chats] for _ in range(table.rounds)]

    def row(name, figure, target=None):
        sides = zip(*([figure(*visit) for visit in pair] for pair in rounds), strict=True)
        table.rounds_row(name, *sides, "ms", target)

    row("Quick open in 100,000 files against 1,000: key → results painted", lambda _, keys: median(keys), 2)
    row("The same: p95", lambda _, keys: quantiles(keys, n=20)[-1], 2)
    row("The same: opening it", lambda openings, _: median(openings), 2)
    table.row("The same: its first opening since the server started", *first, "ms")
