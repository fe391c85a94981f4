"""Loads the MCP SDK's low-level server without the rest of its package.

The packages' own `__init__`s bring in the client, a second server and their cryptography, which would
hold 12 MB for as long as Tripod runs.
"""

import importlib
import importlib.util
import sys
from types import ModuleType


def server_module() -> ModuleType:
    for package in ("mcp", "mcp.server"):
        if package not in sys.modules:
            _defer(package)
    return importlib.import_module("tripod.app.team.mcp_server")


def _defer(name: str) -> None:
    """Its modules can be imported. Its `__init__` runs once a plugin, say, asks for one of its names."""
    found = importlib.util.find_spec(name)
    assert found
    package = sys.modules[name] = importlib.util.module_from_spec(found)

    def complete(attribute: str) -> object:
        assert found.loader
        del vars(package)["__getattr__"]
        found.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = complete
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, package)
