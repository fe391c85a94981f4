"""Push messages, from a running Tripod to a push service that decrypts them."""

import signal
import stat
import subprocess
import sys

import pytest

from features.support.push_service import push_service
from features.support.remote import Remote
from features.support.tasks import Project, give_identity
from features.support.waiting import eventually_equal
from tripod.app.push.subscriptions import PushError, Subscription


@pytest.fixture
def api(world, service):
    world.add_fake("Claude Code")
    give_identity(world)
    world.start()
    api = Remote(world, address="/")
    api.post("/push/subscribe", **service.subscription())
    return api


def is_subscribed(api, service):
    return api.post("/push/status", **service.subscription()).json()["subscribed"]


def test_a_question_an_end_and_a_failure_each_arrive_with_no_tab_open(world, service, api):
    chat, expected = Remote(world, "claude"), []

    def arrives(body):
        expected.append(
            {"title": chat.export()["conversation"]["title"], "body": body, "address": chat.address}
        )
        eventually_equal(service.messages, expected)

    chat.send("Tidy 購物籃 @@ask make clean @@say Done")
    arrives("Claude Code needs your answer.")
    chat.choose("allow_once")
    arrives("Claude Code has finished.")
    chat.send("@@error 429")
    arrives("Claude Code has failed.")
    service.require_signed_by(api.post("/push/key").text)
    assert all(int(headers["TTL"]) > 0 and b"Tidy" not in body for _, headers, body in service.requests)


def test_a_task_is_ready_only_once_its_check_has_ended(world, service, api):
    project = Project(world, world.root / "shop")
    project.agent = "claude"
    project.settings('check = "exit 1"')
    project.start("Cart @@write c.txt c @@say Done")
    bodies = ["Claude Code has finished, and the check failed."]
    eventually_equal(lambda: [message["body"] for message in service.messages()], bodies)


def test_a_subscription_outlasts_a_restart_but_not_a_new_token(world, service, api):
    assert stat.S_IMODE((world.home / "push.json").stat().st_mode) == 0o600
    world.server.stop()
    world.start()
    Remote(world, "claude").turn("@@say Done")
    eventually_equal(lambda: len(service.messages()), 1)
    world.server.stop()
    (world.home / "token").unlink()
    world.start()
    assert not is_subscribed(api, service)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_turn_that_ended_with_the_server_is_told_at_the_next_start(world, service, api, how):
    chat = Remote(world, "claude")
    chat.send("@@say Begun @@hold never")
    eventually_equal(lambda: len(chat.entries("agent")), 1)
    world.server.stop(how)
    world.start()
    bodies = ["Claude Code was interrupted."]
    eventually_equal(lambda: [message["body"] for message in service.messages()], bodies)


def test_a_refusal_is_reported_a_redirect_is_not_followed_and_an_ended_subscription_goes(service, api):
    for service.status, said in ((500, "(500)"), (302, "(302)"), (307, "(307)"), (410, "has ended")):
        assert is_subscribed(api, service)
        assert said in api.request("POST", "/push/test", 409, data=service.subscription()).text
    assert [path for path, _, _ in service.requests] == ["/phone"] * 4
    assert not is_subscribed(api, service)


def test_a_bad_subscription_is_refused(service, api):
    with push_service() as unknown:
        assert (
            "TRIPOD_PUSH_SERVICES"
            in api.request("POST", "/push/subscribe", 409, data=unknown.subscription()).text
        )
        api.request("POST", "/push/test", 409, data=unknown.subscription())
        assert not unknown.requests
    for keys in ({"p256dh": "AAAA"}, {"p256dh": "é"}, {"auth": "short"}):
        assert "keys" in api.request("POST", "/push/subscribe", 409, data=service.subscription() | keys).text
    api.request("POST", "/push/subscribe", 400, data={})


@pytest.mark.parametrize(
    "host",
    ["fcm.googleapis.com", "updates.push.services.mozilla.com", "web.push.apple.com", "a.notify.windows.com"],
)
def test_only_the_browsers_own_services_are_known(host):
    """Only the text is checked: nothing is sent."""
    Subscription(f"https://{host}/a:b?c=d", "", "").require_known_service({})
    for origin in (
        "http://{}",
        "https://{}.invalid",
        "https://{}@a.invalid",
        "https://{}:1",
        "https://a.invalid#{}",
    ):
        with pytest.raises(PushError):
            Subscription(f"{origin.format(host)}/a", "", "").require_known_service({})


def test_the_server_starts_without_the_push_and_qr_libraries():
    code = "import sys, tripod.app.cli.serve; print(*{'http_ece', 'py_vapid', 'segno'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "\n"
