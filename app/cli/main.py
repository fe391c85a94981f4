"""The `tripod` command. Each subcommand imports only what it needs, to start quickly."""

import logging
import os
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tripod.app.cli import shell_commands, tuning
from tripod.app.cli.handover import TAKE_OVER, TRIAL, Handover
from tripod.app.cli.home import Home
from tripod.app.cli.listening import HostName, ListenOptions
from tripod.app.cli.output import OutputLost, tell
from tripod.app.cli.problem import Problem
from tripod.app.settings.errors import SettingsError

if TYPE_CHECKING:
    from tripod.app.cli.bootstrap import ServerConfig

_OTHER_COMMANDS = """other commands, each with its own --help:
  tripod ask TEXT        ask an agent, and print its answer
  tripod stop            end the Tripod that is running
  tripod restart         restart it once no turn is running, as after an upgrade
  tripod list            list the conversations
  tripod search TEXT     search them
  tripod export ID       print one as Markdown or JSON
  tripod audit           show what agents asked to do, and what came of it
  tripod trust [DIR]     let agents run a folder's hooks, plugins and MCP servers
  tripod install AGENT   install an agent's tested version into Tripod's own folder
  tripod demo            try the real agents against a scripted model, with no account
  tripod doctor          check that Tripod can work, and say how to fix what cannot
  tripod probe AGENT     find out how an agent behaves, beside what its leg claims

examples:
  tripod ~/code/shop                 serve that project, and open the browser
  tripod --no-open --port 0          only print the address, on a free port
  tripod --detach                    keep serving after this shell has closed
  git diff | tripod ask --agent claude "Review this"
  tripod audit --since 2h --decision refused
"""
_SERVING_FLAGS = {"--port", "--no-open", "--host", "--allow-host", "--detach"}


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    commands = _COMMANDS | _INTERNAL_COMMANDS
    is_command = bool(words) and words[0] in commands and not _means_folder(words)
    return run(commands[words.pop(0)] if is_command else _serve, words)


def _means_folder(words: list[str]) -> bool:
    """The first release served a folder with one of these names, and its flags still say that."""
    flags = {word.partition("=")[0] for word in words}
    return words[0] in ("stop", "restart") and Path(words[0]).is_dir() and bool(flags & _SERVING_FLAGS)


def run(command: Callable[[list[str]], int], words: list[str]) -> int:
    logging.basicConfig(format="tripod: %(message)s", level=logging.WARNING)
    try:
        return command(words)
    except (Problem, SettingsError) as problem:
        tell(f"tripod: {problem}")
        return 1
    except OutputLost as lost:
        # Python would try to write the rest on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(lost.__cause__, BrokenPipeError):
            return 128 + signal.SIGPIPE
        tell(f"tripod: Cannot write the output: {lost}.")
        return 1
    except KeyboardInterrupt:
        return 130


def _serve(words: list[str]) -> int:
    from importlib.metadata import version

    parser = _serving_parser("tripod", "A web chat panel for your coding agents.", _OTHER_COMMANDS)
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
    if words[0] in _INTERNAL_COMMANDS:
        return _INTERNAL_COMMANDS[words[0]](words[1:])
    return _serve_project(Path(words[0]), ListenOptions(), open_browser=False, in_background=True)


def _take_over(words: list[str]) -> int:
    try:
        handover = Handover.from_pipe(int(words[0]))
    except (IndexError, OSError, ValueError):
        raise Problem(f"{TAKE_OVER} is for Tripod's own use. See tripod --help.") from None
    return _serve_project(Path(handover.project), handover.reach, False, handover.in_background, handover)


def _trial(words: list[str]) -> int:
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


def _stop(words: list[str]) -> int:
    ArgumentParser(
        "tripod stop", description="End the running Tripod. It lists what that ends, and on a terminal asks."
    ).parse_args(words)
    _mention_folder("stop")

    from tripod.app.cli.stopping import stop

    return stop(Home.from_environment(os.environ))


def _restart(words: list[str]) -> int:
    parser = ArgumentParser(
        "tripod restart",
        description="Wait until no turn is running, then restart with the code that is installed now.",
    )
    parser.add_argument("--now", action="store_true", help="do not wait: interrupt the running turns")
    given = parser.parse_args(words)
    _mention_folder("restart")

    from tripod.app.cli.stopping import restart

    return restart(Home.from_environment(os.environ), given.now)


def _mention_folder(command: str) -> None:
    if Path(command).is_dir():
        tell(f"To serve the folder of this name instead, run: tripod ./{command}")


def _install(words: list[str]) -> int:
    from tripod.legs import BUILT_IN

    legs = {leg.id: leg for leg in BUILT_IN}
    parser = ArgumentParser(
        "tripod install", description="Install agents' tested versions, or the sandbox, with all they need."
    )
    names = (*legs, "sandbox")
    parser.add_argument("agents", nargs="+", choices=names, metavar="AGENT", help=", ".join(names))
    given = parser.parse_args(words).agents

    from tripod.app.cli.install import install

    return install(
        [legs[id] for id in given if id in legs],
        Home.from_environment(os.environ).installs,
        sandbox="sandbox" in given,
    )


def _demo(words: list[str]) -> int:
    given = _serving_parser("tripod demo", "Try the real agents against a scripted model.").parse_args(words)

    from tripod.app.cli.demo import demo

    return demo(Home.from_environment(os.environ).installs, given.port, not given.no_open)


def _doctor(words: list[str]) -> int:
    parser = ArgumentParser(
        "tripod doctor",
        description="Check that Tripod can work. It installs nothing, and runs each agent for a moment.",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    given = parser.parse_args(words)

    from tripod.app.cli.doctor import doctor

    return doctor(Home.from_environment(os.environ), given.json)


def _probe(words: list[str]) -> int:
    parser = ArgumentParser(
        "tripod probe", description="Run an agent in a throw-away project, and check its leg."
    )
    parser.add_argument("agent", metavar="AGENT")
    parser.add_argument("--yes", action="store_true", help="spend prompts on a real model without asking")
    parser.add_argument(
        "--frames", type=Path, metavar="FILE", help="where to record (default: in Tripod's home)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    given = parser.parse_args(words)

    from tripod.app.cli.probe import probe

    return probe(Home.from_environment(os.environ), given.agent, given.yes, given.frames, given.json)


def _serving_parser(name: str, description: str, epilog: str | None = None) -> ArgumentParser:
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


_COMMANDS: dict[str, Callable[[list[str]], int]] = {
    "stop": _stop,
    "restart": _restart,
    "install": _install,
    "demo": _demo,
    "doctor": _doctor,
    "probe": _probe,
    **shell_commands.COMMANDS,
}
_INTERNAL_COMMANDS = {TAKE_OVER: _take_over, TRIAL: _trial}
