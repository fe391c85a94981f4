"""Finds jj for the tests. Run as a module, it installs conda-forge's if there is none."""

import shutil
import subprocess
import sys
from tempfile import TemporaryDirectory

from features.support.world import REAL_INSTALLS
from tripod.app import PACKAGE_ROOT

FOLDER = REAL_INSTALLS / "jujutsu"


def find_jj():
    return shutil.which("jj") or shutil.which("jj", path=FOLDER / "bin")


if __name__ == "__main__" and not find_jj():
    with TemporaryDirectory() as downloads:
        fetch = PACKAGE_ROOT / "app" / "roster" / "conda_fetch.py"
        subprocess.run(
            [sys.executable, "-P", fetch, "conda-forge", "jujutsu", FOLDER, FOLDER, downloads], check=True
        )
