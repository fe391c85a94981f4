"""Searching a real store."""

from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from features.support.shelf import Shelf
from tripod.app.store.search import earlier_prompts, search


@pytest.fixture
def shelf(tmp_path):
    with closing(Shelf(tmp_path / "store.db")) as shelf:
        yield shelf


def marked(hits):
    return [hit.snippet[start:end] for hit in hits for start, end in hit.marks]


@pytest.mark.parametrize(
    ("said", "typed", "expected"),
    [
        ("use foo-bar, not bar foo", "foo-bar", ["foo-bar"]),
        ("foo then bar", "foo-bar", []),
        ('say "hi there" now', '"hi there', ["hi", "there"]),
        ("there, hi", '"hi there"', []),
        ("open src/app/main.py:12", "app/main.py", ["app/main.py"]),
        ("un café crème", "CAFE creme", ["café", "crème"]),
        ("a plain cafe", "café", ["cafe"]),
        ("cafe\u0301 in Łódź, Straße", "café lodz strasse", ["café", "Łódź", "Straße"]),
        ("请修复数据库连接", "数据", ["数据"]),
        ("请修复数据库连接", "库", ["库"]),
        ("数字和证据", "数据", []),
        ("데이터베이스를 고쳐", "베이", ["베이"]),
        ("ship it 🚀", "🚀", ["🚀"]),
        ("this AND that, NOT near(x)", "NOT AND near(", ["AND", "NOT", "near"]),
        ("scatter the catalogue", "cat", ["cat"]),
        ("call loadBasket()", "basket", ["Basket"]),
        ("Größe " * 5000 + "needle " + "hay " * 5000, "needle", ["needle"]),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_what_is_typed_is_found_and_marked(shelf, said, typed, expected):
    shelf.add("c", said=[said])
    hits = search(shelf.db, typed)
    assert (len(hits), marked(hits)) == (bool(expected), expected)
    assert all(len(hit.snippet) < 170 for hit in hits)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("\"*^:(){}-+ \0'"), max_size=30))
def test_any_text_is_a_query_and_finds_itself(shelf, text):
    shelf.add("c", said=[f"needle {text}"])
    search(shelf.db, text + "\ud800")
    assert [hit.entry for hit in search(shelf.db, f"needle {text}")] == [1]


def test_filters_renaming_archiving_and_deleting(shelf):
    def found(text, **filters):
        return [(hit.conversation.id, hit.entry) for hit in search(shelf.db, text, **filters)]

    shelf.add("old", said=["quince"], leg="pi", project="/a", archived=True, active=1)
    shelf.add("new", said=["quince"], project="/a/b", active=2)
    shelf.add("gone", title="Quince", said=["quince"], deleted=5)
    titled = shelf.add("titled", title="Quince jam", active=0)
    assert found("quin") == [("titled", 0), ("new", 1), ("old", 1)]
    assert found("quince", leg="pi") == found("quince", project="/a") == [("old", 1)]
    assert found("quince", leg="pi", project="/a/b") == []
    shelf.save(replace(titled, title="Pâte"))
    assert (found("jam"), found("pate")) == ([], [("titled", 0)])


def test_a_long_conversation_does_not_crowd_out_the_rest(shelf):
    shelf.add("short", said=["common"])
    shelf.add("long", said=["common"] * 100)
    hits = search(shelf.db, "common", limit=5)
    assert sorted(hit.conversation.id for hit in hits) == ["long"] * 4 + ["short"]


def test_earlier_prompts_are_the_users_own_and_each_comes_once(shelf):
    shelf.add("a", asked=["fix the tests", "add a test"], said=["test passed"], leg="pi")
    shelf.add("b", asked=["fix the tests", "ship it"])
    shelf.add("gone", asked=["secret test"], deleted=5)
    assert [hit.snippet for hit in earlier_prompts(shelf.db, "test")] == ["fix the tests", "add a test"]
    assert [hit.snippet for hit in earlier_prompts(shelf.db, "", 2)] == ["ship it", "fix the tests"]
