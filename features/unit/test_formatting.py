"""What models write besides plain CommonMark."""

# ruff: noqa: RUF001

import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tripod.app.web.outdated import outdated_lines
from tripod.app.web.render.markdown import markdown
from tripod.app.workspace.checkpoints.versions import FileChange, Versions


def inside(tag, text):
    found = re.findall(rf"<{tag}(?: [^>]*)?>(.*?)</{tag}>", str(markdown(text)), re.DOTALL)
    return [unescape(re.sub("<[^>]*>", "", html)).strip() for html in found]


@pytest.mark.parametrize(
    "source",
    [
        *(r"\(a_1 * b_1 + a_2 * b_2\)", "$x_{i}^*$", r"$\{1,2\}$", "$n$", "$2^n$", "$O(n \\log n)$", "$5$"),
        *("$P(A|B)$", "$f'(x)$", "$[0, 1)$", "$0^-$", "$$a*b*c$$", "$$ E = mc^2 $$", r"\[ x^2 \]"),
        *(r"$ \frac{a}{b} \\ \{x\} $", r"$\alpha $", "$f' = g$", "$(0, 1]$", r"$[0, 1) \cup (2, 3]$"),
        *(r"$2 \cdot |x|$", r"$5 \text{ per day or so }$", r"\begin{bmatrix} a \\ b \end{bmatrix}"),
    ],
)
@pytest.mark.parametrize("around", ["So {}, and *more*", "即{}的", "| a |\n|---|\n| {} |", "- **{}**"])
def test_maths_keeps_every_character(source, around):
    assert inside("tripod-maths", around.format(source)) == [source]


@pytest.mark.parametrize(
    "source",
    [
        "$$\nf(x)\n=\n2*x*y\n$$",
        "\\[\n- a \\\\\n\n# b\n\\]",
        "\\begin{align}\na &= b\n\\end{align}",
        "$$a\n=\nb$$",
        *(f"\\begin{{{name}}}\na \\\\\n- b\n\\end{{{name}}}" for name in ("pmatrix", "cases", "aligned")),
    ],
)
def test_a_block_of_maths_is_not_read_as_markdown(source):
    assert inside("tripod-maths", f"So:\n{source}\nand on") == [source]
    assert inside("tripod-maths", "1. So:\n" + re.sub("(?m)^(?=.)", "   ", source)) == [source]


@pytest.mark.parametrize(
    "source", ["$$\na\n=\nb\n$$", "\\[\na \\\\\n- b\n\\]", "\\begin{cases}\na \\\\\n+ b\n\\end{cases}"]
)
def test_a_block_of_maths_may_open_at_the_end_of_a_line(source):
    text = f"First\nso *then*: {source}\nand on"
    assert (inside("tripod-maths", text), inside("p", text)) == ([source], ["First\nso then:", "and on"])
    item = "- " + text.replace("\n", "\n  ")
    assert (inside("tripod-maths", item), "First<br>" in markdown(item)) == ([source], True)


def test_a_block_of_maths_after_text_may_hold_a_blank_line():
    source = "$$\n\\alpha = b\n\n+ c\n$$"
    assert inside("tripod-maths", f"So: {source}") == [source]
    assert inside("tripod-maths", "echo $$\n\nkill $$") == []


@pytest.mark.parametrize("around", ["\\( A =\n{}\n\\)", "$$ A =\n{} $$", "\\[ A = {}\n\\]"])
def test_an_environment_stays_in_the_formula_around_it(around):
    source = around.format("\\begin{pmatrix}\na \\\\ b\n\\end{pmatrix}")
    assert inside("tripod-maths", f"So {source}") == [source]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("- [PASS]: lint\n- [FAIL]: tests", ["[PASS]: lint", "[FAIL]: tests"]),
        ("1. [README.md]: updated", ["[README.md]: updated"]),
        ("> [WARN]: disk", ["[WARN]: disk"]),
        ("  [WARN]: /dev/sda", ["[WARN]: /dev/sda"]),
        ("[ERROR]: failed\n[ERROR]: other\n\nThe [ERROR] lines", ["[ERROR]: failed", "[ERROR]: other"]),
        ("[id]: string\n\n`a[id]`", ["[id]: string"]),
        ("[id]: src/a.ts\n\n```\na[id]\n```", ["[id]: src/a.ts"]),
        ("[a]: one.md\n[a]: two.md\n\n[a]", [": two.md"]),
    ],
)
def test_a_line_that_defines_no_link_is_shown(text, lines):
    shown = re.sub("<[^>]*>", "", markdown(text))
    assert [line for line in lines if line in shown] == lines


@pytest.mark.parametrize("address", ["https://example.com", "<docs/a b.md>", "docs/guide", "a.md 'Title'"])
@pytest.mark.parametrize("label", ["it", "`it`"])
def test_a_definition_that_is_used_makes_a_link(address, label):
    text = f"See [{label}]\n\n[{label}]: {address}"
    assert (inside("a", text), inside("p", text)) == (["it"], ["See it"])


@pytest.mark.parametrize("text", [".env", "/usr/bin", "src/", "/", "a.b"])
def test_a_path_can_be_emphasised(text):
    assert inside("strong", f"In **{text}**, then") == [text]


def test_maths_that_has_not_ended_shows_as_written():
    assert inside("p", "$$\n2*x*y \\\\\n=") == ["$$\n2*x*y \\\\\n="]


@pytest.mark.parametrize(
    "text",
    [
        *("It costs $5, or $10 with tax", "$5-$10", "US$5 and CA$7", "$5 or 5$", "$3/month (about 3$)"),
        *("$HOME/$USER", "PATH=$PATH:$HOME/bin", "${A}${B}", '"$1" and "$@"', "$a/$(pwd)", "$? and $!"),
        *(
            "echo $$ and kill $$ later",
            "/tmp/a.$$ and /tmp/b.$$",
            "$$ is the id",
            "价格$5，原价8$",
            "$$$ or $$",
        ),
        *("$user@$(hostname)", "echo $1$@", "'$a' and '$'", "sed 's/$/x/' and '^a$'", "cost ($5) vs (10$)"),
        *(r"Costs $5 (see C:\tmp) and ($)", r"sed 's/$/\n/' and '^a$'", r"$ cd C:\tmp $ dir", "$ a $"),
        *("Ignore *.log,*.tmp", "/* a */ or /* b */", "/*a*/ or /** b **/", "*_a.go,*_b.go", "(*.a|*.b)"),
        *("Edit __init__.py and __main__", "2*x*y and 2**8 or 3**2", "src/**/*.py and lib/**/*.js"),
        *("体积=长*宽*高", "2*宽*3"),
        *(
            r"C:\me\.config\_a",
            "[ERROR]: failed",
            "[^a-z] and [^0-9]",
            "Vec<T> and <b>open",
            "<details> folds",
        ),
    ],
)
def test_text_that_only_looks_like_markup_is_shown_as_written(text):
    assert inside("p", text) == [text]
    assert re.findall(r"<(\w+)", markdown(text)) == ["p"]


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| a | `string | null` is it |", ["a", "string | null is it"]),
        (r"| `a \| b` | c \| d |", ["a | b", "c | d"]),
        ("| a | b | c |", ["a", "b | c"]),
        ("| $5 | $6 |", ["$5", "$6"]),
        ("| $|x|$ | one<br>two |", ["$|x|$", "one\ntwo"]),
    ],
)
def test_a_table_loses_nothing_of_a_row(row, cells):
    assert inside("td", f"| a | `b|c` |\n|---|---|\n{row}") == cells


@pytest.mark.parametrize(
    "text",
    [
        "<details><summary>More</summary>\n\nbody\n\n</details>\n\nafter",
        "before\n<details open>\n  <summary><b>More</b></summary>\n    body\n</details>\nafter",
        "<details><summary>More</summary>body</details> after",
        "- <details>\n  <summary>More</summary>\n\n  body\n- after",
        "> <details><summary>More</summary>\n> body\n> </details>\n\nafter",
    ],
)
def test_details_fold_only_their_own_body(text):
    assert [fold.split() for fold in inside("details", text)] == [["More", "body"]]
    assert "after" in markdown(text).partition("</details>")[2]


def test_a_closing_tag_in_code_does_not_end_a_fold():
    (fold,) = inside("details", "<details>\n\n`</details>`\n```\n</details>\n```\nend\n</details>")
    assert fold.endswith("end")


PIECES = ["<details>", "<summary>", "</summary>", "</details>", "<b>", "</b>", "*", "\n", "\n\n", "> ", "- "]
PIECES += ["$$", "$", "\\[", "```", "|", "|-|\n", "[^1]", ": ", "שלום", "    ", "中", "[", "](a b.md)"]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_every_element_is_closed_in_order(text):
    opened = []
    for closes, tag in re.findall(r"<(/?)(?!br|hr|use)([\w-]+)", markdown(text)):
        if closes:
            assert opened.pop() == tag
        else:
            opened.append(tag)
    assert not opened


def test_footnotes_stay_in_order_under_their_own_labels():
    text = "One[^b] and two[^1]\n\n[^b]: Bee\n[^unused]: Kept"
    assert (inside("sup", text), inside("p", text)[1:]) == (["b", "1"], ["Bee", "Kept"])


@pytest.mark.parametrize(
    ("text", "direction"),
    [("שלום `npm test` עובד.", "rtl"), ("React هي مكتبة جيدة", "rtl"), ("שלום is the word for hello", "ltr")],
)
def test_a_block_runs_the_way_of_most_of_its_words(text, direction):
    assert markdown(f"- {text}").startswith(f'<ul dir="{direction}">')


@pytest.mark.parametrize("bold", ["注意：", "「設定」", "스크립트(script)"])
def test_emphasis_needs_no_space_beside_cjk(bold):
    assert inside("strong", f"这**{bold}**는") == inside("s", f"这~~{bold}~~는") == [bold]


@pytest.mark.parametrize(
    ("address", "after"),
    [
        *(("https://example.com/a", "，然后继续。"), ("http://localhost:3000", "を開く")),
        *(("https://example.com/wiki/中文", "。"), ("https://example.com/a%20b", " then")),
    ],
)
def test_a_bare_address_ends_where_the_sentence_goes_on(address, after):
    assert inside("a", f"见{address}{after}") == [address]


def test_a_link_to_a_file_may_have_spaces():
    assert 'href="?file=docs/my+notes.md"' in markdown("[notes](docs/my notes.md)")


@pytest.mark.parametrize(
    ("address", "sources"),
    [
        ("out/a b.png", ["/i?e=1&amp;file=out/a+b.png"]),
        ("file:///p/a.svg", ["/i?e=1&amp;file=/p/a.svg"]),
        *((other, []) for other in ("http://example.com/a.png", "//example.com/a.png", "/c/1/stop", "a.txt")),
        ("data:image/png;base64,AA==", []),
    ],
)
def test_only_the_projects_images_are_fetched(address, sources):
    assert re.findall('src="(.*?)"', markdown(f"![a]({address})", "/i?e=1")) == sources


def test_a_diagram_is_drawn_only_once_its_fence_is_closed():
    whole = "```mermaid\ngraph TD\nA-->B\n```"
    assert [end for end in range(len(whole) + 1) if "<tripod-diagram" in markdown(whole[:end])] == [
        len(whole)
    ]


def test_only_the_lines_that_a_file_has_lost_are_outdated(tmp_path):
    versions, file = Versions(tmp_path, tmp_path / "objects"), tmp_path / "a.txt"

    def saved(text):
        file.write_bytes(text)
        return versions.current("a.txt", save=True)

    change = FileChange("a.txt", saved(b"one\n"), saved(b"one\r\ntwo\r\nthree\r\n"))
    assert outdated_lines(versions, change) == ""
    saved(b"zero\none\nthree\n")
    assert outdated_lines(versions, change) == "2"
    saved(b"one\n")
    assert outdated_lines(versions, change) == "all"
