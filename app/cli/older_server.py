"""Stops or restarts a Tripod from before `tripod stop`, which has no routes for that."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from tripod.app.agent.actors import actor_of_this_command
from tripod.app.agent.process_tree import living
from tripod.app.cli.handover import BACKGROUND_SERVER, obstacle_to_starting, own_program
from tripod.app.cli.home import Home
from tripod.app.cli.output import tell
from tripod.app.cli.owner import Ownership
from tripod.app.cli.problem import Problem
from tripod.app.conversation.model.states import AT_REST
from tripod.app.ports import listening_ports
from tripod.app.store.read_only import read_only
from tripod.app.store.schema import StoreError
from tripod.legs.wire import Json

_LOOK_SECONDS = 0.2


class OlderServer:
    others = ("Whatever its agents have left running, which this older Tripod cannot list",)
    scheduled = ()

    def __init__(self, home: Home, port: int) -> None:
        self._home, self._port = home, port
        self._process = _process_on(home, port)
        self.pid = self._process.pid
        tell(f"The running Tripod is an older version, so it is ended by a signal to process {self.pid}.")

    @property
    def turns(self) -> list[str]:
        try:
            with read_only(self._home.data / "store.db") as db:
                awake = db.unsettled() if db else []
        except StoreError as error:
            raise Problem(str(error)) from None
        return sorted(
            f"{one.agent_name}'s turn in “{one.title}”" for one in awake if one.state not in AT_REST
        )

    def stop(self) -> None:
        self._process.terminate()

    def restart(self, now: bool) -> Iterator[Json]:
        environment, folder, words = self._process.environ(), self._process.cwd(), self._arguments()
        if environment.get("SYSTEMD_EXEC_PID") == str(self.pid):
            raise Problem("systemd runs it, so this once restart it there: systemctl --user restart tripod")
        if actor_of_this_command(self._home.data / "running").by == "program":
            raise Problem("That would end this command too. This once, run it in a terminal.")
        tell("It comes back detached, as after tripod --detach.")
        while not (obstacle := obstacle_to_starting(environment, folder)) and not now and self.turns:
            yield from self._waiting()
        if obstacle:
            yield {"type": "obstacle", "why": obstacle}
            return
        yield {"type": "restarting", "ends": []}
        self.stop()
        while living([self._process]):
            time.sleep(_LOOK_SECONDS)
        command = [*own_program(), *words, "--detach", "--no-open", "--port", str(self._port)]
        # The address is as it was, and holds the token.
        if subprocess.run(command, env=environment, cwd=folder, stdout=subprocess.DEVNULL).returncode:
            raise Problem("Tripod ended, and did not start again.")

    def _waiting(self) -> Iterator[Json]:
        told: list[str] = []
        while turns := self.turns:
            if not living([self._process]):
                raise Problem("Tripod was stopped by something else in the meantime.")
            if turns != told:
                yield {"type": "waiting", "for": (told := turns)}
            time.sleep(_LOOK_SECONDS)

    def _arguments(self) -> list[str]:
        words = self._process.cmdline()
        for index, word in enumerate(words):
            if word == BACKGROUND_SERVER[-1] or word.rpartition("/")[2] == "tripod":
                return words[index + 1 :]
        raise Problem("Cannot tell how it was started. Run tripod stop, and start it again yourself.")


def _process_on(home: Home, port: int) -> psutil.Process:
    for process in Ownership(home).holders():
        with suppress(psutil.Error):
            if port in listening_ports(process):
                return process
    raise Problem(
        f"The Tripod on port {port} is an older version, whose process was not found. End it yourself."
    )
