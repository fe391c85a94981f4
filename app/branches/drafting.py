"""Drafts of a commit's message and of a pull request, by Tripod or by the conversation's agent."""

import re
import secrets

from tripod.app.branches.checkout import Checkout
from tripod.app.branches.git import printable
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.states import MID_TURN, State
from tripod.app.store.store import Store
from tripod.app.team.answers import last_answer

COMMIT = (
    "Write the commit message for the uncommitted changes to {files}. Follow the style of this repository's"
    " recent commits. Change nothing, and do not commit. Reply with only the message."
)
PULL_REQUEST = (
    "Write a pull request for this branch against {base}: the title on the first line, then a blank line,"
    " then the body in Markdown. Say what changed, why, and how it was tested. Follow the repository's"
    " template if it has one. Change nothing, and do not open it. Reply with only that text."
)
_FENCED = re.compile(r"\A(`{3,})\w*\n(.*)\n\1\Z", re.DOTALL)
_TEMPLATE_FOLDERS = (".github", ".", "docs")
_MOST_COMMITS = 50


async def ask_agent(conversation: Conversation, store: Store, request: str) -> str:
    """In a turn of its own, since the agent that made the change knows why."""
    if conversation.state in MID_TURN or conversation.has_work:
        raise Refusal(f"{conversation.leg.name} is working. Ask when its turn has ended.")
    await conversation.send(secrets.token_hex(8), Message(request))
    await store.notifier.wait_while(lambda: conversation.state in (State.STARTING, *MID_TURN))
    await conversation.save()
    words, trouble = await store.read(lambda db: last_answer(db, conversation.id, final=True))
    if trouble or not words.strip():
        raise Refusal(f"{conversation.leg.name} gave no draft. {trouble}".strip())
    return _FENCED.sub(r"\2", words.strip())


async def from_commits(checkout: Checkout, title: str) -> tuple[str, str]:
    """A title and a body. `title` is for a branch with several commits."""
    listing = ("log", "--no-show-signature", "--no-merges", "-z", "--format=%B", f"-{_MOST_COMMITS}")
    messages = await checkout.git.fields(*listing, f"{await checkout.fork_point()}..HEAD", "--")
    parts = [printable(message).strip().partition("\n") for message in reversed(messages)]
    if len(parts) == 1:
        return parts[0][0], parts[0][2].strip()
    return title, "\n".join(f"- {subject}" for subject, _, _ in parts)


def pull_request_template(checkout: Checkout) -> str:
    """Blocks."""
    files = (file for folder in _TEMPLATE_FOLDERS for file in (checkout.git.folder / folder).glob("*"))
    found = (one for one in files if one.name.lower() == "pull_request_template.md" and not one.is_symlink())
    return next((file.read_text("utf-8-sig", "replace").strip() for file in found if file.is_file()), "")
