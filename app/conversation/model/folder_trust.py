"""What a conversation shows of the trust in its folder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ListedItem:
    kind: str
    name: str
    # Relative to the project if it is inside.
    file: str
    definition: str
    digest: str
    # Empty for an MCP server that every agent would get.
    agent: str
    trusted: bool

    @property
    def label(self) -> str:
        return " ".join(filter(None, (self.kind[:1].upper() + self.kind[1:], self.name)))


@dataclass(frozen=True)
class FolderTrust:
    # For every agent, since one answer covers them all. Empty if the folder supplies this agent nothing.
    items: tuple[ListedItem, ...] = ()
    # How many more there are than are listed.
    unlisted: int = 0
    # Identifies all that an answer would trust. Empty unless this agent is kept from something.
    question: str = ""
    postponed: bool = False
    # The time of the last decision that the transcript has shown; None until the folder has been looked at.
    decided: float | None = None
    # Whether the agent last started with the environment of a shell other than the server's.
    own_environment: bool = False
