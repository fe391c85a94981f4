"""The ways in which a server is started, and their arguments."""

import os
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from tripod.app.cli import tuning
from tripod.app.cli.handover import Handover
from tripod.app.cli.home import Home
from tripod.app.cli.internal_flags import TAKE_OVER, TRIAL
from tripod.app.cli.listening import HostName, ListenOptions
from tripod.app.cli.output import tell
from tripod.app.cli.problem import Problem
from tripod.app.settings.errors import SettingsError

if TYPE_CHECKING:
    from tripod.app.cli.bootstrap import ServerConfig


def serve_folder(words: list[str], epilog: str) -> int:
    parser = serving_parser("tripod", "A web chat panel for your coding agents.", epilog)
    parser.add_argument("project", nargs="?", default=".", metavar="DIR", help="the project (default: here)")
    parser.add_argument(
        "--detach", action="store_true", help="print the address, and serve in the background"
    )
    parser.add_argument("--host", default="", metavar="ADDRESS", help="serve other devices on this address")
    parser.add_argument(
        "--allow-host",
        type=HostName.parse,
        action="append",
        default=[],
        metavar="NAME",
        help="also answer to this name, NAME:PORT or https://NAME; may be repeated",
    )
    parser.add_argument("--version", action="version", version=f"tripod {version('tripod')}")
    given = parser.parse_args(words)
    project = Path(given.project).expanduser()
    if not project.is_dir():
        raise Problem(f"{project} is not a folder. See tripod --help.")
    reach = ListenOptions(given.port, given.host, tuple(given.allow_host))
    if given.detach:
        from tripod.app.cli.background import detach

        return detach(Home.from_environment(os.environ), project.resolve(), reach, not given.no_open)
    return _serve_project(project, reach, not given.no_open)


def serve_in_background(words: list[str]) -> int:
    if words[0] in (TAKE_OVER, TRIAL):
        return (take_over if words[0] == TAKE_OVER else trial)(words[1:])
    return _serve_project(Path(words[0]), ListenOptions(), open_browser=False, in_background=True)


def take_over(words: list[str]) -> int:
    try:
        handover = Handover.from_pipe(int(words[0]))
    except (IndexError, OSError, ValueError):
        raise Problem(f"{TAKE_OVER} is for Tripod's own use. See tripod --help.") from None
    return _serve_project(Path(handover.project), handover.reach, False, handover.in_background, handover)


def trial(words: list[str]) -> int:
    from tripod.app.cli.trial import try_starting

    try_starting(_server_config(Path("/"), ListenOptions(), False, False, None))
    return 0


def _serve_project(
    project: Path,
    reach: ListenOptions,
    open_browser: bool,
    in_background: bool = False,
    handover: Handover | None = None,
) -> int:
    config = _server_config(project, reach, open_browser, in_background, handover)
    for warning in config.warnings:
        tell(f"tripod: {warning}")

    from tripod.app.cli.serve import serve

    serve(config, handover)
    return 0


def _server_config(
    project: Path, reach: ListenOptions, open_browser: bool, in_background: bool, handover: Handover | None
) -> "ServerConfig":
    with tuning.loading():
        import_module("tripod.app.cli.serve")
        from tripod.app.cli.bootstrap import ServerConfig
        from tripod.app.roster.plugins import load_plugins
        from tripod.app.settings.settings import Settings, read_settings
        from tripod.legs.known import KNOWN

    home = Home.from_environment(os.environ)
    try:
        settings = read_settings(home.config_file)
    except SettingsError:
        if not handover or handover.settings is None:
            raise
        settings = Settings.model_validate(handover.settings)
    plugins = load_plugins()
    return ServerConfig(
        home,
        project.resolve(),
        settings.legs(plugins.legs),
        settings,
        search_environment=os.environ,
        agent_environment=os.environ,
        warnings=tuple(problem for _, problem in plugins.problems),
        reach=reach,
        open_browser=open_browser,
        in_background=in_background,
        plugins=plugins.legs,
        environments=handover.environments if handover else None,
        known=KNOWN,
    )


def serving_parser(name: str, description: str, epilog: str | None = None) -> ArgumentParser:
    parser = ArgumentParser(
        name, description=description, epilog=epilog, formatter_class=RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=_port, metavar="N", help="the port to listen on; 0 takes a free one")
    parser.add_argument("--no-open", action="store_true", help="only print the address")
    return parser


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)
