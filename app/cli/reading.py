"""`tripod list`, `tripod search` and `tripod export`, which need only the store."""

import time
from itertools import groupby

from tripod.app.cli.choosing import listed, named, of_agent, stored
from tripod.app.cli.home import Home
from tripod.app.cli.output import one_line, tell, write, write_json, write_json_text
from tripod.app.history.export_summary import summary_json, timestamp
from tripod.app.store.rows import Summary


def list_conversations(home: Home, agent: str, project: str, limit: int | None, as_json: bool) -> int:
    with stored(home) as db:
        found = of_agent(listed(db), agent, home)
    found = [one for one in found if project in ("", one.project, one.main_project)][:limit]
    if as_json:
        write_json(list(map(summary_json, found)))
    elif found:
        write("".join(f"{line}\n" for line in _lines(found)))
    else:
        tell("There are no such conversations." if agent or project else "There are no conversations yet.")
    return 0


def search(home: Home, text: str, agent: str, project: str, limit: int, as_json: bool) -> int:
    from tripod.app.cli.agent_names import agent_ranks, leg_named
    from tripod.app.history.gaps import search_warning
    from tripod.app.store.search import search

    with stored(home) as db:
        leg = agent and leg_named(listed(db), agent, agent_ranks(home))
        hits = search(db, text, leg=leg, project=project, limit=limit) if db else []
        if db and (warning := search_warning(db, leg, project)):
            tell(f"tripod: {warning}")
    if as_json:
        write_json(
            [
                {
                    "conversation": summary_json(hit.conversation),
                    "entry": hit.entry or None,
                    "kind": hit.kind,
                    "snippet": hit.snippet,
                    "marks": hit.marks,
                }
                for hit in hits
            ]
        )
    elif not hits:
        tell("Nothing was found.")
    else:
        for summary, its_hits in groupby(hits, lambda hit: hit.conversation):
            snippets = (f"  {hit.kind}: {one_line(hit.snippet)}" for hit in its_hits if hit.entry)
            write("".join(f"{line}\n" for line in (*_lines([summary]), *snippets)))
    return 0


def export(home: Home, name: str, as_json: bool) -> int:
    from tripod.app.history import export
    from tripod.app.history.gaps import export_warning

    with stored(home) as db:
        summary = named(listed(db), name)
        assert db
        text = (export.as_json if as_json else export.as_markdown)(db, summary.id)
        if summary.imported and not db.last_position(summary.id):
            tell(f"tripod: This is stored by {summary.agent_name}, and is empty until you open it in Tripod.")
        elif warning := export_warning(db, summary):
            tell(f"tripod: {warning}")
    (write_json_text if as_json else write)(text)
    return 0


def _lines(conversations: list[Summary]) -> list[str]:
    rows = [
        (one.id, _when(one), one_line(one.agent_name), one_line(one.main_project)) for one in conversations
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join((*map(str.ljust, row, widths), _title(one)))
        for row, one in zip(rows, conversations, strict=True)
    ]


def _when(summary: Summary) -> str:
    seconds = summary.active / 1000
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds)) if timestamp(seconds) else ""


def _title(summary: Summary) -> str:
    marks = {
        f"on {summary.branch}": summary.branch,
        "pinned": summary.pinned,
        "archived": summary.archived,
        f"stored by {summary.agent_name}": summary.imported,
    }
    shown = "".join(f" [{mark}]" for mark, applies in marks.items() if applies)
    return one_line((summary.title or "New chat") + shown)
