from collections.abc import Mapping
from dataclasses import dataclass, field

from tripod.app.agent.confinement import Confinement


@dataclass(frozen=True)
class ShellOptions:
    # The user's own, if empty.
    shell: str = ""
    # A lasting command, such as a server, counts as running in the background and explains no change.
    lasting: bool = False
    confinement: Confinement | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
