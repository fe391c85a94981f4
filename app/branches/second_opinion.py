"""Asks any agent to review a whole branch."""

import secrets

from tripod.app.branches.checkout import BRANCH, Checkout
from tripod.app.branches.patches import DIFF
from tripod.app.conversation.conversation import Conversation
from tripod.app.conversation.model.entries import Message
from tripod.app.conversation.model.errors import Refusal
from tripod.app.team.child_conversations import ChildConversations, start_no_looser_than
from tripod.app.team.opinion import LONGEST_DIFF
from tripod.legs.leg import Leg

_ASKING = (
    "Review this branch: everything since the commit {commit}, committed or not. Its task was: {title}\n\n"
    "Look for bugs, missed cases and missing tests. Give your findings, worst first, each with its file and"
    " line. Do not change any file."
)
_CUT = "\n[The rest is left out. Read it with git diff.]\n"


async def ask_for_review(
    source: Conversation, checkout: Checkout, children: ChildConversations, leg: Leg
) -> Conversation:
    async with checkout.changes(BRANCH) as changes:
        diff = (await changes.git.output(*DIFF, "--find-renames", changes.old, "--")).decode(errors="replace")
    if not diff:
        raise Refusal("The branch has no change to review.")
    title = source.summary.title
    child = children.child_of(
        source, leg, f"Review of: {title}", f"{leg.name} was asked to review the branch:"
    )
    await start_no_looser_than(child, source, children.safety)
    context = f"<diff>\n{diff[:LONGEST_DIFF]}{_CUT * (len(diff) > LONGEST_DIFF)}</diff>"
    asking = _ASKING.format(commit=changes.old[:12], title=title)
    await child.send(secrets.token_hex(8), Message(asking, context=(context,)))
    return child
