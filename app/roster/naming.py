"""Which agent a typed name means."""

from collections.abc import Iterable, Mapping

from tripod.legs.leg import Leg

# By id. One that is left out has the first rank.
Ranks = Mapping[str, int]


def agents_named(names_by_id: Mapping[str, str], typed: str) -> list[str]:
    """An id or a name, in any case; failing that, the start of one."""
    wanted = typed.strip().casefold()
    spellings = {id: (id.casefold(), name.casefold()) for id, name in names_by_id.items()}
    return (
        [id for id, (own, _) in spellings.items() if own == wanted]
        or [id for id, (_, name) in spellings.items() if name == wanted]
        or [id for id, both in spellings.items() if any(one.startswith(wanted) for one in both)]
    )


def rank(leg: Leg) -> int:
    """An agent never takes a name from one of a lower rank, which the user may have relied on."""
    return 2 if leg.untested else int(leg.added_later)


def named_by_rank(names_by_id: Mapping[str, str], ranks: Ranks, typed: str) -> list[str]:
    """The agents of each rank count only if those before them give no single answer."""
    found: list[str] = []
    for highest in sorted({0, *ranks.values()}):
        found = agents_named(
            {id: name for id, name in names_by_id.items() if ranks.get(id, 0) <= highest}, typed
        )
        if len(found) == 1:
            break
    return found


def legs_named(legs: Iterable[Leg], typed: str) -> list[str]:
    """An untested agent takes its whole id or name, so that finding one changes no prefix."""
    wanted = typed.strip().casefold()
    legs = [leg for leg in legs if not leg.untested or wanted in (leg.id, leg.name.casefold())]
    return named_by_rank({leg.id: leg.name for leg in legs}, {leg.id: rank(leg) for leg in legs}, typed)


def ids_starting(ids: Iterable[str], ranks: Ranks, typed: str) -> set[str]:
    """The whole id, and all of the first rank that has any."""
    started = {id: ranks.get(id, 0) for id in ids if id.startswith(typed)}
    first = min(started.values(), default=0)
    return {id for id, its_rank in started.items() if its_rank == first or typed in ("", id)}
