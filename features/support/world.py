"""One scenario's machine: a throw-away home and project, the agents on it, and Tripod."""

import json
import os
import signal
import subprocess
from contextlib import ExitStack, suppress

import psutil

from features.support.fakes import install_fake
from features.support.server import TRIPOD, Server
from features.support.waiting import PATIENCE_SECONDS
from tripod.app.cli.home import Home
from tripod.app.demo.directives import follow_directives
from tripod.app.demo.model import ScriptedModel
from tripod.app.demo.scripted_home import scripted_environment
from tripod.app.roster import pins
from tripod.legs import BUILT_IN

LEG_IDS = {leg.name: leg.id for leg in BUILT_IN} | {"Plain": "plain"}
REAL_INSTALLS = Home.from_environment(os.environ).installs


class World:
    # Set under pytest. The benchmark, and a test of restarting, need the command itself.
    may_fork = False

    def __init__(self, root):
        self.root = root.resolve()
        self.project, self.user_home, self.home = (self.root / name for name in ("project", "user", "tripod"))
        for folder in (self.project, self.user_home, self.home):
            folder.mkdir()
        self.program = TRIPOD
        self.fakes = self.root / "fakes"
        self.log = self.root / "tripod.log"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.user_home),
            "TRIPOD_HOME": str(self.home),
            "TRIPOD_AGENT_PATH": str(self.fakes / "bin"),
            "SCENARIO": str(self.root),
            # Keeps systemd-inhibit away from the machine's own bus.
            "DBUS_SYSTEM_BUS_ADDRESS": f"unix:path={self.root}/no-bus",
            **{name: value for name, value in os.environ.items() if name.startswith("COVERAGE_")},
        }
        self.server = self.model = self.leg_id = None
        self.cleanup = ExitStack()

    def add_fake(self, name):
        self.leg_id = LEG_IDS[name]
        self.environment |= install_fake(self.leg_id, self.fakes)
        if self.leg_id == "plain":
            command = json.dumps([str(self.fakes / "bin" / "plain-agent")])
            self.configure(f'[agents.plain]\nname = "Plain"\ncommand = {command}\n')

    def add_real(self, *names, script=follow_directives):
        legs = [leg for leg in BUILT_IN if leg.name in names]
        folders = [pins.agent_folder(REAL_INSTALLS, leg) / "bin" for leg in legs]
        for leg, folder in zip(legs, folders, strict=True):
            assert (folder / leg.binary).exists(), f"{leg.name} is missing: run `make test`"
        self.model = self.cleanup.enter_context(ScriptedModel(script))
        self.environment |= scripted_environment(legs, self.model.address, self.user_home, os.environ)
        self.environment["TRIPOD_CACHE"] = str(REAL_INSTALLS)
        self.environment["TRIPOD_AGENT_PATH"] = os.pathsep.join(map(str, folders))

    def configure(self, text):
        """A key goes in front, where it is not taken for part of the last table."""
        file = self.home / "config.toml"
        before = file.read_text() if file.exists() else ""
        file.write_text(f"{before}\n{text}" if text.startswith("[") else f"{text}\n{before}")

    def run(self, *words, typed=""):
        return subprocess.run(
            [self.program, *words],
            env=self.environment,
            cwd=self.project,
            input=typed,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_SECONDS,
        )

    def start(self, *arguments):
        port = self.server.port if self.server else 0
        shapes_python = any(
            name.startswith(("PYTHON", "COVERAGE_", "LD_", "TZ")) for name in self.environment
        )
        is_forked = self.may_fork and self.program == TRIPOD and not (arguments or shapes_python)
        command = [self.program, *(arguments or [self.project])]
        self.server = Server(command, self.environment, self.log, port, is_forked)
        return self.server

    def switch(self, name):
        """A file whose presence changes what the fake agent does."""
        (self.fakes / self.leg_id).mkdir(parents=True, exist_ok=True)
        return self.fakes / self.leg_id / name

    def release(self, gate):
        self.model.release(gate) if self.model else self.switch(f"release-{gate}").touch()

    def recorded(self, name):
        file = self.switch(f"{name}.jsonl")
        lines = file.read_text().split("\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in lines]

    def frames(self, *methods):
        frames = (record["frame"] for record in self.recorded("frames"))
        return [frame for frame in frames if frame.get("method") in methods]

    def prompts(self):
        frames = self.frames("session/prompt", "_session/steering")
        return [frame["params"]["prompt"][-1].get("text") for frame in frames]

    def processes(self):
        """All that Tripod started and that still runs, known by the environment that they inherit."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("SCENARIO") == str(self.root):
                    found.append(process)
        return [process for process in found if not self.server or process.pid != self.server.process.pid]

    def command_lines(self):
        """By process. One that ends while it is read is left out."""
        lines = {}
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                lines[process] = process.cmdline()
        return lines

    def close(self):
        with self.cleanup:
            if self.server and self.server.process.poll() is None:
                assert self.server.stop(signal.SIGTERM) == 0
            # One that is in the middle of exiting has no command line.
            left = {process: words for process, words in self.command_lines().items() if words}
            for process in left:
                process.kill()
        assert not left, f"Tripod left processes behind: {list(left.values())}"
        assert "Traceback" not in (self.log.read_text() if self.log.exists() else ""), self.log.read_text()
