"""Takes the environment of the shell in which a `tripod` command was run."""

import json
from collections.abc import Mapping
from pathlib import Path

from starlette.exceptions import HTTPException

from tripod.app.web.context import AppContext


def apply_environment(context: AppContext, project: Path, form: Mapping[str, str]) -> bool:
    if variables := environment_in(form):
        context.trust.use_environment(project, variables)
    return bool(variables)


def environment_in(form: Mapping[str, str]) -> dict[str, str]:
    """Empty if the command sent none."""
    text = form.get("environment") or "{}"
    try:
        variables = json.loads(text)
    except (ValueError, RecursionError):
        variables = None
    if not (isinstance(variables, dict) and all(isinstance(value, str) for value in variables.values())):
        raise HTTPException(400, "environment must be a JSON object of strings.")
    if any(not name or "=" in name or "\0" in name + value for name, value in variables.items()):
        raise HTTPException(400, "environment has a name or a value that no variable can have.")
    return variables
