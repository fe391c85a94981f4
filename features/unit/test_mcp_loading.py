"""What serving Tripod's tools costs in memory."""

import subprocess
import sys

SCRIPT = """
import sys
from tripod.app.team.sdk import server_module

server_module().session_manager(lambda key: None, list)
print(sorted({"mcp.client", "cryptography"} & sys.modules.keys()))

from mcp import ClientSession
from mcp.server import MCPServer
print(ClientSession.__name__, MCPServer.__name__)
"""


def test_the_rest_of_the_sdk_is_loaded_only_for_whoever_asks():
    printed = subprocess.run([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, text=True).stdout
    assert printed.splitlines() == ["[]", "ClientSession MCPServer"]
