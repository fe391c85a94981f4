"""A shell's life on the server, and whose its changes are."""

import shlex
import shutil
import signal
import sys
from contextlib import closing
from uuid import uuid4

import psutil
import pytest

from features.support.remote import Remote
from features.support.shell_tab import PROMPT, ShellTab, use_bash
from features.support.tasks import value_in
from features.support.waiting import eventually_equal
from features.support.world import World
from tripod.app.terminal.feed import WINDOW_BYTES
from tripod.app.terminal.terminals import MOST_IN_A_FOLDER

GONE = 4404


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_it_is_a_real_terminal_in_the_tasks_folder(world, project):
    shell = ShellTab(world, task := project.start())
    assert (
        shell.run("echo $PWD $TERM $TRIPOD_PROJECT [$TMUX]")
        == f"{task.folder} xterm-256color {project.folder} []"
    )
    assert shell.run("yes | head -1; : </dev/tty") == "y"
    shell.tell(size=[101, 31])
    eventually_equal(lambda: shell.run("stty size"), "31 101")
    shell.type("sleep 1000\r")
    shell.bar_shows("sleep")
    shell.type("\x03")
    assert shell.run("echo $?") == "130"


def test_a_second_page_finds_the_same_shell_and_only_the_one_in_use_answers(world, project):
    first = ShellTab(world, chat := project.chat())
    secret = uuid4().hex
    first.run(f"kept={secret}; echo 'wide: 漢字'")
    second = ShellTab(world, chat, "open")
    second.shows("^wide: 漢字$")
    eventually_equal(lambda: second.signals, ["reset", "listen", "listen"])
    second.tell(size=[80, 24])
    eventually_equal(lambda: (first.signals[-1], second.signals[-1]), ("listen", "answer"))
    assert second.run("echo $kept") == secret
    second.leave()
    eventually_equal(lambda: first.signals[-1], "answer")
    files = [path for path in world.home.rglob("*") if path.is_file()]
    assert [path for path in files if secret.encode() in path.read_bytes()] == []


def test_a_page_that_draws_nothing_neither_holds_the_program_nor_is_flooded(world, project):
    shell = ShellTab(world, project.chat(), draws=False)
    shell.type("seq 50000; touch finished\r")
    eventually_equal((project.folder / "finished").exists, True)
    assert WINDOW_BYTES <= len(shell.output) < 2 * WINDOW_BYTES
    shell.draws = True
    shell.tell(drawn=len(shell.output))
    shell.shows("^50000$")
    assert "\n".join(map(str, range(1, 50001))) in shell.text


def test_closing_asks_only_when_busy_and_leaves_no_process(world, project):
    idle, busy = (ShellTab(world, project.chat()) for _ in range(2))
    pids = [
        idle.run("echo $$"),
        *busy.run("echo $$; (trap '' HUP TERM; setsid sleep 1000 & echo $!)").split(),
    ]
    assert (idle.close(), busy.close()) == ("", "Close this terminal, and end sleep?")
    assert list(map(is_alive, pids)) == [False, True, True]
    busy.close(force="1")
    assert list(map(is_alive, pids)) == [False] * 3
    eventually_equal(lambda: (idle.close_code, busy.close_code), (GONE, GONE))


def test_a_program_that_replaced_the_shell_counts_as_busy(world, project):
    shell = ShellTab(world, project.chat())
    shell.type("exec cat\r")
    shell.bar_shows("cat")
    assert shell.close() == "Close this terminal, and end cat?"
    assert shell.chat.act("terminal/paste", text="true").text != shell.id


def test_a_tab_goes_when_its_shell_exits_or_its_folder_is_deleted(world, project):
    exiting, other = (ShellTab(world, project.chat()) for _ in range(2))
    pid = other.run("echo $$")
    exiting.type("exit 3\r")
    eventually_equal(lambda: exiting.close_code, GONE)
    shutil.rmtree(project.folder)
    eventually_equal(lambda: (other.close_code, is_alive(pid)), (GONE, False))


def test_removing_a_worktree_names_what_its_terminals_run_and_ends_them(world, project):
    shell = ShellTab(world, task := project.start())
    pid = shell.run("sleep 1000 & disown; echo $!").split()[-1]
    dialog = task.get("branch/remove")
    assert ("sleep in a terminal" in dialog, "not Tripod" in dialog) == (True, False)
    task.act("filing", action="archive")
    task.act("branch/remove", agreed=value_in(task.get("branch/remove"), "agreed"))
    assert (is_alive(pid), task.folder.exists()) == (False, False)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlasts_tripod(tmp_path, how):
    with closing(World(tmp_path)) as world:
        world.add_fake("pi")
        use_bash(world)
        world.start()
        shell = ShellTab(world, Remote(world, "pi"))
        pid = shell.run("(trap '' HUP; setsid sleep 1000 & echo $!)")
        world.server.stop(how)
        if how is signal.SIGKILL:
            world.start()
            Remote(world, "pi")
        assert not is_alive(pid)


def test_limits_and_bad_input_are_named(world, project):
    chat = project.chat()
    shell = ShellTab(world, chat)
    shell.type("x" * (4 * 2**20 + 1))
    eventually_equal(lambda: ["4 MB" in one for one in shell.problems], [True])
    shell.tell(size=[0, 10**9])
    eventually_equal(lambda: shell.close_code, 1003)
    ids = [chat.act("terminal/new").text for _ in range(MOST_IN_A_FOLDER - 1)]
    assert f"can have {MOST_IN_A_FOLDER} terminals" in chat.refused("terminal/new")
    elsewhere = ShellTab(world, Remote(world, "pi"), id=shell.id)
    eventually_equal(lambda: (elsewhere.close_code, elsewhere.output), (GONE, b""))
    for id in ids:
        chat.act(f"terminal/{id}/close", force="1")


def test_text_is_put_at_an_idle_prompt_and_waits_for_enter(world, project):
    busy = ShellTab(world, chat := project.chat())
    busy.type("cat\r")
    busy.bar_shows("cat")
    shell = ShellTab(world, chat, "paste", tab=busy.id, text="touch one\r\n\x1b[201~\x0f\ntouch two\n")
    shell.shows("touch two")
    assert (shell.id == busy.id, (project.folder / "one").exists()) == (False, False)
    shell.type("\r")
    eventually_equal(lambda: [(project.folder / name).exists() for name in ("one", "two")], [True, True])


def test_a_job_in_the_background_leaves_the_prompt_free(world, project):
    shell = ShellTab(world, chat := project.chat())
    shell.run("sleep 1000 &")
    assert chat.act("terminal/paste", text="true").text == shell.id


def test_a_shell_that_marks_no_pastes_is_given_only_one_line(world, project):
    shell = ShellTab(world, chat := project.chat())
    shell.run("bind 'set enable-bracketed-paste off'")
    assert "would run or alter" in chat.refused("terminal/paste", text="touch one\ntouch two")
    assert chat.act("terminal/paste", text="touch three\n").text == shell.id
    shell.shows(rf"{PROMPT}touch three\Z")
    assert [name for name in ("one", "three") if (project.folder / name).exists()] == []


@pytest.mark.parametrize("command", ["cat gate", "cat gate >> typed.txt"])
def test_a_change_from_the_terminal_is_never_the_agents(world, project, command):
    project.agent = "plain"
    shell = ShellTab(world, chat := project.chat())
    shell.run("mkfifo gate")
    chat.send(f"@@run echo mine > own.txt; {command}")
    chat.choose("allow_once")
    # Opening the pipe waits for the agent's command.
    shell.run("{ echo typed > typed.txt; } 3> gate")
    chat.until("idle")

    eventually_equal(lambda: len(chat.entries("changes")), 1)
    assert {name: chosen for name, (_, chosen) in chat.undo_plan().items()} == {
        "own.txt": True,
        "typed.txt": False,
    }
    assert "your terminal" in chat.get("undo")


def test_what_is_typed_in_a_shell_is_the_users_own_act(world, project):
    code = "import sys, tripod.app.agent.actors as a; print(a.actor_of_this_command(a.Path(sys.argv[1])).by)"
    command = shlex.join((sys.executable, "-c", code, str(world.home / "running")))
    assert ShellTab(world, project.chat()).run(command).endswith("user")
