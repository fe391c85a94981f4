from collections.abc import Mapping
from dataclasses import dataclass, field

from tripod.app.agent.confinement import Confinement


@dataclass(frozen=True)
class ShellOptions:
    # The user's own, if empty.
    shell: str = ""
    confinement: Confinement | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
