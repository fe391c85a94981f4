"""One reply of a fake's model. Each run of text or thought in it is remembered as one message."""


class Step:
    def __init__(self, agent, step_id):
        self._agent = agent
        self._id = step_id
        self._kind = self._block_id = None
        self._words = []

    def write(self, kind, word):
        if kind != self._kind:
            self.end_block()
            self._kind, self._block_id = kind, self._agent.id_for_block(kind, self._id)
        self._words.append(word)
        self._agent.chunk(kind, word, self._block_id)

    def end_block(self):
        if self._words:
            self._agent.block_ended(self._kind, self._block_id)
            self._agent.remember(kind=self._kind, text="".join(self._words), message_id=self._block_id)
            self._words = []
