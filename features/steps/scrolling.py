"""The reader's place, selection and folds."""

from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.waiting import eventually_equal

_SHORT_OF_END = "one => one.scrollHeight - one.scrollTop - one.clientHeight"
_BOX_OF = """(log, words) => {
  const texts = document.createTreeWalker(log, NodeFilter.SHOW_TEXT);
  const range = new Range();
  while (texts.nextNode()) {
    const index = texts.currentNode.data.search(new RegExp(`\\\\b${words}\\\\b`));
    if (index < 0) continue;
    range.setStart(texts.currentNode, index);
    range.setEnd(texts.currentNode, index + words.length);
  }
  return range.getBoundingClientRect().toJSON();
}"""
_WORD_AT_TOP = """scroller => {
  const { top } = scroller.getBoundingClientRect();
  const { left } = scroller.querySelector("[role=log]").getBoundingClientRect();
  const { offsetNode, offset } = document.caretPositionFromPoint(left + 1, top + 12);
  return offsetNode.data.slice(offset).match(/\\w+/)[0];
}"""
_TWO_FRAMES = "async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame) }"


def _scroller(tab):
    return tab.page.locator("#scroller")


def _box_of(tab, text):
    """Where the last occurrence of those words is on the screen."""
    tab.page.evaluate(_TWO_FRAMES)
    return tab.log.evaluate(_BOX_OF, text)


def _point_at(tab, text, side):
    box = _box_of(tab, text)
    tab.page.mouse.move(box[side], box["top"] + box["height"] / 2, steps=3)


@given(words("the agent has said {count} things, thinking before each"))
def said_many(tab, count):
    tab.send(" ".join(f"@@think Hmm @@say Thing {number + 1}" for number in range(int(count))))
    expect(tab.entries("agent")).to_have_count(int(count))
    tab.expect_state("idle")


@step(words('I see the end of the transcript, after "{text}"'))
def at_end(tab, text):
    expect(tab.entries("agent").last).to_contain_text(text)
    eventually_equal(lambda: _scroller(tab).evaluate(_SHORT_OF_END) <= 1, True)


@when("I scroll up", target_fixture="reading")
def scroll_up(tab):
    _scroller(tab).hover()
    tab.page.mouse.wheel(0, -300)
    eventually_equal(lambda: _scroller(tab).evaluate(_SHORT_OF_END) >= 299, True)
    word = _scroller(tab).evaluate(_WORD_AT_TOP)
    return word, _box_of(tab, word)["top"]


@when("I scroll to the top and earlier entries arrive", target_fixture="reading")
def load_earlier(tab):
    held, count = [], tab.entries().count()
    tab.page.route("**/entries?before=*", lambda route: held.append(route), times=1)
    _scroller(tab).evaluate("one => one.scrollTop = 0")
    first = tab.entries("agent").first.inner_text().strip()
    eventually_equal(lambda: tab.page.evaluate(_TWO_FRAMES) or len(held), 1)
    top = _box_of(tab, first)["top"]
    held[0].continue_()
    expect(tab.entries()).not_to_have_count(count)
    return first, top


@then("what I was reading has not moved")
def not_moved(tab, reading):
    text, top = reading
    assert abs(_box_of(tab, text)["top"] - top) <= 1


@when("the transcript shrinks and grows again within one frame")
def shrink_and_grow(tab):
    tab.page.evaluate(
        """async () => {
          // Scroll anchoring, which not every browser has, would cover for the page.
          document.getElementById("scroller").style.overflowAnchor = "none";
          const target = document.getElementById("column").appendChild(document.createElement("p"));
          const show = (text) => htmx.swap({ text, sourceElement: document.body, target });
          await show("<br>".repeat(30));
          await new Promise(requestAnimationFrame);
          await new Promise(setTimeout);
          await show("<br>");
          document.body.getBoundingClientRect();
          await show("<br>".repeat(90));
        }"""
    )


@when("the last entry grows late")
def grows_late(tab):
    tab.entries().last.evaluate("entry => entry.style.paddingTop = '500px'")


@then(words("the transcript has {count} entries, in order"))
def all_in_order(tab, count):
    positions = tab.entries().evaluate_all("all => all.map((entry) => Number(entry.dataset.position))")
    assert positions == sorted(set(positions))
    assert len(positions) == int(count)


@when(words('I drag the mouse over "{text}"'))
def drag_over(tab, text):
    begin_drag(tab, text, text)
    tab.page.mouse.up()


@when(words('I press the mouse before "{first}" and drag past "{last}"'))
def begin_drag(tab, first, last):
    _point_at(tab, first, "left")
    tab.page.mouse.down()
    _point_at(tab, last, "right")


@when(words('I drag on past "{text}" and let go'))
def end_drag(tab, text):
    _point_at(tab, text, "right")
    tab.page.mouse.up()


@then(words('the selection is "{text}"'))
def selection_is(tab, text):
    assert tab.page.evaluate("getSelection().toString()") == text


@when(words('I unfold the tool call "{text}"'))
def unfold(tab, text):
    tab.entries("tool").filter(has_text=text).locator("summary").first.press("Enter")


@then(words('the tool call "{text}" is still unfolded and has the focus'))
def still_unfolded(tab, text):
    row = tab.entries("tool").filter(has_text=text)
    expect(row.locator("pre.output").last).to_be_visible()
    expect(row.locator("summary").first).to_be_focused()


@when("I click this conversation in the sidebar")
def click_current(tab):
    tab.sidebar.locator("[aria-current]").click()
