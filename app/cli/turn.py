"""Follows the turn that `tripod ask` began, to its end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue

from tripod.app.cli.client import Client
from tripod.app.cli.keyboard import Keyboard
from tripod.app.cli.output import OutputLost, tell, write_json
from tripod.app.cli.problem import Problem
from tripod.app.cli.progress import Progress
from tripod.app.cli.questions import TerminalQuestions
from tripod.legs.wire import Json

_TICK_SECONDS = 0.05


class AskedTurn:
    """While it is entered, a signal stops the turn, and a second one stops waiting for that."""

    def __init__(self, client: Client, as_json: bool) -> None:
        self._client = client
        self._as_json = as_json
        self._progress = Progress(prints_answer=not as_json)
        self._events: SimpleQueue[Json] = SimpleQueue()
        self._conversation: Json = {}
        self._questions: TerminalQuestions | None = None
        self._signal = 0
        self._handlers = {
            one: signal.getsignal(one) for one in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        }

    def __enter__(self) -> "AskedTurn":
        for ending, handler in self._handlers.items():
            # Under nohup, a hang-up is meant to be ignored.
            if ending is not signal.SIGHUP or handler is not signal.SIG_IGN:
                signal.signal(ending, self._interrupted)
        return self

    def __exit__(self, *raised: object) -> None:
        for ending, handler in self._handlers.items():
            signal.signal(ending, handler)

    def follow(self, events: Iterator[Json]) -> int:
        threading.Thread(target=self._receive, args=(events,), daemon=True).start()
        try:
            end = self._until_end()
        except OutputLost:
            # Nobody is reading the answer any more.
            self._stop()
            raise
        self._progress.end_line()
        if end["error"]:
            tell(f"tripod: {end['error']}")
        if self._as_json:
            write_json(
                {
                    "conversation": end.get("conversation") or self._conversation or None,
                    "ok": not end["error"],
                    "outcome": end["outcome"],
                    "error": end["error"],
                    "answer": self._progress.answer,
                    "notices": self._progress.notices,
                }
            )
        return 128 + self._signal if self._signal else int(bool(end["error"]))

    def _receive(self, events: Iterator[Json]) -> None:
        error = "Tripod shut down before the turn ended."
        try:
            for event in events:
                self._events.put(event)
        except Problem as problem:
            error = str(problem)
        finally:
            self._events.put({"type": "end", "outcome": "interrupted", "error": error})

    def _until_end(self) -> Json:
        while True:
            with suppress(Empty):
                if (event := self._events.get(timeout=_TICK_SECONDS))["type"] == "end":
                    return event
                self._handle(event)
            if self._questions and self._questions.prompting:
                self._questions.listen()
            else:
                self._progress.tick()

    def _handle(self, event: Json) -> None:
        match event["type"]:
            case "start":
                self._conversation = event["conversation"]
                self._questions = TerminalQuestions(self._client, self._conversation, Keyboard.find())
                if event["remark"]:
                    tell(event["remark"])
                if self._signal:
                    self._stop()
            case "text":
                self._progress.say(event["entry"], event["text"])
            case "entry" if event["entry"]["kind"] == "question" and self._questions:
                self._progress.make_room()
                self._questions.handle(event["entry"])
            case "entry":
                self._progress.handle(event["entry"])

    def _interrupted(self, number: int, frame: object) -> None:
        if self._signal:
            raise KeyboardInterrupt
        self._signal = number
        self._stop()

    def _stop(self) -> None:
        if self._conversation:
            with suppress(Problem):
                self._client.post(f"/c/{self._conversation['id']}/stop")
