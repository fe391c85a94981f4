"""Finds Chromium for the scenarios. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

# The headless shell opens a page for a quarter of the work.
NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-gpu",
]


def find_chromium(playwright):
    if chosen := os.environ.get("TRIPOD_TEST_CHROMIUM"):
        return chosen
    candidates = [*map(shutil.which, NAMES), playwright.chromium.executable_path]
    return next((path for path in candidates if path and Path(path).exists()), None)


def launch(playwright):
    path = find_chromium(playwright)
    assert path, "No Chromium: run `make test`, put one on PATH, or set TRIPOD_TEST_CHROMIUM"
    return playwright.chromium.launch(executable_path=path, args=QUIET_FLAGS)


def succeeds(*command):
    return subprocess.run(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}).returncode == 0


def install():
    # The system's package brings the libraries that it needs, but only root can install it.
    if os.geteuid() == 0 and shutil.which("apt-get"):
        succeeds("apt-get", "update", "-qq")
        if succeeds(
            "apt-get", "install", "-y", "-qq", "--no-install-recommends", NAMES[0], "fonts-dejavu-core"
        ):
            return True
    return succeeds(sys.executable, "-m", "playwright", "install", "--no-shell", "chromium")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        found = find_chromium(playwright)
    if not (found or install()):
        sys.exit("Could not install Chromium. Put one on PATH, or set TRIPOD_TEST_CHROMIUM.")
