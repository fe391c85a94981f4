"""What large and awkward input costs. Work is counted in calls and bytes, never in seconds."""

import asyncio
import cProfile
import pstats
import tracemalloc
from urllib.parse import parse_qsl, quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.exceptions import HTTPException
from starlette.requests import Request

from tripod.app import budget
from tripod.app.diffing import Matcher, unified_hunks
from tripod.app.history.export_blocks import prose
from tripod.app.web import inputs
from tripod.app.web.render.code import highlight
from tripod.app.web.render.diffs import file_diffs
from tripod.app.web.render.markdown import growing_markdown
from tripod.app.web.render.terminal import terminal
from tripod.legs.tools import Change

ZEROS = (",".join("0" * 160) + "\n") * 20


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    """So that a slow machine gets the same results."""
    monkeypatch.setattr(budget, "FULL_SECONDS", 1000)


def painted(old, new, path="a.csv"):
    (diff,) = file_diffs([Change(path, old, new)])
    return diff, [html for _, html in diff.painted()]


def calls_made_by(work):
    with cProfile.Profile() as profile:
        result = work()
    return pstats.Stats(profile).total_calls, result


def test_a_diff_of_repetitive_words_takes_work_in_proportion_to_its_size():
    calls, (_, rows) = calls_made_by(lambda: painted(ZEROS, ZEROS.replace(",", ", "), "a.txt"))
    assert rows[20].count('<span class="word"> </span>') == 159
    assert calls < 100 * len(ZEROS)


def test_a_diff_of_repetitive_lines_takes_work_in_proportion_to_its_size():
    old = [f"{number % 150}" for number in range(20_000)]
    calls, lines = calls_made_by(lambda: list(unified_hunks(old[:9000], [*old[4500:9000], "x", *old[:4500]])))
    assert [line for line in lines if line[0] in "+-"] == ["+x"]
    assert calls < 10 * len(old)


@given(*[st.lists(st.sampled_from(["a", "b", "", "long line"]), max_size=30)] * 2)
def test_a_comparison_turns_the_old_lines_into_the_new(old, new):
    steps = Matcher(old, new).get_opcodes()
    assert [line for _, i, i_end, _, _ in steps for line in old[i:i_end]] == old
    rebuilt = (old[i:i_end] if tag == "equal" else new[j:j_end] for tag, i, i_end, j, j_end in steps)
    assert [line for lines in rebuilt for line in lines] == new


def test_a_huge_new_file_ends_in_one_plain_block_that_loses_no_line():
    lines = [f"<{number}>" for number in range(100_000)]
    diff, rows = painted(None, "\n".join(lines), "a.txt")
    assert (len(rows), diff.count("added"), diff.lines_after(12)) == (5001, 100_000, 99_988)
    assert "\n".join(rows) == "\n".join(lines).replace("<", "&lt;").replace(">", "&gt;")


@pytest.mark.parametrize(
    ("draw", "rich", "plain"),
    [
        (lambda: growing_markdown("**a** <b>"), "<strong>", "**a** &lt;b&gt;"),
        (lambda: highlight("x = '<'", "python"), "<span", "x = &#39;&lt;&#39;"),
        (lambda: terminal("\x1b[31mred\x1b[0m <"), "<span", "red &lt;"),
        (lambda: painted("a b c <\n", "a b d <\n")[1][1], "<span", "a b d &lt;"),
        (lambda: prose("one\n\n<b>"), "one\n\n```", "```markdown\none\n\n<b>"),
    ],
    ids=["markdown", "code", "output", "diff", "export"],
)
def test_a_rendering_that_is_over_budget_is_the_whole_text_plain(monkeypatch, draw, rich, plain):
    assert rich in draw()
    monkeypatch.setattr(budget.Budget, "is_spent", True)
    assert (rich in draw(), plain in draw()) == (False, True)


def test_the_texts_of_one_response_share_a_budget(monkeypatch):
    monkeypatch.setattr(budget, "_RESPONSE_SECONDS", -1)
    with budget.one_response():
        assert budget.allowance() == budget.SHORT_SECONDS
    assert budget.allowance() == budget.FULL_SECONDS


def form_in(body):
    pieces = (body[start : start + 2**16] for start in range(0, len(body) + 2**16, 2**16))

    async def receive():
        piece = next(pieces)
        return {"type": "http.request", "body": piece, "more_body": bool(piece)}

    return asyncio.run(inputs.fields_of(Request({"type": "http", "headers": []}, receive)))


@pytest.mark.parametrize("largest_for_starlette", [0, 2**16])
@given(st.lists(st.sampled_from([*"a=&+%;é ", "%4", "%41", "%2B", "%26", "%E6%95%B0", "%zz", "%ff"])))
def test_a_form_reads_as_urllib_reads_it_wherever_it_is_cut(largest_for_starlette, pieces):
    body = "".join(pieces)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(inputs, "_PIECE_BYTES", 4)
        patch.setattr(inputs, "_LARGEST_FOR_STARLETTE", largest_for_starlette)
        assert form_in(body.encode()).multi_items() == parse_qsl(body, keep_blank_values=True)


def test_a_form_takes_a_small_multiple_of_its_size():
    body = b"text=" + quote("数").encode() * 1_000_000
    tracemalloc.start()
    try:
        text, (_, peak) = form_in(body)["text"], tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (text == "数" * 1_000_000, peak < 3 * len(body)) == (True, True)


@pytest.mark.parametrize(("piece", "limit"), [(b"%20" * 60, "16 MB"), (b"a&b&c&", "250,000 fields")])
def test_a_form_that_is_too_large_is_refused_with_the_limit(piece, limit):
    with pytest.raises(HTTPException, match=limit):
        form_in(piece * 100_000)
