"""A first .tripod.toml for a project, guessed from its lock files. Blocks."""

import json
import re
from pathlib import Path

from tripod.app.workspace.git import ask_git
from tripod.legs.wire import object_at, object_in

# By lock file: the package manager, and how it installs.
_NODE = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
# By lock file: the setup, and the check.
_OTHERS = {
    "uv.lock": ("uv sync --locked", "uv run pytest"),
    "poetry.lock": ("poetry install", "poetry run pytest"),
    "pdm.lock": ("pdm sync", "pdm run pytest"),
    "Pipfile.lock": ("pipenv sync --dev", "pipenv run pytest"),
    "Cargo.lock": ("cargo fetch --locked", "cargo test"),
    "go.sum": ("go mod download", "go test ./..."),
    "Gemfile.lock": ("bundle install", "bundle exec rake test"),
    "composer.lock": ("composer install", "composer test"),
    "mix.lock": ("mix deps.get", "mix test"),
}
_PIP = "python3 -m venv .venv && .venv/bin/pip install -r requirements.txt"
_MEANINGS = {
    "copy": ("Ignored files to bring into each new worktree.", [".env"]),
    "setup": ("Runs in a new worktree, before the first turn.", "make install"),
    "run": ("Starts the app. Each worktree has its own $TRIPOD_PORT.", "make serve PORT=$TRIPOD_PORT"),
    "check": ("Runs when the agent comes to rest with changes.", "make test"),
    "teardown": ("Runs before a worktree is removed.", "docker compose down"),
}


def guessed_settings(project: Path) -> str:
    """What there is no guess for is a comment."""
    guesses = _guesses(project)
    return "\n".join(
        f"# {meaning}\n{'' if guesses.get(key) else '# '}{key} = {json.dumps(guesses.get(key) or example)}\n"
        for key, (meaning, example) in _MEANINGS.items()
    )


def _guesses(project: Path) -> dict[str, object]:
    found = [commands for name, commands in _OTHERS.items() if (project / name).is_file()]
    run = ""
    if not found and (project / "requirements.txt").is_file():
        found.append((_PIP, ".venv/bin/python -m pytest"))
    if node := next((tools for name, tools in _NODE.items() if (project / name).is_file()), None):
        scripts = object_at(object_in(_text(project / "package.json")), "scripts")
        found.append((node[1], f"{node[0]} run test" if "test" in scripts else ""))
        run = next(
            (f"PORT=$TRIPOD_PORT {node[0]} run {name}" for name in ("dev", "start") if name in scripts), ""
        )
    has_make_test = re.search(r"^test\s*:", _text(project / "Makefile"), re.MULTILINE)
    names = sorted(file.name for file in project.glob(".env*") if file.is_file())
    return {
        "copy": [name for name in names if ask_git(project, "check-ignore", "-q", name) is not None],
        "setup": " && ".join(setup for setup, _ in found),
        "run": run,
        "check": "make test" if has_make_test else " && ".join(check for _, check in found if check),
    }


def _text(file: Path) -> str:
    return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
