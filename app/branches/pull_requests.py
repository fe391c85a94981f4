"""Opens, finds and merges the pull request of a checkout's branch."""

from dataclasses import dataclass

from tripod.app.branches import github, refs
from tripod.app.branches.checkout import Checkout
from tripod.app.branches.forges import Forge, forge_of
from tripod.app.branches.git import CommandError
from tripod.app.branches.merging import Method
from tripod.app.branches.pushing import target_of
from tripod.app.conversation.model.errors import Refusal


@dataclass(frozen=True)
class Destination:
    target: refs.PushTarget
    # The branch to merge into, without a remote's name.
    base: str
    forge: Forge | None
    existing: github.PullRequest | None = None
    # Why gh cannot be used.
    obstacle: str = ""


async def destination_of(checkout: Checkout) -> Destination:
    git, (_, target) = checkout.git, await target_of(checkout)
    named, known = (
        await refs.base_named(git, await checkout.base()),
        checkout.record and checkout.record.pull_request,
    )
    base = named.branch or (await refs.base_named(git, await refs.default_branch(git))).branch
    if base == target.branch and named.remote in ("", target.remote) and not known:
        raise Refusal(f"This is {base} itself. A pull request needs a branch of its own.")
    forge = await forge_of(git, target.remote)
    if forge and not forge.may_be_github:
        return Destination(target, base, forge, obstacle=f"{forge.host} is not GitHub.")
    selector = known.url if known and known.is_open else await _head(checkout, target)
    # gh would take such a branch's name for a pull request's number.
    if selector.removeprefix("#").isdecimal():
        selector = f"{forge.url.split('/')[3] if forge else target.remote}:{selector}"
    try:
        found = await github.find_pull_request(git, selector)
    except CommandError as error:
        return Destination(target, base, forge, obstacle=str(error))
    return Destination(target, base, forge, found)


async def create(
    checkout: Checkout, where: Destination, title: str, body: str, *, draft: bool
) -> github.PullRequest:
    """The branch has been pushed."""
    git = checkout.git
    options = [f"--title={title}", "--body-file=-", f"--head={await _head(checkout, where.target)}"]
    options += [f"--base={where.base}"] * bool(where.base) + ["--draft"] * draft
    try:
        url = (await github.gh(git, "pr", "create", *options, input=body)).strip().rpartition("\n")[2]
    except CommandError as error:
        raise Refusal(f"The branch was pushed, but gh could not open the pull request.\n{error}") from None
    if not (found := await github.find_pull_request(git, url)):
        raise Refusal(f"It was opened as {url}, but gh cannot read it.")
    return found


async def merge(checkout: Checkout, url: str, method: Method, tip: str) -> github.PullRequest:
    """Only if `tip` is its last commit."""
    git = checkout.git
    if not (before := await github.find_pull_request(git, url)) or not before.summary.is_open:
        raise Refusal("That pull request is no longer open.")
    if before.summary.head != tip:
        raise Refusal(
            "The pull request and this branch end at different commits. Push, or bring its commits in."
        )
    try:
        await github.gh(git, "pr", "merge", f"--{method}", f"--match-head-commit={tip}", "--", url)
    except CommandError as error:
        raise Refusal(f"The pull request was not merged.\n{error}") from None
    return await github.find_pull_request(git, url) or before


async def _head(checkout: Checkout, target: refs.PushTarget) -> str:
    """With several remotes, the branch may be in a fork, which gh knows by its owner."""
    forge = await forge_of(checkout.git, target.remote)
    is_fork = target.remote != "upstream" and "upstream" in await refs.remotes(checkout.git)
    return f"{forge.url.split('/')[3]}:{target.branch}" if forge and is_fork else target.branch
