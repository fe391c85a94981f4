"""What is worth a push message, and when."""

from dataclasses import replace

import pytest

from tripod.app.branches.record import BranchRecord, CheckResult, Stage
from tripod.app.push.news import AWAY_SECONDS, News
from tripod.app.store.rows import Summary

WORKING = Summary("a", "/p", "pi", "pi", "pi", "Task", "working", unread=False, used=True, active=0)
WAITING = replace(WORKING, state="waiting")
ENDED = replace(WORKING, state="idle", unread=True)
SEEN = replace(ENDED, unread=False)


def checked(summary, outcome):
    record = BranchRecord("/p", "/p", "/h", "task", "main", 1, Stage.READY, check=CheckResult(outcome))
    return replace(summary, worktree=record.to_json())


def after(*summaries):
    news = News()
    for summary in summaries:
        news.note_change(summary, 0)
    return news


def told(news, now=10, is_open=False):
    return [message.body for message in news.take_due(now, lambda _: is_open)]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([WAITING], ["pi needs your answer."]),
        ([WAITING, WORKING], []),
        ([WAITING, ENDED], ["pi has finished."]),
        ([ENDED, replace(ENDED, state="working")], []),
        ([replace(ENDED, outcome="failed"), SEEN], ["pi has failed."]),
        ([replace(ENDED, outcome="stopped")], []),
        ([replace(ENDED, parent="b")], []),
        ([ENDED, replace(ENDED, deleted=1)], []),
        ([replace(ENDED, archived=True)], []),
        ([replace(WAITING, archived=True)], ["pi needs your answer."]),
        ([ENDED, checked(ENDED, "running")], []),
        (
            [ENDED, checked(SEEN, "running"), checked(SEEN, "passed")],
            ["pi has finished, and the check passed."],
        ),
    ],
)
def test_only_what_lasts_is_told(changes, expected):
    assert told(after(*changes)) == expected


def test_news_is_told_once():
    news = after(ENDED)
    assert told(news, now=1) == []
    assert told(news) == ["pi has finished."]
    for state in ("asleep", "starting", "idle"):
        news.note_change(replace(ENDED, state=state), 10)
    assert told(news, now=20) == []


def test_what_was_unread_at_the_start_is_not_news():
    news = News([ENDED])
    news.note_change(replace(ENDED, pinned=True), 0)
    assert told(news) == []


def test_a_failure_to_start_is_news_even_if_the_last_answer_is_unread():
    news = News([ENDED])
    news.note_change(replace(ENDED, state="starting"), 0)
    news.note_change(replace(ENDED, state="failed", outcome="failed"), 0)
    assert told(news) == ["pi has failed."]


def test_someone_who_walks_away_from_an_open_page_is_told():
    news = News()
    news.note_use("a", 0)
    news.note_change(ENDED, 1)
    news.note_change(SEEN, 1)
    assert told(news, is_open=True) == []
    assert told(news, AWAY_SECONDS, is_open=True) == ["pi has finished."]


def test_someone_who_is_at_the_page_is_not_told():
    news = after(WAITING)
    news.note_use("a", 1)
    assert told(news, 2 * AWAY_SECONDS) == []
