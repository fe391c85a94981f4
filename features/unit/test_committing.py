"""Committing chosen files, and counting changed ones as git does."""

import os

from features.support.repositories import git, make_repository, write
from tripod.app.workspace.committing import commit_command, unfinished_operation
from tripod.app.workspace.git import read_branch


def commit(project, paths, message="Chosen"):
    git(
        project,
        "-c",
        f"alias.run=!{commit_command(project, paths, message, project / '.git/scratch')}",
        "run",
    )


def test_very_many_files_and_a_very_long_message_are_committed(tmp_path):
    make_repository(tmp_path, {"a": ""})
    write(tmp_path, files := {f"{'long-name-' * 10}{number}*": "" for number in range(1500)})
    write(tmp_path, {"left out": ""})
    commit(tmp_path, list(files), "Many\n\n" + "word\n" * 40_000)
    assert git(tmp_path, "status", "--short") == '?? "left out"\n'
    assert not list(tmp_path.glob(".git/scratch/*"))


def test_a_commit_during_a_merge_ends_it_and_leaves_unticked_files(tmp_path):
    make_repository(tmp_path, dict.fromkeys(("a", "gone", "unticked"), "base"))
    git(tmp_path, "branch", "side")
    for branch in ("side", "work"):
        git(tmp_path, "switch", "-q", branch)
        write(tmp_path, {"a": branch})
        git(tmp_path, "commit", "-qam", branch)
    git(tmp_path, "merge", "side", check=False)
    git(tmp_path, "rm", "-q", "gone")
    write(tmp_path, {"a": "resolved", "new": "", "unticked": "mine"})
    assert unfinished_operation(tmp_path) == "merge"
    commit(tmp_path, ["a", "gone", "new"])
    assert len(git(tmp_path, "log", "-1", "--format=%P").split()) == 2
    assert git(tmp_path, "status", "--short") == " M unticked\n"


def test_settings_from_the_environment_reach_git(tmp_path, monkeypatch):
    make_repository(tmp_path, {"a": ""})
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert read_branch(tmp_path) is None
    for name, value in {"COUNT": "1", "KEY_0": "safe.directory", "VALUE_0": "*"}.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert read_branch(tmp_path).name == "work"


def test_a_filtered_file_counts_once_it_has_changed_and_not_when_only_touched(tmp_path):
    git(tmp_path, "init", "-q")
    git(tmp_path, "config", "filter.upper.clean", "tr a-z A-Z")
    make_repository(tmp_path, {".gitattributes": "*.txt filter=upper", "part/a b.txt": "old"})
    file = tmp_path / "part/a b.txt"
    for text, changes in (("old", 0), ("new", 1), ("longer", 1), ("old", 0)):
        file.write_text(text)
        os.utime(file, (1, 1))
        assert [read_branch(folder).changes for folder in (tmp_path, file.parent)] == [changes] * 2


def test_a_file_that_became_a_folder_is_committed(tmp_path):
    make_repository(tmp_path, {"b": "file"})
    (tmp_path / "b").unlink()
    write(tmp_path, {"b/inside": ""})
    commit(tmp_path, ["b", "b/inside"])
    assert (git(tmp_path, "ls-tree", "-r", "--name-only", "HEAD"), git(tmp_path, "status", "-s")) == (
        "b/inside\n",
        "",
    )
