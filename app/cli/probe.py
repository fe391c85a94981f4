"""`tripod probe`"""

import asyncio
import json
import os
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.cli.home import Home
from tripod.app.cli.output import one_line, tell, write, write_json
from tripod.app.cli.problem import Problem
from tripod.app.demo.model import ScriptedModel
from tripod.app.demo.scripted_home import scripted_environment
from tripod.app.private_files import write_private
from tripod.app.probe.facts import Fact
from tripod.app.probe.probed_agent import ProbeError
from tripod.app.probe.probing import PROMPTS, Probe
from tripod.app.roster.naming import legs_named
from tripod.app.roster.plugins import load_plugins
from tripod.app.roster.roster import Roster
from tripod.app.roster.survey import is_replaced
from tripod.app.settings.settings import read_settings
from tripod.app.workspace.git import ask_git
from tripod.legs.known import KNOWN
from tripod.legs.leg import Leg, Programs


def probe(home: Home, name: str, may_spend: bool, frames: Path | None, as_json: bool) -> int:
    legs = read_settings(home.config_file).legs(load_plugins().legs)
    every = [*legs, *(leg for leg in KNOWN if not is_replaced(leg, legs))]
    named = [leg.id for leg in legs if leg.id == name] or legs_named(every, name)
    if len(named) != 1:
        raise Problem(
            f'There is no agent called "{name}". The agents are: {", ".join(leg.id for leg in legs)}.'
        )
    leg = next(leg for leg in every if leg.id == named[0])
    programs, failure = asyncio.run(_programs(leg, home)), ""
    with ExitStack() as stack:
        probing = _set_up(leg, programs, stack)
        try:
            asyncio.run(probing.run(may_prompt=bool(probing.model) or may_spend or _user_agrees(leg)))
        except (ProbeError, LaunchError) as error:
            failure = str(error)
        # A leg can come from any package.
        except Exception as error:
            failure = f"{leg.name}'s leg, or the probe itself, failed: {error!r}"
    frames = frames or home.data / "probes" / f"{quote(leg.id, safe='')}.jsonl"
    try:
        frames.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(frames, "".join(f"{json.dumps(line)}\n" for line in probing.recording))
    except OSError as error:
        failure = failure or f"Cannot write {frames}: {error.strerror}."
    differences = [fact for fact in probing.findings if fact.differs]
    if as_json:
        listed = [asdict(fact) | {"differs": fact.differs} for fact in probing.findings]
        write_json(
            {
                "agent": leg.id,
                "ok": not (differences or failure),
                "error": failure,
                "facts": listed,
                "frames": str(frames),
            }
        )
    else:
        write(_table(probing.findings) + f"\nThe frames are in {frames}\n")
    for fact in differences:
        tell(f"tripod: {fact.subject}: the leg says “{fact.claimed}”, and the wire says “{fact.found}”.")
    if failure:
        raise Problem(f"The probe could not finish. {failure}")
    return 1 if differences else 0


async def _programs(leg: Leg, home: Home) -> Programs:
    roster = Roster([leg], home.installs, os.environ, lambda: None)
    try:
        candidate = await roster.settled(leg.id)
    finally:
        await roster.close()
    if not candidate.programs:
        raise Problem(f"{leg.name} cannot start. {candidate.detail}")
    return candidate.programs


def _set_up(leg: Leg, programs: Programs, stack: ExitStack) -> Probe:
    root = Path(
        stack.enter_context(TemporaryDirectory(prefix="tripod-probe-", ignore_cleanup_errors=True))
    ).resolve()
    (project := root / "project").mkdir()
    ask_git(project, "init", "--quiet")
    if not leg.scripted:
        return Probe(leg, programs, Launcher(root / "running", os.environ), project, None, None)
    model = stack.enter_context(ScriptedModel())
    environment = scripted_environment([leg], model.address, root / "home", os.environ)
    return Probe(leg, programs, Launcher(root / "running", environment), project, model, root / "home")


def _user_agrees(leg: Leg) -> bool:
    where = f", which works in {leg.remote_folder}" if leg.remote_folder else ""
    tell(
        f"A whole probe takes {PROMPTS} short prompts to {leg.name}'s own model{where}. Spend them? [y/N] ",
        end="",
    )
    agrees = bool(sys.stdin) and sys.stdin.readline().strip().lower() in ("y", "yes")
    if not agrees:
        tell("\nNo prompt was sent. Pass --yes to allow them.")
    return agrees


def _table(findings: list[Fact]) -> str:
    rows = [("", "The leg claims", "The wire shows", "")]
    for fact in findings:
        found = fact.found or one_line(fact.detail) or "(not found out)"
        rows.append((fact.subject, fact.claimed or "(nothing)", found, "DIFFERS" if fact.differs else ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)
