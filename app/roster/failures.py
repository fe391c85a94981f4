"""Why an install failed, in a user's words."""

import re

# The first that matches wins. The network comes last, since a download may have succeeded on a retry.
_CAUSES = {
    r"ENOSPC|EDQUOT|no space left|quota exceeded": "the disk is full",
    r"EROFS|read-only file system": "the cache folder is read-only (TRIPOD_CACHE moves it)",
    r"EACCES|permission denied": "permission was denied (TRIPOD_CACHE moves the cache folder)",
    r"(?<!ca-)certificate|CERT_|_CERT": "the server's certificate is not trusted",
    r"\bE40[13]\b": "the registry refused the request",
    r"\bE404\b|ETARGET|no candidates": "the pinned version is not on offer",
    r"EINTEGRITY": "a download did not match its checksum",
    r"ENOTFOUND|EAI_AGAIN|ECONN|ETIMEDOUT|E(NET|HOST)UNREACH|ENOTCACHED|dns error|error sending request": (
        "the download server could not be reached; check the network and any proxy"
    ),
}


class InstallError(Exception):
    """Its first line names the cause; any others are the installer's own last words."""


class StepError(Exception):
    def __init__(self, summary: str, output: str = "") -> None:
        super().__init__(summary)
        self.output = output


def explain(what: str, error: StepError | OSError) -> InstallError:
    output = error.output if isinstance(error, StepError) else str(error)
    known = (cause for sign, cause in _CAUSES.items() if re.search(sign, output, re.IGNORECASE))
    fallback = str(error) if isinstance(error, StepError) else "a file could not be used"
    return InstallError(f"Could not install {what}: {next(known, fallback)}.\n{output}".strip())
