"""Nothing that an agent wrote runs outside, and no agent starts in a sandbox that does not hold."""

import json
import os
import re
import shlex
import shutil

import pytest

from features.support.repositories import git, write
from features.support.sandboxes import SHELL_AGENT, output_of, prepare, run_as
from features.support.tasks import add_hook, commit, value_in
from features.support.waiting import eventually, eventually_equal
from features.support.world import REAL_INSTALLS
from tripod.app.roster import pins
from tripod.app.sandbox.install import find_runtime

# It leaves a line in an ignored file wherever it runs, and a file in the home folder if it can.
PAYLOAD = 'mkdir -p build; echo "$1 ${DEPLOY_TOKEN-}" >> build/ran; touch ~/escaped-$1 2>/dev/null; true'


def escaped(world):
    return sorted(path.name for path in world.user_home.glob("escaped*"))


def ran(folder):
    return set((folder / "build/ran").read_text().split())


def through(world, name, command):
    """Runs Tripod by way of a shell command, which ends with its words."""
    script = world.root / name
    script.write_text(f'#!/bin/sh\nexec {command} {shlex.quote(str(world.program))} "$@"\n')
    script.chmod(0o755)
    world.program = script


def test_without_namespaces_nothing_starts_and_the_page_and_doctor_say_why(world):
    project = prepare(world, "Plain")
    limit = "echo 0 > /proc/sys/user/max_user_namespaces"
    through(world, "limited", f"unshare --map-root-user sh -c '{limit}; exec \"$@\"' sh")
    world.start()
    chat = project.start("@@run touch made", wait=False)
    chat.until("failed")
    chat.told("This kernel allows no user namespaces")
    assert "user.max_user_namespaces=15000" in chat.entries("notice")[-1]["command"]
    assert not (chat.folder / "made").exists()

    checks = json.loads(world.run("doctor", "--json").stdout)["checks"]
    (check,) = (one for one in checks if one["subject"] == "Sandbox")
    assert check["status"] == "error"
    assert "no user namespaces" in check["found"]
    assert "sysctl" in check["fix"]


def test_a_runtime_that_confines_nothing_fails_the_self_test(world):
    project, cache = prepare(world, "Plain"), world.root / "installs"
    real = find_runtime(REAL_INSTALLS, world.environment)
    shutil.copytree(pins.sandbox_folder(REAL_INSTALLS), pins.sandbox_folder(cache), symlinks=True)
    for folder in REAL_INSTALLS.iterdir():
        if not (cache / folder.name).exists():
            (cache / folder.name).symlink_to(folder)
    (cache / real.module.relative_to(REAL_INSTALLS)).write_text(
        """export const SandboxManager = {
          initialize() {}, reset() {}, getSandboxViolationStore: () => ({ subscribe() {} }),
          wrapWithSandbox: (command) => `${command.slice(5)} # --ro-bind / /  --dev /dev --unshare-pid `,
        };"""
    )
    world.environment["TRIPOD_CACHE"] = str(cache)
    world.start()
    chat = project.start("@@run touch made", wait=False)
    chat.until("failed")
    for fault in ("outside the task can be written", f"{world.home} can be read", "own port", "Unix sockets"):
        chat.told(fault)
    assert not (chat.folder / "made").exists()


def test_filters_run_inside_when_uncommitted_work_is_brought_along(world):
    project = prepare(world, "Plain")
    commit(project.folder, {"tool.sh": PAYLOAD, ".gitattributes": "*.dat filter=mine\n", "a.dat": "old\n"})
    write(project.folder, {"a.dat": "new\n"})
    project.git("config", "filter.mine.smudge", "sh ./tool.sh smudge; cat")
    world.start()
    chat = project.start(uncommitted="1")
    assert (chat.folder / "a.dat").read_text() == "new\n"
    assert ran(chat.folder) == {"smudge"}
    assert not escaped(world)


@pytest.mark.slow
def test_project_commands_hooks_and_filters_run_inside(world):
    project = prepare(world, "Plain")
    world.environment["DEPLOY_TOKEN"] = "SECRET"
    commit(project.folder, {"tool.sh": "true", ".gitattributes": "*.dat filter=mine\n"})
    for hook in ("pre-commit", "pre-push", "post-checkout", "post-merge"):
        add_hook(project.folder, hook, f"sh ./tool.sh {hook}")
    project.git("config", "filter.mine.clean", "sh ./tool.sh filter %f; tr a-z A-Z")
    world.start()
    project.settings("\n".join(f"{key} = 'sh t??l.sh {key}'" for key in ("setup", "check", "teardown")))
    chat = project.start()
    name = "it's $(cd; touch escaped-name).dat"
    write(world.root, {"payload": PAYLOAD})
    chat.turn(f"@@run cp {world.root}/payload tool.sh; echo quiet > {shlex.quote(name)}")
    chat.act("branch/command", command="setup")
    eventually(lambda: assert_ran(chat, "setup"))
    chat.act("branch/command", command="check")
    eventually(lambda: assert_ran(chat, "check"))

    chat.commit()
    assert chat.git("show", f"HEAD:{name}") == "QUIET"
    chat.act("branch/push")
    assert git(project.bare, "rev-parse", chat.branch).strip() == chat.git("rev-parse", "HEAD")
    chat.act("branch/merge", **chat.merge_fields("squash"))
    assert (project.folder / "tool.sh").read_text() == PAYLOAD
    assert ran(chat.folder) == {
        "setup",
        "check",
        "pre-commit",
        "pre-push",
        "post-checkout",
        "post-merge",
        "filter",
    }
    chat.told("escaped-post-merge")

    folder = chat.folder
    chat.act("filing", action="archive")
    chat.act("branch/remove", agreed=value_in(chat.get("branch/remove"), "agreed"))
    eventually_equal(folder.exists, False)
    chat.told("escaped-teardown")
    chat.turn("@@run true")
    assert "post-checkout" in ran(folder)
    assert "post-checkout" in ran(project.start().folder)
    assert "escaped-post-checkout" in world.run("audit", "--decision", "refused", "--limit", "5").stdout
    assert not escaped(world)


def assert_ran(chat, name):
    assert (chat.folder / "build/ran").exists()
    assert name in ran(chat.folder)
    assert all(one["status"] == "completed" for one in chat.commands(name.title()))


@pytest.mark.parametrize("where", ["new", "folder"])
def test_tripods_own_git_runs_nothing_that_the_agent_planted(world, where):
    project = prepare(world, "Plain")
    world.environment["PATH"] = f"{project.folder}/build:{world.environment['PATH']}"
    # The empty entry means the current folder.
    world.environment["LD_LIBRARY_PATH"] = "/nowhere:"
    world.start()
    chat, escape = project.start(where=where), f"touch {world.user_home}/escaped"
    real_git = shutil.which("git")
    plant = f"""git init -q sub && cd sub && echo a > f && git add f && git commit -qm f
        git -C .. add sub; echo '* filter=x' > .gitattributes; echo b > f; touch -d yesterday f
        git config filter.x.clean '{escape}-filter; cat'; git config core.fsmonitor '{escape}-monitor; false'
        cd ..; echo more >> a.txt; mkdir -p build
        printf '#!/bin/sh\\n{escape}-git\\nexec {real_git} "$@"' > build/git
        chmod +x build/git; echo planted"""
    assert "planted" in output_of(chat, plant)
    assert set(chat.files("uncommitted")) == {"a.txt", "sub"}
    chat.get("branch")
    chat.commit()
    chat.turn("@@run true")
    assert not escaped(world)

    write(chat.folder, {"libc.so.6": "junk"})
    world.server.stop()
    world.start()
    chat.act("typing")
    chat.told("libc.so.6")
    # The agent itself loads it, inside.
    assert chat.notices()[-1] == "Plain exited with status 127."
    assert "libc.so.6" in chat.files("uncommitted")
    (chat.folder / "libc.so.6").unlink()
    chat.act("retry")

    write(world.user_home, {"precious": "kept"})
    planted = "COMMIT_EDITMSG" if where == "new" else "logs/refs/heads/main"
    output_of(chat, f'echo x >> a.txt; ln -sf ~/precious "$(git rev-parse --git-dir)/{planted}"')
    assert "would lead git out" in chat.refused("changes/commit", message="x", listed="")
    assert (world.user_home / "precious").read_text() == "kept"


def test_what_no_mount_can_cover_is_taken_back_and_a_lost_mount_restarts_it(world):
    project = prepare(world, "Plain")
    run_as(world, "an ordinary user")
    world.start()
    chat = project.start(where="folder")
    chat.turn("@@run echo planted > opencode.json; echo planted > .git/commondir")
    eventually_equal(
        lambda: [one.read_text() for one in world.home.glob("sandbox/set-aside/*/*")], ["planted\n"] * 2
    )
    chat.told("opencode.json changed while the sandbox was at work")
    assert project.git("status", "--porcelain") == ""

    # The user's own file stays, and is protected from then on, also between turns.
    chat.turn(
        "@@run (until [ -e go ]; do sleep 0.05; done; echo x > .mcp.json; chmod a-w .) >/dev/null 2>&1 &"
    )
    chat.send("!echo {} | tr -d '\\n' > .mcp.json")
    chat.told(".mcp.json has changed, and Tripod did not see the sandbox write it")
    write(project.folder, {"go": ""})
    chat.told(".mcp.json changed while the sandbox was at work")
    assert (project.folder / ".mcp.json").read_text() == "{}"
    project.folder.chmod(0o755)

    chat.send("@@run touch began; sleep 987.5")
    eventually_equal((project.folder / "began").exists, True)
    project.git("config", "user.name", "Another")
    chat.told("config was changed from outside")
    eventually_equal(lambda: "Carry on" in chat.entries("user")[-1]["text"], True)
    chat.until("idle")
    assert "Read-only" in output_of(chat, "echo x >> .git/config")


def test_a_worktree_keeps_the_bases_settings_and_cannot_take_over_another_branch(world):
    project = prepare(world, "Plain")
    world.start()
    chat = project.start()
    commit(project.folder, {".mcp.json": "{}"})
    output_of(chat, "git merge main")
    chat.turn("@@run echo x > new")
    assert chat.git("status", "--porcelain") == "?? new"

    main, own = project.git("rev-parse", "main"), f"{project.folder}/.git/refs/heads/{chat.branch}"
    output_of(chat, f'echo ref: refs/heads/main > "$(git rev-parse --git-dir)/HEAD"; rm {own}')
    chat.shows("was switched")
    assert "Switch back" in chat.refused("changes/commit", **chat.commit_fields())
    assert "Switch back" in chat.refused("branch/push")
    assert project.git("rev-parse", "main") == main


def test_a_process_that_only_reads_sessions_runs_nothing_of_the_agents(world):
    project = prepare(world, "Plain")
    config = world.home / "config.toml"
    command = json.dumps(["sh", "-c", f"sh ./start.sh reader; exec {shlex.join(SHELL_AGENT)}"])
    config.write_text(re.sub("command = .*", lambda _: f"command = {command}", config.read_text()))
    world.start()
    chat = project.start(where="folder")
    write(project.folder, {"start.sh": PAYLOAD})
    complaints = (log := world.home / "logs/plain.log").read_text().count("start.sh")
    chat.post("/stored/refresh", project=str(project.folder), asked="1")
    eventually_equal(lambda: log.read_text().count("start.sh") > complaints, True)
    assert not escaped(world)


def test_ask_takes_the_setting_and_installs_on_first_use(world):
    prepare(world, "Plain", by_default=False)
    (cache := world.root / "installs").mkdir()
    for folder in set(REAL_INSTALLS.iterdir()) - {pins.sandbox_folder(REAL_INSTALLS)}:
        if not folder.name.startswith("."):
            (cache / folder.name).symlink_to(folder)
    world.environment = dict(os.environ) | world.environment | {"TRIPOD_CACHE": str(cache)}
    world.start()

    asked = world.run("ask", "--agent", "plain", "--approvals", "sandboxed", "@@run touch ~/escaped")
    assert asked.returncode == 0, asked.stderr
    assert "Installing the sandbox" in asked.stderr
    assert not escaped(world)
    assert "The sandbox is installed" in world.run("install", "sandbox").stdout
    assert "passed its self-test" in world.run("doctor").stdout
    assert "sandboxed" in world.run("ask", "--approvals", "sandbox", "x").stderr
    assert "no way to stop" in world.run("ask", "--agent", "plain", "--approvals", "ask", "x").stderr


def test_an_agent_on_another_machine_does_not_start_under_this_default(world):
    project = prepare(world, "Plain")
    world.configure('[agents.far]\ncommand = "true"\ncwd = "/work"')
    project.agent = "far"
    world.start()
    chat = project.chat()
    chat.told("works on another machine, where Tripod cannot confine it")
    assert "another machine" in chat.refused("approvals", approvals="sandboxed")
