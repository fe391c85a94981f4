"""How the user logs an agent in, and whether an error asks for that."""

import shlex
import shutil
from dataclasses import dataclass

from tripod.app.agent.jsonrpc import AUTHENTICATION_REQUIRED, Answer
from tripod.legs.leg import Leg, Programs
from tripod.legs.wire import Json, objects_at, text_at, value_at


@dataclass(frozen=True)
class Login:
    command: str = ""
    hint: str = ""


def as_typed(programs: Programs) -> tuple[str, ...]:
    """The agent's command as the user would type it. Blocks: it looks at PATH."""
    on_path = not programs.agent_node and shutil.which(programs.agent.name) == str(programs.agent)
    return (programs.agent.name,) if on_path else programs.agent_command


def how_to_log_in(leg: Leg, programs: Programs, handshake: Json) -> Login:
    program = as_typed(programs)
    if leg.login_arguments is not None:
        return Login(shlex.join((*program, *leg.login_arguments)), leg.login_hint)
    methods = objects_at(handshake, "authMethods")
    for method in methods:
        if command := text_at(method, "_meta", "terminal-auth", "command"):
            return Login(shlex.join((command, *_arguments(value_at(method, "_meta", "terminal-auth")))))
        if method.get("type") == "terminal":
            return Login(shlex.join((*program, *_arguments(method))))
    # The program itself only speaks ACP, so running it would log nobody in.
    ways = (
        ": ".join(filter(None, (text_at(one, "name"), text_at(one, "description")))).rstrip(".")
        for one in methods
    )
    return Login("", f"It offers: {'; '.join(ways)}." if methods else "Its own manual says how.")


def _arguments(method: Json) -> list[str]:
    arguments = method.get("args")
    return list(map(str, arguments)) if isinstance(arguments, list) else []


def needs_login(answer: Answer) -> bool:
    # ACP gives -32000 this meaning, but JSON-RPC libraries use it for any server error.
    words = ("auth", "log in", "login", "logged", "key", "credential")
    return answer.code == AUTHENTICATION_REQUIRED and any(word in answer.reason.lower() for word in words)
