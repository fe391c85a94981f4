"""The Settings page. It changes only plain values: never a program, a command or an address to open."""

from collections.abc import Callable
from functools import reduce

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripod.app.settings.editor import KNOWN_EDITORS
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.sandbox import SandboxSettings
from tripod.app.settings.settings import Settings
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.web.actors import actor_of
from tripod.app.web.context import AppContext, context_of
from tripod.app.web.inputs import form_of, text_in


def _switch(text: str) -> bool:
    if text not in ("", "true", "false"):
        raise SettingsError("Give true or false.")
    return text == "true"


def _seconds(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise SettingsError("Give a number of seconds, such as 600.") from None
    return int(number) if number.is_integer() else number


def _editor(text: str) -> str:
    if text not in KNOWN_EDITORS:
        raise SettingsError("Any other editor is set in config.toml.")
    return text


def _lines(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


_READERS: dict[str, Callable[[str], object]] = {
    **{name: _switch for name, field in Settings.model_fields.items() if field.annotation is bool},
    **{f"sandbox.{name}": _lines for name in SandboxSettings.model_fields},
    "approvals": str,
    "editor": _editor,
    "sleep_after": _seconds,
}


def page_values(context: AppContext, db: ReadTransaction) -> dict[str, object]:
    return {"settings": context.settings, "editors": KNOWN_EDITORS}


def _shown(settings: Settings, key: str) -> str:
    value = reduce(getattr, key.split("."), settings)
    return " ".join(value) if isinstance(value, list) else str(value).lower()


async def change(request: Request) -> Response:
    context, form = context_of(request), await form_of(request)
    if (key := text_in(form, "key")) not in _READERS:
        raise HTTPException(400, f"{key} cannot be set from the page. Edit {context.config_file.path}.")
    actor, old = await actor_of(request), _shown(context.settings, key)
    try:
        await context.config_file.change(key, _READERS[key](form.get("value", "")))
    except SettingsError as error:
        raise HTTPException(400, str(error)) from None
    if (new := _shown(context.settings, key)) != old:
        context.safety.audit.setting_changed(key, old, new, actor, project=str(context.project))
    return Response(status_code=204)


ROUTES = [Route("/settings", change, methods=["POST"])]
