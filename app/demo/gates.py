"""Named gates that replies wait at. A released gate stays open."""

import threading
from collections.abc import Callable

_LOOK_UP_SECONDS = 0.05


class Gates:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._released: set[str] = set()
        self._waiting: list[str] = []
        self._abandoned = False

    @property
    def waiting(self) -> list[str]:
        with self._changed:
            return list(self._waiting)

    def release(self, gate: str) -> None:
        with self._changed:
            self._released.add(gate)
            self._changed.notify_all()

    def abandon(self) -> None:
        with self._changed:
            self._abandoned = True
            self._changed.notify_all()

    def wait(self, gate: str, gives_up: Callable[[], bool]) -> bool:
        """Says whether the gate opened."""
        with self._changed:
            self._waiting.append(gate)
            try:
                while not (gate in self._released or self._abandoned or gives_up()):
                    self._changed.wait(_LOOK_UP_SECONDS)
            finally:
                self._waiting.remove(gate)
            return gate in self._released
