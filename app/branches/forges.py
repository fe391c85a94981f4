"""Addresses on the site that hosts a remote."""

import re
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from tripod.app.branches.git import Git

_REMOTE = re.compile(
    r"(?P<scheme>https?)://(?:[^/]*@)?(?P<web>[^/]+)/(?P<web_path>.+)"
    r"|(?:ssh|git)://(?:[^/]*@)?(?P<host>[^/:]+)(?::\d+)?/(?P<path>.+)"
    r"|(?:[^/@]*@)?(?P<short>[^/:]+):(?!//)/?(?P<short_path>.+)"
)
_KINDS = ("github", "gitlab", "bitbucket", "codeberg", "gitea", "forgejo")
_LONGEST_BODY = 2000


@dataclass(frozen=True)
class Forge:
    host: str
    # The repository's page.
    url: str

    @property
    def kind(self) -> str:
        """Empty if its name does not say."""
        return next((kind for kind in _KINDS if kind in self.host.lower()), "")

    @property
    def may_be_github(self) -> bool:
        return self.kind in ("github", "")

    def new_pull_request(self, base: str, branch: str, title: str, body: str) -> str:
        comparing = f"{self.url}/compare/{quote(base)}...{quote(branch)}"
        match self.kind:
            case "github":
                return f"{comparing}?{urlencode({'expand': 1, 'title': title, 'body': body[:_LONGEST_BODY]})}"
            case "gitlab":
                fields = {"source_branch": branch, "target_branch": base, "title": title}
                query = urlencode({f"merge_request[{name}]": value for name, value in fields.items()})
                return f"{self.url}/-/merge_requests/new?{query}"
            case "bitbucket":
                return f"{self.url}/pull-requests/new?{urlencode({'source': branch, 'dest': base})}"
            case "":
                return self.url
        return comparing


def forge_at(remote_url: str) -> Forge | None:
    """None for a folder. A password in the address is left out."""
    if not (found := _REMOTE.fullmatch(remote_url)):
        return None
    host = found["web"] or found["host"] or found["short"]
    path = (found["web_path"] or found["path"] or found["short_path"]).rstrip("/").removesuffix(".git")
    return Forge(host, f"{found['scheme'] or 'https'}://{host}/{path}")


async def forge_of(git: Git, remote: str) -> Forge | None:
    # The address as it was typed may be a shorthand, and as git rewrites it may be a mirror.
    typed, rewritten = (
        await git.ask("config", "--get", f"remote.{remote}.url"),
        await git.ask("remote", "get-url", remote),
    )
    found = list(filter(None, map(forge_at, (typed, rewritten, remote))))
    return next((forge for forge in found if forge.kind), next(iter(found), None))
