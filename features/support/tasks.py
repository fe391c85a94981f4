"""Tasks on branches of a project with a bare remote, driven over HTTP."""

import html
import json
import re
from pathlib import Path
from uuid import uuid4

from features.support.remote import Remote
from features.support.repositories import git, make_repository, write
from features.support.waiting import eventually

LINES = "".join(f"line {number}\n" for number in range(1, 61))


def give_identity(world):
    (world.user_home / ".gitconfig").write_text(
        '[user]\nname = Test\nemail = test@example.invalid\n[protocol "file"]\nallow = always\n'
    )


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def value_in(markup, name):
    return html.unescape(re.search(rf'name="{name}" value="([^"]*)"', markup)[1])


def add_hook(folder, name, script):
    write(folder, {f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (folder / ".git" / "hooks" / name).chmod(0o755)


def commit(folder, files, message="Change"):
    write(folder, files)
    git(folder, "add", "--", *files)
    git(folder, "commit", "-qm", message)


class Project:
    agent = "pi"

    def __init__(self, world, folder):
        self.world, self.folder, self.bare = world, folder, folder.with_name(f"{folder.name}.git")
        make_repository(folder, {"a.txt": LINES, "b.txt": "b\n", ".gitignore": ".env\nbuild/\n"}, "main")
        git(folder.parent, "clone", "-q", "--bare", str(folder), str(self.bare))
        self.git("remote", "add", "origin", str(self.bare))
        self.git("fetch", "-q", "origin")

    def git(self, *arguments, **options):
        return git(self.folder, *arguments, **options).strip()

    def settings(self, text, trusted=True):
        commit(self.folder, {".tripod.toml": text})
        if trusted:
            self.trust()

    def trust(self):
        Remote(self.world, address="/").post("/api/trust", project=str(self.folder))

    def push_from_elsewhere(self, files, branch="main", message="From elsewhere"):
        clone = self.folder.with_name(uuid4().hex)
        git(clone.parent, "clone", "-q", str(self.bare), str(clone))
        if git(clone, "branch", "-r", "--list", f"origin/{branch}"):
            git(clone, "checkout", "-q", "--detach", f"origin/{branch}")
        commit(clone, files, message)
        git(clone, "push", "-q", "origin", f"HEAD:{branch if '/' in branch else f'refs/heads/{branch}'}")
        return git(clone, "rev-parse", "HEAD").strip()

    def chat(self):
        """A new one in the user's own checkout."""
        opened = Remote(self.world, address="/").post(
            "/conversations", agent=self.agent, project=str(self.folder)
        )
        return Task(self.world, address=opened.headers["HX-Redirect"])

    def start(self, text="@@say Hello", where="new", wait=True, **fields):
        started = self.chat().act("messages", id=uuid4().hex, text=text, where=where, **fields).text
        task = Task(self.world, address=re.search(r'href="(/c/\w+)"', started)[1])
        if wait:
            task.until("idle")
        return task

    def refusal(self, where="new", **fields):
        """It must leave nothing behind."""
        before = self.git("for-each-ref", "refs/heads"), self.git("worktree", "list")
        said = self.chat().refused("messages", id=uuid4().hex, text="Go", where=where, **fields)
        assert (self.git("for-each-ref", "refs/heads"), self.git("worktree", "list")) == before
        return said


class Task(Remote):
    @property
    def folder(self):
        return Path(self.export()["conversation"]["folder"])

    @property
    def branch(self):
        return self.export()["conversation"]["branch"]

    def git(self, *arguments, **options):
        return git(self.folder, *arguments, **options).strip()

    def get(self, route, **query):
        return self.request("GET", f"{self.address}/{route}", params=query).text

    def refused(self, action, /, **form):
        return self.request("POST", f"{self.address}/{action}", status=409, data=form).text

    def shelf(self):
        """As a page that has just come into view shows it."""
        self.get("branch")
        page = self.request("GET", self.address).text
        return text_of(re.search(r'<section id="task".*?</section>', page, re.DOTALL)[0])

    def shows(self, text):
        def check():
            assert text in (shelf := self.shelf()), shelf

        eventually(check)

    def told(self, text):
        def check():
            said = [" ".join((one["text"], one["output"])) for one in self.entries("notice")]
            assert any(text in one for one in said), said

        eventually(check)

    def commands(self, title):
        return [tool for tool in self.entries("tool") if tool["by_user"] and tool["title"] == title]

    def files(self, scope):
        """By name: its key and signature, and what its heading says."""
        pattern = r'data-file="([^"]*)" data-name="([^"]*)" data-signature="(\w+)"[^>]*>(.*?)</button>'
        return {
            html.unescape(name): {"file": key, "signature": signature, "heading": text_of(heading)}
            for key, name, signature, heading in re.findall(
                pattern, self.get("changes", scope=scope), re.DOTALL
            )
        }

    def diff(self, scope, name, **query):
        return self.get("changes/diff", scope=scope, file=self.files(scope)[name]["file"], **query)

    def patch(self, scope, name):
        return re.search(r'data-patch="(\w+)"', self.diff(scope, name))[1]

    def commit_fields(self, message="Work", **fields):
        return {"message": message, "listed": value_in(self.get("changes"), "listed"), **fields}

    def commit(self, message="Work", **fields):
        self.act("changes/commit", **self.commit_fields(message, **fields))

    def merge_fields(self, method="merge", **fields):
        return {"strategy": method, "tip": self.git("rev-parse", "HEAD"), "message": "Squashed", **fields}

    def buttons(self, markup):
        """The fields of each that hands something to the agent."""
        return [json.loads(one) for one in re.findall(r"hand\" data-fields='([^']*)'", markup)]
