"""The tree, git's marks and the search of contents, on real folders."""

import asyncio
import os

import psutil
import pytest

from features.support.repositories import git, make_repository, write
from tripod.app.workspace import searching, tree
from tripod.app.workspace.file_index import Indexer
from tripod.app.workspace.marks import read_marks
from tripod.app.workspace.searching import BadQuery, Hit, Query
from tripod.app.workspace.tree import Tree


@pytest.fixture
def project(tmp_path):
    write(tmp_path, {"outside/secret.txt": "needle"})
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def rows(project, *folders, **pages):
    return Tree(project, read_marks(project), dict.fromkeys(folders, 1) | pages).rows()


def marks(project, *folders):
    return {row.path: row.mark for row in rows(project, *folders)}


def search(project, text, seconds=60, **options):
    files = Indexer(project).look().names.texts
    return asyncio.run(searching.search(project, files, Query(text, **options), seconds))


def test_the_tree_has_each_of_gits_marks(project):
    kept = {".gitignore": "*.log\nout/", "same": "", "src/a b": "", "gone/deep/x": "", "both": "0"}
    make_repository(project, kept)
    git(project, "checkout", "-qb", "other")
    for branch in ("other", "work"):
        git(project, "checkout", "-q", branch)
        write(project, {"both": branch})
        git(project, "commit", "-qam", branch)
    git(project, "merge", "other", check=False)
    write(project, {"src/a b": "1", "staged": "1", "new/a": "", "new/a.log": "", "out/a": ""})
    git(project, "add", "staged")
    git(project, "rm", "-qr", "gone")
    assert marks(project, "src", "new", "out", "gone", "gone/deep") == {
        **dict.fromkeys(("gone", "gone/deep", "gone/deep/x"), "deleted"),
        **dict.fromkeys(("new", "new/a"), "untracked"),
        **dict.fromkeys(("new/a.log", "out", "out/a"), "ignored"),
        **{"src": "holds changes", "src/a b": "modified", "staged": "added", "both": "conflicted"},
        **{".gitignore": None, "same": None},
    }
    assert marks(project / "src") == {"a b": "modified"}
    assert marks(project / "out") == {"a": None}
    assert marks(project / "new") == {"a": "untracked", "a.log": "ignored"}


def test_looking_runs_nothing_that_the_repository_names(project):
    make_repository(project, {"a": "needle", "b": "1", ".gitattributes": "* filter=own"})
    for key in ("core.fsmonitor", "filter.own.clean"):
        git(project, "config", key, f"touch {project.parent / 'ran'}; cat")
    os.utime(project / "a", (1, 1))
    write(project, {"b": "22"})
    assert marks(project) == {".gitattributes": None, "a": None, "b": "modified"}
    assert search(project, "needle").count == 1
    assert not (project.parent / "ran").exists()


def test_a_plain_folder_is_sorted_and_a_huge_one_comes_in_pages(project, monkeypatch):
    write(project, {f"many/{number}": "" for number in range(1001)} | {"B": "", "a": ""})
    (project / os.fsdecode(b"z\xff")).touch()
    assert [row.label[:4] for row in rows(project)] == ["many", "a", "B", "z� ("]
    assert [row.label for row in rows(project, "many")][500:502] == ["499", "Show more (501 left)"]
    assert rows(project, many=2)[1001].label == "Show more (1 left)"
    monkeypatch.setattr(tree, "MOST_ROWS", 9)
    assert [row.label for row in rows(project, "many")][8:] == [
        "7",
        "The tree stops at 9 rows. Close a folder.",
    ]


def test_no_link_leads_out_of_the_project(project):
    make_repository(project, {"was/secret.txt": "", "src/a": "needle"})
    git(project, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},module")
    (project / "was").rename(project.parent / "moved")
    for name in ("was", "module", "out"):
        (project / name).symlink_to("../outside")
    (project / "file").symlink_to("../outside/secret.txt")
    (project / "in").symlink_to("src")
    shown = rows(project, "was", "module", "out", "in", "..", "../outside")
    assert [row.path for row in shown] == ["in", "in/a", "src", "file", "module", "out", "was"]
    assert "module/secret.txt" not in Indexer(project).look().names.texts
    found = search(project, "needle")
    assert (list(found.hits), found.skipped) == (["src/a"], [])


@pytest.mark.parametrize("make", [make_repository, write])
def test_a_search_leaves_out_what_is_ignored_and_names_what_it_could_not_read(project, make):
    make(project, {".gitignore": "out/", "a": "x\r\n  a Needle, a needle\r\n", "out/b": "needle"})
    write(project, {"new": "needle", "binary": "needle\0", "huge": "needle" * 2**20})
    found = search(project, "needle")
    assert found.hits == {
        "a": [Hit(2, 5, "a ", "Needle", ", a needle")],
        "new": [Hit(1, 1, "", "needle", "")],
    }
    assert (found.skipped, found.cut_by) == (["huge"], "")


def test_a_search_can_match_case_or_a_pattern(project):
    write(project, {"a": "a.c\nABC\nÉté\n"})

    def lines(text, **options):
        return [hit.line for hit in search(project, text, **options).hits.get("a", ())]

    assert (lines("a.c"), lines("été"), lines("abc", matches_case=True)) == ([1], [3], [])
    assert (lines("^a.c$", is_pattern=True), lines("^", is_pattern=True)) == ([1, 2], [1, 2, 3])
    with pytest.raises(BadQuery, match="not a regular expression"):
        lines("(", is_pattern=True)


def test_a_search_ends_at_its_limits_and_leaves_no_process(project):
    write(project, {"a": "x\n" * 500, "long": "y" * 80 + "!"})
    before = psutil.Process().children()
    assert search(project, "x").cut_by == ""
    assert (search(project, "[xy]", is_pattern=True).cut_by) == "count"
    assert search(project, "(y+)+$", seconds=0.5, is_pattern=True).cut_by == "time"
    assert psutil.Process().children() == before


def test_the_index_of_names_keeps_up_and_is_kept_while_it_is_true(project):
    make_repository(
        project, {f"{folder}/{name}": "" for folder in "ab" for name in ("my_pay", "pay", "payer")}
    )
    indexer = Indexer(project)

    def found(query, limit=9):
        return [one.text for one in indexer.look().names.search(query, limit)]

    assert indexer.look().names is indexer.look().names
    assert found("pay", 3) == found("pay")[:3] == ["a/pay", "b/pay", "a/payer"]
    (project / "a/payer").unlink()
    assert found("payer") == ["b/payer"]
    make_repository(project / "inner", {"one": ""})
    assert found("inner/") == ["inner/one"]
    write(project, {"inner/three": ""})
    assert found("inner/") == ["inner/one", "inner/three"]
