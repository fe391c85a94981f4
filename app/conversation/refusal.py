class Refusal(Exception):
    """The user's request cannot be met now; the message tells them why."""
