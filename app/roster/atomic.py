"""Building a folder of the cache aside and moving it into place whole, one process at a time."""

import asyncio
import shutil
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tripod.app.roster.failures import StepError, explain
from tripod.app.roster.files import bytes_under

if TYPE_CHECKING:
    from filelock import BaseFileLock

DEADLINE_SECONDS = 20 * 60.0
PROGRESS_SECONDS = 1.0
_LOCK_POLL_SECONDS = 0.1
_UNFINISHED = ".unfinished"

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Site:
    """The folders of one attempt. Only `result` is kept."""

    result: Path
    downloads: Path
    scratch: Path


async def install_folder(
    what: str,
    target: Path,
    build: Callable[[Site], Awaitable[None]],
    is_complete: Callable[[Path], bool],
    progress: Progress,
) -> None:
    """Make `target` complete, unless it is already, or raise InstallError."""
    await asyncio.to_thread(_sweep, target.parent / _UNFINISHED)
    if await asyncio.to_thread(is_complete, target):
        return
    attempts = target.parent / _UNFINISHED / target.name
    try:
        async with _deadline(), _turn(attempts, lambda: progress(f"Waiting for another install of {what}…")):
            if await asyncio.to_thread(is_complete, target):
                return
            async with _site(attempts) as site:
                async with _reporting(f"Installing {what}…", site.downloads, progress):
                    await build(site)
                if not await asyncio.to_thread(is_complete, site.result):
                    raise StepError("what was installed is incomplete, or does not run on this machine")
                await asyncio.to_thread(_move_into_place, site, target)
    except (StepError, OSError) as error:
        raise explain(what, error) from error


@asynccontextmanager
async def _deadline() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            yield
    except TimeoutError:
        raise StepError(f"it did not finish in {DEADLINE_SECONDS / 60:.0f} minutes") from None


def _lock(attempts: Path) -> "BaseFileLock":
    # It is slow to import, and few runs install anything.
    from filelock import FileLock

    return FileLock(f"{attempts}.lock", timeout=0, thread_local=False)


@asynccontextmanager
async def _turn(attempts: Path, on_wait: Callable[[], None]) -> AsyncIterator[None]:
    await asyncio.to_thread(attempts.parent.mkdir, parents=True, exist_ok=True)
    lock = _lock(attempts)
    if not _try_acquire(lock):
        on_wait()
        while not _try_acquire(lock):  # noqa: ASYNC110 (another process cannot set an event)
            await asyncio.sleep(_LOCK_POLL_SECONDS)
    try:
        yield
    finally:
        lock.release()


def _try_acquire(lock: "BaseFileLock") -> bool:
    try:
        lock.acquire()
    except TimeoutError:
        return False
    return True


@asynccontextmanager
async def _site(attempts: Path) -> AsyncIterator[Site]:
    try:
        yield _make_site(attempts)
    finally:
        await asyncio.to_thread(shutil.rmtree, attempts, ignore_errors=True)


def _make_site(attempts: Path) -> Site:
    attempts.mkdir(exist_ok=True)
    # A new name each time, in case a killed attempt's last writes are still landing.
    attempt = Path(tempfile.mkdtemp(dir=attempts))
    site = Site(attempt / "result", attempt / "downloads", attempt / "scratch")
    for folder in (site.result, site.downloads, site.scratch):
        folder.mkdir()
    return site


@asynccontextmanager
async def _reporting(headline: str, downloads: Path, progress: Progress) -> AsyncIterator[None]:
    async def report_growth() -> None:
        reported = 0
        while True:
            await asyncio.sleep(PROGRESS_SECONDS)
            megabytes = await asyncio.to_thread(bytes_under, downloads) // 1_000_000
            if megabytes > reported:
                reported = megabytes
                progress(f"{headline} {megabytes} MB so far")

    progress(headline)
    reporter = asyncio.create_task(report_growth())
    try:
        yield
    finally:
        reporter.cancel()


def _move_into_place(site: Site, target: Path) -> None:
    with suppress(FileNotFoundError):
        target.rename(site.scratch / "damaged")
    site.result.rename(target)


def abandoned(cache: Path) -> list[Path]:
    """What killed installs left."""
    found = []
    for attempts in filter(Path.is_dir, sorted((cache / _UNFINISHED).glob("*"))):
        with suppress(OSError), _lock(attempts):
            found.append(attempts)
    return found


def remove(cache: Path, folder: Path) -> None:
    """An install, or what one left. It is moved aside first, so that half of one is never taken for whole."""
    attempts = cache / _UNFINISHED / folder.name
    attempts.mkdir(parents=True, exist_ok=True)
    with _lock(attempts):
        if folder != attempts:
            folder.rename(Path(tempfile.mkdtemp(dir=attempts), "old"))
        shutil.rmtree(attempts)


def _sweep(unfinished: Path) -> None:
    """Remove what killed installs left; a lock that is free has no living owner."""
    with suppress(OSError):
        for attempts in filter(Path.is_dir, list(unfinished.iterdir())):
            with suppress(OSError), _lock(attempts):
                shutil.rmtree(attempts, ignore_errors=True)
