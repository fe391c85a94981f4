"""Loads the ACP SDK's connection without the rest of its package.

`import acp` builds every schema model, which takes most of a second and which Tripod, reading frames
leniently, never uses.
"""

import importlib
import importlib.util
import sys
from functools import cache
from types import ModuleType

_ALIAS = "_tripod_acp"


@cache
def connection_module() -> ModuleType:
    found = importlib.util.find_spec("acp")
    assert found
    assert found.submodule_search_locations
    package = ModuleType(_ALIAS)
    package.__path__ = list(found.submodule_search_locations)
    sys.modules.setdefault(_ALIAS, package)
    return importlib.import_module(f"{_ALIAS}.connection")
