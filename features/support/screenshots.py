"""`python -m features.support.screenshots FOLDER`: the main pages in light, dark and at phone width."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import expect, sync_playwright

from features.support.browser import launch
from features.support.remote import Remote
from features.support.tab import Tab
from features.support.tasks import Project, give_identity
from features.support.waiting import PATIENCE_SECONDS
from features.support.world import World
from tripod.app.demo import project as basket

LOOKS = {"light": ("light", 1280, 860), "dark": ("dark", 1280, 860), "phone": ("light", 375, 740)}
FIX = (
    f"Fix the failing test @@read {basket.SOURCE}"
    " @@say The discount is taken off as an *amount*, but the test means a **percentage**."
    f" @@edit {basket.SOURCE} '{basket.BUG}' '{basket.FIX}' @@run {basket.TEST_COMMAND}"
    " @@say Both tests pass now. `total([30, 20], 10)` gives `45`."
)
README = "# Basket\\n\\nPrices a shopping basket.\\n"
TASKS = (
    ("pi", "add-readme", f"Write a README @@write README.md '{README}' @@say Written.", "idle"),
    ("gemini", "add-tax", "Add sales tax @@say Looking. @@hold tax", "working"),
    ("codex", "mark-typed", "Mark it as typed @@run echo partial > py.typed @@say Done.", "idle"),
    ("opencode", "reword-docs", f"Reword docs @@edit {basket.SOURCE} 'a basket' 'the basket'", "waiting"),
    ("claude", "fix-discount", FIX, "idle"),
)


def shoot(tab, folder, name):
    # The directives are for the scripted model, not for the reader.
    tab.page.locator(".bubble, .title, h1").evaluate_all(
        "all => all.forEach(one => one.textContent = one.textContent.split(' @@')[0])"
    )
    for look, (scheme, width, height) in LOOKS.items():
        tab.page.emulate_media(color_scheme=scheme)
        tab.page.set_viewport_size({"width": width, "height": height})
        tab.page.screenshot(path=folder / f"{name}-{look}.png")
    tab.page.set_viewport_size({"width": 1280, "height": 860})


def choose(tab, agent):
    with tab.page.expect_navigation():
        tab.button("New chat").click()
    tab.button(agent).click()
    tab.page.wait_for_url("**/c/*")
    tab.expect_state("idle")


def walk(world, tab, folder):
    tab.page.goto(world.start().address)
    shoot(tab, folder, "no-agent")
    world.server.stop()

    world.project = world.project.rename(world.root / "basket")
    basket.restore_project(world.project)
    give_identity(world)
    (world.root / "shop").mkdir()
    world.add_real("Claude Code", "pi", "opencode", "Codex", "Gemini CLI")
    world.environment["OPENCODE_PERMISSION"] = '{"edit": "ask"}'
    world.configure('[agents.mine]\nname = "My agent"\ncommand = "python3 -m my_agent"')
    tab.page.goto(world.start().address)
    shoot(tab, folder, "chooser")

    tab.button("My agent").click()
    tab.expect_state("failed")
    shoot(tab, folder, "failure")

    choose(tab, "opencode")
    shoot(tab, folder, "empty")
    tab.send(
        f"Reword the docstring. @@edit {basket.SOURCE} 'What a basket costs' 'What a basket costs in all'"
    )
    tab.expect_state("waiting")
    shoot(tab, folder, "permission")

    tasks = Project(world, world.root / "shop" / "basket")
    basket.restore_project(tasks.folder)
    tasks.git("add", ".")
    tasks.git("commit", "-qm", "Price a basket")
    for row in tab.sidebar.locator("[data-id]").evaluate_all("all => all.map(row => row.dataset.id)"):
        Remote(world, address=f"/c/{row}").act("filing", action="delete")
    for tasks.agent, branch, text, state in TASKS:
        task = tasks.start(text, branch=branch, wait=False)
        task.until(state)
    tab.page.goto(world.server.origin + task.address)
    expect(tab.page.locator("#task")).to_contain_text("+1")
    tab.page.get_by_text("Needs", exact=True).click()
    # Reading it takes away the line that marks what is new.
    tab.page.reload()
    expect(tab.page.locator("#task")).to_contain_text("+1")
    shoot(tab, folder, "tasks")


if __name__ == "__main__":
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with TemporaryDirectory() as root, sync_playwright() as playwright:
        world = World(Path(root))
        try:
            walk(world, Tab(launch(playwright).new_context()), Path(sys.argv[1]))
        finally:
            world.close()
