"""Tells whoever put one of Tripod's own questions how it was closed."""

from collections.abc import Callable

from tripod.app.conversation.hooks import Observer
from tripod.app.conversation.model.events import QuestionEntry
from tripod.legs.wire import Json

OnClose = Callable[[QuestionEntry, Json], None]


class OwnQuestions(Observer):
    def __init__(self) -> None:
        self.waiting: dict[int, OnClose] = {}

    def question_closed(self, question: QuestionEntry, reply: Json) -> None:
        if on_close := self.waiting.pop(question.id, None):
            on_close(question, reply)
