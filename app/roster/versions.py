"""Whether the copy of an agent that was found is too old to use. These calls block."""

from collections.abc import Mapping
from pathlib import Path

from tripod.app.roster.nodes import ask, manifest_of, parse_version
from tripod.app.roster.pins import TESTED_VERSIONS
from tripod.legs.leg import Leg
from tripod.legs.wire import text_at


class Versions:
    """Looks at each program once, and again only when its file changes."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = environment
        self._known: dict[tuple[Path, int, int, bool], str] = {}

    def is_older_than_tested(self, leg: Leg, program: Path) -> bool:
        version = parse_version(self._of(leg, program, may_run=True))
        return bool(version) and version < parse_version(TESTED_VERSIONS[leg.package])

    def why_too_old(self, leg: Leg, program: Path) -> str:
        """Empty if it may work. This does not run it, which would slow every start of Tripod."""
        version = self._of(leg, program, may_run=False) if leg.oldest_version else ""
        if version and parse_version(version) < parse_version(leg.oldest_version):
            needed = f"Tripod needs {leg.oldest_version} or newer."
            return f"{program} is version {version}, which is too old. {needed}"
        return ""

    def _of(self, leg: Leg, program: Path, *, may_run: bool) -> str:
        try:
            status = program.stat()
        except OSError:
            return ""
        if (key := (program, status.st_ino, status.st_ctime_ns, may_run)) not in self._known:
            packaged = text_at(manifest_of(program, leg.package), "version")
            self._known[key] = packaged or (ask(program, self._environment, "--version") if may_run else "")
        return self._known[key]
