"""Encrypts, signs and posts one message. Its libraries are large, so import it late. These calls block."""

import time
from http.client import HTTPException
from urllib.parse import urlsplit
from urllib.request import HTTPHandler, HTTPSHandler, OpenerDirector, ProxyHandler, Request

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import Vapid, b64urlencode

from tripod.app.hosts import is_loopback
from tripod.app.push.subscriptions import PushError, Subscription, SubscriptionEnded, decoded

# A push service requires a contact, and Apple's refuses one at localhost.
_CONTACT = "mailto:tripod@example.com"
_KEPT_SECONDS = 12 * 3600
_TIMEOUT_SECONDS = 10
_SECRET_BYTES = 16


def new_private_key() -> str:
    key = Vapid()
    key.generate_keys()
    return str(key.private_pem().decode())


def public_key_of(private_key: str) -> str:
    key = Vapid.from_pem(private_key.encode()).public_key
    return str(b64urlencode(key.public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)))


def require_valid_keys(subscription: Subscription) -> None:
    try:
        ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), decoded(subscription.p256dh))
        is_valid = len(decoded(subscription.auth)) == _SECRET_BYTES
    except ValueError:
        is_valid = False
    if not is_valid:
        raise PushError("The subscription's keys are not valid.")


def send(subscription: Subscription, message: bytes, private_key: str) -> None:
    service = subscription.service
    body = http_ece.encrypt(
        message,
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=decoded(subscription.p256dh),
        auth_secret=decoded(subscription.auth),
        version="aes128gcm",
    )
    claims = {"aud": service, "sub": _CONTACT, "exp": int(time.time()) + _KEPT_SECONDS}
    headers = {
        **Vapid.from_pem(private_key.encode()).sign(claims),
        "Content-Encoding": "aes128gcm",
        "Content-Type": "application/octet-stream",
        "TTL": str(_KEPT_SECONDS),
        "Urgency": "high",
    }
    request = Request(subscription.endpoint, body, headers)
    try:
        with _opener(service).open(request, timeout=_TIMEOUT_SECONDS) as answer:
            status = answer.status
    except (OSError, HTTPException, ValueError) as error:
        raise PushError(f"Tripod could not reach {service}: {getattr(error, 'reason', error)}") from None
    if status in (404, 410):
        raise SubscriptionEnded(f"{service} has ended this subscription. Turn push notifications on again.")
    if not 200 <= status < 300:
        raise PushError(f"{service} did not take the message ({status}).")


def _opener(service: str) -> OpenerDirector:
    """Unlike urllib's usual one, it follows no redirect."""
    opener = OpenerDirector()
    proxies: dict[str, str] | None = {} if is_loopback(urlsplit(service).hostname or "") else None
    for handler in (ProxyHandler(proxies), HTTPHandler(), HTTPSHandler()):
        opener.add_handler(handler)
    return opener
