"""The arguments of the commands that are for use from the shell."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tripod.app.cli.home import Home
from tripod.app.settings.approvals import Approvals

_MINUTES = {"m": 1, "h": 60, "d": 24 * 60, "w": 7 * 24 * 60}


def _ask(words: list[str]) -> int:
    parser = _parser("ask", "Ask an agent in this folder, and print its answer. Piped input follows TEXT.")
    parser.add_argument("text", nargs="*", metavar="TEXT")
    parser.add_argument("--agent", default="", metavar="NAME", help="needed when there are several")
    earlier = parser.add_mutually_exclusive_group()
    earlier.add_argument(
        "-c", "--continue", dest="continues", action="store_true", help="in this folder's latest conversation"
    )
    earlier.add_argument("-r", "--resume", metavar="ID-OR-TITLE", help="in that conversation")
    earlier.add_argument(
        "--branch", type=_name, metavar="NAME", help="on that branch, in a worktree of its own"
    )
    parser.add_argument(
        "--base", type=_name, metavar="REF", help="where a new branch begins (default: this one)"
    )
    parser.add_argument(
        "--approvals",
        type=str.lower,
        choices=list(map(str, Approvals)),
        metavar="VALUE",
        help=f"for this conversation, from now on: {', '.join(Approvals)}",
    )
    # Parsing of intermixed arguments forgets a "--".
    dashes = words.index("--") if "--" in words else len(words)
    given = parser.parse_intermixed_args(words[:dashes])
    text = " ".join(given.text + words[dashes + 1 :])
    if given.base and not given.branch:
        parser.error("--base needs --branch")

    from tripod.app.cli.ask import AskOptions, ask

    return ask(
        _home(),
        AskOptions(
            text,
            given.agent,
            given.continues,
            given.resume,
            given.json,
            given.branch or "",
            given.base or "",
            given.approvals or "",
        ),
    )


def _list(words: list[str]) -> int:
    given = _filtering_parser("list", "List the conversations, the latest first.", None).parse_args(words)

    from tripod.app.cli.choosing import folder
    from tripod.app.cli.reading import list_conversations

    project = given.project and folder(given.project)
    return list_conversations(_home(), given.agent, project, given.limit, given.json)


def _search(words: list[str]) -> int:
    parser = _filtering_parser("search", "Search all titles, messages and tool calls.", 50)
    parser.add_argument("text", nargs="+", metavar="TEXT", help="put -- before text that starts with a dash")
    given = parser.parse_args(words)

    from tripod.app.cli.choosing import folder
    from tripod.app.cli.reading import search

    project = given.project and folder(given.project)
    return search(_home(), " ".join(given.text), given.agent, project, given.limit, given.json)


def _export(words: list[str]) -> int:
    parser = _parser("export", "Print a whole conversation as Markdown.")
    parser.add_argument("id", metavar="ID", help="an ID, the start of one, or a title")
    given = parser.parse_args(words)

    from tripod.app.cli.reading import export

    return export(_home(), given.id, given.json)


def _audit(words: list[str]) -> int:
    parser = _filtering_parser("audit", "Show what agents asked to do, who decided, and how it ended.", None)
    parser.add_argument("--conversation", default="", metavar="ID", help="an ID, or the start of one")
    parser.add_argument("--since", type=_moment, metavar="WHEN", help="such as 2h, 7d or 2026-03-01")
    parser.add_argument("--decision", choices=("allowed", "refused", "withdrawn", "unasked"))
    deciders = ("user", "program", "unknown", "rule", "guard", "agent", "tripod")
    parser.add_argument("--by", choices=deciders, help="who decided")
    parser.add_argument("text", nargs="?", default="", metavar="TEXT", help="part of a command, path or tool")
    given = parser.parse_args(words)

    from tripod.app.cli.audit import Filters, audit
    from tripod.app.cli.choosing import folder

    project = given.project and folder(given.project)
    filters = Filters(
        given.agent, project, given.conversation, given.since, given.decision, given.by, given.text
    )
    return audit(_home(), filters, given.limit, given.json)


def _trust(words: list[str]) -> int:
    parser = ArgumentParser(
        "tripod trust",
        description="Let agents run what a folder supplies now: hooks, plugins, extensions and MCP servers.",
    )
    parser.add_argument("project", nargs="?", default=".", metavar="DIR", help="the folder (default: here)")
    parser.add_argument("--revoke", action="store_true", help="end the trust instead")
    given = parser.parse_args(words)

    from tripod.app.cli.choosing import folder
    from tripod.app.cli.trust import trust

    return trust(_home(), Path(folder(given.project)), given.revoke)


def _moment(text: str) -> datetime:
    try:
        if span := re.fullmatch(r"(\d+)([mhdw])", text):
            return datetime.now(UTC) - timedelta(minutes=int(span[1]) * _MINUTES[span[2]])
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ArgumentTypeError(
            f"{text} is neither a span such as 2h nor a date such as 2026-03-01"
        ) from None


def _parser(name: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"tripod {name}", description=description)
    parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _filtering_parser(name: str, description: str, limit: int | None) -> ArgumentParser:
    parser = _parser(name, description)
    parser.add_argument("--agent", default="", metavar="NAME", help="only those with this agent")
    parser.add_argument("--project", default="", metavar="DIR", help="only those in this folder")
    parser.add_argument("--limit", type=_count, default=limit, metavar="N", help=f"default: {limit or 'all'}")
    return parser


def _name(text: str) -> str:
    if not text.strip():
        raise ArgumentTypeError("the name is empty")
    return text


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 10**9):
        raise ArgumentTypeError(f"{text} is not a number from 1 to 999999999")
    return int(text)


def _home() -> Home:
    return Home.from_environment(os.environ)


COMMANDS: dict[str, Callable[[list[str]], int]] = {
    "ask": _ask,
    "list": _list,
    "search": _search,
    "export": _export,
    "audit": _audit,
    "trust": _trust,
}
