"""One real agent in a throw-away home and project, spoken to as Tripod speaks to it."""

import os
import secrets
import shlex
import subprocess

from features.support.record_client import WireClient, is_call
from tripod.legs.leg import File, Launch, MidTurn

QUIET_SECONDS = 1


def write_files(files):
    for file in files:
        file.path.parent.mkdir(parents=True, exist_ok=True)
        file.path.write_text(file.text)
        file.path.chmod(0o700 if file.executable else 0o600)


class Stage:
    def __init__(self, leg, programs, model, home):
        self.leg = leg
        self.model = model
        self.home = home
        self.project = home / "project"
        subprocess.run(["git", "init", "--quiet", self.project], check=True)
        (self.project / "notes.txt").write_text("one\ntwo\nthree\n")
        self.setup = leg.scripted(model.address, home)
        # As after a user's own install: pi's adapter looks on PATH for the version in its banner.
        self.on_path = home / "bin" / leg.binary
        write_files(
            [File(self.on_path, f'#!/bin/sh\nexec {shlex.join(programs.agent_command)} "$@"\n', True)]
        )
        self.environment = {"HOME": str(home), "PATH": f"{home / 'bin'}:{os.defpath}", "LANG": "C.UTF-8"}
        self.session_id = None
        # Whether it starts as in a conversation: with Tripod's extension, and all that Tripod asks to hear.
        self.is_extended = False
        self.is_trusted = False
        self.clients = []
        self._programs = programs
        self._mark = 0

    @property
    def client(self):
        return self.clients[-1]

    def start(self):
        """Starts a new process, and gives what it says it can do."""
        self.stop()
        self._launch = Launch(
            self._programs,
            self.home / "scratch",
            secrets.token_hex(),
            extended=self.is_extended,
            trusted=self.is_trusted,
        )
        plan = self.leg.launch(self._launch)
        write_files((*self.setup.files, *plan.files))
        environment = {**self.environment, **self.setup.environment, **plan.environment}
        self.clients.append(WireClient(plan.command, environment, self.project))
        capabilities = {
            "session": {"notices": {}},
            "elicitation": {"form": {}},
            "_meta": self.leg.client_meta,
        }
        answer = self.client.ask("initialize", {"protocolVersion": 1, "clientCapabilities": capabilities})
        return answer["result"]["agentCapabilities"]

    def stop(self):
        if self.clients:
            self.client.close()

    def open(self):
        self.start()
        self.session_id = self._open("session/new").get("result", {}).get("sessionId")

    def wake(self):
        resumes = "resume" in self.start().get("sessionCapabilities", {})
        self._open("session/resume" if resumes else "session/load", sessionId=self.session_id)

    def load(self):
        self.start()
        self._open("session/load", sessionId=self.session_id)

    def send(self, method, **params):
        self._mark = len(self.client.trace)
        return self.client.send(method, {"sessionId": self.session_id, **params})

    def prompt(self, text):
        return self.send("session/prompt", prompt=[{"type": "text", "text": text}])

    def steer(self, text):
        meta = {"steering": {"idleBehavior": "promptRequired"}}
        return self.send("_session/steering", prompt=[{"type": "text", "text": text}], _meta=meta)

    def interject(self, text):
        request = self.steer(text) if self.leg.mid_turn is MidTurn.STEERS else self.prompt(text)
        self.settle()
        return request

    def cancel(self):
        self.client.notify("session/cancel", {"sessionId": self.session_id})

    def turn(self, text):
        self.finish(self.prompt(text))

    def finish(self, *requests):
        for request in requests:
            self.client.answer_to(request)
        self.settle()

    def until(self, matches):
        """The first frame that matches since the last request, once the agent has gone quiet."""
        frame = self.client.until(matches, self._mark)
        self.settle()
        return frame

    def permission_request(self):
        return self.until(is_call("session/request_permission"))

    def choose(self, request, kind):
        option = next(option for option in request["params"]["options"] if option["kind"] == kind)
        self.client.reply(request, {"outcome": {"outcome": "selected", "optionId": option["optionId"]}})

    def cancel_while_asked(self, prompt, request):
        self.cancel()
        self.finish(prompt)
        self.client.reply(request, {"outcome": {"outcome": "cancelled"}})
        self.settle()

    def model_heard(self, text):
        return any(text in str(request.body["messages"]) for request in self.model.requests)

    def settle(self):
        # Nothing on the wire says that an agent has no more to send.
        self.client.until_quiet(QUIET_SECONDS)

    def _open(self, method, **params):
        own_meta = self.is_extended and self.leg.conversation_meta
        meta = own_meta(self._launch) if own_meta else self.leg.session_meta
        place = {"cwd": str(self.project), "mcpServers": [], "_meta": meta}
        answer = self.client.ask(method, params | place)
        self.settle()
        return answer
