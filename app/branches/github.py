"""Pull requests and issues, through the user's gh."""

import json
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from tripod.app.branches.git import NETWORK_SECONDS, CommandError, Git
from tripod.app.branches.record import PullRequestState
from tripod.app.conversation.model.errors import Refusal
from tripod.app.text import two_ends
from tripod.legs.wire import Json, integer_at, objects_at, text_at, value_at

_FIELDS = (
    "number,url,title,state,isDraft,author,baseRefName,headRefName,headRefOid,headRepository,"
    "headRepositoryOwner,isCrossRepository,reviewDecision,statusCheckRollup,reviews,comments"
)
_THREADS = """query ReviewThreads($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(last: 100) { nodes {
    isResolved isOutdated path line originalLine comments(first: 50) { nodes { author { login } body url } }
  } } } }
}"""
_PASSED = ("SUCCESS", "NEUTRAL", "SKIPPED")
_RUNNING = ("", "PENDING", "EXPECTED")
_LOG_HEAD, _LOG_TAIL = 2000, 12_000


@dataclass(frozen=True)
class Check:
    name: str
    # "passed", "failed" or "running".
    outcome: str
    url: str


@dataclass(frozen=True)
class Comment:
    author: str
    text: str
    url: str = ""
    # For one on the code: the file and line.
    place: str = ""


@dataclass(frozen=True)
class PullRequest:
    summary: PullRequestState
    title: str
    author: str
    base: str
    branch: str
    # OWNER/NAME, if its branch is in another repository.
    fork: str
    checks: list[Check]
    comments: list[Comment]


def has_gh(git: Git) -> bool:
    return shutil.which("gh", path=git.environment.get("PATH", os.defpath)) is not None


def number_in(text: str, kind: str) -> str:
    """A number or an address, as gh takes it."""
    if number := re.fullmatch(r"#?(\d{1,9})", text := text.strip()):
        return number[1]
    if address := re.match(r"https?://[^\s?#]+/(pull|issues|merge_requests)/\d{1,9}", text):
        return address[0]
    raise Refusal(f"Give the {kind}'s number, such as 12, or its address.")


async def gh(git: Git, *arguments: str, input: str = "") -> str:
    if not has_gh(git):
        raise CommandError("This needs GitHub's gh, which was not found. Get it from cli.github.com.")
    plain = git.with_variables(NO_COLOR="1", CLICOLOR_FORCE="", GH_FORCE_TTY="", GH_PAGER="")
    output = await plain.output(*arguments, input=input.encode(), seconds=NETWORK_SECONDS, program="gh")
    return output.decode(errors="replace")


async def _gh_json(git: Git, *arguments: str) -> Json:
    with suppress(ValueError):
        if isinstance(answer := json.loads(await gh(git, *arguments)), dict):
            return answer
    raise CommandError("gh gave an answer that Tripod cannot read.")


async def find_pull_request(git: Git, selector: str) -> PullRequest | None:
    """By a number, an address or a branch."""
    try:
        found = await _gh_json(git, "pr", "view", "--json", _FIELDS, "--", selector)
    except CommandError as error:
        if "no pull requests found" in str(error):
            return None
        raise
    checks = list(map(_check, objects_at(found, "statusCheckRollup")))
    outcomes, state = {check.outcome for check in checks}, text_at(found, "state").lower()
    summary = PullRequestState(
        integer_at(found, "number") or 0,
        _link(text_at(found, "url")),
        "draft" if state == "open" and found.get("isDraft") else state,
        text_at(found, "headRefOid"),
        next((outcome for outcome in ("failed", "running", "passed") if outcome in outcomes), ""),
        text_at(found, "reviewDecision") == "CHANGES_REQUESTED",
    )
    fork = f"{text_at(found, 'headRepositoryOwner', 'login')}/{text_at(found, 'headRepository', 'name')}"
    said = (*objects_at(found, "reviews"), *objects_at(found, "comments"))
    return PullRequest(
        summary,
        text_at(found, "title"),
        text_at(found, "author", "login"),
        text_at(found, "baseRefName"),
        text_at(found, "headRefName"),
        fork if found.get("isCrossRepository") else "",
        checks,
        [_comment(one) for one in said if text_at(one, "body").strip() and not one.get("isMinimized")],
    )


async def open_threads(git: Git, request: PullRequestState) -> list[Comment]:
    """The comments on the code that are not resolved."""
    address = urlsplit(request.url)
    owner, name = (*address.path.strip("/").split("/"), "")[:2]
    answer = await _gh_json(
        git,
        *("api", "graphql", "--hostname", address.netloc, "-f", f"query={_THREADS}"),
        *("-f", f"owner={owner}", "-f", f"name={name}", "-F", f"number={request.number}"),
    )
    threads = objects_at(answer, "data", "repository", "pullRequest", "reviewThreads", "nodes")
    return [
        _comment(comment, _place(thread))
        for thread in threads
        if not thread.get("isResolved")
        for comment in objects_at(thread, "comments", "nodes")
    ]


async def failure_log(git: Git, url: str) -> str:
    """Empty unless it is a job of GitHub Actions whose log can be had."""
    if job := re.fullmatch(r"https?://([^/]+/[^/]+/[^/]+)/actions/runs/\d+/jobs?/(\d+).*", url):
        with suppress(CommandError):
            log = await gh(git, "run", "view", "--repo", job[1], "--job", job[2], "--log-failed")
            return two_ends(log, _LOG_HEAD, _LOG_TAIL)
    return ""


async def is_users_own(git: Git, request: PullRequest) -> bool:
    host = urlsplit(request.summary.url).netloc
    with suppress(CommandError):
        query = "query=query UserCurrent { viewer { login } }"
        answer = await _gh_json(git, "api", "graphql", "--hostname", host, "-f", query)
        return bool(request.author) and text_at(answer, "data", "viewer", "login") == request.author
    return False


async def issue_as_prompt(git: Git, text: str) -> str:
    selector = number_in(text, "issue")
    issue = await _gh_json(git, "issue", "view", "--json", "number,title,body,url,comments", "--", selector)
    heading = f"{text_at(issue, 'title')} (#{value_at(issue, 'number')})\n{text_at(issue, 'url')}"
    comments = (
        f"{one.author} commented:\n{one.text}" for one in map(_comment, objects_at(issue, "comments"))
    )
    return "\n\n".join(filter(None, (heading, text_at(issue, "body").strip(), *comments))).replace(
        "\r\n", "\n"
    )


def _check(found: Json) -> Check:
    result = text_at(found, "conclusion") or text_at(found, "state")
    return Check(
        text_at(found, "name") or text_at(found, "context"),
        "passed" if result in _PASSED else "running" if result in _RUNNING else "failed",
        _link(text_at(found, "detailsUrl") or text_at(found, "targetUrl")),
    )


def _comment(found: Json, place: str = "") -> Comment:
    author = text_at(found, "author", "login") or "Someone"
    return Comment(author, text_at(found, "body").strip(), _link(text_at(found, "url")), place)


def _place(thread: Json) -> str:
    line = integer_at(thread, "line") or integer_at(thread, "originalLine")
    return (
        text_at(thread, "path")
        + f":{line}" * bool(line)
        + " (since changed)" * bool(thread.get("isOutdated"))
    )


def _link(url: str) -> str:
    """A check's address is whatever its service said."""
    return url if url.startswith(("https://", "http://")) else ""
