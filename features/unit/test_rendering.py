from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from tripod.app.agent.framing import decode_frame
from tripod.app.branches.patches import parse_patch
from tripod.app.web.render import code
from tripod.app.web.render.diffs import file_diffs
from tripod.app.web.render.excerpt import excerpt
from tripod.app.web.render.patches import blocks_of
from tripod.app.web.render.templates import markdown, terminal
from tripod.app.web.render.words import exact
from tripod.legs.patches import changes_from_patch
from tripod.legs.tools import Change

HOSTILE = [
    "<script>alert(1)</script>",
    '<hx-partial hx-target="body">',
    '<img src=x onerror="alert(1)">',
    "![a](http://example.com/a.png)",
    "[a](javascript:alert(1))",
    "[a](/c/1/stop)",
    "[a](//example.com)",
    '[a](http://example.com "\\" hx-get=\\"/")',
    '```"hx-get="/\n<b>\n```',
    "| a |\n|:-:|\n| b |",
    "- [x] <i>done</i>",
    "\x1b[31m",
    '<details open ontoggle="a"><summary hx-get="/">',
    "</summary></details>",
    '<kbd onclick="a">k</kbd><br style="a">',
    '$\\a" hx-get="/<b>$',
    '[^"hx-get="/]: <img src=x>\n[^"hx-get="/]',
    "```mermaid\n</pre><script>\n```",
    "\n",
    "\n\n",
]


class Inertness(HTMLParser):
    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "img", "hx-partial", "b", "i")
        for name, value in attributes:
            assert not name.startswith(("hx-", "on", "style", "src"))
            assert name != "href" or tag == "use" or value.startswith("http://example.com")


@given(st.lists(st.sampled_from(HOSTILE), max_size=6).map("".join))
def test_an_agents_text_chooses_no_markup(text):
    Inertness().feed(markdown(text) + terminal(text))


@pytest.mark.parametrize("address", ["http://example.com", "HTTPS://example.com", "MailTo:a@example.com"])
def test_a_bare_address_becomes_a_link(address):
    assert f">{address}</a>" in markdown(f"See ({address})")


def test_addresses_become_links_but_file_names_do_not():
    assert markdown("See main.py, README.md and https://example.com/a").count("<a ") == 1


@pytest.mark.parametrize(
    ("output", "html"),
    [
        ("\x1b[1;31mno\x1b[0m yes", '<span class="fg1 bold">no</span> yes'),
        ("\x1b[38;5;46mok\x1b[39m\x1b[K", '<span class="fg2">ok</span>'),
        ("\x1b[38;2;20;30;250mblue", '<span class="fg4">blue</span>'),
        ("10%\r100%\r\ndone", "100%\ndone"),
        ("\x1b]0;title\x07a < b", "a &lt; b"),
    ],
)
def test_output_reads_as_in_a_terminal(output, html):
    assert terminal(output) == html


def test_a_command_cannot_hide_part_of_itself():
    assert exact("ls\r\u202erm") == "ls\\r\\u202erm"


def test_a_diff_numbers_its_lines_and_marks_the_changed_words():
    old = "".join(f"line {number}\n" for number in range(1, 31))
    (diff,) = file_diffs(
        [Change("a.txt", old, old.replace("line 10\n", "line ten\n").replace("line 25\n", ""))]
    )
    changed = [(row.kind, row.old_number, row.new_number) for row in diff.rows if row.kind != "same"]
    assert changed == [("removed", 10, None), ("added", None, 10), ("gap", None, None), ("removed", 25, None)]
    assert Markup('line <span class="word">ten</span>') in [html for _, html in diff.painted()]


DOCUMENTED = 'def f():\n    """One\n' + "    if so\n" * 9 + '    """\n    return 1\n'


def test_an_edit_below_a_closing_quote_is_coloured_from_the_whole_file():
    (diff,) = file_diffs([Change("a.py", DOCUMENTED, DOCUMENTED.replace("1", "2"))])
    body = "".join(f" {line}\n" for line in DOCUMENTED.splitlines()[:-1])
    patch = parse_patch(f"@@ -1,13 +1,13 @@\n{body}-    return 1\n+    return 2\n".encode())
    in_changes = [cell.code for block in blocks_of("a.py", patch, ())[0] for cell in block.cells]
    for prose, *_, removed, added in ([html for _, html in diff.painted()], in_changes):
        assert prose == '<span class="s">    if so</span>'
        assert all('<span class="k">return</span>' in line for line in (removed, added))


@pytest.mark.parametrize("line", [11, None])
def test_a_fragment_of_a_file_is_not_coloured(line):
    old = '    if so\n    """\n    return 1\n'
    (diff,) = file_diffs([Change("a.py", old, old.replace("1", "2"), line, line)])
    assert [html for _, html in diff.painted()][::3] == [
        "    if so",
        '    return <span class="word">2</span>',
    ]


def test_a_comment_that_ends_below_an_edit_is_still_a_comment():
    old = "/*\nif a\n" + "more\n" * 20 + "*/\n"
    (diff,) = file_diffs([Change("a.js", old, old.replace("if a", "if b"))])
    assert not any('class="k"' in html for _, html in diff.painted())


def test_the_viewer_colours_the_middle_of_a_file_from_its_start():
    lines = ['"""', *["if so"] * 1500, '"""', *["pass"] * 1500]
    shown = excerpt("a.py", lines, 1502).lines
    assert (shown[1501], shown[1503]) == ('<span class="s">if so</span>', '<span class="k">pass</span>')


def test_every_hunk_of_a_patch_keeps_its_place():
    patch = "--- a\n+++ a\n@@ -1,2 +1,2 @@\n-a\n+b\n c\n@@ -40 +40 @@\n-y\n+z\n\\ No newline at end of file\n"
    assert changes_from_patch("f", patch) == (
        Change("f", "a\nc\n", "b\nc\n"),
        Change("f", "y\n", "z\n", 40, 40),
    )


def test_a_change_too_large_to_compare_is_a_rewrite():
    old, new = ("".join(f"{side}{number}\n" for number in range(3000)) for side in "ab")
    (diff,) = file_diffs([Change("a.txt", old, new)])
    assert (diff.rewritten, diff.count("removed"), diff.count("added")) == (True, 3000, 3000)


@pytest.mark.parametrize(
    "line", [b"Loading...", b"[1]", b"{}", b'{"level": "info", "id": 1}', b"[" * 100_000]
)
def test_output_that_is_not_protocol_is_no_frame(line):
    assert decode_frame(line) is None


def test_text_that_cannot_be_stored_is_replaced():
    frame = decode_frame(b'{"method": "m", "params": ["\\ud800", "\\ud83d\\ude00", "\xff"]}')
    assert frame["params"] == ["\ufffd", "😀", "\ufffd"]


@pytest.mark.parametrize(
    "text",
    [
        ">" * 200 + " buried",
        "- " * 200 + "buried",
        "![" * 25_000 + "buried",
        "|".join("a" * 600) + "\n" + "|".join("-" * 600) + "\n" + "buried\n" * 600,
        "[a]: http://" + "x" * 25_000 + "\n\n" + "[a] " * 6000 + "buried",
    ],
    ids=["quotes", "lists", "brackets", "table", "references"],
)
def test_pathological_markdown_is_shown_whole_as_text(text):
    html = markdown(text)
    assert ("plain-text" in html, "buried" in html, len(html) < 5 * len(text)) == (True, True, True)


def test_a_table_of_rows_that_are_mostly_padding_is_left_plain():
    head = "|a" * 90 + "|\n" + "|-" * 90 + "|\n"
    assert "<table" not in markdown(head + "x\n" * 700)
    assert "<table" in markdown(head + ("|x" * 90 + "|\n") * 20)


def test_colouring_that_takes_too_long_is_given_up(monkeypatch):
    assert "<span" in code.highlight("x := 1", "go")
    monkeypatch.setattr(code, "_GRACE_SECONDS", -1)
    assert code.highlight("x := 1", "go") == "x := 1"
