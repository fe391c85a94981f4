"""The leg for any agent that is known only to speak ACP."""

from collections.abc import Mapping, Sequence

from tripod.legs.leg import Lack, Launch, LaunchPlan, Leg

_NO_LOCAL_FILES = Lack(
    "Local files",
    "It works on another machine, so checkpoints, undo, worktrees, the file viewer, @ completion, !commands, "
    "MCP servers, Tripod's tools and attachments other than images are off.",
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

    is_remote = remote_folder is not None
    return Leg(
        id=id,
        name=name,
        summary="On another machine" if is_remote else "From config.toml",
        binary=command[0],
        launch=launch,
        remote_folder=remote_folder,
        lacks=(_NO_LOCAL_FILES,) if is_remote else (),
    )
