"""What a server gives to the process that takes its place.

An older Tripod writes it and a newer one reads it. So never rename a field here, and give each new field a
default.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import NoReturn

from tripod.app.cli.internal_flags import TAKE_OVER, TRIAL
from tripod.app.cli.listening import HostName, ListenOptions
from tripod.app.cli.problem import Problem

BACKGROUND_SERVER = (sys.executable, "-P", "-m", "tripod.app.cli.background_server")
_TRIAL_SECONDS = 90


@dataclass(frozen=True)
class Handover:
    project: str
    reach: ListenOptions
    # Descriptors.
    lock: int
    listeners: list[int]
    is_detached: bool = False
    # Started by `tripod ask`, and not yet told to stay.
    in_background: bool = False
    # By project or conversation. They hold secrets.
    environments: Mapping[str, Mapping[str, str]] | None = field(default=None, repr=False)
    # Those in force, in case config.toml is broken in the moment between the trial and the start.
    settings: Mapping[str, object] | None = field(default=None, repr=False)

    def to_pipe(self) -> int:
        """Gives the end to read. A child fills the pipe, which holds too little to be filled in advance."""
        reader, writer = os.pipe()
        if not os.fork():
            try:
                for descriptor in (reader, self.lock, *self.listeners):
                    os.close(descriptor)
                with os.fdopen(writer, "w", encoding="ascii") as pipe:
                    json.dump({**asdict(self), "writer": os.getpid()}, pipe)
            finally:
                os._exit(0)
        os.close(writer)
        return reader

    @staticmethod
    def from_pipe(reader: int) -> "Handover":
        with os.fdopen(reader, encoding="ascii") as pipe:
            given = json.load(pipe)
        with suppress(ChildProcessError):
            os.waitpid(given["writer"], 0)
        for descriptor in (given["lock"], *given["listeners"]):
            os.set_inheritable(descriptor, False)
        reach = given["reach"]
        names = tuple(HostName(**name) for name in reach["names"])
        given["reach"] = ListenOptions(reach["port"], reach["host"], names)
        return Handover(**{one.name: given[one.name] for one in fields(Handover) if one.name in given})

    def replace_process(self) -> NoReturn:
        """The process id stays, so a shell or a service manager goes on following it."""
        reader, program = self.to_pipe(), own_program()
        for descriptor in (reader, self.lock, *self.listeners):
            os.set_inheritable(descriptor, True)
        try:
            os.execv(program[0], [*program, TAKE_OVER, str(reader)])
        except OSError as error:
            raise Problem(f"Cannot run {program[0]}: {error.strerror}.") from None


def own_program() -> tuple[str, ...]:
    """Links are not followed, since an upgrade may point one at another installation."""
    started_as = Path(sys.argv[0])
    return (str(started_as.absolute()),) if started_as.stem == "tripod" else BACKGROUND_SERVER


def obstacle_to_starting(environment: Mapping[str, str] | None = None, folder: str | None = None) -> str:
    """Why the Tripod that is installed now would not start; empty if it would. Blocks."""
    program = own_program()
    try:
        trial = subprocess.run(
            [*program, TRIAL],
            env=environment,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_TRIAL_SECONDS,
            start_new_session=True,
        )
    except OSError as error:
        return f"Cannot run {program[0]}: {error.strerror}."
    except subprocess.TimeoutExpired:
        return f"It did not start within {_TRIAL_SECONDS} seconds."
    said = trial.stderr.strip().removeprefix("tripod: ")
    return (said or f"It ended with status {trial.returncode}.") if trial.returncode else ""
