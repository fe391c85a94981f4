"""The `tripod` command. Each subcommand imports only what it needs, to start quickly."""

import os
import signal
import sys
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from pathlib import Path

from tripod.app.cli import shell_commands
from tripod.app.cli.home import Home
from tripod.app.cli.internal_flags import TAKE_OVER, TRIAL
from tripod.app.cli.output import OutputLost, tell
from tripod.app.cli.problem import Problem
from tripod.app.settings.errors import SettingsError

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
    # Listing logs nothing, and the import would be a tenth of its time.
    if command is not _COMMANDS["list"]:
        import logging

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
    from tripod.app.cli.starting import serve_folder

    return serve_folder(words, _OTHER_COMMANDS)


def _take_over(words: list[str]) -> int:
    from tripod.app.cli.starting import take_over

    return take_over(words)


def _trial(words: list[str]) -> int:
    from tripod.app.cli.starting import trial

    return trial(words)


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
    from tripod.app.cli.starting import serving_parser

    given = serving_parser("tripod demo", "Try the real agents against a scripted model.").parse_args(words)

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
