"""A stand-in for GitHub's API, for the real gh. Its pull requests are about a bare repository."""

import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingUnixStreamServer
from tempfile import TemporaryDirectory

from features.support.programs import program
from features.support.repositories import git, write

URL = "https://github.com/octo/shop"


class GitHub:
    def __init__(self, world):
        """Call it before Tripod starts."""
        # A socket's path can have only about 100 characters.
        folder = Path(world.cleanup.enter_context(TemporaryDirectory()))
        write(folder, {"config.yml": f"version: 1\nhttp_unix_socket: {folder / 'api'}\n"})
        (folder / "gh").symlink_to(program("gh"))
        world.environment |= {"GH_TOKEN": "dummy", "GH_CONFIG_DIR": str(folder), "GH_TELEMETRY": "false"}
        world.environment["PATH"] = f"{folder}{os.pathsep}{world.environment['PATH']}"
        server = world.cleanup.enter_context(ThreadingUnixStreamServer(str(folder / "api"), _Handler))
        server.github = self
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        world.cleanup.callback(server.shutdown)

    def host(self, project):
        self.bare, self.pulls, self.threads, self.merges = project.bare, [], [], []
        project.git("remote", "set-url", "origin", f"{URL}.git")
        # gh reads the address as git rewrites it, so it has to stay GitHub's, and git's helper is replaced.
        project.git("config", "remote.origin.vcs", "bare")
        write(folder := Path(project.world.environment["GH_CONFIG_DIR"]), {"git-remote-bare": _HELPER})
        (folder / "git-remote-bare").chmod(0o755)
        project.git("config", "test.bare", str(project.bare))

    def add_pull(self, branch, author="me", fork=False, **fields):
        number = len(self.pulls) + 1
        self.pulls.append(
            {
                "id": f"PR_{number}",
                "number": number,
                "url": f"{URL}/pull/{number}",
                "title": "A change",
                "state": "OPEN",
                "author": {"id": f"U_{author}", "login": author},
                "baseRefName": "main",
                "headRefName": branch,
                "headRepository": {"name": "shop"},
                "headRepositoryOwner": {"login": author if fork else "octo"},
                "isCrossRepository": fork,
                "mergeStateStatus": "CLEAN",
                "checks": [],
                **fields,
            }
        )
        return self.pulls[-1]

    def answer(self, query, variables):
        name = re.search(r"(?:query|mutation)\s*(\w*)", query)[1]
        given = variables.get("input", {})
        match name:
            case "RepositoryInfo":
                repository = {
                    "id": "R",
                    "name": "shop",
                    "owner": {"login": "octo"},
                    "viewerPermission": "WRITE",
                }
                return {"repository": repository | {"defaultBranchRef": {"name": "main"}}}
            case "UserCurrent":
                return {"viewer": {"login": "me"}}
            case "PullRequestForBranch":
                nodes = [
                    self._node(one) for one in self.pulls if one["headRefName"] == variables["headRefName"]
                ]
                return {
                    "repository": {"pullRequests": {"nodes": nodes}, "defaultBranchRef": {"name": "main"}}
                }
            case "PullRequestByNumber":
                return {"repository": {"pullRequest": self._node(self.pulls[variables["pr_number"] - 1])}}
            case "PullRequestCreate":
                fields = {"title": given["title"], "body": given["body"], "baseRefName": given["baseRefName"]}
                pull = self.add_pull(given["headRefName"], isDraft=given.get("draft", False), **fields)
                return {"createPullRequest": {"pullRequest": {"id": pull["id"], "url": pull["url"]}}}
            case "PullRequestMerge":
                self.merges.append(given)
                next(one for one in self.pulls if one["id"] == given["pullRequestId"])["state"] = "MERGED"
                return {"mergePullRequest": {"clientMutationId": ""}}
            case "ReviewThreads":
                return {"repository": {"pullRequest": {"reviewThreads": {"nodes": self.threads}}}}
            case "IssueByNumber":
                comments = {"nodes": [{"author": {"login": "ann"}, "body": "On Safari too"}]}
                issue = {
                    "number": variables["number"],
                    "title": "The cart is empty",
                    "body": "After login.\r\n",
                }
                issue |= {
                    "__typename": "Issue",
                    "url": f"{URL}/issues/{variables['number']}",
                    "comments": comments,
                }
                return {"repository": {"hasIssuesEnabled": True, "issue": issue}}
        return {}

    def _node(self, pull):
        ref = f"refs/pull/{pull['number']}/head" if pull["isCrossRepository"] else pull["headRefName"]
        commit = {"statusCheckRollup": {"contexts": {"nodes": pull["checks"]}}}
        head = git(self.bare, "rev-parse", ref).strip()
        return pull | {"headRefOid": head, "statusCheckRollup": {"nodes": [{"commit": commit}]}}


_HELPER = """#!/bin/sh
read -r _ && printf 'connect\\n\\n' && read -r _ service && echo && exec "$service" "$(git config test.bare)"
"""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps({"data": self.server.github.answer(asked["query"], asked.get("variables") or {})})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
