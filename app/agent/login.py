"""How the user logs an agent in, and whether an error asks for that."""

import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from tripod.app.agent.jsonrpc import AUTHENTICATION_REQUIRED, Answer
from tripod.legs.leg import Launch, LaunchPlan, Leg, Programs
from tripod.legs.wire import Json, object_at, objects_at, text_at


@dataclass(frozen=True)
class Login:
    command: str = ""
    hint: str = ""


@dataclass(frozen=True)
class AuthMethod:
    """One of the ways to log in that an agent advertises."""

    id: str
    name: str
    description: str = ""
    # False for one that goes through `authenticate`.
    in_terminal: bool = False
    arguments: tuple[str, ...] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    # Only an agent that is older than the specification's terminal login names one.
    program: str = ""

    def plan(self, leg: Leg, launch: Launch) -> LaunchPlan:
        """What to run on the terminal."""
        plan, programs = leg.launch(launch), launch.programs
        is_own = self.program == programs.agent.name
        start = programs.agent_command if is_own else (self.program,) if self.program else plan.command
        return replace(
            plan, command=(*start, *self.arguments), environment={**plan.environment, **self.environment}
        )


def auth_methods(leg: Leg, handshake: Json) -> list[AuthMethod]:
    """Those that Tripod can carry out. An agent on another machine must not name a program on this one."""
    methods = filter(None, map(_read_method, objects_at(handshake, "authMethods")))
    return [method for method in methods if not (method.in_terminal and leg.is_remote)]


def _read_method(listed: Json) -> AuthMethod | None:
    id, kind = text_at(listed, "id"), text_at(listed, "type") or "agent"
    method = AuthMethod(id, text_at(listed, "name") or id, text_at(listed, "description"))
    older = object_at(listed, "_meta", "terminal-auth")
    program = "" if kind == "terminal" else text_at(older, "command")
    if kind != "terminal" and not program:
        return method if id and kind == "agent" else None
    run = older if program else listed
    return replace(
        method,
        in_terminal=True,
        arguments=tuple(map(str, run["args"])) if isinstance(run.get("args"), list) else (),
        environment={name: str(value) for name, value in object_at(run, "env").items()},
        program=program,
    )


def as_typed(programs: Programs) -> tuple[str, ...]:
    """The agent's command as the user would type it. Blocks: it looks at PATH."""
    on_path = not programs.agent_node and shutil.which(programs.agent.name) == str(programs.agent)
    return (programs.agent.name,) if on_path else programs.agent_command


def how_to_log_in(leg: Leg, programs: Programs, handshake: Json) -> Login:
    program = as_typed(programs)
    if leg.login_arguments is not None:
        return Login(shlex.join((*program, *leg.login_arguments)), leg.login_hint)
    if method := next((one for one in auth_methods(leg, handshake) if one.in_terminal), None):
        command, own = method.plan(leg, Launch(programs, Path(), "")).command, programs.agent_command
        words = (*program, *command[len(own) :]) if command[: len(own)] == own else command
        variables = [f"{name}={value}" for name, value in method.environment.items()]
        return Login(shlex.join((*["env"] * bool(variables), *variables, *words)))
    methods = objects_at(handshake, "authMethods")
    # The program itself only speaks ACP, so running it would log nobody in.
    ways = (
        ": ".join(filter(None, (text_at(one, "name"), text_at(one, "description")))).rstrip(".")
        for one in methods
    )
    return Login("", f"It offers: {'; '.join(ways)}." if methods else "Its own manual says how.")


def needs_login(answer: Answer) -> bool:
    # ACP gives -32000 this meaning, but JSON-RPC libraries use it for any server error.
    words = ("auth", "log in", "login", "logged", "key", "credential")
    return answer.code == AUTHENTICATION_REQUIRED and any(word in answer.reason.lower() for word in words)
