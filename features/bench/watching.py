"""What watching a long turn costs the page."""

from features.bench.driving import Driver, world_with_agent

_CALLS_MEASURED = 80


def _watch(table, driver, calls):
    """Gives the most elements, and the main thread's time for each of the last calls."""
    chat = driver.new_chat()
    with table.page() as page:
        page.goto(driver.server.address)
        page.goto(driver.server.origin + chat)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable")

        def at(number):
            page.get_by_text(f"make step-{number}", exact=True).first.wait_for(
                state="attached", timeout=600_000
            )
            metrics = {one["name"]: one["value"] for one in session.send("Performance.getMetrics")["metrics"]}
            return metrics["TaskDuration"] * 1000

        page.evaluate(
            """() => setInterval(() => {
                window.most = Math.max(window.most ?? 0, document.getElementsByTagName("*").length);
            }, 100)"""
        )
        driver.order(chat, "calls", calls)
        began, ended = at(calls - _CALLS_MEASURED - 10), at(calls - 10)
        driver.until(chat, "idle")
        return page.evaluate("window.most"), (ended - began) / _CALLS_MEASURED


def long_turn(table):
    with world_with_agent() as world:
        driver = Driver(world)
        long, short = (_watch(table, driver, calls) for calls in (3000, 100))
    table.row("Watching a turn of 3,000 calls against 100: most elements", long[0], short[0], "", 2)
    table.row("The same: the page's CPU for each new call", long[1], short[1], "ms", 2)
