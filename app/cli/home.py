"""Where Tripod keeps things."""

import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from platformdirs import PlatformDirs

from tripod.app.private_files import write_private

_SHORTEST_TOKEN = 32


@dataclass(frozen=True)
class Home:
    config_file: Path
    data: Path
    installs: Path

    @staticmethod
    def from_environment(environment: Mapping[str, str]) -> "Home":
        def folder(variable: str) -> Path | None:
            return Path(environment[variable]).expanduser().resolve() if environment.get(variable) else None

        usual, home = PlatformDirs("tripod"), folder("TRIPOD_HOME")
        data = home or usual.user_data_path.resolve()
        # Not the platform's cache folder: cleaners empty that, and an installed agent must stay.
        installs = folder("TRIPOD_CACHE") or data / "installs"
        return Home((home or usual.user_config_path) / "config.toml", data, installs)

    def token(self) -> str:
        """Kept across restarts, so that open tabs go on working."""
        path = self.data / "token"
        if not path.exists() or len(path.read_text(errors="replace").strip()) < _SHORTEST_TOKEN:
            import secrets

            write_private(path, secrets.token_urlsafe(32))
        path.chmod(0o600)
        return path.read_text(errors="replace").strip()


def own_command() -> str:
    """Under `make run`, the command is not on PATH."""
    started_as = Path(sys.argv[0]).absolute()
    command = Path(sys.executable).with_name("tripod") if started_as.suffix == ".py" else started_as
    return "tripod" if shutil.which("tripod") else shlex.quote(str(command))
