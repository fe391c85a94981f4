"""An sshd on loopback, which admits only a key of its own."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from features.support.programs import program
from features.support.waiting import eventually_equal


@contextmanager
def sshd(folder):
    """Gives the command that logs in to it."""
    folder.mkdir()
    for key in ("host", "user"):
        subprocess.run(
            [program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
        )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    if os.geteuid() == 0:
        # As root, it shuts its unprivileged half into one of these.
        for empty in ("/run/sshd", "/var/empty"):
            Path(empty).mkdir(exist_ok=True)
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": folder / "host",
        "AuthorizedKeysFile": folder / "user.pub",
        "AuthenticationMethods": "publickey",
        "StrictModes": "no",
        "PidFile": "none",
        "SetEnv": f"HOME={folder}",
    }
    options = [f"-o{name}={value}" for name, value in settings.items()]
    with subprocess.Popen(
        [program("sshd"), "-D", "-f", os.devnull, "-E", log := folder / "log", *options]
    ) as server:
        try:
            eventually_equal(lambda: log.exists() and "listening" in log.read_text(), True)
            trust = (f"-oUserKnownHostsFile={folder / 'known'}", "-oBatchMode=yes", "-oIdentitiesOnly=yes")
            yield [
                program("ssh"),
                "-F",
                os.devnull,
                "-i",
                str(folder / "user"),
                *trust,
                "-p",
                str(port),
                "127.0.0.1",
            ]
        finally:
            server.terminate()
