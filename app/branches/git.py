"""Runs the user's own git and gh. Neither has a terminal to ask on, and each has a deadline."""

import asyncio
import os
import re
import signal
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryFile
from typing import Protocol

from tripod.app.agent_folders import outside_program, safe_libraries
from tripod.app.conversation.model.errors import Refusal
from tripod.app.conversation.model.shell_options import ShellOptions
from tripod.app.text import two_ends
from tripod.app.workspace.git import inert_environment, own_environment, without_own_filters

NETWORK_SECONDS = 120
# For what checks files out, or runs hooks.
LONG_SECONDS = 600
_SECONDS = 60
_GRACE_SECONDS = 2
_UNATTENDED = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GIT_EDITOR": "true",
    # Tripod reads some of git's messages.
    "LANGUAGE": "en",
}
_NEEDS_LOGIN = re.compile(
    r"could not read (Username|Password)|Authentication failed"
    r"|Permission denied \(|Host key verification failed"
)
_LOGIN_HINT = (
    "git needs a password, a key or a host's confirmation, and cannot ask for it here. "
    "Set up a credential helper or ssh-agent, or run the command once in a terminal."
)


class CommandError(Refusal):
    """The message is the program's own, with a hint where there is one."""


def login_hint(output: str) -> str:
    return _LOGIN_HINT if _NEEDS_LOGIN.search(output) else ""


def literal(paths: Iterable[str]) -> list[str]:
    """As pathspecs from the repository's root."""
    return [f":(top,literal){path}" for path in paths]


def printable(text: str) -> str:
    """A name that is not UTF-8 can be neither stored nor shown as it is."""
    return os.fsencode(text).decode(errors="replace")


class Guard(Protocol):
    """Keeps git from running a sandboxed agent's work outside its sandbox."""

    async def variables(self, folder: Path, environment: Mapping[str, str]) -> Mapping[str, str]: ...

    async def prefix(self) -> tuple[str, ...]:
        """Puts a command into that sandbox."""


@dataclass(frozen=True)
class Git:
    folder: Path
    environment: Mapping[str, str]
    guard: Guard | None = None
    prefix: tuple[str, ...] = ()

    async def guarding_variables(self) -> Mapping[str, str]:
        try:
            return await self.guard.variables(self.folder, self.environment) if self.guard else {}
        except (OSError, Refusal) as error:
            raise CommandError(str(error)) from None

    async def is_guarded(self) -> bool:
        return bool(await self.guarding_variables())

    async def for_transcript(self) -> ShellOptions:
        """For a git command that runs there."""
        return ShellOptions("/bin/sh", variables=await self.guarding_variables())

    async def confined(self) -> "Git":
        """One that runs inside the sandbox itself, if there is one."""
        return replace(self, prefix=await self.guard.prefix()) if self.guard else self

    def at(self, folder: Path) -> "Git":
        return replace(self, folder=folder)

    def with_variables(self, **variables: str) -> "Git":
        return replace(self, environment={**own_environment(self.environment), **variables})

    async def inert(self) -> "Git":
        """One that runs nothing that the repository names."""
        filters = await asyncio.to_thread(without_own_filters, self.folder)
        return replace(self, environment=inert_environment(self.environment, filters))

    async def output(
        self,
        *arguments: str,
        input: bytes = b"",
        seconds: float = _SECONDS,
        program: str = "git",
        success: tuple[int, ...] = (0,),
    ) -> bytes:
        environment = {**self.environment, **await self.guarding_variables(), **_UNATTENDED}
        # Files and not pipes: a helper that stays behind cannot hold them open, and git outlives a crash.
        with TemporaryFile() as given, TemporaryFile() as printed, TemporaryFile() as errors:
            given.write(input)
            given.seek(0)
            try:
                process = await asyncio.create_subprocess_exec(
                    *(*self.prefix, outside_program(program, environment), *arguments),
                    cwd=self.folder,
                    env=safe_libraries(environment),
                    stdin=given,
                    stdout=printed,
                    stderr=errors,
                    start_new_session=True,
                )
            except (OSError, ValueError) as error:
                raise CommandError(f"Cannot run {program}: {error}.") from None
            try:
                status = await asyncio.wait_for(process.wait(), seconds)
            except TimeoutError:
                raise CommandError(f"{program} was stopped, since it took more than {seconds} s.") from None
            finally:
                await _end(process)
            printed.seek(0)
            if status in success:
                return printed.read()
            errors.seek(0)
            said = (printed.read() + errors.read()).decode(errors="replace").strip()
        said = two_ends(said, 1500, 2500) or f"{program} exited with status {status}."
        raise CommandError(f"{login_hint(said)}\n{said}".strip())

    async def run(self, *arguments: str, input: bytes = b"", seconds: float = _SECONDS) -> str:
        return os.fsdecode(await self.output(*arguments, input=input, seconds=seconds)).removesuffix("\n")

    async def ask(self, *arguments: str) -> str:
        """Empty if it fails."""
        with suppress(CommandError):
            return await self.run(*arguments)
        return ""

    async def succeeds(self, *arguments: str) -> bool:
        with suppress(CommandError):
            await self.run(*arguments)
            return True
        return False

    async def fields(self, *arguments: str, input: bytes = b"") -> list[str]:
        """For a command that ends each with a null."""
        return (await self.run(*arguments, input=input)).split("\0")[:-1]


async def _end(process: asyncio.subprocess.Process) -> None:
    # After SIGTERM, git removes its lock files.
    for how in (signal.SIGTERM, signal.SIGKILL):
        if process.returncode is None:
            with suppress(OSError, TimeoutError):
                os.killpg(process.pid, how)
                await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
