"""Pushes a branch with the user's own git, in the transcript."""

import re
import shlex
from dataclasses import dataclass

from tripod.app.agent.actors import Actor
from tripod.app.branches import refs
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.git import LONG_SECONDS, Git, login_hint
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.errors import Refusal
from tripod.app.text import two_ends

# git does not translate these.
_BEHIND = re.compile(r"^ ! .*\((fetch first|non-fast-forward|stale info)\)", re.MULTILINE)


@dataclass
class Rejected(Exception):
    """The remote has commits that the branch lacks."""

    target: refs.PushTarget
    # The remote's last commit, and the latest of those that forcing would take from it.
    commit: str
    subjects: list[str]
    count: int


async def target_of(checkout: Checkout) -> tuple[str, refs.PushTarget]:
    branch = await checkout.branch()
    if not (target := await refs.push_target(checkout.git, branch, await checkout.base())):
        raise Refusal("This repository has no remote. Add one with: git remote add origin URL")
    return branch, target


async def push(conversation: Conversation, checkout: Checkout, actor: Actor, lease: str = "") -> None:
    """With `lease`, it forces, but only while that is the remote's last commit."""
    git, (branch, target) = checkout.git, await target_of(checkout)
    if not (tip := await refs.commit_of(git, "HEAD")):
        raise Refusal("There is no commit to push yet.")
    if lease and not re.fullmatch(r"[0-9a-f]{40,64}", lease):
        raise Refusal("A lease is the full name of a commit.")
    destination = f"refs/heads/{target.branch}"
    options = [f"--force-with-lease={destination}:{lease}"] if lease else []
    if not checkout.record and not await git.ask("config", "--get", f"branch.{branch}.remote"):
        options.append("--set-upstream")
    if (git.folder / ".gitmodules").exists() and not await git.ask("config", "push.recurseSubmodules"):
        options.append("--recurse-submodules=check")
    command = shlex.join(("git", "push", *options, "--", target.remote, f"refs/heads/{branch}:{destination}"))
    # It has no terminal, so git fails where it would ask for a password.
    call = await conversation.run_command(
        "Push", command, await git.for_transcript(), actor=actor, seconds=LONG_SECONDS
    )
    if call.exit_code == 0:
        # git does not keep this for a fork's address, nor in a clone of one branch.
        await git.ask("update-ref", refs.tracking_ref(target), tip)
        if checkout.record:
            await refs.set_push_target(git, branch, target)
        return
    if _BEHIND.search(call.output):
        conversation.forget_shell_output(call.command)
        raise await _rejection(git, target)
    why = (
        "It was stopped."
        if call.exit_code is None
        else login_hint(call.output) or "git, a hook or the remote refused:"
    )
    raise Refusal(f"Nothing was pushed. {why}\n{two_ends(call.output, 300, 900)}".strip())


async def fetch_pushed(git: Git, target: refs.PushTarget) -> str:
    """Gives the ref that now has the remote's side of the branch."""
    await refs.fetch(git, target.remote, f"refs/heads/{target.branch}", ref := refs.tracking_ref(target))
    return ref


async def _rejection(git: Git, target: refs.PushTarget) -> Rejected:
    commit = await refs.commit_of(git, await fetch_pushed(git, target))
    count = int(await git.run("rev-list", "--count", f"HEAD..{commit}"))
    return Rejected(target, commit, await refs.subjects(git, f"HEAD..{commit}"), count)
