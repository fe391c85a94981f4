"""A Python whose SQLite is old, or lacks FTS5."""

import re
import sqlite3

import pytest

from tripod.app import PACKAGE_ROOT
from tripod.app.doctor.home import home_checks
from tripod.app.store.schema import StoreError
from tripod.app.store.store import Store

NEWER_SQL = re.compile(
    r"\bRETURNING\b|ON CONFLICT DO|\biif\(|\bOVER \(|NULLS (FIRST|LAST)|\bMATERIALIZED\b|\) STRICT\b|->>"
    r"|(DROP|RENAME) COLUMN|\bsqlite_schema\b|\bunixepoch\(|\bjson_(extract|each|set)\("
)


class WithoutFts5(sqlite3.Connection):
    def execute(self, statement, *values):
        return super().execute(statement.replace("fts5", "absent"), *values)


def test_no_statement_uses_what_the_oldest_supported_sqlite_lacks():
    sources = list((PACKAGE_ROOT / "app").rglob("*.py"))
    assert any(source.name == "schema.py" for source in sources)
    assert [(one.name, found[0]) for one in sources if (found := NEWER_SQL.search(one.read_text()))] == []


@pytest.mark.parametrize("cause", ["needs 3.24 or newer", "without FTS5"])
def test_start_up_and_doctor_name_the_cause(tmp_path, monkeypatch, cause):
    if cause == "without FTS5":
        monkeypatch.setattr(sqlite3, "connect", WithoutFts5)
    else:
        monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    with pytest.raises(StoreError, match=cause):
        Store(tmp_path / "store.db")
    (error,) = (check for check in home_checks(tmp_path, "tripod") if check.status == "error")
    assert cause in error.found
    assert not list(tmp_path.iterdir())
