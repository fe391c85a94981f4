"""Uploading the files that go with a message, and reading them back."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, Response

from tripod.app.conversation.conversation import Conversation
from tripod.app.web.context import conversation_of
from tripod.app.web.inputs import number_in, text_in
from tripod.app.web.render.templates import render
from tripod.app.workspace import attachments
from tripod.app.workspace.attachments import Attachment, AttachmentError


async def upload(request: Request) -> Response:
    """The body is the file. The answer is its chip for the tray."""
    conversation, query = await conversation_of(request), request.query_params
    try:
        # The page sends only the size of a file that is too large.
        attachments.check_size(number_in(query, "size") if "size" in query else 0)
        name = await _save(request, conversation.attachments, text_in(query, "name"))
    except AttachmentError as reason:
        raise HTTPException(422, str(reason)) from None
    except OSError as error:
        raise HTTPException(507, f"It could not be saved: {error.strerror}.") from None
    except ClientDisconnect:
        raise HTTPException(400, "The upload was cut short.") from None
    return await _chips(conversation, await attached(conversation, [name]))


async def chips(request: Request) -> Response:
    """For a draft's attachments, after a reload."""
    conversation = await conversation_of(request)
    return await _chips(
        conversation, await attached(conversation, request.query_params.get("names", "").split())
    )


async def download(request: Request) -> Response:
    (file,) = await attached(await conversation_of(request), [request.path_params["name"]])
    if file.is_image:
        return FileResponse(file.path, media_type=file.mime_type)
    # Never shown in the browser, where HTML would run as this page.
    return FileResponse(file.path, media_type=attachments.BINARY, filename=file.name)


async def attached(conversation: Conversation, names: Iterable[str]) -> tuple[Attachment, ...]:
    files = []
    for name in names:
        if not (file := await asyncio.to_thread(attachments.find, conversation.attachments, name)):
            raise HTTPException(404, f"The attachment {name} is missing. Attach it again.")
        files.append(file)
    return tuple(files)


async def _chips(conversation: Conversation, files: tuple[Attachment, ...]) -> Response:
    markup = await asyncio.to_thread(render, "updates/chips.html", conversation=conversation.id, files=files)
    return HTMLResponse(markup)


async def _save(request: Request, folder: Path, name: str) -> str:
    file = await asyncio.to_thread(attachments.create, folder, name)
    try:
        with file:
            async for chunk in request.stream():
                attachments.check_size(file.tell() + len(chunk))
                await asyncio.to_thread(file.write, chunk)
    except BaseException:
        await asyncio.to_thread(Path(file.name).unlink)
        raise
    return Path(file.name).name
