"""Starting and stopping Tripod, and the project that it serves."""

import signal
import subprocess

from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.server import TRIPOD
from features.support.world import REAL_INSTALLS


@step("I run tripod and open its address")
def run_and_open(world, tab):
    tab.page.goto(world.start().address)


@step("I open the printed address")
def open_address(world, tab):
    tab.page.goto(world.server.address)


@when("I stop Tripod")
def stop(world):
    assert world.server.stop() == 0


@when("Tripod is killed")
def kill(world):
    world.server.stop(signal.SIGKILL)


@when("I start Tripod again")
def start(world):
    world.start()


@when("I restart Tripod and open its address")
def restart(world, tab):
    stop(world)
    run_and_open(world, tab)


@when(words('I run tripod again for the folder "{name}" and open its address'))
def run_second(world, tab, name):
    (world.root / name).mkdir(exist_ok=True)
    second = subprocess.run(
        [TRIPOD, world.root / name, "--no-open"],
        env=world.environment,
        capture_output=True,
        text=True,
        check=True,
    )
    assert second.stdout.startswith(world.server.origin)
    tab.page.goto(second.stdout.strip())


@when("I run tripod demo and open its address")
def run_demo(world, tab):
    world.environment["TRIPOD_CACHE"] = str(REAL_INSTALLS)
    tab.page.goto(world.start("demo").address)


@then("the demo left the project and my home alone")
def demo_is_throw_away(world):
    assert not [*world.project.iterdir(), *world.user_home.iterdir(), *world.home.iterdir()]


@given(words("agents sleep after {seconds} seconds"))
def sleep_after(world, seconds):
    world.configure(f"sleep_after = {seconds}")


@step(words('the project has the file "{name}" with "{text}"'))
def project_file(world, name, text):
    (world.project / name).parent.mkdir(parents=True, exist_ok=True)
    (world.project / name).write_text(text.replace("\\n", "\n"))


@then(words('the project\'s file "{name}" says "{text}"'))
def file_says(world, name, text):
    assert text in (world.project / name).read_text()


@when("the project folder is deleted")
def delete_project(world):
    world.project.rmdir()
