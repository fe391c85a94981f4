"""The routes of "Changes": what git shows, and reverting, committing and reviewing it."""

import asyncio
import os
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import unquote_to_bytes

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from tripod.app.branches import drafting, refs
from tripod.app.branches.changes import ChangedFile, GitChanges, TurnChanges
from tripod.app.branches.checkout import BRANCH, UNCOMMITTED, Checkout, NoRepository
from tripod.app.branches.committing import Selection, commit, list_digest
from tripod.app.branches.git import printable
from tripod.app.branches.patches import LARGEST_MEGABYTES
from tripod.app.branches.reverting import revert
from tripod.app.branches.second_opinion import ask_for_review
from tripod.app.conversation.model.changes import Changed
from tripod.app.conversation.model.entries import Message, read_body
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.status import title_from
from tripod.app.safety.undo import Scope, Undo
from tripod.app.store import queries
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web.actions import done, go_to, ready_leg
from tripod.app.web.actors import actor_of
from tripod.app.web.context import context_of, conversation_of
from tripod.app.web.inputs import fields_of, form_of, number_in, text_in
from tripod.app.web.outdated import outdated_lines
from tripod.app.web.render.patches import blocks_of
from tripod.app.web.render.templates import render
from tripod.app.workspace.checkpoints.versions import FileChange

_FILES_A_PAGE, _MOST_AT_ONCE = 25, 1000
_MOST_COMMITS, _MOST_TURNS = 100, 30
_TURN = re.compile(r"turn-(\d{1,15})")
_RANGE = re.compile(r"(\d{1,8})-(\d{1,8})")
_MOST_REVEALED = 50


def _paths(values: Mapping[str, str]) -> list[str]:
    return [os.fsdecode(unquote_to_bytes(part)) for part in text_in(values, "file").split(":")]


@asynccontextmanager
async def _changes(
    request: Request, scope: str, paths: Sequence[str] = ()
) -> AsyncIterator[GitChanges | TurnChanges]:
    context, conversation = context_of(request), await conversation_of(request)
    if turn := _TURN.fullmatch(scope):
        undo = Undo(conversation, context.store, context.safety.checkpointers)
        files = (await undo.changes(Scope(int(turn[1])))).files
        versions = undo.snapshot_registry.of(conversation.project).versions
        yield TurnChanges(context.branches.records.git_in(conversation.project), versions, files)
    else:
        checkout = await context.branches.checkout_of(conversation, reading=True)
        async with checkout.changes(scope, paths) as changes:
            yield changes


async def _page(request: Request, scope: str, start: int) -> tuple[list[ChangedFile], dict[str, object]]:
    """All the files, and what the template needs for some of them."""
    # A page that is being brought up to date asks for as many as it has.
    query = request.query_params
    count = min(max(number_in(query, "count") if "count" in query else 0, _FILES_A_PAGE), _MOST_AT_ONCE)
    async with _changes(request, scope) as changes:
        files, wanted = await changes.files(), query.get("filter", "").strip().casefold()
        matches = [file for file in files if wanted in file.name.casefold()] if wanted else files
        shown = await changes.described(matches[start : start + count])
    project = (await conversation_of(request)).project
    root = changes.git.folder
    return files, {
        "here": f"/c/{request.path_params['id']}",
        "scope": scope,
        "files": [(file, _as_agent_names(root / file.path, project)) for file in shown],
        "start": start,
        "matches": len(matches) if wanted else None,
        "rest": max(len(matches) - start - count, 0),
    }


def _as_agent_names(file: Path, project: Path) -> str:
    return printable(os.path.relpath(file, project))


def _turns(db: ReadTransaction, conversation: str) -> dict[str, str]:
    """By scope: the message that began each turn that changed files, the latest first."""
    turns = {}
    for row in queries.latest_of_kind(db, conversation, "changes", _MOST_TURNS):
        if isinstance(changed := read_body(row), Changed) and changed.files and not changed.deed:
            said = map(read_body, queries.entries_in_turn(db, conversation, row.turn, "user"))
            text = next((body.text for body in said if isinstance(body, Message)), "")
            turns[f"turn-{row.id}"] = f"Turn {row.turn}: {title_from(text)}"
    return turns


async def _overview(checkout: Checkout) -> dict[str, object]:
    git = checkout.git

    async def commits() -> list[str]:
        return await refs.subjects(git, f"{await checkout.fork_point()}..HEAD", most=_MOST_COMMITS)

    names = ("branch", "base", "commits", "operation", "remotes")
    questions = (
        refs.current_branch(git),
        checkout.base(),
        commits(),
        refs.operation_in(git),
        refs.remotes(git),
    )
    overview = dict(zip(names, await asyncio.gather(*questions), strict=True))
    return overview | {
        "submodules": await _dirty_submodules(checkout),
        "is_jj": (git.folder / ".jj").is_dir(),
    }


async def _dirty_submodules(checkout: Checkout) -> list[str]:
    """Only in a task, since looking inside one runs git under that repository's settings."""
    git = checkout.git
    if not (checkout.record and (git.folder / ".gitmodules").exists()):
        return []
    listed = await git.fields("--no-optional-locks", "status", "--porcelain=v2", "-z", "--no-renames")
    return [printable(line.split(" ", 8)[8]) for line in listed if re.match(r"1 .. S.(M.|.U) ", line)]


async def _uncommitted(checkout: Checkout) -> list[ChangedFile]:
    async with checkout.changes(UNCOMMITTED) as changes:
        return await changes.files()


async def pane(request: Request) -> Response:
    context, conversation = context_of(request), await conversation_of(request)
    await context.safety.checkpointers.of(conversation).settled()
    await conversation.save()
    turns = await context.store.read(lambda db: _turns(db, conversation.id))
    values: dict[str, object] = {"chat": conversation.summary, "turns": turns, "shown_at": time.time_ns()}
    scope = request.query_params.get("scope", "")
    try:
        checkout = await context.branches.checkout_of(conversation, reading=True)
    except NoRepository:
        scope = scope if scope in turns else next(iter(turns), "")
        files, page = (
            await _page(request, scope, 0) if scope else ([], {"scope": "", "files": [], "matches": None})
        )
        values |= {"git": None, "record": None, "uncommitted": 0}
    else:
        overview = await _overview(checkout)
        scope = scope or (BRANCH if overview["commits"] else UNCOMMITTED)
        files, page = await _page(request, scope, 0)
        uncommitted = files if scope == UNCOMMITTED else await _uncommitted(checkout)
        overview["branch"] = printable(str(overview["branch"]))
        values |= {"git": overview, "record": checkout.record}
        values |= {"uncommitted": len(uncommitted), "listed": list_digest(uncommitted)}
    values |= {"total": len(files), "agents": context.team.child_conversations.agents()}
    return HTMLResponse(await asyncio.to_thread(render, "changes/pane.html", **values, **page))


async def more_files(request: Request) -> Response:
    query = request.query_params
    _, page = await _page(request, text_in(query, "scope"), number_in(query, "start"))
    return HTMLResponse(await asyncio.to_thread(render, "changes/files.html", **page))


async def _file(changes: GitChanges | TurnChanges, paths: list[str]) -> ChangedFile:
    if not (found := [file for file in await changes.files(paths) if file.paths == paths]):
        raise Refusal("That file no longer has this change.")
    return found[0]


async def file_diff(request: Request) -> Response:
    query = request.query_params
    scope, paths = text_in(query, "scope"), _paths(query)
    async with _changes(request, scope, paths) as changes:
        file = await _file(changes, paths)
        patch = await changes.patch(file)
    ranges = (map(int, found) for found in _RANGE.findall(query.get("revealed", "")))
    revealed = {
        index for first, last in ranges for index in range(first, min(last + 1, first + _MOST_REVEALED))
    }

    def draw() -> str:
        blocks, left_out = blocks_of(file.name, patch, revealed)
        outdated = ""
        if isinstance(changes, TurnChanges):
            outdated = outdated_lines(changes.versions, FileChange(file.path, file.old, file.new))
        return render(
            "changes/diff.html",
            here=f"/c/{request.path_params['id']}",
            scope=scope,
            file=file,
            patch=patch,
            blocks=blocks,
            left_out=left_out,
            outdated=outdated,
            is_split=query.get("layout") == "split",
            largest=LARGEST_MEGABYTES,
        )

    return HTMLResponse(await asyncio.to_thread(draw))


async def image(request: Request) -> Response:
    query = request.query_params
    async with _changes(request, text_in(query, "scope"), paths := _paths(query)) as changes:
        if not (file := await _file(changes, paths)).image_type:
            raise HTTPException(404, "That is not an image.")
        return Response(
            await changes.content(file, old=query.get("side") == "old"), media_type=file.image_type
        )


async def revert_change(request: Request) -> Response:
    context, conversation, form = context_of(request), await conversation_of(request), await form_of(request)
    branches, hunk = (
        context.branches,
        (text_in(form, "patch"), number_in(form, "hunk")) if "hunk" in form else None,
    )

    async def work() -> None:
        async with branches.changing(conversation) as checkout:
            await revert(
                *(conversation, checkout, branches.transactions),
                scope=text_in(form, "scope"),
                paths=_paths(form),
                signature=text_in(form, "signature"),
                hunk=hunk,
            )

    await branches.finish(work())
    (row,) = await context.store.read(lambda db: queries.latest_of_kind(db, conversation.id, "changes", 1))
    return HTMLResponse(
        render("changes/reverted.html", entry=row.id, name=printable(_paths(form)[-1]), hunk=hunk)
    )


async def _selection(request: Request) -> tuple[Selection, dict[str, str]]:
    fields = await fields_of(request)
    form = {name: str(value) for name, value in fields.items()}
    hunks: defaultdict[str, set[int]] = defaultdict(set)
    digests = {}
    for value in fields.getlist("without_hunk"):
        if not (found := re.fullmatch(r"(\S+) (\w+) (\d{1,9})", str(value))):
            raise HTTPException(400, "without_hunk must be a file, a patch and a number.")
        hunks[found[1]].add(int(found[3]))
        digests[found[1]] = found[2]
    selection = Selection(
        form.get("listed", ""),
        frozenset(map(str, fields.getlist("without"))),
        {key: (digests[key], frozenset(numbers)) for key, numbers in hunks.items()},
        frozenset(map(str, fields.getlist("with"))) if form.get("only") else None,
        int(shown) if (shown := form.get("shown_at", "")).isdecimal() and len(shown) < 30 else None,
    )
    return selection, form


async def commit_changes(request: Request) -> Response:
    branches, conversation = context_of(request).branches, await conversation_of(request)
    (selection, form), actor = await _selection(request), await actor_of(request)
    message = form.get("message", "").replace("\r\n", "\n").strip()

    async def work() -> None:
        async with branches.changing(conversation) as checkout:
            await branches.commands.require_trusted_hooks(conversation)
            await commit(conversation, checkout, selection, message, actor)

    await branches.finish(work())
    return done()


async def draft_message(request: Request) -> Response:
    context, conversation = context_of(request), await conversation_of(request)
    selection, _ = await _selection(request)
    files = await _uncommitted(await context.branches.checkout_of(conversation, reading=True))
    chosen = selection.of(files)
    named = (
        "all files"
        if len(chosen) == len(files)
        else "only these files: " + ", ".join(one.name for one in chosen)
    )
    asking = drafting.COMMIT.format(files=named)
    return PlainTextResponse(await drafting.ask_agent(conversation, context.store, asking))


async def review(request: Request) -> Response:
    context, conversation = context_of(request), await conversation_of(request)
    leg = ready_leg(context, text_in(await form_of(request), "agent"))
    checkout = await context.branches.checkout_of(conversation, reading=True)
    return go_to(
        f"/c/{(await ask_for_review(conversation, checkout, context.team.child_conversations, leg)).id}"
    )


_POST = ["POST"]
ROUTES = [
    Route("/c/{id}/changes", pane),
    Route("/c/{id}/changes/files", more_files),
    Route("/c/{id}/changes/diff", file_diff),
    Route("/c/{id}/changes/image", image),
    Route("/c/{id}/changes/revert", revert_change, methods=_POST),
    Route("/c/{id}/changes/commit", commit_changes, methods=_POST),
    Route("/c/{id}/changes/draft", draft_message, methods=_POST),
    Route("/c/{id}/changes/review", review, methods=_POST),
]
