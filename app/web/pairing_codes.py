"""The one-time code that lets another device in. It is kept in memory only."""

import hmac
import re
import secrets
import time
from collections.abc import Callable

MINUTES = 5
# Without the letters and digits that look alike.
_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"
_GROUPS, _GROUP_LENGTH = 3, 4
_MOST_MISSES = 10


class PairingCodes:
    def __init__(self, origins: tuple[str, ...], clock: Callable[[], float] = time.time) -> None:
        # Where other devices reach Tripod, the best first.
        self.origins = origins
        self._clock = clock
        self._code = ""
        self._expires = 0.0
        self._misses = 0

    def issue(self) -> str:
        """Ends the one before."""
        groups = ["".join(secrets.choice(_ALPHABET) for _ in range(_GROUP_LENGTH)) for _ in range(_GROUPS)]
        self._code, self._expires, self._misses = "".join(groups), self._clock() + MINUTES * 60, 0
        return "-".join(groups)

    def redeem(self, typed: str) -> bool:
        if not self._code or self._clock() > self._expires:
            return False
        given = re.sub(r"[\s-]", "", typed).upper().encode(errors="replace")
        is_right = hmac.compare_digest(given, self._code.encode())
        self._misses += 1
        if is_right or self._misses >= _MOST_MISSES:
            self._code = ""
        return is_right
