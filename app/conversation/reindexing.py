"""Makes the tool calls that an older Tripod stored as searchable as new ones."""

import logging
from functools import partial

from tripod.app.conversation.model.entries import read_body, searchable_text
from tripod.app.store.indexing import reindex_some_calls
from tripod.app.store.rows import EntryRow
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

_log = logging.getLogger(__name__)


async def reindex(store: Store) -> None:
    """In short transactions, so that conversations go on. What is left is taken up at the next start."""
    last: int | None = 0
    try:
        while last is not None:
            last = await store.write(partial(reindex_some_calls, after=last, text_of=_text_of))
    except StoreError as error:
        _log.error("Older edits cannot be made searchable now. %s", error)


def _text_of(row: EntryRow) -> str:
    return searchable_text(read_body(row))
