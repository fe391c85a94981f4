"""Carries out the user's decisions about a folder, and puts each in the audit trail. These calls block."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tripod.app.agent.actors import Actor
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.folder_trust import ListedItem
from tripod.app.safety.audit_log import AuditLog
from tripod.app.trust.inspection import Inspection, question_about
from tripod.app.trust.store import TrustStore
from tripod.legs import BUILT_IN


@dataclass(frozen=True)
class Decider:
    record: TrustStore
    audit: AuditLog
    actor: Actor
    # Where the decision was made, if on a conversation's page.
    conversation: str = ""
    agent: str = ""

    def trust(self, folder: Inspection, question: str | None = None) -> list[ListedItem]:
        """Gives all that the folder supplies. With a `question`, trusts only what that was about."""
        items = folder.items(BUILT_IN)
        if question not in (None, question_about(items)):
            raise Refusal("What this folder supplies has changed since it was shown. Look at it again.")
        if waiting := [item for item in items if not item.trusted]:
            with self._saving(folder.project, "trusted", (item.file for item in waiting)):
                digests = [item.digest for item in waiting]
                self.record.add(folder.project, digests, self._summary("trusted this folder"), folder.origin)
                # The question named the project, so its next task must not ask the same again.
                if folder.origin and (shared := folder.shared_with_origin(BUILT_IN).intersection(digests)):
                    self.record.add(folder.origin, shared, self._summary("trusted this folder"))
        return items

    def revoke(self, folder: Inspection) -> list[ListedItem]:
        items = folder.items(BUILT_IN)
        was = "trusted" if any(item.trusted for item in items) else "untrusted"
        with self._saving(folder.project, "untrusted", (item.file for item in items), was):
            self.record.revoke(
                folder.project, {item.digest for item in items}, self._summary("stopped trusting this folder")
            )
            if folder.origin and (
                shared := folder.shared_with_origin(BUILT_IN) & {one.digest for one in items}
            ):
                self.record.remove(folder.origin, shared, self._summary("stopped trusting this folder"))
        return items

    def set_mcp_file(self, folder: Inspection, path: Path, digest: str) -> None:
        """Trusts the servers in a .mcp.json whose contents have this digest, or with none ends the trust."""
        if not any(file.path == path and digest in ("", file.digest) for file in folder.mcp_files):
            raise Refusal("That file has changed since it was shown. Look at it again.")
        new, was = ("trusted", "untrusted") if digest else ("untrusted", "trusted")
        change = self.record.add if digest else self.record.remove
        summary = self._summary(f"{'trusted' if digest else 'stopped trusting'} the servers in {path}")
        with self._saving(folder.project, new, [str(path)], was):
            for place in {folder.project, path.parent}:
                change(place, folder.digests_in(path), summary)

    def _summary(self, action: str) -> str:
        return f"{self.actor.description} {action}."

    @contextmanager
    def _saving(
        self, project: Path, new: str, files: Iterable[str], was: str = "untrusted"
    ) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Refusal(f"The choice could not be saved: {error}") from None
        where = {"conversation": self.conversation, "agent": self.agent}
        paths = sorted(set(files))
        self.audit.setting_changed("trust", was, new, self.actor, project=str(project), paths=paths, **where)
