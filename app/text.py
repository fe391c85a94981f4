"""Shortens long text."""


def two_ends(output: str, head_length: int, tail_length: int) -> str:
    if len(output) <= head_length + tail_length:
        return output
    head, tail = output[:head_length], output[-tail_length:]
    return "\n⋯\n".join((head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail))
