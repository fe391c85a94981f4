"""The parts of an entry that are too large to send until the user asks for them."""

import asyncio
import base64
import binascii

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from tripod.app.conversation.model.entries import Body, Message, Prose, Tool, read_body
from tripod.app.web.context import context_of
from tripod.app.web.inputs import number_in
from tripod.app.web.render.templates import render


async def text(request: Request) -> Response:
    if not isinstance(prose := await _body(request), Prose):
        raise HTTPException(404, "There is no such message.")
    return PlainTextResponse(prose.text)


async def whole_output(request: Request) -> Response:
    id, entry = request.path_params["id"], request.path_params["entry"]
    context, body, output = context_of(request), await _body(request), None
    if isinstance(body, Message):
        output = "\n\n".join(body.context)
    elif (
        isinstance(body, Tool)
        and body.ended is None
        and (conversation := await context.conversations.get(id))
    ):
        output = conversation.output_so_far(entry)
        if output is None:
            # It has ended just now.
            await conversation.save()
    if output is None:
        output = await context.store.read(lambda db: db.bulk(id, entry))
    if output is None:
        raise HTTPException(404, "That output was not kept.")
    return HTMLResponse(await asyncio.to_thread(render, "updates/output.html", output=output))


async def whole_diff(request: Request) -> Response:
    file = number_in(request.query_params, "file")
    if not isinstance(tool := await _body(request), Tool):
        raise HTTPException(404, "There is no such tool call.")
    return HTMLResponse(await asyncio.to_thread(render, "updates/diff.html", call=tool.call, file=file))


async def image(request: Request) -> Response:
    id, entry, number = (request.path_params[name] for name in ("id", "entry", "number"))
    if not (found := await context_of(request).store.read(lambda db: db.image(id, entry, number))):
        raise HTTPException(404, "There is no such image.")
    mime_type, data = found
    try:
        return Response(await asyncio.to_thread(base64.b64decode, data), media_type=mime_type)
    except (binascii.Error, ValueError):
        raise HTTPException(422, "The agent sent an image that is not valid base64.") from None


async def _body(request: Request) -> Body | None:
    id, entry = request.path_params["id"], request.path_params["entry"]
    row = await context_of(request).store.read(lambda db: db.entry(id, entry))
    return await asyncio.to_thread(read_body, row) if row else None
