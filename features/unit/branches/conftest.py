from contextlib import closing

import pytest

from features.support.github import GitHub
from features.support.tasks import Project, give_identity
from features.support.world import World


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """One server for a module, and a project for each test."""
    with closing(World(tmp_path_factory.mktemp("branches"))) as world:
        world.add_fake("pi")
        world.configure("sleep_after = 20\nlist_sessions = false")
        give_identity(world)
        world.github = GitHub(world)
        world.start()
        yield world


@pytest.fixture
def project(world, tmp_path):
    return Project(world, tmp_path.resolve() / "shop")


@pytest.fixture
def github(world, project):
    world.github.host(project)
    return world.github
