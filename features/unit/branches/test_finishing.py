"""Checks, pushing, updating and merging."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from features.support.repositories import git, make_repository, write
from features.support.tasks import add_hook, commit, text_of, value_in
from features.support.waiting import eventually_equal


@pytest.fixture
def task(project):
    task = project.start("@@write c.txt c", branch="task")
    task.commit("Add c")
    return task


def test_the_check_runs_only_for_new_changes_and_goes_out_of_date(project):
    project.settings("check = 'grep -q right answer.txt'")
    task = project.start()
    task.turn("@@write answer.txt wrong")
    task.shows("Check failed")
    task.turn("@@write answer.txt right")
    task.shows("Check passed")
    assert "exited with status 1" in task.entries("user")[-1]["context"][0]
    task.commit()
    task.turn("@@say Nothing new")
    assert "Check passed" in task.shelf()
    write(task.folder, {"answer.txt": "right, by hand"})
    task.shows("Check outdated")
    assert len(task.commands("Check")) == 2


def test_the_check_also_runs_in_the_users_own_checkout(project):
    project.settings("check = 'echo $TRIPOD_PROJECT'")
    chat = project.chat()
    chat.turn("@@write c.txt c")
    eventually_equal(lambda: [one["output"] for one in chat.commands("Check")], [f"{project.folder}\n"])


def test_a_failure_goes_back_to_the_agent_a_bounded_number_of_times(project):
    project.settings("check = 'date +%N >> attempts; exit 1'")
    task = project.start("@@write c.txt c", fix="2", wait=False)
    task.told("it still fails after 2 attempts")
    assert (len(task.entries("user")), len(task.commands("Check"))) == (3, 3)


def test_a_push_forces_only_with_a_lease_on_the_commits_that_were_shown(project, task):
    task.shows("1 to push")
    task.act("branch/push")
    task.shows("Pushed")
    project.push_from_elsewhere({"d.txt": "d"}, "task", "Theirs")
    commit(task.folder, {"e.txt": "e"})
    question = task.act("branch/push").text
    assert "Theirs" in question
    newer = project.push_from_elsewhere({"f.txt": "f"}, "task", "Theirs again")
    task.git("fetch", "-q")
    question = task.act("branch/push", lease=value_in(question, "lease")).text
    assert "Theirs again" in question
    assert git(project.bare, "rev-parse", "task").strip() == newer
    task.act("branch/push", lease=value_in(question, "lease"))
    assert git(project.bare, "rev-parse", "task").strip() == task.git("rev-parse", "HEAD")


def test_a_rejected_push_goes_through_once_the_remotes_commits_are_in(project, task):
    project.push_from_elsewhere({"d.txt": "d"}, "task")
    assert "rejected" in task.act("branch/push").text
    task.act("branch/update", remote="1")
    assert task.act("branch/push").status_code == 204
    assert {"c.txt", "d.txt"} <= set(git(project.bare, "ls-tree", "--name-only", "task").split())


def test_a_branch_that_tracks_its_base_is_never_pushed_onto_it(project, task):
    task.git("branch", "--set-upstream-to=origin/main")
    task.act("branch/push")
    assert git(project.bare, "log", "-1", "--format=%s", "main") == "Begin\n"


def test_a_password_is_never_waited_for_and_a_hook_can_refuse(project, task):
    class Locked(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    add_hook(project.folder, "pre-push", "echo Tests first; exit 1")
    assert "Tests first" in task.refused("branch/push")
    with HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        project.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/shop.git")
        said = task.refused("branch/push"), project.refusal(base="origin/main")
        server.shutdown()
    assert all("credential helper" in one for one in said)
    project.git("remote", "remove", "origin")
    assert "no remote" in task.refused("branch/push")


@pytest.mark.parametrize(
    ("method", "subjects"),
    [
        ("merge", ["Merge branch 'task' into main", "Later"]),
        ("squash", ["Squashed", "Later"]),
        ("rebase", ["Add c", "Later"]),
    ],
)
def test_a_merge_says_what_it_changes_and_leaves_other_work_alone(project, task, method, subjects):
    commit(project.folder, {"later.txt": ""}, "Later")
    write(project.folder, {"b.txt": "mine", "staged.txt": "mine"})
    project.git("add", "staged.txt")
    before, tip = project.git("status", "--porcelain"), task.git("rev-parse", "HEAD")
    assert "This changes your own checkout" in task.get("branch/merge")
    task.act("branch/merge", **task.merge_fields(method))
    assert project.git("log", "-2", "--first-parent", "--format=%s").split("\n") == subjects
    assert ((project.folder / "c.txt").exists(), project.git("status", "--porcelain")) == (True, before)
    assert (task.git("branch", "--show-current"), task.git("rev-parse", "HEAD")) == ("task", tip)
    task.shows("Archive this task")


def test_a_refused_merge_changes_nothing(project, task):
    def refused(**fields):
        before = project.git("for-each-ref"), project.git("status", "-sb"), task.git("status", "-sb")
        said = task.refused("branch/merge", **task.merge_fields("squash", **fields))
        assert (
            project.git("for-each-ref"),
            project.git("status", "-sb"),
            task.git("status", "-sb"),
        ) == before
        return said

    assert "new commits since" in refused(tip="0" * 40)
    write(project.folder, {"c.txt": "mine"})
    assert f"uncommitted in {project.folder}: c.txt" in refused()
    write(project.folder, {".git/info/exclude": "c.txt"})
    assert "git refused to move main" in refused()
    assert (project.folder / "c.txt").read_text() == "mine"
    (project.folder / "c.txt").unlink()
    add_hook(project.folder, "commit-msg", "echo Needs a ticket; exit 1")
    assert "Needs a ticket" in refused()
    write(task.folder, {"d.txt": ""})
    assert "Commit or revert these first" in refused()


def test_a_base_that_is_not_checked_out_moves_without_a_file_changing(project, task):
    project.git("checkout", "-q", "-b", "other")
    task.act("branch/merge", **task.merge_fields())
    assert project.git("rev-parse", "main") == task.git("rev-parse", "HEAD")
    assert not (project.folder / "c.txt").exists()


def test_a_merge_in_a_terminal_shows_and_a_mere_update_is_no_merge(project, task):
    idle = project.start()
    project.git("merge", "-q", "task")
    task.shows("Merged")
    idle.act("branch/update")
    assert "Merged" not in idle.shelf()


@pytest.mark.parametrize("method", ["merge", "rebase"])
def test_a_conflict_is_aborted_or_handed_to_the_agent(project, task, method):
    commit(project.folder, {"c.txt": "theirs\n"})
    tip, base = task.git("rev-parse", "HEAD"), project.git("rev-parse", "HEAD")
    assert "It conflicts with main in c.txt" in text_of(
        task.act("branch/merge", **task.merge_fields(method)).text
    )
    assert (project.git("rev-parse", "HEAD"), task.git("status", "-sb")) == (base, "## task")
    task.act("branch/update", strategy=method)
    task.shows(f"A {method} is under way, with conflicts in c.txt")
    task.act("branch/conflict", action="abort")
    assert (task.git("rev-parse", "HEAD"), task.git("status", "-sb")) == (tip, "## task")
    task.act("branch/update", strategy=method)
    assert "markers remain in c.txt" in task.refused("branch/conflict", action="continue")
    task.act("branch/conflict", action="hand")
    assert "conflicts in:\n- c.txt" in task.entries("user")[-1]["text"]
    task.until("idle")
    task.turn("@@write c.txt both")
    task.act("branch/conflict", action="continue")
    task.act("branch/merge", **task.merge_fields())
    assert (project.folder / "c.txt").read_text().strip() == "both"


def test_a_branch_is_pushed_under_its_own_name_whatever_it_tracks(project, task):
    develop = project.push_from_elsewhere({"d.txt": "d"}, "develop")
    task.git("pull", "-q", "--rebase", "origin", "develop")
    task.git("branch", "--set-upstream-to=origin/develop")
    task.act("branch/push")
    assert git(project.bare, "rev-parse", "develop", "task").split() == [
        develop,
        task.git("rev-parse", "HEAD"),
    ]


def test_a_pushed_branch_keeps_its_place_on_the_remote_when_it_is_renamed(project, task):
    task.git("push", "-q", "origin", "task")
    task.act("branch/settings", branch="better")
    commit(task.folder, {"d.txt": "d"}, "More")
    task.act("branch/push")
    assert git(project.bare, "log", "-1", "--format=%s", "task") == "More\n"


def test_a_push_shows_in_a_clone_of_one_branch(project, task):
    project.git("remote", "set-branches", "origin", "main")
    task.act("branch/push")
    task.shows("Pushed")


def test_unpushed_commits_on_the_base_itself_are_among_its_changes(project):
    commit(project.folder, {"c.txt": "c"})
    assert list(project.chat().files("branch")) == ["c.txt"]


@pytest.mark.parametrize("theirs", ["binary", "deleted"])
def test_a_conflict_without_markers_is_not_taken_for_resolved(project, task, theirs):
    commit(task.folder, {"b.txt": "\0mine"}, "Mine")
    if theirs == "binary":
        commit(project.folder, {"b.txt": "\0theirs"})
    else:
        project.git("rm", "-q", "b.txt")
        project.git("commit", "-qm", "Remove")
    task.act("branch/update", strategy="rebase")
    assert "which side you want in b.txt" in task.refused("branch/conflict", action="continue")
    task.git("checkout", "--theirs", "b.txt")
    task.git("add", "b.txt")
    task.act("branch/conflict", action="continue")
    assert (task.git("log", "-1", "--format=%s"), (task.folder / "b.txt").read_text()) == ("Mine", "\0mine")


@pytest.mark.parametrize("method", ["merge", "rebase"])
def test_an_ignored_file_is_not_overwritten_by_a_base_that_tracks_it(project, task, method):
    write(task.folder, {".env": "MINE"})
    write(project.folder, {".env": "SHARED"})
    project.git("add", "--force", ".env")
    project.git("commit", "-qm", "Share")
    assert "ignored here: .env" in task.refused("branch/update", strategy=method)
    assert "ignored here: .env" in task.refused("branch/merge", **task.merge_fields(method))
    assert (task.folder / ".env").read_text() == "MINE"


def test_a_hook_that_edits_files_during_a_squash_leaves_the_worktree_on_its_branch(project, task):
    commit(project.folder, {"b.txt": "later"})
    add_hook(project.folder, "pre-commit", "echo tidy | tee -a b.txt c.txt; exit 1")
    assert "in git's stash" in task.refused("branch/merge", **task.merge_fields("squash"))
    assert (task.git("status", "-sb"), task.git("show", "stash:c.txt")) == ("## task", "ctidy")


def test_a_checkout_that_git_wrote_halfway_is_put_back(project, task):
    commit(task.folder, {"a.txt": "new", "z.txt": "z"})
    write(project.folder, {".git/info/attributes": "z.txt filter=fails"})
    project.git("config", "filter.fails.smudge", f'[ "$PWD" != {project.folder} ] && cat')
    project.git("config", "filter.fails.clean", "cat")
    project.git("config", "filter.fails.required", "true")
    assert "git refused to move main" in task.refused("branch/merge", **task.merge_fields())
    assert project.git("status", "-sb") == "## main"


def test_a_merge_stops_a_running_check(project):
    project.settings("check = 'sleep 1000'")
    task = project.start("@@write c.txt c")
    eventually_equal(lambda: len(task.commands("Check")), 1)
    commit(task.folder, {"c.txt": "c"})
    task.act("branch/merge", **task.merge_fields())
    task.shows("Check stopped")


def test_a_slow_hook_in_one_task_holds_up_no_other(project, task, tmp_path):
    other, reached = project.start("@@write d.txt d"), tmp_path / "reached"
    commit(project.folder, {"later.txt": ""})
    add_hook(project.folder, "pre-rebase", f"touch {reached}; while [ -e {reached} ]; do sleep 0.05; done")
    other.commit()
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(task.act, "branch/update", strategy="rebase")
        try:
            eventually_equal(reached.exists, True)
            other.act("branch/update")
            assert ((other.folder / "later.txt").exists(), slow.done()) == (True, False)
        finally:
            reached.unlink()


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("test -f missing", "failed"),
        ("test -f missing && echo tests >&2 # é", "failed"),
        ("false | cat", "failed"),
        ("if false && true; then exit 1; fi\ncat <<END && true\ntext\nEND\nfalse && true &", "passed"),
    ],
)
def test_a_check_of_several_lines_fails_with_any_of_them(project, line, outcome):
    project.settings(f'check = """\necho é\n{line}\ntrue\n"""')
    project.start("@@write c.txt c").shows(f"Check {outcome}")


def test_trust_given_in_a_task_runs_its_check_and_holds_for_the_next(project):
    project.settings("check = 'true'", trusted=False)
    task = project.start("@@write c.txt c")
    task.shows("Check not trusted")
    task.post("/api/trust", project=str(task.folder))
    task.shows("Check passed")
    project.start("@@write d.txt d").shows("Check passed")
    task.post("/api/trust", project=str(task.folder), revoke="1")
    project.start("@@write d.txt d").shows("Check not trusted")


@pytest.mark.parametrize("strategy", ["merge", "squash", "rebase"])
def test_work_after_a_squash_is_merged_without_a_conflict(project, task, strategy):
    task.act("branch/merge", **task.merge_fields("squash"))
    commit(task.folder, {"c.txt": "more"}, "More")
    assert "Add c" not in re.sub(r"<textarea.*?</textarea>", "", task.get("branch/merge"), flags=re.DOTALL)
    assert 'value="rebase" checked' in task.get("branch/update")
    task.act("branch/merge", **task.merge_fields(strategy))
    assert (project.folder / "c.txt").read_text() == "more"


def test_a_squash_that_was_reverted_is_merged_again(project, task):
    task.act("branch/merge", **task.merge_fields("squash"))
    project.git("revert", "--no-edit", "HEAD")
    commit(task.folder, {"d.txt": "d"})
    task.act("branch/merge", **task.merge_fields("squash"))
    assert {"c.txt", "d.txt"} <= set(project.git("ls-files").split())


def test_what_a_merge_commit_added_after_a_squash_is_never_dropped(project, task):
    task.act("branch/merge", **task.merge_fields("squash"))
    project.push_from_elsewhere({"side.txt": ""}, "side")
    task.git("pull", "-q", "--no-rebase", "--no-commit", "origin", "side")
    commit(task.folder, {"fix.txt": ""}, "Merge with a fix")
    task.act("branch/merge", **task.merge_fields())
    assert (project.folder / "fix.txt").exists()


def test_work_that_only_the_worktrees_submodule_has_is_neither_hidden_nor_published(project, tmp_path):
    make_repository(tmp_path / "lib", {"l.txt": "l"}, "main")
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(tmp_path / "lib"))
    project.git("commit", "-qm", "Add lib")
    task = project.start()
    commit(task.folder, {"d.txt": "d"})
    task.git("push", "-q", "origin", "HEAD")
    task.shows("Pushed")
    write(task.folder, {"lib/l.txt": "changed"})
    assert "The submodule lib has uncommitted work" in (pane := task.get("changes", scope="uncommitted"))
    assert [words for words in ("Pushed", "Nothing is left") if words in pane] == []
    git(task.folder / "lib", "commit", "-qam", "Inside")
    git(task.folder / "lib", "tag", "v1")
    task.commit()
    assert "lib" in task.refused("branch/push")
    assert "Push the commits in lib first" in task.refused("branch/merge", **task.merge_fields())


def test_a_commit_takes_no_edit_that_came_after_the_files_were_shown(task):
    write(task.folder, {"d.txt": "shown"})
    shown_at = value_in(task.get("changes"), "shown_at")
    fields = task.commit_fields(shown_at=shown_at)

    def edited_later():
        write(task.folder, {"d.txt": "unseen"})
        return (task.folder / "d.txt").stat().st_ctime_ns > int(shown_at)

    eventually_equal(edited_later, True)
    assert "d.txt changed after it was shown" in task.refused("changes/commit", **fields)


def test_the_base_can_be_changed(project, task):
    project.push_from_elsewhere({"d.txt": "d"}, "develop")
    assert "no branch, tag or commit" in task.refused("branch/settings", base="missing")
    task.act("branch/settings", base="origin/develop", fix="2")
    task.shows("from origin/develop")
    assert 'value="2" selected' in task.get("branch/settings")
