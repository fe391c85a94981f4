"""Every route, so that a new one is covered without being named here."""

import re
import stat
from contextlib import closing

import httpx
import psutil
import pytest

from features.support.world import World
from tripod.app.web.app import ROUTES

PUBLIC_FILES = [route.path for route in ROUTES if route.path.startswith("/public/")]
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
REQUESTS = [
    (method, re.sub(r"{.*?}", "1", route.path))
    for route in ROUTES
    if route.path not in ("/pair", *PUBLIC_FILES)
    for method in sorted(getattr(route, "methods", {"SOCKET"}) - {"HEAD"})
]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("access"))
    world.start()
    yield world
    world.close()


@pytest.fixture(scope="module")
def client(world):
    with httpx.Client(base_url=world.server.origin, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def entered(world, client):
    response = client.get(world.server.address)
    client.cookies.clear()
    return response


@pytest.fixture(scope="module")
def secrets(entered):
    cookie = entered.headers["set-cookie"].partition(";")[0]
    return {"Cookie": cookie, "Tripod-Key": entered.headers["location"].partition("#key=")[2]}


@pytest.mark.parametrize(("method", "path"), REQUESTS)
def test_strangers_are_refused(world, client, secrets, method, path):
    port = world.server.port

    def status(headers, query=""):
        if method != "SOCKET":
            return client.request(method, path + query, headers=headers).status_code
        protocols = f"tripod, {headers.get('Tripod-Key', 'none')}"
        upgrade = UPGRADE | {"Origin": world.server.origin, "Sec-WebSocket-Protocol": protocols}
        headers = {name: value for name, value in (upgrade | headers).items() if value}
        with client.stream("GET", path + query, headers=headers) as response:
            return response.status_code

    assert status(secrets) not in (401, 403)
    assert status({}) == status({}, "?token=wrong") == status({"Authorization": "Bearer wrong"}) == 401
    assert status({"Cookie": f"tripod-{port}=wrong"}) == 401
    assert path == "/" or status({}, f"?token={world.server.token}") == 401
    for host in (f"example.com:{port}", f"127.0.0.1:{port + 1}", "localhost"):
        assert status(secrets | {"Host": host}) == 403
    for origin in ("http://example.com", "null", f"http://127.0.0.1:{port + 1}"):
        assert status(secrets | {"Origin": origin}) == 403
    assert status(secrets | {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}) == 403
    if method == "SOCKET":
        assert (status(secrets), status(secrets | {"Origin": ""})) == (101, 403)
        assert status({"Tripod-Key": secrets["Tripod-Key"]}) == 401
    if method != "GET":
        cookie = secrets["Cookie"]
        assert status({"Cookie": cookie}) == status(secrets | {"Tripod-Key": cookie.partition("=")[2]}) == 403


def test_a_stranger_gets_only_the_files_that_pairing_and_installing_need(world, client):
    assert {path.rpartition(".")[2] for path in PUBLIC_FILES} == {"webmanifest", "css", "svg", "png"}
    for path in ("/pair", *PUBLIC_FILES):
        assert client.get(path).status_code == 200
        assert client.get(path, headers={"Host": f"example.com:{world.server.port}"}).status_code == 403
    for path in ("/public/bundles/page.js", "/public/%2e%2e/health"):
        assert client.get(path).status_code == 404


def test_the_cookie_is_strict_named_for_the_port_and_not_the_token(world, entered):
    cookie = entered.headers["set-cookie"]
    assert cookie.startswith(f"tripod-{world.server.port}=")
    assert {"HttpOnly", "SameSite=strict"} <= set(cookie.split("; "))
    assert world.server.token not in cookie + entered.headers["location"]


def test_the_cookie_alone_never_yields_the_write_key(client, secrets):
    response = client.get("/", headers={"Cookie": secrets["Cookie"]}, follow_redirects=False)
    page = client.get(response.headers["location"], headers={"Cookie": secrets["Cookie"]})
    assert secrets["Tripod-Key"] not in str(response.headers) + page.text
    assert "script-src 'self';" in page.headers["content-security-policy"]


@pytest.mark.parametrize("name", ["token", "store.db"])
def test_secrets_and_conversations_are_owner_only(world, name):
    assert stat.S_IMODE((world.home / name).stat().st_mode) == 0o600


def test_only_loopback_is_served_unless_asked(world):
    sockets = psutil.Process(world.server.process.pid).net_connections("tcp")
    assert [socket.laddr.ip for socket in sockets if socket.status == "LISTEN"] == ["127.0.0.1"]


def test_other_devices_use_the_same_token_and_only_the_names_that_were_given(tmp_path):
    with closing(World(tmp_path)) as world:
        names = ("--allow-host", "Desk.local", "--allow-host", "https://tripod.example/")
        server = world.start(world.project, "--host", "0.0.0.0", *names)
        desk = f"desk.local:{server.port}"
        assert server.process.stdout.readline() == f"http://{desk}/?token={server.token}\n"

        def enter(host, origin, token=server.token):
            headers = {"Host": host, "Origin": origin}
            return httpx.get(f"{server.origin}/?token={token}", headers=headers, trust_env=False)

        assert "Secure" not in enter(desk, f"http://{desk}").headers["set-cookie"]
        assert "Secure" in enter("tripod.example", "https://tripod.example").headers["set-cookie"]
        assert enter(desk, f"http://{desk}", "wrong").status_code == 401
        for host, origin in [
            (f"other.local:{server.port}", f"http://other.local:{server.port}"),
            ("desk.local:1", "http://desk.local:1"),
            (desk, "https://tripod.example"),
            ("tripod.example", "http://tripod.example"),
        ]:
            assert enter(host, origin).status_code == 403
