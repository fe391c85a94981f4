"""`tripod audit`"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from tripod.app.cli.agent_names import agent_ranks
from tripod.app.cli.home import Home
from tripod.app.cli.output import one_line, spelled_out, tell, write, write_json
from tripod.app.cli.problem import Problem
from tripod.app.roster.naming import ids_starting
from tripod.app.safety.audit_log import read_requests
from tripod.app.store.read_only import read_only
from tripod.app.store.schema import StoreError
from tripod.legs import BUILT_IN
from tripod.legs.wire import Json, object_in, text_at


@dataclass(frozen=True)
class Filters:
    agent: str
    project: str
    conversation: str
    since: datetime | None
    decision: str | None
    by: str | None
    text: str

    def admit(self, request: Json) -> bool:
        decision = _last_decision(request)
        return (
            text_at(request, "agent").startswith(self.agent.lower())
            and self.project in ("", request.get("project"), request["main_project"])
            and text_at(request, "conversation").startswith(self.conversation)
            and (not self.since or text_at(request, "time") >= self.since.isoformat(timespec="milliseconds"))
            and self.decision in (None, decision.get("verdict"))
            and self.by in (None, *(one.get("by") for one in request["decisions"]))
            and self.text.casefold() in _subject(request).casefold()
        )


def audit(home: Home, filters: Filters, limit: int | None, as_json: bool) -> int:
    try:
        requests = read_requests(home.data)
    except OSError as error:
        raise Problem(f"Cannot read {error.filename}: {error.strerror}.") from None
    _add_main_projects(home, [request for request in requests if not request["main_project"]])
    ids = (*(leg.id for leg in BUILT_IN), *(text_at(request, "agent") for request in requests))
    agents = ids_starting(ids, agent_ranks(home), filters.agent.lower())
    requests = [one for one in requests if text_at(one, "agent") in agents and filters.admit(one)]
    requests = requests[-(limit or 0) :]
    if as_json:
        write_json(requests)
    elif requests:
        write("".join(map(_lines, requests)))
    else:
        tell("No such requests are on record.")
    return 0


def _add_main_projects(home: Home, requests: list[Json]) -> None:
    """An older Tripod recorded only a worktree's own folder. The store knows whose worktree it was."""
    mains = dict.fromkeys((text_at(request, "conversation") for request in requests), "")
    with suppress(StoreError), read_only(home.data / "store.db") as db:
        for id in mains:
            if row := db and db.conversation(id):
                mains[id] = text_at(object_in(row.details), "home")
    for request in requests:
        request["main_project"] = mains[text_at(request, "conversation")] or request.get("project")


def _last_decision(request: Json) -> Json:
    decisions: list[Json] = request["decisions"]
    return decisions[-1] if decisions else {}


def _subject(request: Json) -> str:
    if request["setting"]:
        return " ".join((f"{request['tool']}:", request["arguments"], *request["paths"]))
    about = (
        text_at(request, "command") or ", ".join(request.get("paths", ())) or text_at(request, "arguments")
    )
    return about if request.get("command") else f"{text_at(request, 'tool')} {about}"


def _lines(request: Json) -> str:
    when = datetime.fromisoformat(request["time"]).astimezone().strftime("%Y-%m-%d %H:%M:%S")
    decisions = (
        f"{one['verdict']} by {one['by']} ({one_line(one['reason'])})" for one in request["decisions"]
    )
    outcome = request["outcome"] or {"status": "no outcome on record"}
    ending = outcome["status"] + (f", exit {outcome['exit_code']}" if outcome.get("exit_code") else "")
    subject = spelled_out(_subject(request)).replace("\n", "\\n")
    heading = "  ".join(filter(None, (when, request["conversation"], request["agent"], subject)))
    if request["setting"]:
        decision = _last_decision(request)
        return f"{heading}\n  changed by {decision['by']} in {one_line(request['project'])}\n"
    return f"{heading}\n  {'; '.join((*decisions, ending))}\n"
