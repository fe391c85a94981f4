import json
from uuid import uuid4

import pytest

from features.support.sandboxes import SHELL_AGENT
from features.support.shell_tab import use_bash
from features.support.tasks import Project, give_identity
from features.support.world import World


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("terminal"))
    world.add_fake("pi")
    # This one really runs its commands.
    world.configure(f'[agents.plain]\nname = "Plain"\ncommand = {json.dumps(SHELL_AGENT)}\n')
    give_identity(world)
    use_bash(world)
    world.environment["TMUX"] = "outer"
    world.start()
    yield world
    world.close()


@pytest.fixture
def project(world):
    return Project(world, world.root / uuid4().hex[:8])
