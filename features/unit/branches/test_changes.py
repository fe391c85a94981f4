"""Changes shows what git shows, and a part of it can be reverted or committed."""

import os
import re
import shutil
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as some

from features.support.repositories import write
from features.support.tasks import LINES, Task, add_hook, commit, text_of
from features.support.waiting import eventually_equal
from tripod.app.branches.patches import DIFF, WHOLE_FILE, parse_patch
from tripod.app.web.render.patches import blocks_of

TWO_HUNKS = LINES.replace("line 2\n", "top\n").replace("line 59\n", "bottom\n")
TEXTS = some.lists(
    some.sampled_from([b"a\n" * 8, b"b\n", b"\r\n", b"-- x\n", b"@@\n", b"\\ c", b"\xff\r"])
).map(b"".join)


@settings(max_examples=60)
@given(TEXTS, TEXTS)
def test_a_patch_gives_back_both_sides_and_gits_own_hunks(tmp_path_factory, old, new):
    folder = tmp_path_factory.mktemp("patch")
    (folder / "old").write_bytes(old)
    (folder / "new").write_bytes(new)
    whole, usual = (
        subprocess.run(
            ["git", *DIFF, context, "--no-index", "old", "new"], cwd=folder, capture_output=True
        ).stdout
        for context in (WHOLE_FILE, "-U3")
    )
    patch = parse_patch(whole)
    assert old == new or (patch.content(()), patch.content(patch.hunks)) == (old, new)
    blocks, _ = blocks_of("a.py", patch, ())
    assert sum(block.hunk is not None for block in blocks) == len(patch.hunks) == usual.count(b"\n@@ -")


def changed_lines(markup):
    return [f"{tag} {text_of(line)}" for tag, line in re.findall(r"<(ins|del)[^>]*>(.*?)</\1>", markup)]


def test_each_scope_shows_its_own_part_whoever_made_it(project):
    task = project.start("Begin\n@@write agent.txt agent")
    commit(task.folder, {"b.txt": "by hand\n"}, "By hand")
    task.git("mv", "a.txt", "moved.txt")
    write(task.folder, {"uv.lock": "x\n", "gen.py": "x\n", ".gitattributes": "gen.py linguist-generated\n"})
    commit(project.folder, {"later.txt": "on main"})
    branch = task.files("branch")
    assert sorted(branch) == [".gitattributes", "agent.txt", "b.txt", "gen.py", "moved.txt", "uv.lock"]
    assert branch["moved.txt"]["heading"] == "a.txt → moved.txt renamed"
    assert [name for name, file in branch.items() if "generated" in file["heading"]] == ["gen.py", "uv.lock"]
    assert branch.keys() - task.files("uncommitted").keys() == {"b.txt"}
    commit_scope, turn_scope = re.findall(
        r'value="([^"]+)">(?:\w+ By hand|Turn 1: Begin)', task.get("changes")
    )
    assert changed_lines(task.diff(commit_scope, "b.txt")) == ["del b", "ins by hand"]
    assert list(task.files(turn_scope)) == ["agent.txt"]
    assert changed_lines(task.diff(turn_scope, "agent.txt")) == ["ins agent"]
    task.shows("+5 \u22121")


def test_looking_changes_nothing_and_runs_nothing_of_the_repositorys(project):
    for key in ("core.fsmonitor", "diff.external", "filter.x.clean", "diff.x.textconv"):
        project.git("config", key, f"touch {project.folder.parent}/ran; cat")
    write(project.folder, {".gitattributes": "* filter=x diff=x\n", "b.txt": "c\n"})
    before = {file: file.stat().st_mtime_ns for file in (project.folder / ".git").rglob("*")}
    assert changed_lines(project.chat().diff("uncommitted", "b.txt")) == ["del b", "ins c"]
    assert not (project.folder.parent / "ran").exists()
    assert {file: file.stat().st_mtime_ns for file in (project.folder / ".git").rglob("*")} == before


def test_it_works_before_the_first_commit_and_without_a_repository(project):
    shutil.rmtree(project.folder / ".git")
    chat = project.chat()
    chat.turn("@@write c.txt c")
    assert "not in a git repository" in chat.get("changes")
    assert list(chat.files("")) == ["c.txt"]
    project.git("init", "-q")
    chat.commit("First")
    assert project.git("ls-files").split() == [".gitignore", "a.txt", "b.txt", "c.txt"]


def test_a_viewed_mark_outlasts_a_commit_but_not_an_edit(project):
    task = project.start("@@write b.txt c")
    signature = task.files("branch")["b.txt"]["signature"]
    task.commit()
    assert task.files("branch")["b.txt"]["signature"] == signature
    write(task.folder, {"b.txt": "d"})
    assert task.files("branch")["b.txt"]["signature"] != signature


def test_more_context_images_and_long_lists(project):
    chat = project.chat()
    write(project.folder, {"a.txt": TWO_HUNKS, "logo.png": "\0PNG"} | {f"z/{n:02}": "z" for n in range(30)})
    diff = chat.diff("uncommitted", "a.txt")
    more = chat.diff("uncommitted", "a.txt", revealed=re.search(r'data-reveals="([^"]*)"', diff)[1])
    assert [re.findall(r"of (\d+) unchanged", one) for one in (diff, more)] == [["50"], ["10"]]
    assert "<img" in chat.diff("uncommitted", "logo.png")
    assert chat.get("changes/image", scope="uncommitted", file="logo.png", side="new") == "\0PNG"
    assert "7 more files" in chat.get("changes")
    assert chat.get("changes/files", scope="uncommitted", start=25).count("<section") == 7


def test_a_reverted_hunk_or_file_can_be_brought_back(project):
    commit(project.folder, {".gitattributes": "a.txt eol=crlf\n"})
    task = project.start()
    edited = TWO_HUNKS.replace("\n", "\r\n")
    write(task.folder, {"a.txt": edited, "new.txt": "new"})
    task.git("mv", "b.txt", "moved.txt")
    files, hunk = task.files("branch"), {"patch": task.patch("branch", "a.txt"), "hunk": "0"}
    task.act("changes/revert", scope="branch", **files["a.txt"], **hunk)
    assert (task.folder / "a.txt").read_bytes() == edited.replace("top", "line 2").encode()
    assert "has changed since" in task.refused("changes/revert", scope="branch", **files["a.txt"])
    for name in ("new.txt", "moved.txt"):
        task.act("changes/revert", scope="branch", **files[name])
    assert list(task.files("branch")) == ["a.txt"]
    for entry in task.entries("changes"):
        task.undo(entry=entry["id"])
    assert task.files("branch") == files


def test_an_undo_brings_the_count_of_uncommitted_files_up_to_date(project):
    task = project.start()
    write(task.folder, {"new.txt": "new"})
    task.act("changes/revert", scope="branch", **task.files("branch")["new.txt"])
    assert "1 uncommitted" not in task.shelf()
    task.undo(entry=task.entries("changes")[-1]["id"])
    # Not `shelf`, which has Tripod look again.
    assert "1 uncommitted" in task.request("GET", task.address).text


def test_a_commit_takes_the_chosen_hunks_and_leaves_what_is_staged(project):
    chat = project.chat()
    write(project.folder, {"a.txt": TWO_HUNKS, "staged.txt": "s", "new [1].txt": "n"})
    project.git("add", "staged.txt")
    (project.folder / "b.txt").unlink()
    chat.commit(
        "It's $part", without="staged.txt", without_hunk=f"a.txt {chat.patch('uncommitted', 'a.txt')} 1"
    )
    assert (
        project.git("log", "-1", "--format=%s", "--name-status")
        == "It's $part\n\nM\ta.txt\nD\tb.txt\nA\tnew [1].txt"
    )
    assert project.git("show", "HEAD:a.txt") == LINES.replace("line 2\n", "top\n").strip()
    assert project.git("status", "--porcelain") == "M a.txt\nA  staged.txt"
    assert (project.folder / "a.txt").read_text() == TWO_HUNKS


def test_a_commit_takes_no_file_that_was_not_listed_and_any_name_will_do(project):
    task = project.start("@@write c.txt c")
    fields = task.commit_fields()
    (task.folder / os.fsdecode(b"caf\xe9:\n.txt")).write_text("secret")
    assert "Other files have changed" in task.refused("changes/commit", **fields)
    assert changed_lines(task.diff("uncommitted", "caf\ufffd:\n.txt")) == ["ins secret"]
    task.commit()
    assert not task.git("status", "--porcelain")


def test_a_failing_hook_is_shown_and_can_be_handed_to_the_agent(project):
    add_hook(project.folder, "pre-commit", "echo Lint says no; exit 1")
    task = project.start("@@write c.txt c")
    assert "Lint says no" in task.refused("changes/commit", **task.commit_fields())
    assert task.git("status", "--porcelain") == "?? c.txt"
    task.act(f"entries/{task.commands('Commit')[0]['id']}/fix")
    eventually_equal(lambda: "Lint says no" in "".join(task.entries("user")[-1]["context"]), True)


def test_the_agent_drafts_a_message_and_any_agent_reviews_the_branch(project):
    task = project.start("@@write c.txt doubtful")
    assert task.act("changes/draft", **task.commit_fields()).text == task.entries("agent")[-1]["text"]
    assert "commit message" in task.entries("user")[-1]["text"]
    task.commit()
    write(task.folder, {"d.txt": "uncommitted"})
    reviewer = Task(project.world, address=task.act("changes/review", agent="pi").headers["HX-Redirect"])
    assert {"+doubtful", "+uncommitted"} <= set(reviewer.entries("user")[0]["context"][0].split())
    assert reviewer.folder == task.folder


def test_a_project_inside_a_repository_sees_and_commits_all_of_it(project):
    commit(project.folder, {"part/p.txt": "p"})
    project.folder /= "part"
    task = project.start("@@write p.txt q @@write ../b.txt c")
    assert (task.folder.name, sorted(task.files("branch"))) == ("part", ["../b.txt", "p.txt"])
    task.act("changes/revert", scope="branch", **task.files("branch")["p.txt"])
    task.commit()
    assert task.git("show", "--format=", "--name-only") == "b.txt"
