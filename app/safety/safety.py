"""Puts the safety net under each conversation."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from tripod.app.conversation.conversation import Conversation
from tripod.app.masking import secret_values
from tripod.app.safety.approver import Approver, Tools
from tripod.app.safety.audit_log import AuditLog
from tripod.app.safety.auditor import Auditor
from tripod.app.safety.checkpointer import Checkpointer
from tripod.app.safety.doorway import Doorway
from tripod.app.safety.guard import Guard
from tripod.app.safety.rules import Rules
from tripod.app.safety.vault import Vault
from tripod.app.settings.settings import Settings
from tripod.app.workspace.edit_policy import Bounds
from tripod.legs import BUILT_IN
from tripod.legs.leg import Leg


class Safety:
    def __init__(
        self,
        home: Path,
        settings: Settings,
        environment: Mapping[str, str],
        legs: Iterable[Leg],
        own_files: Iterable[Path],
    ) -> None:
        self.rules = Rules(home / "approvals.json", settings.approvals)
        self.vault = Vault(home, settings.checkpoints)
        self._doorway = Doorway()
        self.audit = AuditLog(home, (*secret_values(environment), *settings.secrets()))
        self._user_home = Path(environment.get("HOME") or Path.home())
        self._tripods_own = [path.resolve() for path in (home, *own_files)]
        every_leg = (*BUILT_IN, *legs)
        moved = (environment.get(variable) for leg in every_leg for variable in leg.own_folder_variables)
        self._agents_own = sorted(
            {*(name for leg in every_leg for name in leg.own_files), *filter(None, moved)}
        )

    def outfit(self, conversation: Conversation) -> None:
        dialogue = conversation.dialogue
        bounds = Bounds(Path(dialogue.summary.project), self._user_home, self._tripods_own, self._agents_own)
        auditor, checkpointer = Auditor(dialogue, self.audit), Checkpointer(conversation, self.vault)
        approver = Approver(
            conversation, Tools(self.rules, self._doorway, auditor, Guard(bounds, checkpointer))
        )
        dialogue.watchers += (auditor, checkpointer, approver)

    def close(self) -> None:
        self._doorway.close()
        self.vault.close()
        self.audit.close()
