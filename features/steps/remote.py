"""An agent behind ssh."""

import json

from pytest_bdd import given, then

from features.steps.wording import words
from features.support.fakes import install_fake
from features.support.sshd import sshd


@given(words('an agent is reached through ssh, and works in "{folder}"'))
def behind_ssh(world, folder):
    world.leg_id = "plain"
    install_fake("plain", world.fakes)
    (world.root / folder).mkdir()
    command = [
        *world.cleanup.enter_context(sshd(world.root / "sshd")),
        str(world.fakes / "bin" / "plain-agent"),
    ]
    world.configure(
        f'[agents.far]\nname = "Far"\ncommand = {json.dumps(command)}\ncwd = "{world.root / folder}"'
    )


@then(words('"{name}" is in "{folder}", and the project is untouched'))
def written_there(world, name, folder):
    assert (world.root / folder / name).exists()
    assert not [*world.project.iterdir(), *world.home.glob("checkpoints/*")]
