"""What an agent is told of its sandbox."""

OPENING = "Tripod's sandbox:"
LEFT = f"{OPENING} you are no longer in it."
CARRY_ON = "The sandbox had to restart, which ended what you were running. Carry on with the task."
_RULES = (
    "you work inside it. You can write in this project and in $TMPDIR, install packages from the usual"
    " registries, and commit. Other folders are read-only, as are git's and agents' settings and hooks."
    " Credentials are hidden, and you cannot push. The user is asked about any other host. localhost is the"
    " sandbox's own, and the user gets a link to any server that you leave running there."
    " Do not try to get round a refusal."
)


def briefing(*, has_tools: bool) -> str:
    way = "use the tool run_outside, which asks the user" if has_tools else "tell the user"
    return f"{OPENING} {_RULES} If the task needs more, {way}."
