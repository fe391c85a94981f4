"""Lists what a Tripod offers to programs, one item a line.

`python -m features.support.interface > features/support/releases/VERSION.txt` records a release.
"""

import inspect
import io
import pkgutil
import re
from contextlib import redirect_stdout, suppress
from importlib import import_module

import tripod.legs
from tripod.app.cli import main
from tripod.app.web.app import ROUTES
from tripod.app.web.assets import PREFIX


def commands():
    for command in ("", *main._COMMANDS):
        with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
            main.main([*command.split(), "--help"])
        options = printed.getvalue().partition("\n\n")[0]
        yield from (f"tripod {command} {flag}" for flag in re.findall(r"(?<![\w-])--?[a-z][a-z-]*", options))


def routes():
    for route in ROUTES:
        path = re.sub(r"\{.*?\}", "{}", route.path.replace(PREFIX, "/static/{}"))
        yield from (f"{method} {path}" for method in getattr(route, "methods", {"SOCKET"}) - {"HEAD"})


def _parameters(name, target):
    """With their places, since a caller may pass them in order."""
    with suppress(TypeError, ValueError):
        for place, parameter in enumerate(inspect.signature(target).parameters.values()):
            at = "*" if parameter.kind is parameter.KEYWORD_ONLY else place
            optional = "" if parameter.default is parameter.empty else " optional"
            yield f"{name}({at} {parameter.name}){optional}"


def legs():
    yield from (f"tripod.legs.{name}" for name in tripod.legs.__all__)
    for found in pkgutil.walk_packages(tripod.legs.__path__, "tripod.legs."):
        module = import_module(found.name)
        for name, value in vars(module).items():
            is_defined_here = getattr(value, "__module__", None) == found.name
            is_offered = is_defined_here or name.isupper() or name in getattr(module, "__all__", ())
            if name.startswith("_") or not is_offered:
                continue
            yield (full := f"{found.name}.{name}")
            if inspect.isclass(value):
                members = {*dir(value), *vars(value)}
                yield from (f"{full}.{member}" for member in members if not member.startswith("_"))
            if inspect.isfunction(value) or hasattr(value, "__dataclass_fields__"):
                yield from _parameters(full, value)


def interface():
    return sorted({*commands(), *routes(), *legs()})


if __name__ == "__main__":
    print("\n".join(interface()))
