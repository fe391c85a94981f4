"""One look at the machine: what each leg has, and what it still needs. It blocks, and changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path

from tripod.app.roster.files import first_executable, is_executable, is_file
from tripod.app.roster.folders import agent_folders, expand_home, path_folders
from tripod.app.roster.nodes import Node, Nodes
from tripod.app.roster.pins import TESTED_VERSIONS, adapter_script, adapters_folder, agent_folder
from tripod.app.roster.program_index import ProgramIndex
from tripod.app.roster.versions import Versions
from tripod.legs.leg import Adapter, Leg, Programs


class Need(Enum):
    NODE = "Node"
    ADAPTERS = "the adapters"


@dataclass(frozen=True)
class Install:
    """Legs that need the same one share its progress and its failure."""

    need: Need
    lock: str = ""


@dataclass(frozen=True)
class Discovery:
    leg: Leg
    found: Path | None = None
    adapter_ready: bool = False
    programs: Programs | None = None
    # The next install, and the Node whose npm can do it.
    need: Need | None = None
    installer: Node | None = None
    # What is wrong that no install would fix.
    problem: str = ""
    # The user's older copy, if Tripod's own install is used in its place.
    older_copy: Path | None = None

    @property
    def install(self) -> Install | None:
        lock = self.leg.adapter.lock if self.leg.adapter and self.need is Need.ADAPTERS else ""
        return Install(self.need, lock) if self.need else None


class Surveyor:
    def __init__(
        self, legs: Sequence[Leg], cache: Path, environment: Mapping[str, str], known: Sequence[Leg] = ()
    ) -> None:
        """Those of `known` are reported only if they are found."""
        self.legs = tuple(legs)
        self._known = known
        self._index = ProgramIndex(leg.binary for leg in known)
        self._cache = cache
        self._environment = environment
        self.nodes = Nodes(cache, environment)
        self._versions = Versions(environment)

    def survey(self) -> tuple[tuple[Path, ...], tuple[Discovery, ...]]:
        legs = self.legs
        searched = agent_folders(legs, self._cache, self._environment)
        return searched, (*(self._examine(leg, searched) for leg in legs), *self._others(legs, searched))

    def _others(self, legs: Sequence[Leg], searched: Sequence[Path]) -> list[Discovery]:
        found = self._index.find(searched)
        return [
            Discovery(leg, program, True, Programs(program))
            for leg in self._known
            if (program := found.get(leg.binary)) and not is_replaced(leg, legs)
        ]

    def _examine(self, leg: Leg, searched: Sequence[Path]) -> Discovery:
        places = self._places(leg, searched)
        first = first_executable(places)
        if first and (own := self._replacement(leg, first, places)):
            return replace(self._finding(leg, own, places), older_copy=first)
        return self._finding(leg, first, places)

    def _finding(self, leg: Leg, found: Path | None, places: Sequence[Path]) -> Discovery:
        adapter = self._adapter_command(leg.adapter, found) if leg.adapter else ()
        ready = adapter is not None
        if found is None:
            return Discovery(leg, None, ready, problem=_why_not_found(leg.binary, places))
        if too_old := self._versions.why_too_old(leg, found):
            return Discovery(leg, None, ready, problem=too_old)
        if adapter is None:
            assert leg.adapter
            return self._without_adapter(leg, leg.adapter, found)
        if not leg.package or not self.nodes.path_cannot_run(found, leg.package):
            return Discovery(leg, found, ready, Programs(found, None, adapter))
        if node := next(self.nodes.suitable(found), None):
            return Discovery(leg, found, ready, Programs(found, node.program, adapter))
        return Discovery(leg, found, ready, need=Need.NODE)

    def _replacement(self, leg: Leg, found: Path, places: Sequence[Path]) -> Path | None:
        """The tested version, if the user has installed it and `found` is older."""
        if leg.package not in TESTED_VERSIONS:
            return None
        own = agent_folder(self._cache, leg) / "bin" / leg.binary
        has_both = own != found and own in places and is_executable(own)
        return own if has_both and self._versions.is_older_than_tested(leg, found) else None

    def _places(self, leg: Leg, searched: Sequence[Path]) -> list[Path]:
        if "/" in leg.binary:
            path = expand_home(leg.binary, self._environment)
            return [path] if path.is_absolute() else []
        # A command that the user wrote out means what it would in their shell, whatever else is searched.
        folders = searched if leg.package else (*searched, *path_folders(self._environment))
        return [folder / leg.binary for folder in folders]

    def _adapter_command(self, adapter: Adapter, agent: Path | None) -> tuple[str, ...] | None:
        if self._is_off(adapter):
            return None
        if override := self._override(adapter):
            return (str(override),) if is_executable(override) else None
        script = adapter_script(adapters_folder(self._cache, adapter.lock), adapter)
        node = next(self.nodes.suitable(agent), None) if is_file(script) else None
        return (str(node.program), str(script)) if node else None

    def _without_adapter(self, leg: Leg, adapter: Adapter, found: Path) -> Discovery:
        if self._is_off(adapter):
            return Discovery(
                leg, found, problem=f"{adapter.override_variable} is empty, which switches it off."
            )
        if override := self._override(adapter):
            fault = "is not executable" if is_file(override) else "is not a file"
            problem = f"{adapter.override_variable} names {override}, which {fault}."
            return Discovery(leg, found, problem=problem)
        installer = self.nodes.with_npm(found)
        return Discovery(leg, found, need=Need.ADAPTERS if installer else Need.NODE, installer=installer)

    def _is_off(self, adapter: Adapter) -> bool:
        return self._environment.get(adapter.override_variable) == ""

    def _override(self, adapter: Adapter) -> Path | None:
        if not (text := self._environment.get(adapter.override_variable)):
            return None
        folders = () if "/" in text else path_folders(self._environment)
        on_path = first_executable(folder / text for folder in folders)
        return on_path or expand_home(text, self._environment).absolute()


def is_replaced(known: Leg, legs: Sequence[Leg]) -> bool:
    """Whether the user has an agent of their own with its id, or one that runs its program."""
    return any(leg.id == known.id or Path(leg.binary).name == known.binary for leg in legs)


def _why_not_found(binary: str, places: Sequence[Path]) -> str:
    if unusable := next(filter(is_file, places), None):
        return f"{unusable} is not executable."
    if "/" in binary and not places:
        return f"{binary} is a relative path. Give a name, an absolute path or one that starts with ~/."
    return f"{binary} was not found."
