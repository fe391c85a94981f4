"""A session's settings (model, mode, effort), from either of the two ways that ACP reports them."""

from dataclasses import dataclass, replace

from tripod.legs.wire import Json, object_at, objects_at, text_at


@dataclass(frozen=True)
class Value:
    id: str
    name: str
    description: str = ""


@dataclass(frozen=True)
class Option:
    id: str
    name: str
    category: str
    current: str
    values: tuple[Value, ...]
    method: str = "session/set_config_option"

    @property
    def current_name(self) -> str:
        return next((value.name for value in self.values if value.id == self.current), self.current)

    def label(self, value: Value) -> str:
        """Says which option a value belongs to, where a bare "Off" or "High" would not."""
        short = value.name.removesuffix(" (recommended)")
        name = short.lower()
        clear = self.category in ("model", "mode") and not name.startswith("default")
        return short if clear or name.startswith(self.name.lower()) else f"{self.name}: {short}"

    def setting(self, value: str) -> Json:
        """The parameters of `method` that choose this value."""
        if self.method == "session/set_config_option":
            return {"configId": self.id, "value": value}
        return {f"{self.id}Id": value}


def read_options(frame: Json) -> tuple[Option, ...]:
    selects = [option for option in objects_at(frame, "configOptions") if option.get("type") == "select"]
    if selects:
        return tuple(map(_config_option, selects))
    older = (_older_option(object_at(frame, f"{id}s"), id) for id in ("model", "mode"))
    return tuple(option for option in older if option.values)


def with_current(options: tuple[Option, ...], id: str, value: str) -> tuple[Option, ...]:
    return tuple(replace(option, current=value) if option.id == id else option for option in options)


def in_category(options: tuple[Option, ...], category: str) -> Option | None:
    return next((option for option in options if option.category == category), None)


def _config_option(option: Json) -> Option:
    listed = objects_at(option, "options")
    ungrouped = (value for item in listed for value in objects_at(item, "options") or [item])
    id = text_at(option, "id")
    return Option(
        id,
        text_at(option, "name") or id,
        text_at(option, "category") or id,
        text_at(option, "currentValue"),
        tuple(_value(value, "value") for value in ungrouped if text_at(value, "value")),
    )


def _older_option(state: Json, id: str) -> Option:
    name = id.title()
    values = tuple(
        _value(value, "id" if "id" in value else "modelId")
        for value in objects_at(state, f"available{name}s")
    )
    return Option(id, name, id, text_at(state, f"current{name}Id"), values, f"session/set_{id}")


def _value(value: Json, key: str) -> Value:
    return Value(
        text_at(value, key), text_at(value, "name") or text_at(value, key), text_at(value, "description")
    )
