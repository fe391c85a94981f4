"""Says what the agent asks, and takes the answer to a permission request from the terminal."""

import json
from collections.abc import Iterator

from tripod.app.cli.client import Client
from tripod.app.cli.keyboard import Keyboard
from tripod.app.cli.output import one_line, spelled_out, tell
from tripod.app.cli.problem import Problem
from tripod.legs.wire import Json


class TerminalQuestions:
    def __init__(self, client: Client, conversation: Json, keyboard: Keyboard | None) -> None:
        self._client = client
        self._conversation = conversation
        self._keyboard = keyboard
        self._open: dict[int, Json] = {}
        # One is shown at a time, so that it is plain which one a number answers.
        self._shown: Json | None = None
        self.prompting = False

    def handle(self, question: Json) -> None:
        if question["open"]:
            self._open[question["id"]] = question
        else:
            self._open.pop(question["id"], None)
            self._leave_prompt()
            answer = question["answer"]
            tell(f"Answered: {one_line(answer['name'])}" if answer else "The question was withdrawn.")
        first = next(iter(self._open.values()), None)
        if first and not (self.prompting and first == self._shown):
            self._show(first)
        self._shown = first

    def listen(self) -> None:
        if not (self._keyboard and self._shown):
            return
        try:
            typed = self._keyboard.line()
        except EOFError:
            self._leave_prompt()
            tell("Waiting for an answer on the page.")
            return
        choices = {str(number): choice for number, choice in enumerate(self._shown["choices"], 1)}
        if typed in choices:
            self.prompting = False
            path = f"/c/{self._conversation['id']}/entries/{self._shown['id']}/answer"
            try:
                self._client.post(path, choice=choices[typed]["id"])
            except Problem as problem:
                tell(f"tripod: {problem}")
        elif typed is not None:
            self._prompt(len(choices))

    def _show(self, question: Json) -> None:
        self._leave_prompt()
        if question != self._shown:
            tell(f"{self._conversation['agent_name']} asks{'' if question['form'] else ' for permission'}:")
            tell("  " + spelled_out("\n".join(filter(None, _asked(question)))).replace("\n", "\n  "))
            tell(f"Answer at {self._client.unlocking_address(self._conversation['id'])}")
        if self._keyboard and self._keyboard.is_ours and question["choices"] and not question["form"]:
            # Nothing typed before the question was there can answer it.
            self._keyboard.forget_typed()
            for number, choice in enumerate(question["choices"], 1):
                tell(f"  {number}. {one_line(choice['name'])}")
            self._prompt(len(question["choices"]))

    def _prompt(self, count: int) -> None:
        self.prompting = True
        tell(f"Or type a number from 1 to {count}: ", end="")

    def _leave_prompt(self) -> None:
        if self.prompting:
            tell("")
        self.prompting = False


def _asked(question: Json) -> Iterator[str]:
    if form := question["form"]:
        yield form["message"]
        for field in form["fields"]:
            options = " / ".join(option["title"] for option in field["options"])
            yield "- " + ": ".join(filter(None, (field["title"], field["description"], options)))
        return
    if reason := question.get("outside_reason"):
        yield f"To run this outside the sandbox. Its reason: {reason}"
    yield question["command"] or question["title"]
    if question["changes"]:
        from tripod.app.history.export_blocks import diff

        yield from map(diff, question["changes"])
    elif not question["command"]:
        arguments = question["arguments"] and json.dumps(question["arguments"], indent=2, ensure_ascii=False)
        yield question["output"] or arguments
