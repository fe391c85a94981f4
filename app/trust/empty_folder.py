"""Starts an agent in a folder that Tripod has just made."""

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
