"""Everything that the first release left in a home is still there, and can be used."""

import json

import pytest

from features.support.remote import Remote
from features.support.stores.whole_home import unpacked
from features.support.waiting import eventually_equal

pytestmark = pytest.mark.integration


def with_keys_of(old, new):
    """Later releases may add fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: with_keys_of(old[key], new[key]) for key in old.keys() & new.keys()}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(with_keys_of, old, new))
    return new


def asleep(conversation):
    return conversation | {"state": "asleep"}


@pytest.fixture
def home():
    with unpacked("first-release") as home:
        yield home


def test_the_commands_read_it_before_any_server_has(home):
    world, shown = home
    trail = json.loads(world.run("audit", "--json").stdout)[: len(shown["audit"])]
    assert with_keys_of(shown["audit"], trail) == shown["audit"]
    listed = {one["id"]: one["title"] for one in json.loads(world.run("list", "--json").stdout)}
    assert {one["id"]: one["title"] for one in shown["list"]}.items() < listed.items()
    assert "Tangerine" in world.run("export", "Filed").stdout


def test_it_opens_whole_and_work_goes_on(home):
    world, shown = home
    world.start()
    chats = {
        name: Remote(world, address=f"/c/{one['conversation']['id']}")
        for name, one in shown["exports"].items()
    }
    for name, before in shown["exports"].items():
        before["conversation"] = asleep(before["conversation"])
        assert with_keys_of(before, chats[name].export()) == before
    edits, apart, cut = chats["edits"], chats["apart"], Remote(world, address=shown["cut"])

    assert "Use tabs" in edits.request("GET", f"{edits.address}/notes").text
    assert "make test" in edits.request("GET", f"{edits.address}/approvals").text
    assert edits.request("GET", f"{edits.address}/attachments/spec.txt").text == "The spec"
    assert "was already trusted" in world.run("trust").stdout
    eventually_equal(lambda: "tool" in world.run("search", "--json", "quokka").stdout, True)

    assert cut.export()["conversation"]["outcome"] == "interrupted"
    cut.act("seen")
    eventually_equal(lambda: len(cut.entries("changes")), 1)
    cut.undo(entry=cut.entries("changes")[0]["id"])
    apart.act("worktree/keep")
    edits.undo(entry=edits.entries("changes")[0]["id"])
    files = {file.name: file.read_text().strip() for file in world.project.glob("*.txt")}
    assert files == {"a.txt": "one", "b.txt": "two", "apart.txt": "apart"}

    edits.turn("@@say Still here")
    assert edits.entries("agent")[-1]["text"] == "Still here"
    assert edits.export()["conversation"]["session"] == shown["exports"]["edits"]["conversation"]["session"]
    world.server.stop()
    assert "make test" in (world.home / "approvals.json").read_text()
