"""Reads what a request says, refusing with the cause when it makes no sense."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qsl

from starlette.exceptions import HTTPException
from starlette.requests import Request

_LARGEST_FORM = 16 * 2**20


async def form_of(request: Request) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > _LARGEST_FORM:
            raise HTTPException(413, f"That is too large to send: the limit is {_LARGEST_FORM // 2**20} MB.")
    return dict(await asyncio.to_thread(parse_qsl, body.decode(errors="replace"), keep_blank_values=True))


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
