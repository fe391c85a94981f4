"""Takes the environment of the shell in which a `tripod` command was run."""

import json
from collections.abc import Mapping
from pathlib import Path

from starlette.exceptions import HTTPException

from tripod.app.web.panel import Panel


def take_environment(panel: Panel, project: Path, form: Mapping[str, str]) -> bool:
    if not (text := form.get("environment")):
        return False
    try:
        variables = json.loads(text)
    except (ValueError, RecursionError):
        variables = None
    if not (isinstance(variables, dict) and all(isinstance(value, str) for value in variables.values())):
        raise HTTPException(400, "environment must be a JSON object of strings.")
    panel.trust.use_environment(project, variables)
    return True
