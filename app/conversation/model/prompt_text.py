"""Tells what the user typed from what Tripod sent with it, which an agent may store as one text."""

import re
from collections.abc import Iterable

REPORT_OPENING = "I ran a command"
NEWS_OPENING = "[From Tripod]"
OPENINGS = (REPORT_OPENING, NEWS_OPENING)
BRIEF_OPENING = "We are carrying on a conversation that I had with"
BRIEF_END = "My next message follows."
ALL_OPENINGS = (*OPENINGS, BRIEF_OPENING)
CHECKLIST_OPENING = "Your checklist, which the checklist tool keeps:\n"
LINKED_FILE = "Linked file: "
# It keeps an agent from taking a message for a command.
WORD_JOINER = "\u2060"

_REPORT, _NEWS = map(re.escape, OPENINGS)
_TAGGED_BLOCK = re.compile(
    rf"({_REPORT} in the project, and [^\n]*\n<shell>\n.*?\n</shell>"
    rf"|{_NEWS} .*?"
    rf"|{re.escape(BRIEF_OPENING)} .*?{re.escape(BRIEF_END)})(?:\n\n|\Z)",
    re.DOTALL,
)
_FILE_NOTE = re.compile(
    r'Attached file: (@")?/.*/attachments/[^/]+/[^/]+'
    r"|\[The attached .* cannot be read from here\.\]"
    r"|\[An attached image could not be read: .*\]"
)
_LONGEST_FILE_NOTE = 1000


def split_message(text: str) -> tuple[list[str], str, list[str]]:
    """What went ahead of the typed words, those words, and the notes about attached files after them."""
    ahead, start = [], 0
    while tagged := _TAGGED_BLOCK.match(text, start):
        ahead.append(tagged[1])
        start = tagged.end()
    paragraphs, notes = text[start:].split("\n\n"), []
    while paragraphs and _is_file_note(paragraphs[-1]):
        notes.append(paragraphs.pop())
    typed = "\n\n".join(paragraphs).removeprefix(WORD_JOINER)
    # A space can do the word joiner's job.
    return ahead, typed[1:] if typed.startswith(" /") else typed, notes[::-1]


def as_heard(context: Iterable[str], text: str) -> str:
    """A message in the form in which two records of it are compared."""
    parts = (part for part in context if not (part.startswith(LINKED_FILE) or _is_file_note(part)))
    ahead, typed, _ = split_message(text)
    return squeezed("".join((*parts, *ahead, typed)))


def is_checklist(part: str) -> bool:
    return part.startswith(f"{NEWS_OPENING} {CHECKLIST_OPENING}")


def _is_file_note(text: str) -> bool:
    return len(text) <= _LONGEST_FILE_NOTE and bool(_FILE_NOTE.fullmatch(text))


def squeezed(text: str) -> str:
    return "".join(text.replace(WORD_JOINER, "").split())
