"""A plain agent with both of the specification's kinds of login.

`authenticate` lasts only as long as its process. The terminal login asks for a word, and lasts.
"""

import os
import sys

from features.support.fakes.connection import Refusal
from features.support.fakes.folder import FakeFolder
from features.support.fakes.plain import Plain
from features.support.fakes.sessions import until

ADDRESS = "https://login.example/device?code=12"
METHODS = [{"id": "browser", "name": "In a browser"}, {"id": "key", "name": "With a <key>"}]
TERMINAL = {
    "id": "word",
    "name": "With a word",
    "type": "terminal",
    "args": ["--login"],
    "env": {"ASK": "Word?"},
}


class Locked(Plain):
    is_authenticated = False

    def __init__(self):
        super().__init__()
        self.handlers["authenticate"] = self.authenticate

    async def initialize(self, request_id, params):
        has_terminal = params["clientCapabilities"].get("auth", {}).get("terminal")
        methods = METHODS + [TERMINAL] * bool(has_terminal)
        about = {"name": "locked", "version": "4.5.6"}
        self.answer(request_id, {"protocolVersion": 1, "agentInfo": about, "authMethods": methods})

    async def authenticate(self, request_id, params):
        if params["methodId"] != "browser":
            raise Refusal(-32603, "LOCKED_KEY is not set")
        print(f"Open {ADDRESS}.", file=sys.stderr, flush=True)
        await until(lambda: self.folder.has("release-browser"))
        self.is_authenticated = True
        self.answer(request_id, {})

    def require_login_to_open(self):
        if not (self.is_authenticated or self.folder.has("logged-in")):
            raise Refusal(-32000, "Authentication required")


def main():
    if sys.argv[1:] == ["acp"]:
        return Locked.main()
    assert sys.argv[1:] == ["acp", "--login"]
    if input(os.environ["ASK"]) != "sesame":
        sys.exit("That is not the word.")
    return (FakeFolder(os.environ["FAKE_DIR"]).path / "logged-in").touch()
