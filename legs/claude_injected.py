"""The text that Claude Code, its editor extensions and its adapter store as if the user had typed it."""

import re

SUMMARY = re.compile(
    r"This session is being continued from a previous conversation[^\n]*\n+"
    r"(?:<system-reminder>.*?</system-reminder>\s*)*(?:Summary:\s*)?(?P<summary>.*?)"
    r"(?:\n+(?:If you need specific details from before"
    r"|(?:Please c|C)ontinue the conversation from where).*)?",
    re.DOTALL,
)
PLAN_OPENING = "Implement the following plan:"
_TRANSCRIPT_HINT = re.compile(r"\n\nIf you need specific details from before [^\n]*")
BASH_RECORD = re.compile(r"<bash-(input|stdout|stderr)>")

# These start a turn in the user's place.
_MESSAGE_TAGS = (
    "task-notification",
    "(?:agent|teammate|cross-session|non-user|slack-tag)-message",
    "slack-ping",
    "coordinator-relay",
    "remote-review",
    "mcp-(?:resource|polling)-update",
    "channel(?= source=)",
)
NOT_TYPED = re.compile(rf"<(?:{'|'.join(_MESSAGE_TAGS)})[\s>]|The [^\n]{{1,80}} plugin sent a message:\n")
_TAGS = (
    *_MESSAGE_TAGS,
    "system[-_]reminder",
    "system-note",
    "user-prompt-submit-hook",
    "session-context",
    "local-command-(?:caveat|stdout|stderr)",
    "command-(?:name|message|args|contents)",
    "skill-format",
    "bash-(?:input|stdout|stderr|exit-code)",
    "ide_(?:opened_file|selection)",
    "new-diagnostics",
    "browser_instruction",
    "preview-annotation-context",
    "(?:launch|mobile-simulator)-selected-element",
    "artifact-(?:(?:view|start)-context|room-(?:event|view)|type-instructions|file-content)",
    "artifact-(?:origin-notes|stored-declaration)",
    "cowritten-artifact-html",
    "fetched-web-content",
    "untrusted-widget-state",
    "github_issue|slack_context|cu_window_hints",
    "fork-boilerplate",
    "tick",
    # Users paste XML with these names too, so they count only with Claude Code's own attribute.
    "terminal(?= name=)",
    "browser(?= tabGroupId=)",
    "context(?= ref=)",
)
_OPENING = re.compile(rf"\s*<({'|'.join(_TAGS)})[\s>]")
_APPENDED = ("system-reminder", "user-prompt-submit-hook")
_WHOLE_TEXTS = (
    "[Request interrupted",
    "[Agent call interrupted: ",
    "[Tool call did not complete: ",
    "[Tool call interrupted: ",
    "[Tool call result not in this copy: ",
    "[Tool call skipped: ",
    "[Tool call stopped while running: ",
    "The user doesn't want to take this action right now. STOP",
    "[This turn ended before it finished.]",
    "[Image: source: ",
    "[Image: original ",
    "[Image source: ",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Claude Code restarted in the middle of your last turn.",
    "Continue from where you left off. Note: this session was automatically restarted",
    "Continue from where you left off. This session moved to a new runner",
    "Your response was cut off because it exceeded the output token limit.",
    "Read the output file to retrieve the result: ",
)
_PASTE_MARKER = re.compile(r'<pasted_content id="[0-9a-f]{4}">\n|\n</pasted_content id="[0-9a-f]{4}">')


def tagged(text: str, tag: str) -> str:
    inside, closed, _ = text.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return inside.strip("\n") if closed else ""


def plan_in(text: str) -> str:
    """The plan that starts a session whose context was cleared for it, with the user's feedback."""
    is_plan = text.startswith(f"{PLAN_OPENING}\n")
    return _TRANSCRIPT_HINT.sub("", text.removeprefix(PLAN_OPENING)).strip() if is_plan else ""


def typed(text: str, is_cut: bool = False) -> str:
    """Only blocks at either end are taken off, since one in the middle is the user quoting it."""
    start = 0
    while opening := _OPENING.match(text, start):
        closing = text.find(end_tag := f"</{opening[1]}>", opening.end())
        if closing < 0 and not is_cut:
            break
        start = len(text) if closing < 0 else closing + len(end_tag)
    words = _without_appended(text[start:].lstrip() if start else text)
    if not words.strip() and (command := tagged(text[:start], "command-name")):
        return f"{command} {tagged(text, 'command-args')}".strip()
    if words.startswith("<user-memory-input>"):
        return f"# {tagged(words, 'user-memory-input')}"
    return "" if words.lstrip().startswith(_WHOLE_TEXTS) else _PASTE_MARKER.sub("", words)


def _without_appended(text: str) -> str:
    while tag := next((tag for tag in _APPENDED if text.rstrip().endswith(f"</{tag}>")), None):
        if (start := text.rfind(f"\n<{tag}>")) < 0:
            break
        text = text[:start].rstrip()
    return text
