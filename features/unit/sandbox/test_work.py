"""Work gets done inside: packages, tests, servers and other hosts."""

import hashlib
import io
import json
import re
import shutil
import signal
import sys
import tarfile
import zipfile
from base64 import b64encode
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from features.support.repositories import write
from features.support.sandboxes import audit, fetch, output_of, prepare, web_server
from features.support.tasks import commit, text_of
from features.support.waiting import eventually, eventually_equal
from features.support.world import REAL_INSTALLS
from tripod.app.roster import pins

PYTHON_TEST = """import http.server, threading, unittest, urllib.request, greeting
class Test(unittest.TestCase):
    def test_loopback(self):
        server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        answer = urllib.request.urlopen(f"http://localhost:{server.server_port}/b.txt")
        self.assertEqual(answer.read(), b"b\\n")
        self.assertEqual(greeting.WORD, "hello")
"""
NODE_TEST = """const server = require("http").createServer((_, reply) => reply.end(require("greeting")));
server.listen(0, async () => {
  console.log(await (await fetch(`http://localhost:${server.address().port}/`)).text(), "from node");
  server.close();
});
"""


def add_packages(registry):
    wheel, tarball = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("greeting.py", 'WORD = "hello"')
        archive.writestr(
            "greeting-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1\n"
        )
        archive.writestr("greeting-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("greeting-1.dist-info/RECORD", "")
    manifest = {"name": "greeting", "version": "1.0.0"}
    with tarfile.open(fileobj=tarball, mode="w:gz") as archive:
        for name, text in {
            "package.json": json.dumps(manifest),
            "index.js": 'module.exports = "hello"',
        }.items():
            (entry := tarfile.TarInfo(f"package/{name}")).size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    digest = b64encode(hashlib.sha512(tarball.getvalue()).digest()).decode()
    manifest["dist"] = {"tarball": f"http://{registry.host}/greeting.tgz", "integrity": f"sha512-{digest}"}
    listing = {"name": "greeting", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    registry.pages |= {
        "/simple/greeting/": ("text/html", b'<a href="/greeting-1-py3-none-any.whl">wheel</a>'),
        "/greeting-1-py3-none-any.whl": ("application/zip", wheel.getvalue()),
        "/greeting": ("application/json", json.dumps(listing).encode()),
        "/greeting.tgz": ("application/gzip", tarball.getvalue()),
    }


@pytest.mark.slow
def test_a_python_and_a_node_project_install_test_and_commit(world):
    project, registry = prepare(world, "pi"), world.cleanup.enter_context(web_server())
    add_packages(registry)
    npmrc = f"registry=http://{registry.host}/\n//{registry.host}/:_authToken=SECRET\nupdate-notifier=false\n"
    write(world.user_home, {".npmrc": npmrc})
    del world.environment["npm_config_offline"]
    world.environment["PATH"] = f"{pins.node_folder(REAL_INSTALLS)}/bin:/usr/bin:/bin"
    world.environment |= {"PIP_INDEX_URL": f"http://{registry.host}/simple", "PIP_CONFIG_FILE": "/dev/null"}
    files = {
        "test_it.py": PYTHON_TEST,
        "test.js": NODE_TEST,
        "package.json": '{"scripts": {"test": "node test.js"}}',
    }
    commit(project.folder, files | {".gitignore": ".venv\nnode_modules\n__pycache__\n"})
    world.start()
    chat = project.start()

    python = (
        f"{sys.executable} -m venv .venv && .venv/bin/pip install greeting && .venv/bin/python -m unittest"
    )
    assert output_of(chat, python).rstrip().endswith("OK")
    assert "hello from node" in output_of(chat, "npm install --no-audit greeting && npm test")
    assert "SECRET" not in output_of(chat, 'cat "$npm_config_userconfig"')
    output_of(chat, "git add -A && git commit -m Packages")
    assert chat.git("show", "--name-only", "--format=").split() == ["package-lock.json", "package.json"]
    assert chat.git("status", "--porcelain") == ""
    assert not chat.notices()
    assert not (world.user_home / ".npm/_cacache").exists()


def test_a_rebase_in_a_worktree_ends_cleanly_also_after_the_refs_are_packed(world):
    project = prepare(world, "Plain")
    world.start()
    chat = project.start("@@run echo x > own && git add own && git commit -m Own")
    commit(project.folder, {"theirs": "x"})
    assert output_of(chat, "git rebase -q main; git status --short; git cherry-pick --abort").startswith(
        "error: no cherry-pick"
    )
    commit(project.folder, {"later": "x"})
    project.git("pack-refs", "--all")
    assert output_of(chat, "git rebase -q main && git log --format=%s -2") == "Own\nChange\n"
    assert chat.git("rev-parse", "HEAD^") == project.git("rev-parse", "main")
    assert not chat.notices()


def test_packing_refs_in_a_worktree_loses_no_branch(world):
    project = prepare(world, "Plain")
    world.start()
    chat = project.start("@@run echo x > own && git add own && git commit -m Own")
    commit(project.folder, {"theirs": "x"})
    before = project.git("for-each-ref")
    chat.turn("@@run git pack-refs --all; git gc")
    assert project.git("for-each-ref") == before


def test_a_repository_that_the_user_makes_meanwhile_can_be_committed_to(world):
    project = prepare(world, "Plain")
    shutil.rmtree(project.folder / ".git")
    world.start()
    chat = project.start("@@run touch first", where="folder")
    project.git("init")
    chat.turn("@@run git add first && git commit -m First")
    assert project.git("log", "--format=%s") == "First"


def test_a_refused_unix_socket_is_explained(world):
    project = prepare(world, "Plain")
    world.start()
    chat = project.start(f"@@run {sys.executable} -c 'import socket; socket.socket(socket.AF_UNIX)'")
    chat.told("refused to make a Unix socket")


def test_a_host_is_asked_about_once_always_or_not_at_all_and_can_be_revoked(world):
    server, listed = (world.cleanup.enter_context(web_server()) for _ in range(2))
    project = prepare(world, "Plain", hosts=[listed.host])
    world.start()
    chat, twice = project.start(), "@@run " + fetch(f"http://{server.host}/[1-2]")

    def answered(kind):
        server.seen.clear()
        chat.send(twice)
        assert chat.choose(kind)["host"] == server.host
        chat.until("idle")
        return len(server.seen)

    assert answered("allow_once") == 2
    assert answered("reject_once") == 0
    assert f"{server.host} Refused Allow once" in text_of(chat.get("approvals"))
    assert answered("allow_always") == 2
    assert f"{server.host}: the user rejected it" in chat.entries("agent")[-1]["text"]

    world.server.stop()
    world.start()
    assert not project.start(twice).entries("question")
    assert len(server.seen) == 4
    assert f"{server.host} Always in this project Revoke" in text_of(chat.get("approvals"))
    chat.act("sandbox/hosts", host=server.host, choice="revoke")
    assert answered("reject_once") == 0
    assert "not among the hosts" in chat.refused("sandbox/hosts", host="example.invalid", choice="always")
    trail = [
        (one["decisions"][0]["verdict"], one["decisions"][0]["by"])
        for one in audit(world)
        if one["tool"] == "connect"
    ]
    assert {("allowed", "user"), ("refused", "user"), ("allowed", "rule")} == set(trail)

    assert "served" in output_of(chat, f"curl -s http://{listed.host}/")
    chat.act("sandbox/grants", entry=f"hosts {listed.host}")
    assert "served" not in output_of(chat, f"curl -s http://{listed.host}/")
    chat.act("sandbox/grants", entry=f"hosts {listed.host}", restore="1")
    assert "served" in output_of(chat, f"curl -s http://{listed.host}/")


@pytest.mark.slow
def test_an_unanswered_host_is_refused_and_can_be_allowed_later(world):
    project, server = prepare(world, "Plain"), world.cleanup.enter_context(web_server())
    world.start()
    chat = project.start()
    assert "403" in output_of(chat, fetch(f"http://{server.host}/"))
    chat.told(f"refused {server.host}, since the question was not answered")
    assert "for want of an answer" in chat.request("GET", chat.address).text
    chat.act("sandbox/hosts", host=server.host, choice="once")
    assert "for want of an answer" not in chat.request("GET", chat.address).text
    assert output_of(chat, fetch(f"http://{server.host}/")) == "served"
    assert f"The user has now allowed {server.host}" in chat.entries("agent")[-1]["text"]


def test_the_pages_port_stays_closed_whatever_is_allowed(world):
    project = prepare(world, "Plain")
    port = world.start().port
    world.server.stop()
    config = world.home / "config.toml"
    config.write_text(
        config.read_text().replace("[sandbox]", f'[sandbox]\nhosts = ["*", "localhost:{port}"]')
    )
    world.start()
    chat = project.start()
    for host in ("localhost", "127.0.0.1", "127.1", "app.localhost", "[::1]"):
        assert "403" in output_of(chat, fetch(f"http://{host}:{port}/health"))
        chat.told(f"{host.replace('127.1', '127.0.0.1')}:{port}, which is Tripod's own page")
    assert "curl: (7)" in output_of(chat, f"curl -sS http://localhost:{port}/health")
    assert not chat.entries("question")


def test_servers_inside_get_links_and_end_with_stop_and_with_tripod(world):
    project = prepare(world, "Plain")
    world.start()
    project.settings(f'run = "{sys.executable} -m http.server --bind 127.0.0.1 $TRIPOD_PORT"')
    chat = project.start(f"@@run {sys.executable} -m http.server --bind ::1 8123 >/dev/null 2>&1 &")
    chat.act("terminal/run")

    def links():
        found = set(re.findall(r'href="(/c/\w+/ports/[^"]*)"', chat.request("GET", chat.address).text))
        assert len(found) == 2
        pages = (chat.request("GET", one).text for one in found)
        return [re.search(r'id="address" href="([^"]*)"', page)[1] for page in pages]

    for link in eventually(links):
        assert urlsplit(link).hostname not in ("127.0.0.1", "localhost")
        assert httpx.get(f"{link}b.txt", trust_env=False).text == "b\n"
        with pytest.raises(httpx.ConnectError):
            httpx.get(f"http://127.0.0.1:{urlsplit(link).port}/", trust_env=False)

    chat.send("@@run env -i setsid sleep 987.25 >/dev/null 2>&1 & sleep 987.25")
    eventually_equal(lambda: len(sleepers()), 2)
    chat.act("stop")
    eventually_equal(sleepers, [])
    chat.turn("@@run env -i setsid sleep 987.25 >/dev/null 2>&1 &")
    assert sleepers()
    world.server.stop(signal.SIGKILL)
    eventually_equal(lambda: (sleepers(), world.processes()), ([], []))
    world.start()
    assert not (chat.folder / ".claude").exists()


def sleepers():
    return [one.pid for one in psutil.process_iter(["cmdline"]) if one.info["cmdline"] == ["sleep", "987.25"]]
