"""What an agent's edit makes of a file's text."""

from collections.abc import Iterator, Sequence

from tripod.legs.tools import Change

_BOM = "\ufeff"


def results_of(text: str, changes: Sequence[Change]) -> Iterator[str]:
    """Nothing if it does not apply. An agent may work on plain lines, and put a BOM and CRLF back after."""
    mark, ending = _BOM * text.startswith(_BOM), "\r\n" if "\r\n" in text else "\n"
    if (exact := _applied(text, changes)) is not None:
        yield exact
    if (mark or ending != "\n") and (plain := _applied(_plain(text), changes)) is not None:
        yield mark + _plain(plain).replace("\n", ending)


def loose_result(text: str, changes: Sequence[Change]) -> str | None:
    """Without the blanks around lines, which the diffs that agents report do not keep."""
    loose = [Change("", None if one.old is None else stripped(one.old), stripped(one.new)) for one in changes]
    return _applied(stripped(text), loose)


def stripped(text: str) -> str:
    return "".join(f"{line.strip()}\n" for line in _plain(text).split("\n") if line.strip())


def _plain(text: str) -> str:
    return text.removeprefix(_BOM).replace("\r\n", "\n")


def _applied(text: str, changes: Sequence[Change]) -> str | None:
    for change in changes:
        if change.old is None:
            text = change.new
        elif change.old in text:
            text = text.replace(change.old, change.new, -1 if change.everywhere else 1)
        else:
            return None
    return text
