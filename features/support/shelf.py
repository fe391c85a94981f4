"""Puts past conversations straight into a store."""

from tripod.app.conversation.core.transcript import Transcript
from tripod.app.conversation.model.entries import Message, Prose
from tripod.app.conversation.model.status import Status
from tripod.app.conversation.model.transitions import Delivery
from tripod.app.store.opening import open_for_writing
from tripod.app.store.read_transaction import ReadTransaction
from tripod.app.store.rows import Changes, ConversationRow, Summary
from tripod.app.store.writing import apply_changes


class Shelf:
    def __init__(self, path):
        self.database = open_for_writing(path)

    @property
    def db(self):
        return ReadTransaction(self.database)

    def add(self, id, *, asked=(), said=(), leg="plain", **fields):
        usual = {
            "project": "/project",
            "title": "",
            "state": "asleep",
            "unread": False,
            "used": True,
            "active": 1,
            "mark": leg,
        }
        name = "Plain" if leg == "plain" else leg
        summary = Summary(id=id, leg=leg, agent_name=name, **usual | fields)
        transcript = Transcript(lambda: 0)
        for text in asked:
            transcript.add("user", Message(text, Delivery.DELIVERED))
        for text in said:
            transcript.add("agent", Prose(text))
        return self.save(summary, transcript.drain_changes())

    def save(self, summary, changes=None):
        changes = changes or Changes()
        changes.conversation = ConversationRow(summary, Status(title=summary.title).to_json())
        with self.database:
            self.database.execute("BEGIN")
            apply_changes(self.database, summary.id, changes)
        return summary

    def close(self):
        self.database.close()
