import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from features.support.core import Core
from tripod.app.conversation.core.markdown_parts import LONGEST_PART, grow
from tripod.app.store.rows import PartRow
from tripod.app.web.render.templates import markdown

SHAPES = {
    "prose": lambda count: "Some words in a paragraph.\n\n" * count,
    "paragraph": lambda count: "Some words in a paragraph. " * count,
    "word": lambda count: "x" * 27 * count,
    "fence": lambda count: "```python\n" + "print('a line')\n\n# and more\n" * count + "```",
    "table": lambda count: "| a | b |\n|---|---|\n" + "| one cell | another cell |\n" * count,
}
FRAGMENTS = ["\n", "\n\n", "```", "~~~py\n", "| a |\n|---|\n", "- ", "  ", "word " * 60, "x" * 900, "\r", "é"]


def parts_of(chunks):
    parts = [PartRow(1, 0, "")]
    for chunk in chunks:
        parts[-1:] = grow(parts[-1], chunk)
    return parts


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join), max_size=20))
def test_parts_are_the_text_exactly_and_none_is_large(chunks):
    parts = parts_of(chunks)
    assert "".join(part.text for part in parts) == "".join(chunks)
    assert [part.number for part in parts] == list(range(len(parts)))
    assert max(len(part.text) for part in parts) <= LONGEST_PART


@pytest.mark.parametrize("shape", SHAPES)
def test_what_is_stored_grows_in_step_with_the_text(shape):
    def stored(count):
        core, text, total = Core("plain").open(), SHAPES[shape](count), 0
        for start in range(0, len(text), 200):
            core.say(text[start : start + 200])
            total += sum(len(part.text) for part in core.machine.drain_changes().parts.values())
        core.wait(10)
        assert core.texts() == [text]
        return total

    assert stored(7000) < 12 * stored(700)


@pytest.mark.parametrize(("shape", "tag"), [("fence", "pre"), ("table", "table")])
def test_each_piece_of_a_long_block_is_still_that_block(shape, tag):
    drawn = [markdown(part.lead + part.text) for part in parts_of([SHAPES[shape](300)])]
    assert len(drawn) > 3
    assert all(f"<{tag}" in html and not re.search("<(p|h1)>", html) for html in drawn)


def drawn_parts(text):
    return [markdown(part.lead + part.text) for part in parts_of(re.findall(".{1,50}", text, re.DOTALL))]


@pytest.mark.parametrize(
    ("block", "tag"),
    [
        ("$$\n" + "a + b\n\n" * 20 + "$$", "tripod-maths"),
        ("\\[\n" + "a + b\n\n" * 20 + "\\]", "tripod-maths"),
        ("<details>\n<summary>More</summary>\n\n" + "a + b\n\n" * 20 + "</details>", "details"),
    ],
)
def test_a_block_with_blank_lines_is_not_cut_at_them(block, tag):
    first, last = drawn_parts("word " * 70 + f"\n\n{block}\n\nAfter")
    assert (first.endswith((f"</{tag}>", f"</{tag}>\n")), last) == (True, "<p>After</p>\n")


def test_each_piece_of_a_long_fold_is_folded():
    *folded, after = drawn_parts("<details>\n\n" + "Some words.\n\n" * 600 + "</details>\n\nAfter")
    assert [html.startswith("<details>") for html in (*folded, after)] == [True] * 4 + [False]


def test_a_piece_of_a_long_diagram_is_not_drawn_alone():
    assert not any("tripod-diagram" in html for html in drawn_parts("```mermaid\n" + "A-->B\n" * 600 + "```"))


def test_a_fence_is_not_coloured_from_the_middle_of_a_string():
    _, inside = drawn_parts('```python\n"""\n' + "if so\n" * 500 + '"""\npass\n```')
    _, outside = drawn_parts('```python\n"""a"""\n' + "pass\n" * 600 + "```")
    assert ('class="k"' in inside, 'class="k"' in outside) == (False, True)
