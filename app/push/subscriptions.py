"""The browsers that have asked for push messages, and where Tripod is willing to send one."""

import base64
import hashlib
import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tripod.app.conversation.model.entries import codec
from tripod.app.private_files import write_private

SERVICES_VARIABLE = "TRIPOD_PUSH_SERVICES"
# Those of Chrome, Firefox, Safari and Edge.
_BROWSERS_SERVICES = re.compile(
    r"https://(fcm\.googleapis\.com|([a-z0-9-]+\.)+(push\.services\.mozilla|push\.apple|notify\.windows)\.com)"
)
_ENDPOINT = re.compile(r"(https?://[a-z0-9.-]+(?::[0-9]{1,5})?)/[!-~]{0,2000}")
_log = logging.getLogger(__name__)


class PushError(Exception):
    """Its text is fit to show."""


class SubscriptionEnded(PushError):
    pass


@dataclass(frozen=True)
class Subscription:
    endpoint: str
    # The browser's public key and its secret, in URL-safe Base64.
    p256dh: str
    auth: str

    @property
    def service(self) -> str:
        """The endpoint's origin."""
        if not (match := _ENDPOINT.fullmatch(self.endpoint)):
            raise PushError("That is not the address of a push service.")
        return match[1]

    def require_known_service(self, environment: Mapping[str, str]) -> None:
        added = [origin.rstrip("/") for origin in environment.get(SERVICES_VARIABLE, "").split()]
        if not (_BROWSERS_SERVICES.fullmatch(self.service) or self.service in added):
            raise PushError(
                f"Tripod does not know the push service {self.service}. "
                f"If you trust it, start Tripod with that address in {SERVICES_VARIABLE}."
            )


@dataclass(frozen=True)
class PushRecord:
    """Never rename a field: they are the stored JSON."""

    # A new token locks out every browser, so it ends their subscriptions too.
    token_digest: str
    # What Tripod signs its messages with, in PEM. Empty until a browser first asks.
    private_key: str = ""
    subscriptions: tuple[Subscription, ...] = ()
    # The conversations whose turn or news the last shutdown cut short.
    untold: tuple[str, ...] = ()

    @staticmethod
    def load(file: Path, token: str) -> "PushRecord":
        """Blocks."""
        empty = PushRecord(hashlib.sha256(token.encode()).hexdigest())
        try:
            record: PushRecord = codec(PushRecord).validate_json(file.read_bytes())
        except FileNotFoundError:
            return empty
        except (OSError, ValueError):
            _log.warning("%s cannot be read. Turn push notifications on again in each browser.", file)
            return empty
        return record if record.token_digest == empty.token_digest else empty

    def save(self, file: Path) -> None:
        """Blocks."""
        write_private(file, codec(PushRecord).dump_json(self).decode())


def decoded(text: str) -> bytes:
    return base64.urlsafe_b64decode(text + "==")
