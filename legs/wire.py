"""Lenient reading of frames: a field that is missing or of the wrong type reads as empty."""

import json
from typing import Any

Json = dict[str, Any]
_LARGEST_NUMBER = 1e14


def object_in(text: str) -> Json:
    try:
        return object_at(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def value_at(frame: object, *path: str) -> Any:
    for key in path:
        if not isinstance(frame, dict):
            return None
        frame = frame.get(key)
    return frame


def text_at(frame: object, *path: str) -> str:
    value = value_at(frame, *path)
    return value if isinstance(value, str) else ""


def integer_at(frame: object, *path: str) -> int | None:
    value = value_at(frame, *path)
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def number_at(frame: object, *path: str) -> float | None:
    """Only one that could be a cost, a share or a time: not negative, and not absurdly large."""
    value = value_at(frame, *path)
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and 0 <= value < _LARGEST_NUMBER else None


def object_at(frame: object, *path: str) -> Json:
    value = value_at(frame, *path)
    return value if isinstance(value, dict) else {}


def objects_at(frame: object, *path: str) -> list[Json]:
    value = value_at(frame, *path)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
