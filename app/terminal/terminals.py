"""Every terminal. Each belongs to a folder, so the conversations that work there share it."""

import asyncio
import os
import pwd
import sys
import time
from collections import deque
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tripod.app.agent.confinement import Confinement
from tripod.app.agent.launch import Launcher, LaunchError
from tripod.app.conversation.model.errors import Refusal
from tripod.app.terminal.terminal import Kind, Tab, Terminal

MOST_IN_A_FOLDER, MOST_TERMINALS = 10, 40
_LOOK_SECONDS = 1
# A search of all processes is slow where there are many, and may take this share of the time.
_SEARCHING_SHARE = 0.03
# These describe the terminal in which Tripod was started.
_OUTER_VARIABLES = (
    *("TERM_", "TMUX", "STY", "COLUMNS", "LINES", "VTE_VERSION", "ZELLIJ"),
    *("KITTY_", "ITERM_", "WEZTERM_", "GHOSTTY_", "VSCODE_SHELL", "VSCODE_INJECTION"),
)


@dataclass(frozen=True)
class Program:
    kind: Kind
    title: str
    command: tuple[str, ...]
    environment: Mapping[str, str]
    confinement: Confinement | None = None
    owner: str = ""


def shell_program(environment: Mapping[str, str]) -> Program:
    shell = environment.get("SHELL", "")
    with suppress(KeyError):
        shell = shell or pwd.getpwuid(os.getuid()).pw_shell
    shell = shell or "/bin/sh"
    # As each system's own terminal does.
    command = (shell, "-l") if sys.platform == "darwin" else (shell,)
    return Program("shell", Path(shell).name, command, environment)


class Terminals:
    def __init__(self, launcher: Launcher, notify: Callable[[], None]) -> None:
        self._launcher = launcher
        # Apart from the other launches, since what is typed in a shell is the user's own act.
        self.shell_launcher = replace(launcher, running=launcher.running.with_name("terminals"))
        self._notify = notify
        self._terminals: list[Terminal] = []
        # A turn that is under way may still ask when these were used.
        self._closed: deque[Terminal] = deque(maxlen=MOST_TERMINALS)
        self._tabs: dict[Path, tuple[Tab, ...]] = {}
        self._listeners: set[asyncio.Event] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._starting = asyncio.Lock()
        self._is_closing = False

    def __bool__(self) -> bool:
        return bool(self._terminals)

    def in_folder(self, folder: Path) -> list[Terminal]:
        return [one for one in self._terminals if one.folder == folder]

    def under(self, root: Path) -> list[Terminal]:
        return [one for one in self._terminals if one.folder.is_relative_to(root)]

    def find(self, folder: Path, id: str) -> Terminal | None:
        return next((one for one in self.in_folder(folder) if one.id == id), None)

    def tabs_in(self, folder: Path) -> tuple[Tab, ...]:
        """Any thread may call it."""
        return self._tabs.get(folder, ())

    @contextmanager
    def listening(self) -> Iterator[asyncio.Event]:
        self._listeners.add(changed := asyncio.Event())
        try:
            yield changed
        finally:
            self._listeners.discard(changed)

    async def open(self, folder: Path, program: Program) -> Terminal:
        """Only shells are many. Any other program that is running is left so, and else gets its tab back."""
        try:
            async with self._starting:
                same = (
                    one
                    for one in self.in_folder(folder)
                    if (one.kind, one.owner) == (program.kind, program.owner)
                )
                terminal = None if program.kind == "shell" else next(same, None)
                return (
                    terminal
                    if terminal and terminal.is_running
                    else await self._start(folder, program, terminal)
                )
        except LaunchError as error:
            raise Refusal(str(error) + f" To fix it, run: {error.fix}" * bool(error.fix)) from None
        finally:
            if program.confinement:
                program.confinement.release()

    async def close(self, terminal: Terminal) -> None:
        if terminal in self._terminals:
            self._terminals.remove(terminal)
            self._closed.append(terminal)
            terminal.is_closed = True
            self._publish()
        await asyncio.shield(self._spawn(terminal.discard()))

    async def close_under(self, root: Path) -> None:
        await asyncio.gather(*map(self.close, self.under(root)))

    async def close_all(self) -> None:
        async with self._starting:
            self._is_closing = True
        await asyncio.gather(*map(self.close, list(self._terminals)))
        await asyncio.gather(*self._tasks)

    async def times_used_in(self, project: Path) -> list[tuple[float, float]]:
        """When something ran that could have changed its files. The project's own app does not count."""
        used = [one for one in (*self._terminals, *self._closed) if one.kind != "run"]
        await asyncio.gather(*(one.look() for one in used))
        return [span for one in used for span in one.times_used_in(project)]

    async def _start(self, folder: Path, program: Program, earlier: Terminal | None) -> Terminal:
        if self._is_closing:
            raise Refusal("Tripod is shutting down.")
        if earlier:
            await earlier.stop()
        else:
            self._refuse_if_full(folder)
        launcher = self.shell_launcher if program.kind == "shell" else self._launcher
        kept = {
            name: one for name, one in program.environment.items() if not name.startswith(_OUTER_VARIABLES)
        }
        environment = kept | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        new = Terminal(folder, program.kind, program.title, program.owner, self._publish)
        process = await launcher.start_on_pty(program.command, folder, environment, program.confinement)
        terminal = earlier if earlier and not earlier.is_closed else new
        terminal.attach(process)
        if terminal is new:
            self._terminals.append(new)
            self._spawn(self._watch(new))
        self._publish()
        return terminal

    def _refuse_if_full(self, folder: Path) -> None:
        if len(self.in_folder(folder)) >= MOST_IN_A_FOLDER:
            raise Refusal(f"A folder can have {MOST_IN_A_FOLDER} terminals. Close one first.")
        if len(self._terminals) >= MOST_TERMINALS:
            raise Refusal(f"Tripod can hold {MOST_TERMINALS} terminals. Close one first.")

    async def _watch(self, terminal: Terminal) -> None:
        while not terminal.is_closed:
            began, was_running = time.monotonic(), terminal.is_running
            await terminal.look()
            self._publish()
            # A shell that ends before any key has an error to show.
            has_quit = (
                terminal.kind == "shell" and terminal.has_input and not (was_running or terminal.jobs.names)
            )
            if has_quit or not await asyncio.to_thread(terminal.folder.is_dir):
                await self.close(terminal)
                return
            seconds = min((time.monotonic() - began) / _SEARCHING_SHARE, 5 * _LOOK_SECONDS)
            await terminal.wait_for_end(max(seconds, _LOOK_SECONDS), was_running)

    def _publish(self) -> None:
        folders = {one.folder for one in self._terminals}
        tabs = {folder: tuple(one.tab for one in self.in_folder(folder)) for folder in folders}
        if tabs != self._tabs:
            self._tabs = tabs
            self._notify()
            for listener in self._listeners:
                listener.set()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task
