"""`tripod demo`"""

import asyncio
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from tripod.app.cli.bootstrap import ServerConfig
from tripod.app.cli.home import Home
from tripod.app.cli.install import ProgressLines
from tripod.app.cli.listening import ListenOptions
from tripod.app.cli.problem import Problem
from tripod.app.cli.serve import serve
from tripod.app.demo.model import ScriptedModel
from tripod.app.demo.project import create_project
from tripod.app.demo.scripted_home import scripted_environment
from tripod.app.demo.tour import GUIDE, Tour
from tripod.app.roster.installs import InstallError, install_agent
from tripod.app.roster.roster import Roster
from tripod.app.settings.settings import read_settings
from tripod.legs import BUILT_IN, SMALLEST

_SEARCH_PATH = "TRIPOD_AGENT_PATH"


def demo(installs: Path, port: int | None, open_browser: bool) -> int:
    search_environment = asyncio.run(_with_an_agent(installs))
    with TemporaryDirectory(prefix="tripod-demo-", ignore_cleanup_errors=True) as temporary:
        root = Path(temporary).resolve()
        project = root / "basket"
        with ScriptedModel(Tour(project, root / "tripod" / "worktrees")) as model:
            environment = scripted_environment(BUILT_IN, model.address, root / "home", os.environ)
            try:
                create_project(project, environment)
            except (OSError, subprocess.CalledProcessError) as error:
                raise Problem(f"The demo needs git, which failed: {error}") from None
            home = Home(root / "tripod" / "config.toml", root / "tripod", installs)
            home.data.mkdir(mode=0o700)
            home.config_file.write_text("list_sessions = false\n")
            serve(
                ServerConfig(
                    home,
                    project,
                    BUILT_IN,
                    read_settings(home.config_file),
                    search_environment=search_environment,
                    agent_environment=environment,
                    # Not the usual port, where the demo's cookie would replace the real one.
                    reach=ListenOptions(port or 0),
                    open_browser=open_browser,
                    guide=GUIDE,
                )
            )
    return 0


async def _with_an_agent(installs: Path) -> dict[str, str]:
    """An environment in which the roster finds at least one agent."""
    environment = dict(os.environ)
    roster = Roster(BUILT_IN, installs, environment, on_change=lambda: None)
    await roster.refresh()
    await roster.close()
    if any(candidate.found for candidate in roster.candidates):
        return environment
    print(f"No agent was found, so the demo installs {SMALLEST.name}.", flush=True)
    try:
        binary = await install_agent(SMALLEST, installs, environment, ProgressLines().show)
    except InstallError as error:
        raise Problem(str(error)) from None
    if _SEARCH_PATH in environment:
        environment[_SEARCH_PATH] = str(binary.parent)
    return environment
