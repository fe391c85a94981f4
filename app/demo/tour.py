"""What the scripted model says and does in the demo."""

import json
from collections.abc import Sequence
from pathlib import Path

from tripod.app.branches.drafting import COMMIT
from tripod.app.demo import project
from tripod.app.demo.calls import edit_file, read_file, run_command
from tripod.app.demo.directives import follow_directives, without_directives
from tripod.app.demo.request import ModelRequest
from tripod.app.demo.steps import Say, ScriptStep, Think
from tripod.app.web.context import Guide, Suggestion

_STREAM = "What is this project?"
_RUN = "Run the tests."
_FIX = "Fix the failing test."
_SLOW = "Explain the fix, slowly."
_MEANWHILE = "And sum it up in one line."
_BRANCH = "Fix the discount."
_DRAFT = COMMIT.partition("{")[0]
_STOPS = (_STREAM, _RUN, _FIX, _SLOW, _MEANWHILE)

GUIDE = Guide(
    "This is a demo. The agents are real, but the model is scripted: it plays a tour, whatever you type.",
    (
        Suggestion("Streaming", (_STREAM,)),
        Suggestion("A tool call", (_RUN,)),
        Suggestion("A diff", (_FIX,)),
        Suggestion("A queued message", (_SLOW, _MEANWHILE)),
        Suggestion("A task on a branch", (_BRANCH,), is_on_new_branch=True),
    ),
)

_OVERVIEW = """It prices a shopping basket, in two files:

| File | What it holds |
|---|---|
| `prices.py` | `total`, which adds prices and takes off a discount |
| `test_prices.py` | Two tests of it |

```python
total([30, 20], discount_percent=10)  # should be 45
```

That answer was **streamed** through the real agent, word by word. Next, ask me to run the tests."""

_EXPLANATION = """A discount of 10 means ten *percent*, but the old code took off ten *units*. \
That is only right when the basket costs exactly 100, which is how such a bug survives a quick look.

While I talk, send another message. The box never locks, and the line under it says what this agent \
does with a message now: it steers the turn, waits in a queue, or joins the next step."""

_ON_BRANCH = """Both tests pass on this branch, and your own checkout is as it was.

Press **Changes** to read the diff. Under it, press **Draft** for a message, then **Commit**, then **Push**: \
`origin` is a throw-away repository on this machine. That ends the tour."""

_AFTER_BRANCH = """A real model would act on that, but this one is scripted. To finish, open **Changes** and \
press **Draft**, **Commit** and **Push**."""

_PACE = 0.02
_SLOW_PACE = 0.1


class Tour:
    def __init__(self, folder: Path, worktrees: Path | None = None) -> None:
        self._folder = folder
        self._worktrees = worktrees

    def __call__(self, request: ModelRequest) -> Sequence[ScriptStep]:
        latest = request.remarks[-1]
        if without_directives(latest.text) != latest.text:
            return follow_directives(request)
        if _DRAFT in latest.text:
            return [Say("Take the discount off as a percentage")]
        folder = self._folder_of(request)
        stop = _stop_for(request.said)
        # A task that the user began on a branch, in words of their own, gets that stop too.
        begins_task = folder != self._folder and not any(map(_is_suggested, request.said))
        if latest.text.strip().endswith(_BRANCH) or (begins_task and _is_first_turn(request)):
            stop = _BRANCH
        elif begins_task:
            # The next stop would bring the bug back, and leave nothing to commit.
            return [Say(_AFTER_BRANCH, _PACE)]
        if stop in (_RUN, _FIX) and not latest.replies:
            # Conversations can share a folder, and each should find the bug.
            project.restore_project(folder)
        replies = self._replies(request, stop, folder)
        return replies[min(latest.replies, len(replies) - 1)]

    def _folder_of(self, request: ModelRequest) -> Path:
        """Every agent tells its model where it works."""
        copies = self._worktrees.glob(f"*/copy/{self._folder.name}") if self._worktrees else ()
        told = json.dumps(request.body)
        return next((copy for copy in copies if copy.parents[1].name in told), self._folder)

    def _replies(self, request: ModelRequest, stop: str, folder: Path) -> list[list[ScriptStep]]:
        source, test = str(folder / project.SOURCE), run_command(request, project.TEST_COMMAND)
        replies: dict[str, list[list[ScriptStep]]] = {
            _STREAM: [[Think("A small project. A table will show it best.", _PACE), Say(_OVERVIEW, _PACE)]],
            _RUN: [
                [Say("Running them now.", _PACE), test],
                [
                    Say(
                        "One fails: it expects `45` and gets `40`. Unfold the row above for the output.",
                        _PACE,
                    )
                ],
            ],
            _FIX: [
                [read_file(request, source)],
                [
                    Say("The discount is subtracted as an amount, not as a percentage.", _PACE),
                    edit_file(request, source, project.BUG, project.FIX),
                ],
                [test],
                [Say("Both tests pass now.", _PACE)],
            ],
            _SLOW: [[Say(_EXPLANATION, _SLOW_PACE)]],
            _MEANWHILE: [[Say("Percentages multiply. Last, try a task on a branch.", _PACE)]],
        }
        replies[_BRANCH] = [*replies[_FIX][:-1], [Say(_ON_BRANCH, _PACE)]]
        return replies[stop]


def _is_suggested(text: str) -> bool:
    return text.strip().endswith(_STOPS)


def _is_first_turn(request: ModelRequest) -> bool:
    return request.remarks[0].replies == request.remarks[-1].replies


def _stop_for(said: Sequence[str]) -> str:
    """A suggested message goes to its own stop, and any other to the next one."""
    index = -1
    for text in said:
        suggested = (place for place, stop in enumerate(_STOPS) if text.strip().endswith(stop))
        index = next(suggested, (index + 1) % len(_STOPS))
    return _STOPS[index]
