"""Turns the running totals that an agent reports into amounts spent, each counted once."""

from collections.abc import Callable
from dataclasses import dataclass

from tripod.legs.fields.usage import Cost

# Two sums of the same prices can differ by this much.
_ROUNDING = 1e-9


@dataclass(eq=False)
class CostMeter:
    """Follows one session in one process."""

    spend: Callable[[float, str], None]
    session_id: str
    # The part of the total that is on record already, or was not spent here. None if that is not known.
    counted: float | None
    currency: str = ""
    # True when `counted` was read from the agent's own store.
    is_from_store: bool = False
    _before: float | None = None

    def start_from(self, cost: Cost) -> None:
        self.counted, self.currency = cost.total, cost.currency

    def reported(self, cost: Cost) -> None:
        # An agent that has crashed, or never reached the model, reports zero.
        if not cost.total:
            return
        counted = self.counted
        if cost.before is not None:
            counted = counted if cost.before == self._before else cost.before
            self._before = cost.before
        if counted is not None:
            began_again = cost.total < counted - _ROUNDING or self.currency not in ("", cost.currency)
            # A total that goes on from a stored one never begins again, so this one is only behind.
            if began_again and self.is_from_store:
                return
            self._add(cost.total if began_again else cost.total - counted, cost.currency)
        self.start_from(cost)

    def stored(self, cost: Cost) -> None:
        """A stored total can fall, when messages are deleted."""
        if self.is_from_store and self.counted is not None:
            self._add(cost.total - self.counted, cost.currency)
            self.start_from(cost)

    def _add(self, amount: float, currency: str) -> None:
        if amount > _ROUNDING:
            self.spend(amount, currency)
