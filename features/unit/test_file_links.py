import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tripod.app.web.render.environment import TEMPLATES
from tripod.app.web.render.templates import markdown, terminal, with_file_links


def addresses(markup):
    return [unescape(address) for address in re.findall(r'class="file-link" href="(.*?)"', str(markup))]


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("See src/a.py:12.", "?file=src/a.py&line=12"),
        ("(/p/a.weird:1:2)", "?file=/p/a.weird&line=1&column=2"),
        ("**Makefile:3-9**", "?file=Makefile&line=3"),
        ("`README.md`", "?file=README.md"),
        ("`app/[id]/page.tsx:4`", "?file=app/%5Bid%5D/page.tsx&line=4"),
        ("[`a.py:1`](my%20dir/b.py#L2)", "?file=my+dir/b.py&line=2"),
        ("[it](a.py:2)", "?file=a.py&line=2"),
        ("[it](file:///p/a.py)", "?file=/p/a.py"),
        ("[it](LICENSE)", "?file=LICENSE"),
        ('```\n  File "a b.py", line 7, in f\n```', "?file=a+b.py&line=7"),
        ("a.ts(3,4): error", "?file=a.ts&line=3&column=4"),
    ],
)
def test_a_mention_of_a_file_is_a_link(text, address):
    assert addresses(markdown(text)) == [address]


@pytest.mark.parametrize(
    "text",
    [
        "At 12:30, on example.com:8080, 127.0.0.1:80 or localhost:3000, in a ratio of 1.5:1",
        "`os.path`, `and/or`, `.py`, `response.json()`, `cat a.py`",
        "http://example.com/a.py:3 [a](#top) [b](tel:123) [c](//example.com/a.py)",
        "```\nhttp://example.com:80/a.js:3\n```",
    ],
)
def test_other_words_are_not(text):
    assert addresses(markdown(text)) == []


def test_output_is_linked_across_its_colours():
    assert with_file_links(terminal("\x1b[31ma.py\x1b[0m:3: <b>")) == (
        '<span class="fg1"><a class="file-link" href="?file=a.py&amp;line=3">a.py:3</a></span>: &lt;b&gt;'
    )


@given(
    st.lists(st.sampled_from(["a.py", ":3", " ", "\x1b[31m", "\x1b[0m", "<i>", "&amp;", '"'])).map("".join)
)
def test_links_leave_the_text_as_it_was(output):
    def text(markup):
        return re.sub("<.*?>", "", str(markup))

    assert text(with_file_links(terminal(output))) == text(terminal(output))


def test_a_template_links_a_path_by_its_short_name():
    file_link = TEMPLATES.get_template("files/link.html").module.file_link
    assert file_link("/p/<a>&.py", 3, "/p") == (
        '<a class="file-link" href="?file=/p/%3Ca%3E%26.py&amp;line=3">&lt;a&gt;&amp;.py:3</a>'
    )
    assert addresses(file_link("/p/a.py", None, "/p")) == ["?file=/p/a.py"]
