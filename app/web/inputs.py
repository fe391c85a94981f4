"""Reads what a request says, refusing with the cause when it makes no sense."""

import asyncio
import re
import string
from collections.abc import AsyncGenerator, Mapping
from pathlib import Path
from urllib.parse import quote_from_bytes

from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.formparsers import FormParser
from starlette.requests import ClientDisconnect, Request

_LARGEST_FORM = 16 * 2**20
# An undo has a field for each file, and a snapshot holds up to 200,000.
_MOST_FIELDS = 250_000
# Starlette unquotes a field whole, on the event loop. A million CJK characters took it 2.7 s and 700 MB.
_LARGEST_FOR_STARLETTE = 2**16
_PIECE_BYTES = 2**15
_ESCAPES = re.compile(rb"(?:%[0-9A-Fa-f]{2})++")
_FIELD = re.compile(rb"(?=[^&])([^&=]*)=?([^&]*)")


async def form_of(request: Request) -> dict[str, str]:
    """Of a repeated field, the last."""
    return {name: str(value) for name, value in (await fields_of(request)).items()}


async def fields_of(request: Request) -> FormData:
    body = await _body_of(request)
    if len(body) > _LARGEST_FOR_STARLETTE:
        return await asyncio.to_thread(_large_form, body)

    async def escaped() -> AsyncGenerator[bytes, None]:
        # `curl -d` sends UTF-8 as it is, which Starlette would read as Latin-1.
        yield quote_from_bytes(body, string.printable).encode()

    limit = 3 * _LARGEST_FOR_STARLETTE
    return await FormParser(request.headers, escaped(), max_fields=limit, max_part_size=limit).parse()


async def _body_of(request: Request) -> bytearray:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > _LARGEST_FORM:
                limit = _LARGEST_FORM // 2**20
                raise HTTPException(413, f"That is too large to send: the limit is {limit} MB.")
    except ClientDisconnect:
        raise HTTPException(400, "The request was cut short.") from None
    if body.count(b"&") >= _MOST_FIELDS:
        raise HTTPException(413, f"That is too large to send: the limit is {_MOST_FIELDS:,} fields.")
    return body


def _large_form(body: bytearray) -> FormData:
    fields = _FIELD.finditer(body)
    return FormData([(_unquoted(body, *one.span(1)), _unquoted(body, *one.span(2))) for one in fields])


def _unquoted(body: bytearray, start: int, end: int) -> str:
    text = bytearray()
    # Between pieces, other threads get a turn.
    while start < end:
        stop = min(start + _PIECE_BYTES, end)
        if stop < end and (escape := body.rfind(b"%", stop - 2, stop)) >= 0:
            stop = escape
        text += _ESCAPES.sub(_escaped_bytes, body[start:stop].replace(b"+", b" "))
        start = stop
    return text.decode(errors="replace")


def _escaped_bytes(run: re.Match[bytes]) -> bytes:
    return bytes.fromhex(run[0].replace(b"%", b"").decode())


def text_in(values: Mapping[str, str], name: str) -> str:
    if not (text := values.get(name, "")).strip():
        raise HTTPException(400, f"The request has no {name}.")
    return text


def number_in(values: Mapping[str, str], name: str) -> int:
    text = text_in(values, name)
    if not (text.isascii() and text.isdigit() and len(text) < 18):
        raise HTTPException(400, f"{name} must be a whole number.")
    return int(text)


async def project_in(values: Mapping[str, str], default: Path) -> Path:
    return await asyncio.to_thread(_folder, values["project"]) if values.get("project") else default


def _folder(text: str) -> Path:
    try:
        folder = Path(text).expanduser()
        if folder.is_absolute() and folder.is_dir():
            return folder.resolve()
    except (OSError, RuntimeError, ValueError):
        pass
    raise HTTPException(404, f"There is no folder at {text}.")
