"""Writes the current format's fixture from the traces. A released one is never written again."""

import gzip
import json
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from features.support.core import replay
from features.support.shelf import Shelf
from tripod.app.conversation.model.entries import Message
from tripod.app.history.export import as_json
from tripod.app.store.schema import FORMAT
from tripod.app.store.writing import apply_changes

SCENES = {
    "claude": ("turn", "tools", "todo", "subagent", "permission-edit", "cancel"),
    "pi": ("tools", "mid-turn"),
    "opencode": ("tools", "model-error"),
}


def fill(shelf):
    for leg, scenes in SCENES.items():
        for scene in scenes:
            core, id = replay(leg, scene), f"{leg}-{scene}"
            core.machine.summary = replace(core.machine.summary, id=id)
            core.machine.ended()
            core.machine.accept("held", Message("Held"), hold=True)
            core.rows()
            with shelf.database:
                shelf.database.execute("BEGIN")
                apply_changes(shelf.database, id, core.stored)
            yield id
    yield shelf.add("filed", title="Filed", asked=["tangerine"], pinned=True, archived=True).id


with TemporaryDirectory() as folder:
    with closing(Shelf(store := Path(folder, "store.db"))) as shelf:
        exports = {id: json.loads(as_json(shelf.db, id)) for id in fill(shelf)}
    for suffix, data in (("db", store.read_bytes()), ("json", json.dumps(exports).encode())):
        Path(__file__).with_name(f"{FORMAT}.{suffix}.gz").write_bytes(gzip.compress(data, mtime=0))
