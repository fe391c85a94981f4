"""A task begins on a real branch in a worktree that is ready for work, or is told why it cannot."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from features.support.programs import program
from features.support.repositories import git, jj, make_repository, write
from features.support.tasks import Project, Task, add_hook, commit, value_in
from features.support.waiting import eventually_equal
from tripod.app.branches.guesses import guessed_settings
from tripod.app.branches.names import name_from
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.project import check_project_settings, read_project_settings


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("Please fix the login bug in Safari, it's bad\nMore", "fix-login-bug-in-safari"),
        ("Fix the discount on a branch of its own.", "fix-discount-on-branch"),
        ("Let users log in", "let-users-log-in"),
        ("修复 登录", "修复-登录"),
        ("See https://example.com/a?b", "see"),
        ("?!", "task"),
        ("x" * 90, "x" * 40),
    ],
)
def test_a_name_comes_from_the_prompt(prompt, name):
    assert name_from(prompt) == name


def test_a_new_branch_leaves_the_checkout_and_its_uncommitted_work_alone(project):
    write(project.folder, {"b.txt": "mine\n", "draft.txt": "mine"})
    first, second = (project.start("Add a cart\n@@write cart.txt cart") for _ in range(2))
    assert (first.branch, second.branch) == ("add-cart", "add-cart-2")
    assert first.git("status", "--porcelain", "--branch") == "## add-cart\n?? cart.txt"
    assert project.git("status", "--porcelain", "--branch") == "## main\n M b.txt\n?? draft.txt"
    assert first.export()["conversation"]["project"] == str(project.folder)


def test_a_remote_base_is_fetched_and_uncommitted_work_comes_when_asked_for(project):
    newest = project.push_from_elsewhere({"c.txt": "c"})
    write(project.folder, {"b.txt": "mine\n", "draft.txt": "mine"})
    (project.folder / "a.txt").unlink()
    before = project.git("status", "--porcelain")
    task = project.start(branch="mine", base="origin/main", uncommitted="on")
    assert task.git("rev-parse", "HEAD") == newest
    assert task.git("status", "--porcelain") == before == project.git("status", "--porcelain")
    project.push_from_elsewhere({"b.txt": "theirs\n"})
    assert "does not fit onto origin/main" in project.refusal(base="origin/main", uncommitted="on")


def test_each_bad_start_names_its_cause(project):
    project.git("branch", "taken/one")
    project.push_from_elsewhere({"c.txt": "c"}, "theirs")
    project.git("fetch", "-q")
    for fields, cause in (
        ({"branch": "two words"}, "Try two-words"),
        ({"branch": "-x"}, "cannot be a branch's name"),
        ({"branch": "taken/one"}, "already a branch called taken/one"),
        ({"branch": "taken"}, "beside taken/one"),
        ({"branch": "theirs"}, "A remote already has"),
        ({"base": "--help"}, "no branch, tag or commit called --help"),
        ({"base": "origin/nothing"}, "nothing could not be fetched from origin"),
        ({"where": "existing", "existing": "main"}, f"main is checked out in {project.folder}"),
        ({"where": "pull", "pull": "soon"}, "number, such as 12"),
    ):
        assert cause in project.refusal(**fields)
    add_hook(project.folder, "post-checkout", "echo Not today; exit 1")
    assert "Not today" in project.refusal()


def test_a_branch_needs_a_repository_with_a_commit(project):
    shutil.rmtree(project.folder / ".git")
    start = {"id": "1", "text": "Go", "where": "new"}
    assert "not in a git repository" in project.chat().refused("messages", **start)
    project.git("init", "-q")
    assert "no commit yet" in project.chat().refused("messages", **start)


def test_a_repeated_post_starts_one_task_and_an_attachment_goes_along(project):
    blank = project.chat()
    blank.request("POST", f"{blank.address}/attachments?name=spec.txt", content=b"The spec")
    fields = {"id": "1", "text": "Once", "where": "new", "hold": "1", "attachments": "spec.txt"}
    (started,) = {blank.act("messages", **fields).text for _ in range(2)}
    assert project.git("branch", "--format=%(refname:short)").split() == ["main", "once"]
    task = Task(project.world, address=re.search(r"/c/\w+", started)[0])
    assert (len(task.entries("user")), task.get("attachments/spec.txt")) == (1, "The spec")
    assert not blank.entries("user")


def test_conversations_share_a_branch_and_a_remote_one_is_tracked(project):
    project.push_from_elsewhere({"c.txt": "c"}, "theirs")
    first, second = (project.start(where="existing", existing="theirs") for _ in range(2))
    assert first.folder == second.folder
    assert first.git("rev-parse", "--abbrev-ref", "@{upstream}") == "origin/theirs"
    first.act("branch/settings", branch="ours")
    assert (second.branch, second.git("branch", "--show-current")) == ("ours", "ours")
    assert "already a branch" in first.refused("branch/settings", branch="main")


def test_the_first_turn_waits_for_copies_and_setup(project):
    write(project.folder, {".env": "KEY", "build/cache": "1", "build/big": "2", "loose.txt": "not ignored"})
    write(project.folder, {".worktreeinclude": "\ufeffbuild/cache\r\nloose.txt\r\n"})
    waiting = 'echo Installing; until [ -e "$TRIPOD_PROJECT/go" ]; do sleep 0.05; done'
    project.settings(f"copy = ['.env']\nsetup = '{waiting}; cat .env > ready; echo $TRIPOD_PORT > port'")
    tasks = [project.start("@@read ready", wait=False) for _ in range(2)]
    eventually_equal(lambda: [one["output"] for one in tasks[0].commands("Setup")], ["Installing\n"])
    assert tasks[0].entries("user")[0]["delivery"] == "waiting"
    (project.folder / "go").touch()
    for task in tasks:
        task.until("idle")
        assert task.entries("tool")[-1]["output"] == "KEY"
        assert [(task.folder / name).exists() for name in ("build/cache", "build/big", "loose.txt")] == [
            1,
            0,
            0,
        ]
        assert not task.entries("user")[0]["context"]
    assert len({int((task.folder / "port").read_text()) for task in tasks}) == 2


def test_nothing_is_copied_or_run_before_trust_and_all_is_afterwards(project):
    write(project.folder, {".env": "KEY"})
    project.settings("copy = ['.env']\nsetup = 'touch ready'\ncheck = 'touch checked'", trusted=False)
    task = project.start("@@write c.txt c")
    task.shows("Check not trusted")
    assert not any((task.folder / name).exists() for name in (".env", "ready", "checked"))
    assert "until you trust" in task.refused("branch/command", command="check")
    project.trust()
    eventually_equal(lambda: [(task.folder / name).exists() for name in (".env", "ready")], [True, True])


def test_a_failed_setup_keeps_the_message_and_can_be_run_again(project):
    project.settings("""setup = 'test -e "$TRIPOD_PROJECT/fixed" || { echo No network; exit 3; }'""")
    task = project.start(wait=False)
    task.shows("The setup did not finish")
    task.told("No network")
    assert task.entries("user")[0]["delivery"] == "unsent"
    (project.folder / "fixed").touch()
    task.act("branch/command", command="setup")
    eventually_equal(lambda: [one["text"] for one in task.entries("agent")], ["Hello"])
    assert not task.entries("user")[0]["context"]


@pytest.mark.parametrize("way", ["skip", "stop"])
def test_an_endless_setup_can_be_skipped_or_stopped(project, way):
    project.settings("setup = 'sleep 1000'")
    task = project.start(wait=False)
    eventually_equal(lambda: len(task.commands("Setup")), 1)
    task.act("stop") if way == "stop" else task.act("branch/command", command="skip-setup")
    eventually_equal(lambda: task.commands("Setup")[0]["open"], False)
    eventually_equal(lambda: task.entries("user")[0]["delivery"], "unsent" if way == "stop" else "delivered")


def test_a_misspelt_file_holds_the_message_back_until_it_is_sent_again(project):
    project.settings("stup = 'make'")
    task = project.start(wait=False)
    task.told("stup is not a setting. Did you mean setup?")
    task.shows("The setup did not finish")
    task.act(f"entries/{task.entries('user')[0]['id']}/send")
    eventually_equal(lambda: len(task.entries("agent")), 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[scripts]\nsetup = 'a'", "takes no headings"),
        ("setup = ['npm', 'ci']", "one shell command in quotes"),
        ("copy = 1", "a list of patterns"),
        ("Check = 'a'", "Did you mean check?"),
        ("setup = npm ci", 'Put text in "quotes"'),
    ],
)
def test_a_mistake_in_the_file_is_named(text, cause):
    with pytest.raises(SettingsError, match=cause.replace("?", r"\?")):
        check_project_settings(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (file := tmp_path / "settings").write_bytes(
        'copy = ".env"\r\nsetup = """\r\né\r\nb\r\n"""'.encode(encoding)
    )
    assert read_project_settings(file).model_dump(exclude_defaults=True) == {
        "patterns": [".env"],
        "setup": "é\nb",
    }


def test_guesses_come_from_lock_files(tmp_path):
    package = json.dumps({"scripts": {"test": "x", "dev": "y"}})
    make_repository(
        tmp_path, {"pnpm-lock.yaml": "", "uv.lock": "", "package.json": package, ".env.example": ""}
    )
    write(tmp_path, {".gitignore": ".env", ".env": ""})
    (file := tmp_path / "guessed").write_text(guessed_settings(tmp_path))
    assert read_project_settings(file).model_dump(exclude_defaults=True) == {
        "patterns": [".env"],
        "setup": "uv sync --locked && pnpm install --frozen-lockfile",
        "run": "PORT=$TRIPOD_PORT pnpm run dev",
        "check": "uv run pytest && pnpm run test",
    }


def test_a_written_file_serves_worktrees_before_it_is_committed(project):
    chat = project.chat()
    assert "Did you mean" in chat.refused("project-settings", text="stup = 'a'")
    chat.act("project-settings", text="setup = 'touch ready'")
    assert "File exists" in chat.refused("project-settings", text="setup = 'other'")
    project.trust()
    assert (project.start().folder / "ready").exists()


def test_a_chat_moves_to_a_branch_with_only_its_own_changes(project):
    write(project.folder, {"b.txt": "mine\n"})
    chat = project.chat()
    chat.turn("@@write new/c.txt c @@write a.txt sixty")
    shown = value_in(chat.get("branch/move"), "shown")
    moved = Task(
        project.world, address=chat.act("branch/move", branch="moved", shown=shown).headers["HX-Redirect"]
    )
    assert moved.git("status", "--porcelain", "--branch") == "## moved\n M a.txt\n?? new/"
    assert project.git("status", "--porcelain") == "M b.txt"
    moved.turn("@@say Here")
    assert "new/c.txt" in moved.entries("user")[0]["context"][0]


def test_a_file_with_the_users_own_work_is_only_copied(project):
    write(project.folder, {"b.txt": "mine\nb\n"})
    chat = project.chat()
    chat.turn("@@edit b.txt b agent")
    fields = {"branch": "moved", "shown": value_in(chat.get("branch/move"), "shown")}
    assert "your own uncommitted work in b.txt" in chat.refused("branch/move", **fields)
    moved = Task(project.world, address=chat.act("branch/move", copy="1", **fields).headers["HX-Redirect"])
    assert (moved.folder / "b.txt").read_text() == (project.folder / "b.txt").read_text() == "mine\nagent\n"


def test_ask_takes_a_branch_and_list_shows_it(project):
    def run(*words):
        command, environment = [project.world.program, *words], project.world.environment
        return subprocess.run(
            command, cwd=project.folder, env=environment, capture_output=True, text=True, input=""
        )

    assert (
        run("ask", "--branch", "cli", "--base", "origin/main", "@@write c.txt c @@say Done").stdout
        == "Done\n"
    )
    (listed,) = json.loads(run("list", "--json", "--project", ".").stdout)
    assert (listed["branch"], Path(listed["folder"], "c.txt").exists()) == ("cli", True)
    assert "existing branch cli" in run("ask", "--branch", "cli", "Again").stderr
    taken = run("ask", "--branch", "cli", "--base", "main", "Again")
    assert (taken.returncode, "already a branch called cli" in taken.stderr) == (1, True)
    assert run("ask", "--base", "main", "Again").returncode == 2


def test_submodules_are_checked_out(project):
    make_repository(library := project.folder.with_name("library"), {"lib.txt": "lib"})
    project.git("submodule", "add", "-q", str(library), "vendor")
    project.git("commit", "-qm", "Add the library")
    task = project.start()
    assert (task.folder / "vendor" / "lib.txt").read_text() == "lib"
    commit(task.folder / "vendor", {"lib.txt": "newer"})
    assert "Subproject commit" in task.diff("uncommitted", "vendor")
    task.commit()
    task.act("filing", action="archive")
    assert "submodules have commits that are not pushed" in task.get("branch/remove")


def test_lfs_files_are_real_or_said_to_be_pointers(project):
    commit(project.folder, {".gitattributes": "*.bin filter=lfs -text\n"})
    project.start().told("Git LFS is not set up")
    for key, command in (("process", "filter-process"), ("clean", "clean -- %f"), ("smudge", "smudge -- %f")):
        project.git("config", f"filter.lfs.{key}", f"{program('git-lfs')} {command}")
    project.git("config", "core.hooksPath", os.devnull)
    commit(project.folder, {"big.bin": "Large"})
    task = project.start("@@write big.bin Larger")
    task.act("changes/revert", scope="uncommitted", **task.files("uncommitted")["big.bin"])
    assert (task.folder / "big.bin").read_text() == "Large"
    assert "git-lfs" in task.git("show", "HEAD:big.bin")


def test_a_colocated_jj_sees_the_merge(project):
    jj(project.folder, "git", "init", "--colocate")
    git(project.folder, "checkout", "-q", "--detach")
    task = project.start("@@write c.txt c")
    task.told("jj does not work in this worktree")
    task.commit("From the task")
    task.act("branch/merge", **task.merge_fields())
    assert jj(project.folder, "log", "--no-graph", "-r", "main", "-T", "description") == "From the task\n"


def test_a_new_chat_remembers_its_projects_last_choices(project):
    blank = project.chat()
    blank.until("idle")
    blank.act("options", option="model", value="scripted/small")
    blank.act("approvals", approvals="ask")
    blank.act("messages", id="1", text="Go", where="new", base="origin/main", fix="3")
    page = blank.request("GET", project.chat().address).text
    kept = ('value="new" checked', 'value="origin/main"', 'value="3" selected', "Ask first</span>")
    assert all(text in page for text in kept)
    assert project.start().export()["conversation"]["model"] == "scripted/small"
    other = Project(project.world, project.folder.with_name("other"))
    assert not any(text in blank.request("GET", other.chat().address).text for text in kept)


def test_what_cannot_be_copied_is_named(project):
    write(project.folder, {".env": "KEY"})
    project.settings("copy = ['.env', '.evn', 'b.txt', 'wbe/.env', '**/.e*']")
    project.start().told("Nothing was copied for .evn, b.txt, wbe/.env:")
    (project.folder / ".worktreeinclude").write_text(".env", "utf-16")
    project.start(wait=False).told(".worktreeinclude is not UTF-8")


def test_a_worktree_that_lost_its_link_to_git_is_not_removed_unasked(project):
    task = project.start("@@write c.txt c")
    (task.folder / ".git").unlink()
    task.act("filing", action="archive")
    assert "c.txt" in task.refused("branch/remove", agreed="nothing")
