"""The variables with which Tripod's own git runs an agent's work only inside the sandbox.

git itself stays outside, where it has the user's keys and logins. Its hooks, filters and drivers go inside.
These calls block.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from tripod.app.agent_folders import for_entering, restorable
from tripod.app.conversation.model.errors import Refusal
from tripod.app.sandbox.repository import Repository, repository_of
from tripod.app.workspace.git import with_settings

_SECONDS = 10
# Users link these to folders that several repositories share.
_MAY_BE_LINKS = ("hooks", "config", "lfs")
# Not post-index-change, which would start a sandbox for each look at the status.
_HOOKS = (
    "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg "
    "post-commit pre-rebase post-checkout post-merge pre-push post-rewrite reference-transaction pre-auto-gc"
)
_COMMANDS = (
    r"^(core\.hookspath|diff\.external"
    r"|(filter|diff|merge|hook)\..*\.(clean|smudge|process|textconv|command|driver))$"
)
_PLACEHOLDER = re.compile(r"""(["']?)(%[fOABLPSXY])\1""")
# Git LFS needs the user's logins, and runs nothing from the project.
_LFS_FILTER = re.compile(r"git[- ]lfs [\w -]+( -- %f)?")
_LFS_HOOK = re.compile(r'#!/bin/sh\ncommand -v git-lfs [^\n]*\ngit lfs [\w-]+ "\$@"\n?')
_HOOK_SCRIPT = """#!/bin/sh
name=${0##*/}
case " $TRIPOD_GIT_LFS_HOOKS " in *" $name "*) exec git lfs "$name" "$@" ;; esac
[ -x "$TRIPOD_GIT_HOOKS/$name" ] || exit 0
eval "exec $TRIPOD_GIT_SANDBOX"' /bin/sh -c '\\''"$0" "$@"'\\'' "$TRIPOD_GIT_HOOKS/$name" "$@"'
"""
# git runs another git in each repository inside the project, under that repository's own settings.
_GIT_SCRIPT = """#!/bin/sh
if [ "$GIT_DIR" = .git ]; then
  GIT_DIR=$({git} rev-parse --absolute-git-dir 2>/dev/null)
  case $GIT_DIR in
    "$TRIPOD_GIT_OWN" | "$TRIPOD_GIT_OWN"/modules/*) ;;
    *) exit 0 ;;
  esac
fi
exec {git} "$@"
"""


def guarding_variables(
    folder: Path, inherited: Mapping[str, str], prefix: tuple[str, ...], scripts: Path
) -> dict[str, str]:
    """For git in `folder`. `prefix` puts a command into the sandbox."""
    repository, environment = repository_of(folder), for_entering(inherited)
    if repository:
        _require_untampered(repository)
    listed = _ask(folder, environment, "config", "-z", "--get-regexp", _COMMANDS).split("\0")[:-1]
    settings = dict(entry.partition("\n")[::2] for entry in listed)
    hooks = settings.pop("core.hookspath", "") and _ask(
        folder, environment, "config", "--path", "core.hooksPath"
    )
    hooks = hooks or _ask(folder, environment, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
    overrides = {
        key: _inside(prefix, command)
        for key, command in settings.items()
        if command and not _LFS_FILTER.fullmatch(command)
    }
    overrides |= {"core.hooksPath": str(_hook_scripts(scripts)), "core.fsmonitor": "false"}
    environment = with_settings(environment, overrides | {"safe.bareRepository": "explicit"})
    environment |= {
        "GIT_EXEC_PATH": str(_programs(scripts, Path(_ask(folder, environment, "--exec-path")))),
        "TRIPOD_GIT_SANDBOX": shlex.join(prefix),
        "TRIPOD_GIT_HOOKS": hooks,
        "TRIPOD_GIT_LFS_HOOKS": " ".join(_lfs_hooks(folder / hooks)),
        "TRIPOD_GIT_OWN": str(repository.own) if repository else os.devnull,
    }
    return restorable(inherited, environment)


def _require_untampered(repository: Repository) -> None:
    """git writes through a link, and takes its settings from where `commondir` says."""
    own = repository.own
    found = [own / "commondir"] if own == repository.common and (own / "commondir").exists() else []
    found += (path for path in own.glob("*") if path.is_symlink() and path.name not in _MAY_BE_LINKS)
    for name in ("logs", "refs", "rebase-merge", "rebase-apply", "sequencer"):
        found += filter(Path.is_symlink, (own / name).rglob("*"))
    if found:
        raise Refusal(f"{found[0]} would lead git out of this repository, so Tripod ran no git. Remove it.")


def _ask(folder: Path, environment: Mapping[str, str], *arguments: str) -> str:
    try:
        done = subprocess.run(
            ("git", *arguments),
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise OSError("git did not answer") from None
    return os.fsdecode(done.stdout).removesuffix("\n")


def _inside(prefix: tuple[str, ...], command: str) -> str:
    """git quotes a file's name for one shell, so each name goes to the second as an argument."""
    names = list(dict.fromkeys(found[2] for found in _PLACEHOLDER.finditer(command)))
    script = _PLACEHOLDER.sub(lambda found: f'"${names.index(found[2]) + 1}"', command)
    return " ".join(
        (shlex.join((*prefix, "/bin/sh", "-c", script if names else f'{script} "$@"', "sh")), *names)
    )


def _lfs_hooks(hooks: Path) -> list[str]:
    found = []
    for name in ("pre-push", "post-checkout", "post-commit", "post-merge"):
        with suppress(OSError):
            if (hooks / name).is_file() and _LFS_HOOK.fullmatch((hooks / name).read_text(errors="replace")):
                found.append(name)
    return found


def _hook_scripts(scripts: Path) -> Path:
    for name in _HOOKS.split():
        _write_script(scripts / "hooks" / name, _HOOK_SCRIPT)
    return scripts / "hooks"


def _programs(scripts: Path, real: Path) -> Path:
    """A copy of git's folder of programs, in which `git` is the script above."""
    folder = scripts / "programs" / str(real).replace("/", "-")
    if not (folder / "git").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for program in real.iterdir():
            with suppress(FileExistsError):
                if program.name != "git":
                    (folder / program.name).symlink_to(program)
        _write_script(folder / "git", _GIT_SCRIPT.format(git=shlex.quote(str(real / "git"))))
    return folder


def _write_script(path: Path, text: str) -> None:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
            draft.write(text)
        Path(draft.name).chmod(0o700)
        Path(draft.name).replace(path)
