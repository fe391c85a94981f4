"""The services behind approvals, checkpoints and the audit trail."""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.masking import secret_values
from tripod.app.safety.approver import Approver, ApproverParts
from tripod.app.safety.audit_log import AuditLog
from tripod.app.safety.auditor import Auditor
from tripod.app.safety.checkpointer import Checkpointers
from tripod.app.safety.gate_server import GateServer
from tripod.app.safety.guarded_edits import GuardedEdits
from tripod.app.safety.rules import Rules
from tripod.app.safety.snapshot_registry import SnapshotRegistry
from tripod.app.settings.approvals import Approvals
from tripod.app.settings.settings import Settings
from tripod.app.store.store import Store
from tripod.app.workspace.edit_policy import EditLimits
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg


class Safety:
    def __init__(
        self,
        home: Path,
        store: Store,
        settings: Settings,
        environment: Mapping[str, str],
        legs: Iterable[Leg],
        own_files: Iterable[Path],
    ) -> None:
        self.rules = Rules(home / "approvals.json", settings.approvals)
        self.snapshot_registry = SnapshotRegistry(home, settings.checkpoints)
        self.checkpointers = Checkpointers(self.snapshot_registry, store)
        self.auditor_of = cache(lambda conversation: Auditor(conversation, self.audit))
        self.approver_of = cache(self._new_approver)
        self._gate_server = GateServer()
        self.audit = AuditLog(home, (*secret_values(environment), *settings.secrets()))
        self._user_home = Path(environment.get("HOME") or Path.home())
        self._tripods_own = [path.resolve() for path in (home, *own_files)]
        every_leg = (*BUILT_IN, *legs)
        moved = (environment.get(variable) for leg in every_leg for variable in leg.own_folder_variables)
        self._agents_own = sorted(
            {*(name for leg in every_leg for name in leg.own_files), *filter(None, moved)}
        )

    def is_sandboxed(self, conversation: Conversation) -> bool:
        return self.rules.in_force(conversation.summary, conversation.status) is Approvals.SANDBOXED

    def _new_approver(self, conversation: Conversation) -> Approver:
        bounds = EditLimits(conversation.project, self._user_home, self._tripods_own, self._agents_own)
        guard = GuardedEdits(bounds, self.checkpointers.of(conversation))
        return Approver(
            conversation, ApproverParts(self.rules, self._gate_server, self.auditor_of(conversation), guard)
        )

    def close(self) -> None:
        self._gate_server.close()
        self.snapshot_registry.close()
        self.audit.close()
