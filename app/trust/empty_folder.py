"""Starts an agent in a folder that Tripod has just made."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tripod.app.trust.reading import FolderReader, TooManyFiles
from tripod.legs.leg import Launch, Leg


def in_empty_folder(launch: Launch, leg: Leg, project: Path) -> Launch:
    """Trusted, as a conversation's would be, unless a folder above it supplies something. Blocks."""
    with suppress(TooManyFiles):
        survey = leg.survey(FolderReader(project, launch.inherited))
        return replace(launch, survey=survey, trusted=not survey.items)
    return launch


def remove_traces(leg: Leg, project: Path, environment: Mapping[str, str]) -> None:
    """What the agent has kept about that folder in its own home. Blocks."""
    reader = FolderReader(project.resolve(), environment)
    for folder in leg.history.project_folders(reader) if leg.history else ():
        shutil.rmtree(folder, ignore_errors=True)
