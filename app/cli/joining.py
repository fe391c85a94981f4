"""Gives the user the address of a Tripod, which may be running already."""

import threading
import webbrowser
from pathlib import Path
from urllib.parse import urlencode

from tripod.app.cli.client import Client, shell_environment
from tripod.app.cli.home import own_command
from tripod.app.cli.listening import ListenOptions
from tripod.app.cli.output import tell
from tripod.app.cli.problem import Problem


def join(running: Client, project: Path, reach: ListenOptions, open_browser: bool) -> None:
    if reach.names:
        raise Problem(
            f"Tripod is already running, on port {running.port}. "
            f"End it to change whom it serves: {own_command()} stop"
        )
    answer = running.post("/api/stay", project=str(project), environment=shell_environment())
    tell(f"Tripod is already running, on port {running.port}.")
    given = "get" if answer.get("took_environment") else "do not get"
    tell(f"Agents in {project} {given} this shell's environment.")
    if process := answer["background_process"]:
        tell(f"tripod ask started it, and it now stays. To stop it: {own_command()} stop, or kill {process}")
    present(running.port, {"token": running.token, "project": str(project)}, open_browser, is_leaving=True)


def present(port: int, query: dict[str, str], open_browser: bool, *, is_leaving: bool = False) -> None:
    address = f"http://127.0.0.1:{port}/?{urlencode(query)}"
    print(address, flush=True)
    if open_browser:
        # Some browsers do not return until they are closed.
        opening = threading.Thread(target=webbrowser.open, args=(address,), daemon=True)
        opening.start()
        opening.join(timeout=2 if is_leaving else 0)


def present_elsewhere(port: int, token: str, reach: ListenOptions) -> None:
    for name in reach.names:
        print(f"{name.origin(port)}/?{urlencode({'token': token})}", flush=True)
    if reach.is_open:
        warning = "is not encrypted: whoever can read its traffic can run commands as you."
        tell(f"Serving other devices on {reach.host}. That port {warning}")
