"""Which agent a typed name means."""

from collections.abc import Mapping


def agents_named(names_by_id: Mapping[str, str], typed: str) -> list[str]:
    """An id or a name, in any case; failing that, the start of one."""
    wanted = typed.strip().casefold()
    spellings = {id: (id.casefold(), name.casefold()) for id, name in names_by_id.items()}
    return (
        [id for id, (own, _) in spellings.items() if own == wanted]
        or [id for id, (_, name) in spellings.items() if name == wanted]
        or [id for id, both in spellings.items() if any(one.startswith(wanted) for one in both)]
    )
