"""A push service on loopback, which also holds a browser's keys and so can read what it is sent."""

import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import http_ece
import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from py_vapid import b64urldecode, b64urlencode


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.status = 201
        self.requests = []
        self._key, self._secret = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)

    def subscription(self, name="phone"):
        point = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        keys = {"p256dh": b64urlencode(point), "auth": b64urlencode(self._secret)}
        return {"endpoint": f"{self.origin}/{name}", **keys}

    def messages(self):
        keys = {"private_key": self._key, "auth_secret": self._secret, "version": "aes128gcm"}
        return [json.loads(http_ece.decrypt(body, **keys)) for _, _, body in self.requests]

    def require_signed_by(self, public_key):
        key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), b64urldecode(public_key.encode()))
        for _, headers, _ in self.requests:
            token, _, named_key = headers["Authorization"].removeprefix("vapid t=").partition(",k=")
            assert named_key == public_key
            jwt.decode(token, key, ["ES256"], audience=self.origin, options={"require": ["exp", "sub"]})


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = self.server.status
        self.server.requests.append((self.path, self.headers, body))
        self.send_response(status)
        self.send_header("Location", f"{self.server.origin}/elsewhere")
        self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def push_service():
    with PushService() as service:
        threading.Thread(target=service.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield service
        finally:
            service.shutdown()
