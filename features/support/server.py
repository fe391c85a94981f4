"""Runs the `tripod` command as a user would."""

import signal
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from features.support.preloading import Forked
from features.support.waiting import PATIENCE_SECONDS

TRIPOD = Path(sys.executable).with_name("tripod")


class Server:
    def __init__(self, command, environment, log, port=0, is_forked=False):
        command = [*command, "--no-open", "--port", str(port)]
        with log.open("a") as errors:
            if is_forked:
                self.process = Forked(command, environment, log.parent, errors)
            else:
                self.process = subprocess.Popen(
                    command, env=environment, cwd=log.parent, stdout=subprocess.PIPE, stderr=errors, text=True
                )
        lines = (line.strip() for line in self.process.stdout)
        self.address = next((line for line in lines if line.startswith("http://")), None)
        assert self.address, f"tripod printed no address:\n{log.read_text()}"
        parts = urlsplit(self.address)
        self.port, self.origin = parts.port, f"http://{parts.netloc}"
        self.token = parse_qs(parts.query)["token"][0]

    def stop(self, how=signal.SIGINT):
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE_SECONDS)
        finally:
            self.process.kill()
            self.process.stdout.close()
