"""Maths, diagrams, images and footnotes in an answer, and comments that have lost their line."""

from urllib.parse import urlencode

from playwright.sync_api import expect
from pytest_bdd import then, when

from features.steps.wording import words

EVERYTHING = r"""Half is $\frac{1}{2}$ of it.

$$
\vec{v} = \begin{pmatrix} 1 \\ 0 \end{pmatrix}
$$

שלום! הרצתי את `npm test` והכול עובד.

A claim[^1] and ![A chart](chart.png)

<details><summary>More</summary>

hidden body

</details>

```mermaid
graph TD; A-->B
```

[^1]: Its source.
"""


@then("no library or font has been fetched")
def nothing_fetched(tab):
    fetched = tab.page.evaluate("performance.getEntriesByType('resource').map(({ name }) => name)")
    assert not [name for name in fetched if "/vendor/" in name and "htmx" not in name]


@when("the agent writes a bit of everything, and pauses")
def writes_everything(tab):
    first, rest = (text.replace("\n", "\\n") for text in EVERYTHING.split("claim"))
    tab.send(f"@@say {first}claim @@hold first @@say {rest} @@hold pause @@say More.")


@then("all of it is drawn")
def all_drawn(tab, world):
    answer = tab.entries("agent").last
    expect(answer.locator("math mfrac")).to_be_visible()
    world.release("first")
    expect(answer.locator("math[display=block] mtable")).to_be_visible()
    expect(answer.get_by_text("שלום")).to_have_css("direction", "rtl")
    expect(answer.get_by_role("img", name="A chart")).to_have_js_property("naturalWidth", 40)
    diagram = answer.get_by_role("img", name="Diagram: graph TD")
    expect(diagram).to_be_visible()
    diagram.evaluate("image => image.decode()")


@when(words('I open the fold "{name}"'))
def open_fold(tab, name):
    expect(tab.entries("agent").get_by_text("hidden body")).to_be_hidden()
    tab.log.locator(".prose summary").filter(has_text=name).click()


@then(words('copying the formula\'s paragraph gives "{text}"'))
def copied(tab, text):
    tab.log.locator("p:has(math)").select_text()
    tab.page.keyboard.press("ControlOrMeta+c")
    assert tab.page.evaluate("navigator.clipboard.readText()").strip() == text


@then(words('the button "{name}" has the focus'))
def button_focused(tab, name):
    expect(tab.button(name)).to_be_focused()


@then("the diagram shows its source and why")
def diagram_failed(tab):
    expect(tab.log.get_by_text("Not drawn. Error at line 1")).to_be_visible()
    expect(tab.log.locator("tripod-diagram pre")).to_be_visible()


@then(words('no formula is drawn, and the first reads "{source}"'))
def formula_failed(tab, source):
    expect(tab.log.locator("tripod-maths [part=source]")).to_have_count(3)
    expect(tab.log.locator("math")).to_have_count(0)
    expect(tab.log.locator("tripod-maths").first).to_have_text(source)


def _image(tab, name):
    return f"{tab.page.url}/image?{urlencode({'file': name})}"


@then("an SVG of the project that is opened as a page runs no script")
def inert_svg(tab, world):
    script = "<script>document.documentElement.id = 'ran'</script>"
    (world.project / "a.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg" id="still">{script}</svg>')
    with tab.context.new_page() as page:
        page.goto(_image(tab, "a.svg"))
        assert page.evaluate("[document.documentElement.id, origin]") == ["still", "null"]


@then(words('these are refused as images: "{names}"'))
def refused(tab, world, names):
    for file in (world.project / "notes.txt", world.project.parent / "out.png"):
        file.write_text("Private")
    for name in names.split(", "):
        assert tab.context.request.get(_image(tab, name)).status == 404


def _open(tab, pane):
    if pane == "review":
        tab.page.keyboard.press("Alt+r")
    elif pane == "turn-review":
        tab.log.get_by_role("button", name="Review").first.click()
    else:
        tab.button("Changes").click()
    if pane == "turn-changes":
        scopes = tab.page.locator("#changes-scope")
        scope = scopes.locator("[value^=turn-]").last.get_attribute("value")
        scopes.select_option(scope)
        expect(tab.page.locator("#changes")).to_have_attribute("data-scope", scope)


@when(words('I open the {pane} and comment "{text}" on "{line}"'))
def comment_in(tab, pane, text, line):
    _open(tab, pane)
    tab.page.locator("#changes" if pane.endswith("changes") else "#review").get_by_text(
        line, exact=True
    ).click()
    tab.page.keyboard.type(text)
    expect(tab.button("Send 1 comment")).to_be_visible()


@when(words("I undo the turn, and open the {pane} again"))
def undo_and_open(tab, world, pane):
    tab.log.get_by_role("button", name="Undo a.txt").click()
    with tab.page.expect_response(
        lambda response: response.request.method == "POST" and "undo" in response.url
    ):
        tab.page.get_by_role("dialog").get_by_role("button", name="Undo", exact=True).click()
    expect(tab.page.get_by_role("dialog")).to_be_hidden()
    _open(tab, pane)


@then(words('my comment "{text}" is shown as outdated'))
def outdated(tab, text):
    comment = tab.page.locator(".stray-comment").filter(has_text="Outdated")
    expect(comment.get_by_role("textbox")).to_have_value(text)
