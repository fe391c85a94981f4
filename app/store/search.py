"""Finds titles, messages and tool calls. However common a word is, only its newest matches are read."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from tripod.app.store.indexing import tag
from tripod.app.store.query import Query
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Summary

# Read for each hit that is wanted, so that one long conversation does not crowd out the rest.
_MATCHES_A_HIT = 40


@dataclass(frozen=True)
class Hit:
    conversation: Summary
    # 0, and "title", for the conversation's title.
    entry: int
    kind: str
    snippet: str
    # The start and end of each match in the snippet.
    marks: tuple[tuple[int, int], ...]


class _Match(NamedTuple):
    key: int
    conversation: str
    entry: int
    kind: str


def search(db: ReadTransaction, text: str, *, leg: str = "", project: str = "", limit: int = 50) -> list[Hit]:
    """A conversation's hits are together. Those with a matching title lead, and then the most recent."""
    if not (query := Query.typed(text)) or limit < 1:
        return []
    titles = _titles(db, query, leg, project, limit)
    matches = _in_turns(_matches(db, query, limit, leg=leg, project=project))
    # Neither kind takes more than half of the room while the other has a use for it.
    titles = titles[: max(limit - len(matches), (limit + 1) // 2)]
    hits = titles + [_hit(db, query, match) for match in matches[: limit - len(titles)]]
    titled = {hit.conversation.id for hit in titles}
    return sorted(
        hits,
        key=lambda hit: (hit.conversation.id not in titled, -hit.conversation.active, hit.conversation.id),
    )


def find_in(db: ReadTransaction, conversation: str, text: str, limit: int) -> list[Hit]:
    """One conversation's latest matches, in the transcript's order."""
    if not (query := Query.typed(text)):
        return []
    keys = db.database.execute(
        "SELECT min(key), max(key) FROM entries WHERE conversation = ?", (conversation,)
    ).fetchone()
    rows = db.database.execute(
        """SELECT key, conversation, entries.id, kind FROM search CROSS JOIN entries ON key = search.rowid
        WHERE search MATCH ? AND search.rowid BETWEEN ? AND ? AND conversation = ? AND NOT removed
        ORDER BY position DESC LIMIT ?""",
        (query.expression(unfinished=True), *keys, conversation, limit),
    )
    return [_hit(db, query, match) for match in map(_Match._make, rows)][::-1]


def earlier_prompts(db: ReadTransaction, text: str, limit: int = 30) -> list[Hit]:
    """The user's own messages, newest first and each wording once. With no text, the latest."""
    query = Query.typed(text)
    if text.strip() and not query:
        return []
    distinct: dict[str, _Match] = {}
    for match in sorted(_matches(db, query, limit, kind="user"), reverse=True):
        distinct.setdefault(_text(db, match), match)
        if len(distinct) == limit:
            break
    return [_hit(db, query, match) for match in distinct.values()]


def _titles(db: ReadTransaction, query: Query, leg: str, project: str, limit: int) -> list[Hit]:
    found = db.summaries(
        "rowid IN (SELECT rowid FROM titles WHERE titles MATCH ?) AND NOT deleted "
        f"AND ? IN ('', leg) AND ? IN ('', {db.main_project_column}) ORDER BY active DESC LIMIT ?",
        query.expression(unfinished=True),
        leg,
        project,
        limit,
    )
    return [Hit(summary, 0, "title", *query.snippet(summary.title)) for summary in found]


def _matches(db: ReadTransaction, query: Query, wanted: int, **filters: str) -> list[_Match]:
    """Whole words first: SQLite streams those, but gathers every match of a word's beginning."""
    tags = [f'tags: "{tag(name, value)}"' for name, value in filters.items() if value]
    matches: list[_Match] = []
    for unfinished in (False, True):
        words = [query.expression(unfinished=unfinished)] if query else []
        rows = db.database.execute(
            """SELECT key, conversation, entries.id, kind FROM search
            CROSS JOIN entries ON key = search.rowid
            CROSS JOIN conversations ON conversations.id = conversation
            WHERE search MATCH ? AND NOT removed AND NOT deleted ORDER BY search.rowid DESC LIMIT ?""",
            (" AND ".join(words + tags), wanted * _MATCHES_A_HIT),
        )
        matches += map(_Match._make, rows)
        if len(matches) >= wanted * _MATCHES_A_HIT:
            break
    return list(dict.fromkeys(matches))


def _in_turns(matches: list[_Match]) -> list[_Match]:
    """Every conversation's first, then every conversation's second, and so on."""
    taken: Counter[str] = Counter()

    def turn(match: _Match) -> int:
        taken[match.conversation] += 1
        return taken[match.conversation]

    return sorted(matches, key=turn)


def _text(db: ReadTransaction, match: _Match) -> str:
    text: str = db.database.execute(
        "SELECT coalesce(original, words) FROM search WHERE rowid = ?", (match.key,)
    ).fetchone()[0]
    return text


def _hit(db: ReadTransaction, query: Query, match: _Match) -> Hit:
    (summary,) = db.summaries("id = ?", match.conversation)
    return Hit(summary, match.entry, match.kind, *query.snippet(_text(db, match)))
