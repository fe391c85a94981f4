"""Finds what a folder supplies to each agent, and how much of that is trusted. These calls block."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tripod.app.conversation.model.folder_trust import ListedItem
from tripod.app.masking import secret_values, without_keys
from tripod.app.mcp.project_files import NAME, ProjectFile, in_full, project_files
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.project import ProjectSettings, read_project_settings, settings_file
from tripod.app.trust.digests import combined, digest_of
from tripod.app.trust.reading import FolderReader, TooManyFiles
from tripod.app.trust.store import Decision, TrustStore
from tripod.app.trust.worktree_items import worktree_items
from tripod.legs.leg import Leg
from tripod.legs.mcp import Server
from tripod.legs.trust import Item, Survey, setting_item, unreadable_item

# These decide what runs. The release that trusted whole files neither showed nor used them.
_NOT_SHOWN_BEFORE = frozenset(("headersHelper", "cwd"))


@dataclass(frozen=True)
class Verdict:
    """How one agent is to start."""

    survey: Survey
    # An agent takes all of its own items or none. The servers in .mcp.json are handed over one by one.
    trusted: bool
    servers: tuple[Server, ...]
    items: tuple[ListedItem, ...]
    # When each of the folder's harmless files last changed. The agent reads them only as it starts.
    linked: Mapping[Path, float]

    @property
    def left_out(self) -> list[ListedItem]:
        return [item for item in self.items if not item.trusted or (item.agent and not self.trusted)]


class Inspection:
    def __init__(
        self, record: TrustStore, project: Path, environment: Mapping[str, str], origin: Path | None = None
    ) -> None:
        """`origin` is the project that one of Tripod's worktrees is a copy of."""
        self._folder = folder = FolderReader(project, environment)
        self._record = record
        self.project = project
        self.origin = origin
        if not origin and folder.main_checkout:
            self.origin = folder.main_checkout / project.relative_to(folder.lineage[-1])
        self.mcp_files = project_files(project)
        self._servers = {
            file.path: [self._with_digest(_server_item(file, server)) for server in file.servers]
            for file in self.mcp_files
        }
        for file in self.mcp_files:
            digests = zip(file.servers, self.digests_in(file.path), strict=True)
            shown = [digest for server, digest in digests if _NOT_SHOWN_BEFORE.isdisjoint(server.entry)]
            record.migrate(file.path, file.digest, shown)
        self._decisions = record.read()
        self._verdicts: dict[str, Verdict] = {}
        self.settings, self.settings_problem = ProjectSettings(), ""
        path = settings_file(project, self.origin)
        try:
            self.settings = read_project_settings(path)
        except (SettingsError, OSError) as error:
            self.settings_problem = str(error)
        items = worktree_items(
            self.settings, path, project, folder.lineage[-1], foreign=self._decision(project).foreign
        )
        self._worktree_items = {key: self._with_digest(item) for key, item in items.items()}

    def has_item(self, key: str) -> bool:
        return key in self._worktree_items

    def waits_for_trust(self, key: str) -> bool:
        """`key` is one of .tripod.toml's, or `checkout` or `hooks` for someone else's pull request."""
        found = self._worktree_items.get(key)
        return found is not None and not self._covers(*found, carried_over=False)

    @property
    def last_decision(self) -> Decision:
        """The latest of those that bear on this folder."""
        folders = {self.project, self.origin, *self._folder.lineage, *(path.parent for path in self._servers)}
        return max((self._decision(folder) for folder in folders if folder), key=lambda one: one.time)

    def digests_in(self, mcp_file: Path) -> list[str]:
        return [digest for _, digest in self._servers[mcp_file]]

    def verdict(self, leg: Leg) -> Verdict:
        if leg.id not in self._verdicts:
            self._verdicts[leg.id] = self._judge(leg)
        return self._verdicts[leg.id]

    def items(self, legs: Iterable[Leg]) -> list[ListedItem]:
        """The untrusted first. One counts as trusted only if it is for every agent that would run it."""
        found = sorted(
            (item for leg in legs for item in self.verdict(leg).items), key=lambda one: one.trusted
        )
        unique: dict[tuple[str, str, str], ListedItem] = {}
        for item in found:
            unique.setdefault((item.digest, item.file, item.agent), item)
        return list(unique.values())

    def shared_with_origin(self, legs: Iterable[Leg]) -> set[str]:
        """The digests of what the project supplies too. None count for someone else's pull request."""
        if not self.origin or self._decision(self.project).foreign:
            return set()
        original = Inspection(self._record, self.origin, self._folder.environment)
        return {item.digest for item in original.items(legs)}

    def _judge(self, leg: Leg) -> Verdict:
        try:
            survey = leg.survey(self._folder)
            own = list(map(self._with_digest, survey.items))
        except TooManyFiles as error:
            crowded = Item("directory too large to inspect", "", self.project, self._shown(error.directory))
            survey, own = Survey((crowded,)), [self._with_digest(crowded)]
        if survey.reads_mcp_json:
            unknown = (file.path for file in self.mcp_files if not file.digest)
            own += (self._with_digest(unreadable_item(path.parent, path)) for path in unknown)
        inherited = self._inherited(leg) if own or self.mcp_files else set()

        def listed(item: Item, digest: str, agent: str, in_terminal: bool) -> ListedItem:
            trusted = self._covers(item, digest, in_terminal or digest in inherited)
            file = self._shown(item.folder / item.file)
            kind, name, file, definition = map(_storable, (item.kind, item.name, file, item.definition))
            if kind == "variable" and secret_values({name: definition}):
                definition = "(a secret, which is not shown)"
            return ListedItem(kind, name, file, without_keys(definition), digest, agent, trusted)

        items = [listed(item, digest, leg.name, survey.trusted_in_terminal) for item, digest in own]
        trusted, servers = all(item.trusted for item in items), []
        items += (listed(item, digest, "", False) for item, digest in self._worktree_items.values())
        for file in self.mcp_files:
            for server, (item, digest) in zip(file.servers, self._servers[file.path], strict=True):
                if server.name not in survey.declined_servers:
                    approved = survey.approved_servers is None or server.name in survey.approved_servers
                    items.append(listed(item, digest, "", survey.trusted_in_terminal and approved))
                    servers += [server] if items[-1].trusted else []
        return Verdict(survey, trusted, tuple(servers), tuple(items), self._times_of(survey.links.values()))

    def _times_of(self, paths: Iterable[Path]) -> dict[Path, float]:
        times = {}
        for path in paths:
            with suppress(OSError):
                times[path] = (path / "SKILL.md" if path.is_dir() else path).stat().st_mtime
        return times

    def _inherited(self, leg: Leg) -> set[str]:
        """What is trusted in the project that this is a worktree of."""
        if not self.origin:
            return set()
        original = Inspection(self._record, self.origin, self._folder.environment)
        original.origin = None
        return {item.digest for item in original.verdict(leg).items if item.trusted}

    def _covers(self, item: Item, digest: str, carried_over: bool) -> bool:
        # From the nearest decision to the furthest.
        for folder in (self.project, self.origin, item.folder):
            decision = self._decision(folder)
            if digest in decision.digests:
                return True
            if decision.revoked or decision.foreign:
                return False
        return carried_over

    def _decision(self, folder: Path | None) -> Decision:
        return self._decisions.get(str(folder), Decision())

    def _with_digest(self, item: Item) -> tuple[Item, str]:
        return item, digest_of(item, self._folder)

    def _shown(self, path: Path) -> str:
        return str(path.relative_to(self.project) if path.is_relative_to(self.project) else path)


def question_about(items: Iterable[ListedItem]) -> str:
    """Identifies the untrusted items, so that an answer covers only what was shown."""
    digests = sorted({item.digest for item in items if not item.trusted})
    return combined(digests) if digests else ""


def _server_item(file: ProjectFile, server: Server) -> Item:
    item = setting_item("MCP server", server.name, file.path.parent, NAME, server.entry)
    return replace(item, definition=in_full(server))


def _storable(text: str) -> str:
    """A file's name, or an escape in JSON, can give half of a surrogate pair."""
    return text.encode(errors="backslashreplace").decode()
