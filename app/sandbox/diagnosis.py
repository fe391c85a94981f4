"""Why a sandbox did not start, and what to do about it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_NAMESPACES = re.compile(
    r"namespace|uid[ _]map|setgroups|RTM_NEWADDR|userns|Operation not permitted|No permissions", re.IGNORECASE
)
# Each setting of the kernel, the value with which it forbids, the cause, and the value that allows.
_LIMITS = (
    (
        "kernel.apparmor_restrict_unprivileged_userns",
        "1",
        "AppArmor restricts user namespaces, as Ubuntu has it do since 24.04.",
        "0",
    ),
    ("kernel.unprivileged_userns_clone", "0", "This kernel allows user namespaces only to root.", "1"),
    ("user.max_user_namespaces", "0", "This kernel allows no user namespaces.", "15000"),
)
_IN_CONTAINER = (
    "This machine does not let the sandbox make its namespaces. In a container, allow them:"
    " for Docker, with --security-opt seccomp=unconfined, apparmor=unconfined and systempaths=unconfined."
)


@dataclass(frozen=True)
class Diagnosis:
    cause: str
    # A command.
    fix: str = ""


def diagnose(output: str, kernel: Path = Path("/proc/sys")) -> Diagnosis:
    """From what the sandbox printed. Blocks."""
    if not _NAMESPACES.search(output):
        return Diagnosis(output or "The sandbox gave no answer.", "")
    for name, forbidding, cause, allowing in _LIMITS:
        with suppress(OSError):
            if (kernel / name.replace(".", "/")).read_text().strip() == forbidding:
                fix = (
                    f"echo {name}={allowing} | sudo tee /etc/sysctl.d/60-userns.conf && sudo sysctl --system"
                )
                return Diagnosis(f"{cause} The fix lifts that for every program.\n{output}", fix)
    return Diagnosis(f"{_IN_CONTAINER}\n{output}")
