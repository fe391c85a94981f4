"""Reads what a request says, refusing with the cause when it makes no sense."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

_LARGEST_FORM = 16 * 2**20
# An undo has a field for each file, and a snapshot holds up to 200,000.
_MOST_FIELDS = 250_000
_SMALL_FORM = 2**12
_PIECE_BYTES = 2**15
_ESCAPES = re.compile(rb"(?:%[0-9A-Fa-f]{2})++")
_FIELD = re.compile(rb"(?=[^&])([^&=]*)=?([^&]*)")


async def form_of(request: Request) -> dict[str, str]:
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
    # A small request, such as Stop, must not wait for a free thread.
    return _fields(body) if len(body) < _SMALL_FORM else await asyncio.to_thread(_fields, body)


def _fields(body: bytearray) -> dict[str, str]:
    return {
        _unquoted(body, *field.span(1)): _unquoted(body, *field.span(2)) for field in _FIELD.finditer(body)
    }


def _unquoted(body: bytearray, start: int, end: int) -> str:
    """Starlette's parser unquotes with urllib, on the event loop, and needs about 80 times a text's size."""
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
