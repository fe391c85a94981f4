"""Gives each conversation its sandbox."""

from collections.abc import Iterable
from functools import cache

from tripod.app.conversation.conversation import Conversation
from tripod.app.sandbox.hook import SandboxHook
from tripod.app.sandbox.shared import Shared


class Sandboxes:
    def __init__(self, shared: Shared) -> None:
        self.shared = shared
        self.hook_of = cache(self._new_hook)

    def first_among(self, conversations: Iterable[Conversation]) -> SandboxHook | None:
        """That of the first one which is Sandboxed."""
        return next(
            (self.hook_of(one) for one in conversations if self.shared.safety.is_sandboxed(one)), None
        )

    def _new_hook(self, conversation: Conversation) -> SandboxHook:
        hook = SandboxHook(conversation, self.shared)
        self.shared.safety.approver_of(conversation).sandbox = hook
        return hook
