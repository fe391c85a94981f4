"""Firefox and WebKit, through WebDriver. Run as a module, it installs what is missing."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

from selenium import webdriver

from features.support.browser import succeeds
from features.support.programs import program

# Debian's package for each program.
PACKAGES = {"firefox-esr": "firefox-esr", "WebKitWebDriver": "webkit2gtk-driver", "Xvfb": "xvfb"}


def _look_for(name):
    return shutil.which(name) or (name == "firefox-esr" and shutil.which("firefox"))


def _find(name):
    assert _look_for(name), f"{name} is missing: run `make test-slow`"
    return _look_for(name)


def _environment(home):
    home.mkdir()
    return {"PATH": os.environ["PATH"], "HOME": str(home), "TMPDIR": str(home)}


@contextmanager
def firefox(home):
    options = webdriver.FirefoxOptions()
    options.binary_location = _find("firefox-esr")
    options.add_argument("-headless")
    # It would ask its maker's servers for settings and updates.
    options.set_preference("network.dns.disabled", True)
    service = webdriver.FirefoxService(program("geckodriver"), env=_environment(home))
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextmanager
def _display():
    command = [_find("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1000x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


@contextmanager
def webkit(home):
    with _display() as display:
        environment = _environment(home) | {"DISPLAY": display, "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
        service = webdriver.WebKitGTKService(_find("WebKitWebDriver"), env=environment)
        with webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service) as driver:
            yield driver


if __name__ == "__main__":
    if missing := [package for name, package in PACKAGES.items() if not _look_for(name)]:
        install = ("apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing)
        can_install = os.geteuid() == 0 and shutil.which("apt-get")
        if can_install:
            succeeds("apt-get", "update", "-qq")
        if not (can_install and succeeds(*install)):
            sys.exit(f"The slow tests need Firefox and WebKit. On Debian: sudo {' '.join(install)}")
