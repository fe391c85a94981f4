"""Large stores, written straight to disk."""

import random
from contextlib import closing

from features.support.shelf import Shelf
from tripod.app.conversation.core.transcript import Transcript
from tripod.app.conversation.model.entries import Message, Prose
from tripod.app.conversation.model.transitions import Delivery

_WORDS = [f"word{number}" for number in range(20_000)]


def turn_texts(number):
    return (
        f"Question {number}: what does the function do?",
        f"Answer {number}. It adds up the **prices**, and takes off the discount:\n\n"
        f"```python\ndef total_{number}(prices):\n    return sum(prices)\n```\n\n"
        "- It is pure.\n- It is tested.",
    )


def chatter(turns, seed):
    """Every entry has the word "common"."""
    choose = random.Random(seed).choices
    return (tuple(f"common {' '.join(choose(_WORDS, k=12))}" for _ in "qa") for _ in range(turns))


def shelve(world, conversations, leg="bench"):
    """Takes each conversation's id and its pairs of question and answer."""
    with closing(Shelf(world.home / "store.db")) as shelf:
        shelf.database.execute("PRAGMA synchronous = OFF")
        shelf.database.execute("PRAGMA cache_size = -500000")
        for active, (id, turns) in enumerate(conversations, 1):
            transcript = Transcript(lambda: 0)
            for question, answer in turns:
                transcript.add("user", Message(question, Delivery.DELIVERED))
                transcript.add("agent", Prose(answer))
            summary = shelf.add(
                id, leg=leg, mark="plain", project=str(world.project), title=f"Chat {id}", active=active
            )
            shelf.save(summary, transcript.drain_changes())
