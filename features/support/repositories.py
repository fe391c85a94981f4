"""Projects under git and jj."""

import os
import subprocess

from features.support.programs import program

_ALONE = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "JJ_CONFIG": os.devnull,
    "JJ_USER": "Test",
    "JJ_EMAIL": "test@example.invalid",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def _run(folder, *command, check=True):
    environment = _ALONE | {"HOME": str(folder.parent)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done.stdout


def git(folder, *arguments, check=True):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    return _run(folder, "git", *identity, "-c", "protocol.file.allow=always", *arguments, check=check)


def jj(folder, *arguments):
    return _run(folder, program("jj"), *arguments)


def make_repository(folder, files, branch="work"):
    write(folder, files)
    git(folder, "init", "-q", "-b", branch)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Begin")
