"""Names for new branches."""

import re
import unicodedata
from collections.abc import Collection
from itertools import count

from tripod.app.branches.git import Git
from tripod.app.branches.refs import refs_under, remotes
from tripod.app.conversation.model.errors import Refusal

_MOST_WORDS, _LONGEST = 5, 40
# A name is also a file's, with ".lock" added.
_LONGEST_BYTES = 200
_FILLER = {"a", "an", "the", "please", "can", "could", "would", "you", "i", "we", "to", "that", "is", "of"}
# A name that is cut short must not end on one of these.
_JOINING = {"and", "or", "on", "in", "for", "with", "from", "by", "at", "its", "my", "so", "when"}


def name_from(prompt: str) -> str:
    opening = unicodedata.normalize("NFC", prompt.strip()[:400].partition("\n")[0]).lower()
    words = re.findall(r"[^\W_]+", re.sub(r"https?://\S+|['\u2019]", "", opening))
    words = [word for word in words if word not in _FILLER]
    kept = words[:_MOST_WORDS]
    while len(words) > _MOST_WORDS and len(kept) > 1 and kept[-1] in _JOINING:
        kept.pop()
    name = "-".join(kept)
    if len(name) > _LONGEST:
        name = name[: _LONGEST + 1].rpartition("-")[0] or name[:_LONGEST]
    return name or "task"


async def free_name(git: Git, wanted: str, reserved: Collection[str] = ()) -> str:
    """One that no remote has either, so that the first push cannot land on someone else's branch."""
    taken = [*await refs_under(git, "refs/heads"), *await _remote_names(git), *reserved, "head"]
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(name for name in names if not _clash(name, taken))


async def require_free(git: Git, name: str, *, besides: str = "") -> None:
    await require_valid(git, name)
    local = [other for other in await refs_under(git, "refs/heads") if other != besides]
    if (other := _clash(name, local)) == name:
        raise Refusal(f"There is already a branch called {name}. Choose another name, or work on that one.")
    if other:
        raise Refusal(f"{name} cannot be a branch beside {other}. Choose another name.")
    if name in await _remote_names(git) and not besides:
        raise Refusal(
            f"A remote already has a branch called {name}. Choose another name, or work on that one."
        )
    if name.partition("/")[0] in await remotes(git) and "/" in name:
        raise Refusal(f"{name} would pass for a remote's branch. Choose another name.")


async def require_valid(git: Git, name: str) -> None:
    if len(name.encode(errors="replace")) > _LONGEST_BYTES:
        raise Refusal(f"A branch's name can have at most {_LONGEST_BYTES} characters.")
    is_reserved = name in ("HEAD", "@") or name.startswith(("-", "refs/"))
    if is_reserved or not await git.succeeds("check-ref-format", f"refs/heads/{name}"):
        raise Refusal(
            f"“{name}” cannot be a branch's name. git allows no spaces, none of ~ ^ : ? * [ \\ .. and no"
            f" leading dash. Try {name_from(name)}."
        )


async def _remote_names(git: Git) -> list[str]:
    return [name.partition("/")[2] for name in await refs_under(git, "refs/remotes")]


def _clash(name: str, taken: Collection[str]) -> str:
    """A branch is a file, so it cannot be another's folder. Some disks also ignore case."""
    wanted = f"{name.casefold()}/"
    folded = ((other, f"{other.casefold()}/") for other in taken)
    return next((other for other, one in folded if one.startswith(wanted) or wanted.startswith(one)), "")
