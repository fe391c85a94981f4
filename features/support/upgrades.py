"""Makes the same files pass for another version of Tripod."""

import textwrap

ANOTHER_BUILD = """
from tripod.app.web import assets
assets.BUILD, assets.PREFIX = "newer", "/static/newer"
"""
BREAKING_SETTINGS_AFTER_THE_TRIAL = """
import os
if "--take-over" in sys.orig_argv:
    with open(os.environ["TRIPOD_HOME"] + "/config.toml", "a") as file:
        file.write("not TOML")
"""
WITHOUT_STOP_ROUTES = """
from tripod.app.web import stopping
stopping.ROUTES.clear()
"""
FAILING_AT_START = """
from tripod.app.push.service import Push
Push.start = lambda self: __import__("a_missing_library")
"""


class Installation:
    """Python runs sitecustomize.py as it starts, so each new server has the change."""

    def __init__(self, world):
        self._file = world.root / "upgrade" / "sitecustomize.py"
        self._file.parent.mkdir(exist_ok=True)
        world.environment["PYTHONPATH"] = str(self._file.parent)

    def change(self, code):
        servers = '{"--trial", "--take-over", "--port"} & set(sys.orig_argv)'
        self._file.write_text(f"import sys\nif {servers}:\n{textwrap.indent(code or 'pass', '    ')}")
