"""An MCP server on loopback that admits only those who have been through its OAuth."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

CODE, TOKEN = "the-code", "the-access-token"
_TOOL = {"name": "word", "description": "Tells a word.", "inputSchema": {"type": "object"}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        origin, address = self.server.origin, urlsplit(self.path)
        if address.path.startswith("/.well-known/oauth-protected-resource"):
            self._send(200, {"resource": f"{origin}/mcp", "authorization_servers": [origin]})
        elif address.path.startswith("/.well-known/oauth-authorization-server"):
            endpoints = {"authorization": "authorize", "token": "token", "registration": "register"}
            self._send(
                200,
                {f"{name}_endpoint": f"{origin}/{path}" for name, path in endpoints.items()}
                | {
                    "issuer": origin,
                    "response_types_supported": ["code"],
                    "code_challenge_methods_supported": ["S256"],
                    "token_endpoint_auth_methods_supported": ["none"],
                },
            )
        elif address.path == "/authorize":
            query = dict(parse_qsl(address.query))
            back = urlencode({"code": CODE, "state": query["state"]})
            self._send(302, {}, Location=f"{query['redirect_uri']}?{back}")
        elif address.path != "/mcp":
            self._send(404, {})
        elif self._admit():
            self._send(405, {})

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.path == "/register":
            self._send(201, json.loads(body) | {"client_id": "the-client"})
        elif self.path == "/token" and dict(parse_qsl(body)).get("code") == CODE:
            self._send(200, {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600})
        elif self.path != "/mcp":
            self._send(400, {"error": "invalid_grant"})
        elif self._admit():
            self._answer(json.loads(body))

    def _admit(self):
        if not (is_admitted := self.headers.get("Authorization") == f"Bearer {TOKEN}"):
            challenge = (
                f'Bearer resource_metadata="{self.server.origin}/.well-known/oauth-protected-resource"'
            )
            self._send(401, {"error": "invalid_token"}, **{"WWW-Authenticate": challenge})
        return is_admitted

    def _answer(self, request):
        greeting = {"capabilities": {"tools": {}}, "serverInfo": {"name": "locked", "version": "1"}}
        results = {
            "initialize": greeting | {"protocolVersion": "2025-06-18"},
            "tools/list": {"tools": [_TOOL]},
            "tools/call": {"content": [{"type": "text", "text": "The word is plum."}]},
        }
        if "id" not in request:
            return self._send(202, None)
        result = results.get(request["method"])
        outcome = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        return self._send(200, {"jsonrpc": "2.0", "id": request["id"], **outcome})

    def _send(self, status, value, **headers):
        body = b"" if value is None else json.dumps(value).encode()
        self.send_response(status)
        for name, text in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **headers,
        }.items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def oauth_server():
    """Gives the MCP server's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.origin = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"{server.origin}/mcp"
        server.shutdown()
