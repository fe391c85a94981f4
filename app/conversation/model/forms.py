"""An elicitation's schema as a form, and a filled-in form as its answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tripod.app.conversation.model.errors import Refusal
from tripod.legs.wire import Json, object_at, objects_at, text_at, value_at

_LOWER_BOUNDS, _UPPER_BOUNDS = ("minimum", "minLength", "minItems"), ("maximum", "maxLength", "maxItems")
_UNITS = {"string": " characters", "array": " choices"}


@dataclass(frozen=True)
class Alternative:
    value: str
    title: str
    description: str = ""


@dataclass(frozen=True)
class Field:
    key: str
    title: str
    description: str
    # The schema's own: string, number, integer, boolean or array.
    type: str
    alternatives: tuple[Alternative, ...]
    required: bool
    least: float | None
    most: float | None
    # The default while the form is open, and the answer afterwards.
    values: tuple[str, ...]


@dataclass(frozen=True)
class Form:
    message: str
    fields: tuple[Field, ...]


def read_form(params: Json) -> Form:
    schema = object_at(params, "requestedSchema")
    required = _texts(schema.get("required"))
    properties = object_at(schema, "properties")
    fields = (_field(key, object_at(properties, key), key in required) for key in properties)
    return Form(text_at(params, "message"), tuple(fields))


def fill(form: Form, typed: Mapping[str, str]) -> tuple[Form, Json]:
    """Field N is typed under `fN`, and its checkboxes under `fN.M`. Refuses an answer that does not fit."""
    fields = []
    for number, field in enumerate(form.fields):
        values = (value for name, value in typed.items() if name.partition(".")[0] == f"f{number}")
        fields.append(replace(field, values=tuple(value for value in values if value.strip())))
    if missing := next((field for field in fields if field.required and not field.values), None):
        raise Refusal(f"{missing.title} needs an answer.")
    return Form(form.message, tuple(fields)), {field.key: _answer(field) for field in fields if field.values}


def _field(key: str, schema: Json, required: bool) -> Field:
    kind = text_at(schema, "type") or "string"
    choices = object_at(schema, "items") if kind == "array" else schema
    alternatives = [
        Alternative(
            text_at(item, "const"),
            text_at(item, "title") or text_at(item, "const"),
            text_at(item, "description"),
        )
        for item in objects_at(choices, "oneOf") + objects_at(choices, "anyOf")
    ] or [Alternative(value, value) for value in _texts(choices.get("enum"))]
    if kind == "boolean":
        alternatives = [Alternative("true", "Yes"), Alternative("false", "No")]
    title, description = text_at(schema, "title") or key, text_at(schema, "description")
    least, most = (_bound(schema, names) for names in (_LOWER_BOUNDS, _UPPER_BOUNDS))
    return Field(
        key,
        title,
        description,
        kind,
        tuple(alternatives),
        required,
        least,
        most,
        _texts(schema.get("default")),
    )


def _texts(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [] if value is None else [value]
    return tuple(str(item).lower() if isinstance(item, bool) else str(item) for item in items)


def _bound(schema: Json, names: tuple[str, ...]) -> float | None:
    bounds = (value_at(schema, name) for name in names)
    return next((float(bound) for bound in bounds if isinstance(bound, int | float)), None)


def _answer(field: Field) -> object:
    if field.alternatives and not set(field.values) <= {option.value for option in field.alternatives}:
        raise Refusal(f"{field.title} must be one of the choices.")
    first = field.values[0]
    match field.type:
        case "boolean":
            return first == "true"
        case "array":
            _check_bounds(field, len(field.values))
            return list(field.values)
        case "number" | "integer":
            number = _number(field, first)
            _check_bounds(field, number)
            return number
        case _:
            _check_bounds(field, len(first))
            return first


def _number(field: Field, text: str) -> float:
    try:
        number = int(text) if field.type == "integer" else float(text)
        if math.isfinite(number):
            return number
    except (ValueError, OverflowError):
        pass
    raise Refusal(f"{field.title} must be a {'whole ' if field.type == 'integer' else ''}number.")


def _check_bounds(field: Field, size: float) -> None:
    unit = _UNITS.get(field.type, "")
    if field.least is not None and size < field.least:
        raise Refusal(f"{field.title} must be at least {field.least:g}{unit}.")
    if field.most is not None and size > field.most:
        raise Refusal(f"{field.title} must be at most {field.most:g}{unit}.")
