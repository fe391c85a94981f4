"""With the real agents: what the user types or attaches reaches the model as from the agent's terminal."""

import json
import re
from uuid import uuid4

import pytest

from features.support.pictures import png
from features.support.remote import Remote
from features.support.world import LEG_IDS

slow = pytest.mark.slow
AGENTS = ["pi", pytest.param("Claude Code", marks=slow), pytest.param("opencode", marks=slow)]


def start(world, name):
    world.start()
    return Remote(world, LEG_IDS[name])


def last_request(world):
    return [request for request in world.model.requests if request.offers_tools][-1]


def everything_in(request):
    return json.dumps(request.body["messages"], ensure_ascii=False)


def send_with(chat, text, name, contents):
    chat.request("POST", f"{chat.address}/attachments", params={"name": name}, content=contents)
    chat.act("messages", id=uuid4().hex, text=text, attachments=name)
    chat.until("idle")


@pytest.mark.parametrize("name", AGENTS)
def test_paths_mentions_and_attachments_reach_the_model(world, name):
    world.add_real(name)
    (world.project / "plan.txt").write_text("inside the plan")
    chat = start(world, name)

    for text in ("/tmp is full", "/var/log/syslog"):
        chat.turn(text)
        assert last_request(world).said[-1].strip() == text

    send_with(chat, "Look", "résumé-数据.txt", b"inside the attachment")
    (file,) = world.home.glob("attachments/*/résumé-数据.txt")
    assert str(file) in everything_in(last_request(world))
    assert not re.search("%[0-9A-F]{2}%", everything_in(last_request(world)))

    chat.turn("Read @plan.txt, and ask @nobody")
    # pi's own terminal sends only the name.
    assert ("inside the plan" in everything_in(last_request(world))) == (name != "pi")
    assert chat.notices() == []


def test_pi_expands_its_templates_itself(world):
    world.add_real("pi")
    (prompts := world.user_home / ".pi/agent/prompts").mkdir()
    (prompts / "greet.md").write_text("---\ndescription: Greets\n---\nFirst $1, and all of $ARGUMENTS")
    (prompts / "all.md").write_text("Got [$@]")
    chat = start(world, "pi")
    chat.turn("/greet add a login page")
    assert last_request(world).said[-1] == "First add, and all of add a login page"
    chat.turn("/all it costs $100 now")
    assert last_request(world).said[-1] == "Got [it costs $100 now]"


@pytest.mark.parametrize("name", ["pi", pytest.param("opencode", marks=slow)])
def test_a_model_that_cannot_see_images_is_named_before_and_after_one_is_sent(world, name):
    world.add_real(name)
    chat = start(world, name)
    send_with(chat, "Look", "first.png", png())
    assert "cannot see images" not in chat.request("GET", chat.address).text
    chat.act("options", option="model", value="scripted/small")
    assert "cannot see images. Choose another model" in chat.request("GET", chat.address).text
    send_with(chat, "Look again", "second.png", png())
    assert [notice.rpartition("does not have ")[2] for notice in chat.notices()] == [
        "the ones above.",
        "second.png.",
    ]
    assert "image/png" not in everything_in(last_request(world))
