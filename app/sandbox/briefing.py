"""What an agent is told of its sandbox."""

from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.entries import Message
from tripod.app.sandbox.install import IS_LINUX
from tripod.app.sandbox.relays import address_for
from tripod.app.sandbox.repository import repository_of
from tripod.app.sandbox.services import SandboxServices

_OPENING = "Tripod's sandbox:"
_RULES = (
    "you work inside it. You can write in this project and in $TMPDIR, install packages from the usual"
    " registries, and commit. Other folders are read-only, as are git's and agents' settings and hooks."
    " Credentials are hidden, and you cannot push. The user is asked about any other host. Unix sockets"
    " cannot be made, so use TCP. localhost is the sandbox's own: the user reaches a server that you leave"
    " running at http://{address}:PORT. Do not try to get round a refusal."
)
_IN_SUBFOLDER = (
    " The repository's files outside this folder are read-only, so do not switch branches, merge or rebase."
)


class Briefer(Observer):
    def __init__(self, conversation: Conversation, services: SandboxServices) -> None:
        self._conversation = conversation
        self._services = services

    def message_posted(self, message: Message) -> None:
        conversation, status = self._conversation, self._conversation.status
        in_turn = conversation.is_in_turn
        is_inside = status.sandbox.confined if in_turn else self._services.safety.is_sandboxed(conversation)
        if is_inside == status.sandbox.briefed and (status.session_id or in_turn or not is_inside):
            return
        way = "use the tool run_outside, which asks the user" if self._services.has_tools else "tell the user"
        rules = _RULES.format(address=address_for(conversation.project) if IS_LINUX else "localhost")
        repository = repository_of(conversation.project)
        if repository and repository.own == repository.common and repository.root != conversation.project:
            rules += _IN_SUBFOLDER
        text = f"{rules} If the task needs more, {way}." if is_inside else "you are no longer in it."
        conversation.remove_context(_OPENING)
        conversation.add_context(f"{_OPENING} {text}")
        conversation.update_sandbox(briefed=is_inside)
