"""Questions to git about branches, bases and remotes."""

import asyncio
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from tripod.app.branches.git import NETWORK_SECONDS, CommandError, Git, printable
from tripod.app.conversation.model.errors import Refusal

_MOST_NAMED = 10
_UNPUSHED_IN_SUBMODULES = (
    # A tag usually came from the remote, but not if its commit was made here.
    "own=$(git log -g --grep-reflog=^commit --format=%H HEAD);"
    ' test -z "$(git rev-list -1 HEAD --branches --not --remotes --tags;'
    ' git rev-list HEAD --branches --tags --not --remotes | grep -Fx "$own")" || echo "$displaypath"'
)
_PUSHED_TO = "tripodPushTarget"
# In this order, since a rebase can be in the middle of a merge or a pick.
_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}


@dataclass(frozen=True)
class Base:
    # As the user named it.
    name: str
    # The full name, or a commit.
    ref: str
    remote: str = ""
    # The branch's name without any remote; empty for a tag or a commit.
    branch: str = ""


@dataclass(frozen=True)
class PushTarget:
    remote: str
    branch: str

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"


def tracking_ref(target: PushTarget) -> str:
    """git keeps none for a remote that is only an address, such as a pull request's fork."""
    if ":" in target.remote or target.remote.startswith(("/", ".")):
        return f"refs/tripod/pushed/{hashlib.sha256(os.fsencode(str(target))).hexdigest()[:12]}"
    return f"refs/remotes/{target}"


def some_of(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return printable(", ".join(names[:_MOST_NAMED])) + more


async def repository_root(git: Git) -> Path | None:
    top = await git.ask("rev-parse", "--show-toplevel")
    return Path(top) if top else None


async def current_branch(git: Git) -> str:
    """Empty when the head is detached."""
    return (await git.ask("symbolic-ref", "-q", "HEAD")).removeprefix("refs/heads/")


async def commit_of(git: Git, ref: str) -> str:
    """Empty if there is none."""
    return await git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")


async def is_ancestor(git: Git, commit: str, of: str) -> bool:
    return await git.succeeds("merge-base", "--is-ancestor", commit, of)


async def refs_under(git: Git, *prefixes: str) -> list[str]:
    """The latest first, without the prefix."""
    listed = await git.run(
        *("for-each-ref", "--sort=-committerdate"),
        *("--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)", *prefixes),
    )
    return [name for name in listed.split("\n") if name]


async def remotes(git: Git) -> list[str]:
    return (await git.ask("remote")).split()


async def main_remote(git: Git) -> str:
    names = await remotes(git)
    return "origin" if "origin" in names else next(iter(names), "")


async def checkout_of(git: Git, branch: str) -> Path | None:
    """The worktree in which the branch is checked out."""
    for block in (await git.run("worktree", "list", "--porcelain")).split("\n\n"):
        first, *others = block.split("\n")
        if f"branch refs/heads/{branch}" in others:
            return Path(first.removeprefix("worktree "))
    return None


async def default_branch(git: Git) -> str:
    """The one that work is usually merged into; empty if there is no telling."""
    remote = await main_remote(git)
    if head := await git.ask("symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD"):
        return head.removeprefix("refs/remotes/")
    usual = [
        f"refs/{place}/{name}" for name in ("main", "master") for place in (f"remotes/{remote}", "heads")
    ]
    found = (await git.ask("for-each-ref", "--format=%(refname)", *usual)).split("\n")
    return next((ref.split("/", 2)[2] for ref in usual if ref in found), "")


async def base_named(git: Git, name: str) -> Base:
    """It need not exist: a remote's branch may not have been fetched yet."""
    name = name.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    if await git.succeeds("show-ref", "-q", "--verify", f"refs/heads/{name}"):
        return Base(name, f"refs/heads/{name}", branch=name)
    for remote in await remotes(git):
        if name.startswith(f"{remote}/") and await git.succeeds("check-ref-format", f"refs/remotes/{name}"):
            if name == f"{remote}/HEAD" and (head := await git.ask("symbolic-ref", f"refs/remotes/{name}")):
                name = head.removeprefix("refs/remotes/")
            return Base(name, f"refs/remotes/{name}", remote, name.removeprefix(f"{remote}/"))
    return Base(name, name)


async def fetch(git: Git, remote: str, source: str, destination: str) -> None:
    try:
        await git.run(
            *(
                "fetch",
                "-q",
                "--no-tags",
                "--no-recurse-submodules",
                "--",
                remote,
                f"+{source}:{destination}",
            ),
            seconds=NETWORK_SECONDS,
        )
    except CommandError as error:
        name = source.removeprefix("refs/heads/")
        raise CommandError(f"{name} could not be fetched from {remote}.\n{error}") from None


async def fresh_commit(git: Git, base: Base) -> str:
    if base.remote:
        await fetch(git, base.remote, f"refs/heads/{base.branch}", base.ref)
    if not (commit := await commit_of(git, base.ref)):
        raise Refusal(f"There is no branch, tag or commit called {base.name}.")
    return commit


async def base_commits(git: Git, name: str) -> list[str]:
    """A branch counts both here and on its remote, since either can be ahead. Empty if it is gone."""
    base = await base_named(git, name)
    names = [base.ref]
    if base.branch and not base.remote:
        names.append(f"{base.branch}@{{upstream}}")
    elif base.branch and base.branch != await current_branch(git):
        names.append(f"refs/heads/{base.branch}")
    return list(filter(None, await asyncio.gather(*(commit_of(git, ref) for ref in names))))


async def push_target(git: Git, branch: str, base: str) -> PushTarget | None:
    """An upstream of another name is usually only where it began, and others' work goes there too."""
    keys = (f"branch.{branch}.{key}" for key in ("remote", "merge", "pushRemote", _PUSHED_TO))
    remote, merge, push_remote, pushed_to = await asyncio.gather(
        *(git.ask("config", "--get", key) for key in keys)
    )
    upstream = PushTarget(remote, merge.removeprefix("refs/heads/"))
    if upstream.branch != branch and pushed_to == str(upstream) and not push_remote:
        return upstream
    is_own = upstream.branch == branch or (
        base not in (str(upstream), upstream.branch)
        and await git.ask("config", "--get", "push.default") in ("upstream", "tracking")
    )
    push_remote = push_remote or await git.ask("config", "--get", "remote.pushDefault")
    if is_own and remote not in ("", ".") and push_remote in ("", remote):
        return upstream
    remote = push_remote or await main_remote(git)
    return PushTarget(remote, branch) if remote else None


async def set_push_target(git: Git, branch: str, target: PushTarget) -> None:
    """git keeps these with the branch when it is renamed."""
    settings = {"remote": target.remote, "merge": f"refs/heads/{target.branch}", _PUSHED_TO: str(target)}
    for key, value in settings.items():
        await git.run("config", f"branch.{branch}.{key}", value)


async def operation_in(git: Git) -> str:
    """The merge, rebase or the like that is under way."""
    folder = Path(await git.run("rev-parse", "--absolute-git-dir"))
    return next((name for file, name in _OPERATIONS.items() if (folder / file).exists()), "")


async def conflicts_in(git: Git) -> list[str]:
    listed = await git.fields("ls-files", "-z", "--unmerged", "--full-name", "--", ":/")
    return list(dict.fromkeys(line.partition("\t")[2] for line in listed))


async def uncommitted_in(git: Git, *options: str) -> list[str]:
    """From the repository's root."""
    listed = await git.fields(
        *("--no-optional-locks", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"),
        *options,
    )
    return [line[3:] for line in listed]


async def subjects(git: Git, *revisions: str, most: int = 20) -> list[str]:
    """Each commit's short name and subject, the latest first."""
    listed = await git.ask("log", "--no-show-signature", f"-{most}", "--format=%h %s", *revisions, "--")
    return [printable(line) for line in listed.split("\n") if line]


async def differing(git: Git, *arguments: str) -> list[str]:
    """The files that `git diff` names, from the repository's root."""
    return await git.fields("diff", "--name-only", "--no-renames", "--no-relative", "-z", *arguments, "--")


async def unpushed_submodules(git: Git) -> list[str]:
    """Those with commits that no remote has."""
    if not (git.folder / ".gitmodules").exists():
        return []
    return (await git.run("submodule", "foreach", "-q", "--recursive", _UNPUSHED_IN_SUBMODULES)).splitlines()
