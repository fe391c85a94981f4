"""Finds the other programs that tests need. Run as a module, it installs any that is missing."""

import os
import pwd
import shutil
import subprocess
import sys
from tempfile import TemporaryDirectory

from features.support.world import REAL_INSTALLS
from tripod.app import PACKAGE_ROOT

PACKAGES = {
    "gh": "gh",
    "geckodriver": "geckodriver",
    "jj": "jujutsu",
    "git-lfs": "git-lfs",
    "sshd": "openssh",
    "ssh": "openssh",
    "ssh-keygen": "openssh",
}


def _look_for(name):
    folders = (os.environ["PATH"], "/usr/sbin", str(REAL_INSTALLS / PACKAGES[name] / "bin"))
    return shutil.which(name, path=os.pathsep.join(folders))


def program(name):
    assert _look_for(name), f"{name} is missing: run `make test`"
    return _look_for(name)


if __name__ == "__main__":
    for package in {package for name, package in PACKAGES.items() if not _look_for(name)}:
        with TemporaryDirectory() as downloads:
            fetch, folder = PACKAGE_ROOT / "app" / "roster" / "conda_fetch.py", REAL_INSTALLS / package
            subprocess.run(
                [sys.executable, "-P", fetch, "conda-forge", package, folder, folder, downloads], check=True
            )
    # Run by root, sshd needs this account, which only a system's own package adds.
    if os.geteuid() == 0 and "sshd" not in {user.pw_name for user in pwd.getpwall()}:
        subprocess.run(["/usr/sbin/useradd", "--system", "--shell", "/usr/sbin/nologin", "sshd"], check=True)
