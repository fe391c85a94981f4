"""`tripod doctor`"""

import asyncio
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import asdict

from tripod.app.cli.home import Home, own_command
from tripod.app.cli.output import write, write_json
from tripod.app.doctor.agents import AgentDoctor
from tripod.app.doctor.check import Check
from tripod.app.doctor.holdings import Holdings
from tripod.app.doctor.home import home_checks
from tripod.app.doctor.known import known_checks
from tripod.app.doctor.sandbox import sandbox_check
from tripod.app.roster.plugins import load_plugins
from tripod.app.sandbox.planning import Installation
from tripod.app.settings.approvals import Approvals
from tripod.app.settings.errors import SettingsError
from tripod.app.settings.settings import Settings, read_settings
from tripod.app.upkeep.pruning import Pruner


def doctor(home: Home, as_json: bool) -> int:
    holdings = Holdings.measure(Pruner(home.data, home.installs, home.config_file, os.environ))
    checks = [*_checks(home), *holdings.checks()]
    can_work = all(check.status != "error" for check in checks)
    if as_json:
        write_json({"ok": can_work, "checks": list(map(asdict, checks)), "home": asdict(holdings)})
    else:
        width = max(len(check.subject) for check in checks)
        for check in checks:
            lines = [*check.found.split("\n"), *[f"$ {check.fix}"] * bool(check.fix)]
            write(f"{check.status:<9}{check.subject:<{width}}  " + f"\n{'':<{width + 11}}".join(lines) + "\n")
        write(f"\nTripod {'can' if can_work else 'cannot'} work.\n")
    return 0 if can_work else 1


def _checks(home: Home) -> Iterator[Check]:
    file, plugins, settings = home.config_file, load_plugins(), Settings()
    edit_settings = f"${{EDITOR:-vi}} {shlex.quote(str(file))}"
    try:
        settings = read_settings(file)
        yield Check("Settings", "ok", str(file) if file.exists() else f"The defaults; there is no {file}")
    except SettingsError as problem:
        yield Check("Settings", "error", str(problem), edit_settings)
    yield from home_checks(home.data, own_command())
    for package, problem_text in plugins.problems:
        yield Check(
            "Plugin", "warning", problem_text, shlex.join((sys.executable, "-m", "pip", "uninstall", package))
        )
    legs = settings.legs(plugins.legs)
    untested = list(known_checks(legs, home.installs, os.environ))
    yield from AgentDoctor(
        legs, home.installs, os.environ, own_command(), edit_settings, bool(untested)
    ).checks()
    yield from untested
    installation = Installation(home.data, home.installs, file, settings.sandbox, legs)
    is_default = settings.approvals is Approvals.SANDBOXED
    yield asyncio.run(sandbox_check(installation, os.environ, own_command(), is_default=is_default))
