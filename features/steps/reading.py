"""Tool rows, plans, subagents, forms and usage."""

import base64
import json
import random
import re
from contextlib import suppress
from functools import partial
from itertools import pairwise

import psutil
from playwright.sync_api import expect
from pytest_bdd import given, step, then, when

from features.steps.wording import words
from features.support.pictures import png
from features.support.record_setups import tool
from features.support.waiting import eventually, eventually_equal
from tripod.app.web.render.templates import markdown

COLOURS = [{"label": label, "description": f"Paint it {label.lower()}"} for label in ("Red", "Blue")]


@given(words('the project has the picture "{name}"'))
def picture(world, name):
    (world.project / name).write_bytes(png())


@then(words("the {kind} entry shows a picture"))
def shows_picture(tab, kind):
    expect(tab.entries(kind).locator("img").last).to_have_js_property("naturalWidth", 40)


@then(words('the output shows "{text}" in colour'))
def coloured(tab, text):
    word = tab.log.locator(".output span").filter(has_text=text, visible=True).last
    expect(word).to_have_text(text)
    assert word.evaluate("word => getComputedStyle(word).color != getComputedStyle(word.parentNode).color")


@step(words('the transcript shows "{text}"'))
def shows(tab, text):
    expect(tab.log).to_contain_text(_whole_words(text), use_inner_text=True)


@then(words('the transcript does not show "{text}"'))
def does_not_show(tab, text):
    expect(tab.log).not_to_contain_text(_whole_words(text), use_inner_text=True)


@then(words('the live output is scrolled to "{text}"'))
def output_followed(tab, text):
    output = tab.log.locator(".output.live")
    expect(output).to_contain_text(text)
    at_end = "pre => pre.scrollTop > 0 && pre.scrollHeight - pre.scrollTop - pre.clientHeight < 2"
    eventually_equal(lambda: output.evaluate(at_end), True)


@when(words('I unfold "{text}"'))
def unfold(tab, text):
    tab.log.locator("summary").filter(has_text=text).last.click()


@when(words('I open "{name}" from its tool row'))
def open_from_row(tab, name):
    tab.entries("tool").get_by_role("link", name=name, exact=True).click()


@then(words("{count} tool rows are in view"))
def rows_in_view(tab, count):
    expect(tab.entries("tool").filter(visible=True)).to_have_count(int(count))


@then(words("{count} timers are ticking"))
def timers(tab, count):
    ticking = tab.log.locator("[data-since]")
    expect(ticking).to_have_count(int(count))
    for timer in ticking.all():
        expect(timer).not_to_have_text(timer.text_content())


@then(words('the added line "{text}" is line {number}'))
def line_number(tab, text, number):
    line = tab.log.locator(".line.added").filter(has_text=text).last
    expect(line.locator("i").last).to_have_attribute("data-label", number)


@then(words('the clipboard holds "{text}"'))
def clipboard(tab, text):
    eventually_equal(lambda: tab.page.evaluate("navigator.clipboard.readText()"), text.replace("\\n", "\n"))


@when(words('{agent} plans to "{first}" and "{second}"'))
def plans(tab, agent, first, second):
    if agent == "opencode":
        todos = [{"content": text, "status": "pending", "priority": "high"} for text in (first, second)]
        tab.send(tool("todowrite", todos=todos) + " @@say Planned")
    else:
        calls = (tool("TaskCreate", subject=text, description=text) for text in (first, second))
        tab.send(" ".join(calls) + " @@say Planned")


@when(words('{agent} finishes "{first}" but not "{second}"'))
def finishes(tab, agent, first, second):
    if agent == "opencode":
        states = {first: "completed", second: "pending"}
        todos = [{"content": text, "status": status, "priority": "high"} for text, status in states.items()]
        tab.send(tool("todowrite", todos=todos) + " @@say Ticked")
    else:
        tab.send(tool("TaskUpdate", taskId="1", status="completed") + " @@say Ticked")


@when(words('the agent starts the subagent "{name}" to "{script}"'))
def delegates(tab, name, script):
    task = {"description": name, "subagent_type": "general-purpose", "run_in_background": False}
    tab.send(tool("Agent", **task, prompt=script) + " @@say Delegated")


@then(words('under "{name}" a {kind} entry says "{text}"'))
def nested(tab, name, kind, text):
    group = tab.log.get_by_role("group", name=name)
    expect(group.locator(f"[data-kind={kind}]").filter(has_text=text)).to_be_visible()


def prompted_process(world):
    def only_child():
        # The process that lists stored sessions ends by itself.
        children = psutil.Process(world.server.process.pid).children()
        assert len(children) == 1
        return children[0]

    return eventually(only_child)


@when("the agent's process is killed")
def kill_agent(world):
    prompted_process(world).kill()


@when("the adapter's child is killed")
def kill_child(world):
    for child in prompted_process(world).children():
        with suppress(psutil.NoSuchProcess):
            child.kill()


@when("the agent asks which colour and which trims")
def asks(tab):
    questions = [
        {"question": "Which colour?", "header": "Colour", "multiSelect": False, "options": COLOURS},
        {"question": "Which trims?", "header": "Trims", "multiSelect": True, "options": COLOURS},
    ]
    tab.send(tool("AskUserQuestion", questions=questions))


@when(words('I tick "{option}" for "{field}"'))
def tick(tab, option, field):
    tab.log.get_by_role("group", name=field).get_by_label(option).check()


@when(words('I answer "{field}" with "{text}"'))
def answer_field(tab, field, text):
    tab.log.get_by_role("textbox", name=field).first.fill(text)


@then(words('the field "{field}" still holds "{text}"'))
def field_holds(tab, field, text):
    expect(tab.log.get_by_role("textbox", name=field)).to_have_value(text)


@when("the agent asks for a port from 1 to 65535")
def asks_port(tab):
    port = {"type": "integer", "title": "Port", "minimum": 1, "maximum": 65535}
    tab.send("@@elicit " + json.dumps({"type": "object", "properties": {"port": port}, "required": ["port"]}))


@when(words('the agent writes the plan "{text}" and asks to leave plan mode'))
def leaves_plan_mode(world, tab, text):
    requests = str([request.body for request in world.model.requests])
    file = re.search(r"/[\w/-]+/\.claude/plans/[\w-]+\.md", requests)[0]
    tab.send(f"@@write {file} {text} {tool('ExitPlanMode')} @@say Building")


@then(words('"{option}" shows "{value}"'))
def option_shows(tab, option, value):
    picker = tab.page.get_by_role("combobox", name=option, exact=True)
    eventually_equal(lambda: picker.evaluate("select => select.selectedOptions[0].text"), value)


@when(words("the agent reports {used} of {size} tokens"))
def reports_usage(tab, used, size):
    tab.send(
        "@@update " + json.dumps({"sessionUpdate": "usage_update", "used": int(used), "size": int(size)})
    )


@step("the agent sends a picture")
def sends_picture(tab):
    image = {"type": "image", "mimeType": "image/png", "data": base64.b64encode(png()).decode()}
    tab.send("@@update " + json.dumps({"sessionUpdate": "agent_message_chunk", "content": image}))


@then(words('"{command}" is listed as still running'))
def listed(tab, command):
    expect(tab.page.get_by_role("region", name="Still running")).to_contain_text(command)


@then(words('"{command}" is not listed as still running'))
def not_listed(tab, command):
    expect(tab.page.get_by_role("region", name="Still running")).not_to_contain_text(command)


@then("nothing is listed as still running")
def none_listed(tab):
    expect(tab.page.get_by_role("region", name="Still running")).to_have_count(0)


def _whole_words(text):
    return re.compile(r"\b" + r"\s+".join(map(re.escape, text.split())) + r"\b")


_GROWING = (
    "Some words, **bold ones** and `code`.\nA heading\n---\n\n- one\n- [x] two\n\n- [see][it]\n\n"
    "| a | b |\n|---|--:|\n| 1 | 2 |\n\n```python\nprint('hi')\n```\n\n[it]: https://example.com\n\nThe end"
)
_HOLDS = """(part, markup) => {
  const expected = part.cloneNode();
  expected.innerHTML = markup;
  return part.isEqualNode(expected);
}"""


@then("Markdown that arrives a few letters at a time is drawn right at every step")
def drawn_at_every_step(tab, world):
    ends = [4, 7, *sorted(random.Random(0).sample(range(11, len(_GROWING)), 30)), len(_GROWING)]
    chunks = (_GROWING[start:end].replace("\n", "\\n") for start, end in pairwise([0, *ends]))
    tab.send(" ".join(f"@@say {chunk} @@hold at{end}" for chunk, end in zip(chunks, ends, strict=True)))
    part = tab.log.locator(".part")
    for end in ends:
        eventually_equal(partial(part.evaluate, _HOLDS, markdown(_GROWING[:end])), True)
        if end == ends[0]:
            # A range collapses when its text is replaced, and not when that is added to.
            range_ = part.evaluate_handle(
                "part => { const range = new Range(); range.selectNodeContents(part.firstChild.firstChild);"
                " return range }"
            )
        elif end == ends[1]:
            assert range_.evaluate("String") == "Some"
        if end != ends[-1]:
            world.release(f"at{end}")
