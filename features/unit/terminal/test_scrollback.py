"""What a page that joins late is sent."""

import asyncio

from hypothesis import given
from hypothesis import strategies as st

from tripod.app.terminal.feed import WINDOW_BYTES, Feed, Signal
from tripod.app.terminal.scrollback import MOST_BYTES, Scrollback, Size

SIZE = Size(80, 24)
ENTER, LEAVE = b"\x1b[?1049h", b"\x1b[?1049l"
LINES = b"a line\r\n" * 1000


def replayed(*chunks):
    scrollback = Scrollback(SIZE)
    for chunk in chunks:
        scrollback.resize(chunk) if isinstance(chunk, Size) else scrollback.add(chunk)
    return b"".join(b"<%d>" % one.columns if isinstance(one, Size) else one for one in scrollback.replay())


@given(
    st.lists(st.sampled_from([ENTER, LEAVE, b"\x1b[?2004h", b"\x1b[?1;25l", b"\x1bc", b"\x1b[31m", b"a"])),
    st.integers(1, 9),
)
def test_it_does_not_matter_where_a_read_cuts_the_output(pieces, length):
    whole = b"".join(pieces)
    assert replayed(*(whole[at : at + length] for at in range(0, len(whole), length))) == replayed(whole)


def test_each_size_keeps_its_place():
    assert replayed(b"a", Size(90, 9), Size(99, 9), b"b") == b"<80>a<99>b"


def test_old_output_goes_at_a_line_but_its_modes_stay():
    found = replayed(b"first\x1b[?2004h!", Size(99, 9), *[LINES[3:] + LINES[:3]] * 200)
    assert MOST_BYTES * 0.9 < len(found) < MOST_BYTES + 20
    assert found.startswith(b"<99>a line\r\n")
    assert found.endswith(b"\x1b[?2004h")


def test_a_full_screen_program_does_not_push_out_the_shells_output():
    program = (b"shell", ENTER, b"\x1b[?1000h", *[LINES] * 200)
    assert replayed(*program).startswith(b"<80>shell" + ENTER)
    assert replayed(*program, b"\x1b[?1000l", LEAVE, b" again") == b"<80>shell again\x1b[?1000l"


def test_a_page_that_falls_far_behind_starts_again_from_the_scrollback():
    async def sent():
        feed = Feed(lambda: [Signal.RESET, bytes(WINDOW_BYTES)])
        items = [await feed.next(), await feed.next()]
        for _ in range(4):
            feed.push(b"y" * MOST_BYTES)
        feed.drawn(WINDOW_BYTES)
        return [*items, await feed.next()]

    assert asyncio.run(sent()) == [Signal.RESET, bytes(WINDOW_BYTES), Signal.RESET]
