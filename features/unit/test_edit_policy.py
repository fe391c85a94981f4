"""Guarded's table, row by row."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from features.support.core import Core
from features.support.programs import program
from features.support.repositories import git, jj, make_repository, write
from tripod.app.masking import Masker, secret_values
from tripod.app.safety import checkpointer
from tripod.app.safety.safety import Safety
from tripod.app.settings.approvals import Approvals
from tripod.app.settings.settings import Settings
from tripod.app.workspace.checkpoints import snapshots, versions
from tripod.app.workspace.repository import caution
from tripod.legs.leg import Launch


@pytest.fixture
def project(tmp_path):
    make_repository(
        project := tmp_path.resolve() / "project", {"a.txt": "a", ".gitignore": "*.log", "b.log": "b"}
    )
    return project


def guarded_edit(project, path):
    """Goes in by the door, as a gate does. Gives the refusal, the notices, and the files that were copied."""

    async def edit():
        core, home = Core("claude", project), project.parent / "tripod"
        home.mkdir(exist_ok=True)
        safety = Safety(
            home, None, Settings(approvals=Approvals.GUARDED), {"HOME": str(project.parent)}, (), ()
        )
        approver = safety.approver_of(chat := core.conversation)
        chat.add_hooks([safety.auditor_of(chat), safety.checkpointers.of(chat), approver])
        launch = await approver.before_launch(Launch(None, home, ""))
        core.open().send("Go")
        core.update("tool_call", toolCallId="call", kind="edit")
        reader, writer = await asyncio.open_connection("127.0.0.1", launch.door.port)
        asked = {"secret": launch.door.secret, "id": "call", "name": "Write", "input": {"file_path": path}}
        writer.write(json.dumps(asked).encode() + b"\n")
        refusal = json.loads(await reader.read())["refusal"]
        writer.close()
        safety.close()
        left_open = core.machine.status.checkpoint
        return refusal, core.texts("notice"), [name for name, version in left_open.copies if version]

    return asyncio.run(edit())


@pytest.mark.parametrize(
    "path", ["a.txt", "new/file.txt", "{project}/a.txt", "sub/../a.txt", ".github/x", "a b.txt"]
)
def test_an_edit_that_a_checkpoint_covers_is_allowed_without_a_word(project, path):
    assert guarded_edit(project, path.format(project=project)) == ("", [], [])


def test_an_ignored_file_is_copied_first(project):
    assert guarded_edit(project, "b.log") == ("", [], ["b.log"])


def test_a_copy_that_cannot_be_saved_refuses_the_edit(project, monkeypatch):
    monkeypatch.setattr(versions, "LARGEST_COPY_MEGABYTES", 0)
    refusal, notices, _ = guarded_edit(project, "b.log")
    assert "no copy of b.log could be saved. It is larger than 0 MB" in refusal
    assert notices == ["Guarded refused an edit: no copy of b.log could be saved. It is larger than 0 MB."]


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("../other.txt", "outside the project"),
        ("../project-twin/a.txt", "outside the project"),
        ("~/other.txt", "outside the project"),
        ("file:///etc/other", "outside the project"),
        ("file://{project}/%2e%2e/other", "outside the project"),
        ("@/etc/other", "outside the project"),
        (" /etc/other", "outside the project"),
        ("out/other.txt", "outside the project"),
        ("out/../other.txt", "outside the project"),
        ("dangling", "outside the project"),
        ("odd\u00a0space/other.txt", "outside the project"),
        ("twin", "is a hard link"),
        (".git/config", "is in .git"),
        ("sub/.GIT/hooks/x", "is in .git"),
        ("history/config", "is in .git"),
        (".jj/repo/config.toml", "is in .jj"),
        (".claude/settings.local.json", "settings or hooks"),
        ("sub/.pi/extensions/x.ts", "settings or hooks"),
        ("opencode.json", "settings or hooks"),
        (".mcp.json", "settings or hooks"),
        ("", "cannot be read"),
        ("a\0b", "cannot be read"),
        ("a\ud800b", "cannot be read"),
    ],
)
def test_an_edit_out_of_bounds_is_refused_with_the_reason(project, path, reason):
    (elsewhere := project.parent / "elsewhere").mkdir()
    (project / "twin").hardlink_to(project / "b.log")
    links = {"out": elsewhere, "odd space": elsewhere, "dangling": elsewhere / "none", "history": ".git"}
    for name, target in links.items():
        (project / name).symlink_to(target)
    refusal, (notice,), _ = guarded_edit(project, path.format(project=project))
    assert reason in refusal
    assert reason in notice


@pytest.mark.parametrize("branch", ["main", "master"])
def test_an_edit_on_the_trunk_has_a_notice(project, branch):
    git(project, "branch", "-m", branch)
    assert guarded_edit(project, "a.txt") == ("", [f"Guarded let an edit through directly on {branch}."], [])


def test_an_edit_during_a_git_conflict_has_a_notice(project):
    for branch in ("left", "right"):
        git(project, "checkout", "-qb", branch, "work")
        write(project, {"a.txt": branch, "sub/kept": ""})
        git(project, "commit", "-qam", branch)
    git(project, "merge", "left", check=False)
    assert guarded_edit(project, "a.txt")[1] == [
        "Guarded let an edit through while the repository has unresolved conflicts."
    ]
    assert "conflicts" in caution(project / "sub")


@pytest.mark.parametrize("kind", ["--colocate", "--no-colocate"])
def test_jj_is_asked_without_recording_anything(tmp_path, monkeypatch, kind):
    write(project := tmp_path.resolve() / "project", {"a.txt": "base", "sub/kept": ""})
    jj(project, "git", "init", kind)
    monkeypatch.setenv("PATH", f"{Path(program('jj')).parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert caution(project) == ""
    jj(project, "bookmark", "create", "main", "-r", "@")
    assert caution(project) == "directly on main"
    for side in ("left", "right"):
        jj(project, "new", "main")
        write(project, {"a.txt": side})
        jj(project, "bookmark", "create", side, "-r", "@")
    jj(project, "new", "left", "right")
    write(project, {"unrecorded.txt": ""})
    operations = jj(project, "--ignore-working-copy", "op", "log", "-T", "id")
    assert guarded_edit(project, "a.txt") == (
        "",
        ["Guarded let an edit through while the repository has unresolved conflicts."],
        [],
    )
    assert "conflicts" in caution(project / "sub")
    assert jj(project, "--ignore-working-copy", "op", "log", "-T", "id") == operations


@pytest.mark.parametrize(
    "failure",
    [
        "git could not read the repository",
        "The project has over 1 files",
        "The checkpoint is taking too long",
    ],
)
def test_when_the_probe_or_the_checkpoint_fails_a_copy_is_saved_with_a_notice(project, monkeypatch, failure):
    if "git" in failure:
        (project / ".git" / "HEAD").write_text("broken")
    elif "over" in failure:
        monkeypatch.setattr(snapshots, "MOST_FILES", 1)
    else:
        monkeypatch.setattr(checkpointer, "SNAPSHOT_WAIT_SECONDS", 0)
        monkeypatch.setattr(checkpointer.Checkpointer, "_open", lambda *_: asyncio.Event().wait())
    refusal, (notice,), copied = guarded_edit(project, "a.txt")
    assert (refusal, copied) == ("", ["a.txt"])
    assert notice.startswith(failure)
    assert notice.endswith("so Guarded saves a copy of each file before it is edited.")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("deploy hunter22 /work", "deploy [masked] /work"),
        ("use ghp_" + "a" * 36, "use [masked]"),
        ("AKIA" + "A" * 16 + " x", "[masked] x"),
        ("curl -H 'Authorization: Basic dXNlcg==' x", "curl -H 'Authorization: [masked]' x"),
        ("git clone https://me:p@ss@host/x", "git clone https://me:[masked]@host/x"),
        ("API_KEY=abc run --password abc", "API_KEY=[masked] run --password [masked]"),
        ("a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b", "a [masked] b"),
        ("https://u:pa/ss@h/x https://tok123456@h/x", "https://u:[masked]@h/x https://[masked]@h/x"),
        (
            "MYSQL_PWD=a GH_PAT=b echo password: c",
            "MYSQL_PWD=[masked] GH_PAT=[masked] echo password: [masked]",
        ),
        ("curl http://localhost:3000/@vite A_PATH=b", "curl http://localhost:3000/@vite A_PATH=b"),
        ("git log --author=me -- keys.py", "git log --author=me -- keys.py"),
    ],
)
def test_secrets_are_masked_and_the_rest_is_left(text, masked):
    assert Masker(secret_values({"DB_PASSWORD": "hunter22", "PWD": "/work"})).mask(text) == masked
