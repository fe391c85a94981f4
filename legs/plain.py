"""The leg for any agent that is known only to speak ACP."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tripod.legs import providers
from tripod.legs.leg import Lack, Launch, LaunchPlan, Leg
from tripod.legs.plain_tools import read_plain_call
from tripod.legs.sandbox import Needs, hosts_in
from tripod.legs.steering import Steering
from tripod.legs.trust import Folder

_NO_LOCAL_FILES = Lack(
    "Local files",
    "It works on another machine, so checkpoints, undo, worktrees, the file viewer, @ completion, !commands, "
    "MCP servers and Tripod's tools are off. Of attachments, only images and text can reach it.",
)


def plain_leg(
    id: str,
    name: str,
    command: Sequence[str],
    environment: Mapping[str, str],
    remote_folder: str | None = None,
) -> Leg:
    def launch(setting: Launch) -> LaunchPlan:
        return LaunchPlan((*setting.programs.agent_command, *command[1:]), environment)

    def needs(folder: Folder, private: Path, temporary: Path) -> Needs:
        """Only its own `env` shows which provider it uses."""
        provided = providers.needs_of(providers.in_use(environment, ()), folder.environment, folder.home)
        return replace(provided, hosts=(*provided.hosts, *hosts_in([environment, command])))

    is_remote = remote_folder is not None
    return Leg(
        id=id,
        name=name,
        summary="On another machine" if is_remote else "From config.toml",
        binary=command[0],
        launch=launch,
        client_meta={"terminal_output": True, "terminal_output_delta": True},
        steers_if_offered=True,
        steering=Steering(waits_for_tools=False),
        read_tool=read_plain_call,
        describes_call_when_asking=True,
        may_drop_links=True,
        sandbox_needs=needs,
        remote_folder=remote_folder,
        lacks=(_NO_LOCAL_FILES,) if is_remote else (),
    )
