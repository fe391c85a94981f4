import asyncio
import json
from contextlib import closing
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from features.support.core import Core, replay
from tripod.app.conversation.model.entries import Message
from tripod.app.history.export import as_json, as_markdown
from tripod.app.store.store import Store
from tripod.app.web.exports import disposition
from tripod.app.workspace.attachments import Attachment


@pytest.fixture
def export(tmp_path):
    with closing(Store(tmp_path / "store.db")) as store:

        def export(core, before=None):
            core.rows()
            asyncio.run(store.commit("c", core.stored))
            return asyncio.run(
                store.read(lambda seen: (as_markdown(seen, "c", before), json.loads(as_json(seen, "c"))))
            )

        yield export


def fences(markdown):
    return [token.content for token in MarkdownIt().parse(markdown) if token.type == "fence"]


def printed(text):
    return [{"type": "content", "content": {"type": "text", "text": text}}]


def test_long_output_is_whole_and_stays_in_its_fence(export):
    core, output = Core("plain").open(), "line\n" * 2000 + "```\n# out\n`````\n" + "line\n" * 2000
    core.send("go")
    core.update("tool_call", toolCallId="1", title="a`\n# b", status="completed", content=printed(output))
    markdown, document = export(core)
    assert fences(markdown) == [output]
    assert "\n# b" not in markdown
    assert document["entries"][1]["output"] == output


def test_a_growing_message_is_whole_and_its_fence_is_closed(export):
    core, code = Core("plain").open(), "x = 1\n" * 900
    core.send("go")
    core.say("```python\n", code)
    core.machine.accept("later", Message("and this", attachments=(Attachment("/a/b.png", 3, "image/png"),)))
    markdown, document = export(core)
    assert fences(markdown) == [code]
    assert markdown.endswith("## User\n\nand this\n\n- Attached: `/a/b.png`\n\n*(Not sent yet.)*\n")
    assert document["entries"][1].items() >= {"text": "```python\n" + code, "open": True}.items()


def test_images_are_in_the_json_only(export):
    core = Core("plain").open()
    core.update("agent_message_chunk", content={"type": "image", "mimeType": "image/png", "data": "QUJD"})
    markdown, document = export(core)
    assert document["entries"][0]["images"] == [{"mime_type": "image/png", "data": "QUJD"}]
    assert "An image" in markdown
    assert "QUJD" not in markdown


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        ("subagent", "\n> **Tool:**"),
        ("todo", "**Plan**\n\n- ["),
        ("permission-edit", "```diff\n--- "),
        ("permission-command", "**Answer:** Yes"),
        ("permission-cancel", "Withdrawn without an answer"),
        ("cancel", "**Notice:** Stopped."),
        ("tools", "(failed"),
    ],
)
def test_every_entry_of_a_real_conversation_is_exported(export, trace, expected):
    core = replay("claude", trace)
    markdown, document = export(core)

    def ids(entries):
        return [id for entry in entries for id in (entry["id"], *ids(entry["children"]))]

    assert sorted(ids(document["entries"])) == sorted(row.id for row in core.rows() if row.kind != "run")
    assert expected in markdown


def test_a_form_is_exported_with_its_answer(export):
    core = Core("plain").open()
    schema = {"properties": {"size": {"title": "Size", "oneOf": [{"const": "l", "title": "Large"}]}}}
    core.machine.asked(1, "elicitation/create", {"message": "Which?", "requestedSchema": schema})
    core.machine.answer(1, {"choice": "accept", "f0": "l"})
    markdown, document = export(core)
    assert "Which?\n\n- Size (Large): **Large**" in markdown
    assert document["entries"][0]["form"]["fields"][0]["answer"] == ["l"]


def test_it_can_end_before_an_entry(export):
    core = Core("plain").open()
    core.answer(core.send("first"))
    core.send("second")
    markdown, _ = export(core, before=core.rows("user")[1].position)
    assert "## User\n\nfirst" in markdown
    assert "second" not in markdown


def test_a_stored_session_that_was_never_opened_says_so(export):
    core = Core("pi")
    core.machine.summary = replace(core.machine.summary, imported=True)
    markdown, document = export(core)
    assert "has not read it yet" in markdown
    assert "has not read it yet" in document["note"]


@pytest.mark.parametrize(
    ("title", "names"),
    [
        ('../é "x"\r\n; y', "filename=\"e-x-y.md\"; filename*=UTF-8''%C3%A9-x-y.md"),
        ("…", "filename=\"conversation.md\"; filename*=UTF-8''conversation.md"),
    ],
)
def test_a_download_has_a_safe_name(title, names):
    assert disposition(title, "md") == f"attachment; {names}"


@pytest.mark.parametrize(
    "hostile",
    [
        "<script>\n\nalert(1)</script>",
        "- a <img src=x onerror=alert(1)>",
        "![a](http://remote.invalid/a.png)",
        "![a][b]\n\n[b]: http://remote.invalid/a.png",
        "[a](JavaScript&#58;alert(1))",
        "[a]\n\n[a]: javascript:alert(1)",
        "> <javascript:alert(1)>",
    ],
)
def test_a_preview_of_the_export_runs_and_fetches_nothing(export, hostile):
    harmless = "`<b>` in [a file](a.py:3) and [a page](https://example.com)"
    core = Core("plain").open()
    request = core.send(hostile)
    core.say(f"{harmless}\n\n{hostile}\n\n**After**")
    core.answer(request)
    markdown, _ = export(core)
    trusting = MarkdownIt()
    trusting.validateLink = lambda url: True
    preview = trusting.render(markdown).lower()
    assert not any(mark in preview for mark in ("<script", "<img", 'href="javascript'))
    assert all(line in markdown for line in hostile.splitlines())
    assert (preview.count("<a "), "<strong>after" in preview) == (2, True)
