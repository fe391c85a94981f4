"""The store's format, and the steps that bring an older one up to it."""

FORMAT = 4

_BRANCHES = """
CREATE INDEX conversations_by_main_project ON conversations (main_project, archived, active, id);

-- The worktrees that Tripod made. `folder` is the project of the conversations that work in one.
CREATE TABLE worktrees (
    folder TEXT PRIMARY KEY,
    branch TEXT NOT NULL,
    removed INTEGER NOT NULL,
    details TEXT NOT NULL
);

-- What was last chosen for a new chat.
CREATE TABLE choices (project TEXT PRIMARY KEY, details TEXT NOT NULL);
"""

_USAGE = """
CREATE INDEX conversations_scheduled ON conversations (carry_on_at) WHERE carry_on_at;

-- What was spent in the quarter of an hour that begins at `time`, so that it fits any zone's days.
-- It names no conversation, and so outlives them.
CREATE TABLE spending (
    time INTEGER NOT NULL,
    project TEXT NOT NULL,
    leg TEXT NOT NULL,
    currency TEXT NOT NULL,
    agent_name TEXT NOT NULL,
    amount REAL NOT NULL,
    PRIMARY KEY (time, project, leg, currency)
) WITHOUT ROWID;
"""

# By the format that each script starts from. A released format's tables are never changed in any other way.
MIGRATIONS: dict[int, str] = {
    1: "ALTER TABLE conversations ADD COLUMN outcome TEXT NOT NULL DEFAULT '';",
    2: """
        ALTER TABLE conversations ADD COLUMN main_project TEXT NOT NULL DEFAULT '';
        UPDATE conversations SET main_project = project;
    """
    + _BRANCHES,
    3: "ALTER TABLE conversations ADD COLUMN carry_on_at REAL NOT NULL DEFAULT 0;" + _USAGE,
}

_FIRST_TABLES = """
CREATE TABLE clock (revision INTEGER NOT NULL);
INSERT INTO clock VALUES (0);

CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    leg TEXT NOT NULL,
    agent_name TEXT NOT NULL,
    mark TEXT NOT NULL,
    title TEXT NOT NULL,
    state TEXT NOT NULL,
    unread INTEGER NOT NULL,
    used INTEGER NOT NULL,
    active INTEGER NOT NULL,
    imported INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    archived INTEGER NOT NULL,
    deleted REAL NOT NULL,
    parent TEXT NOT NULL,
    comparison TEXT NOT NULL,
    revision INTEGER NOT NULL,
    details TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT '',
    main_project TEXT NOT NULL DEFAULT '',
    carry_on_at REAL NOT NULL DEFAULT 0
);
CREATE INDEX conversations_by_activity ON conversations (archived, active, id);
CREATE INDEX conversations_by_revision ON conversations (revision);
CREATE INDEX conversations_by_project ON conversations (project, archived, active, id);
CREATE INDEX conversations_by_leg ON conversations (leg, archived, active, id);
CREATE INDEX conversations_pinned ON conversations (id) WHERE pinned;
CREATE INDEX conversations_unread ON conversations (id) WHERE unread;
CREATE INDEX conversations_deleted ON conversations (deleted) WHERE deleted;
CREATE INDEX conversations_awake ON conversations (id) WHERE state != 'asleep';
CREATE INDEX conversations_by_parent ON conversations (parent);
CREATE INDEX conversations_by_comparison ON conversations (comparison);

CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    changed REAL NOT NULL
);
CREATE INDEX notes_by_project ON notes (project, changed);

CREATE TABLE sessions (
    leg TEXT NOT NULL,
    id TEXT NOT NULL,
    conversation TEXT NOT NULL,
    updated REAL NOT NULL,
    synced REAL NOT NULL,
    PRIMARY KEY (leg, id)
) WITHOUT ROWID;

CREATE TABLE projects (path TEXT PRIMARY KEY, last_open TEXT NOT NULL, opened REAL NOT NULL);

CREATE TABLE turns (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    number INTEGER NOT NULL,
    started REAL NOT NULL,
    ended REAL,
    outcome TEXT NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (conversation, number)
) WITHOUT ROWID;

CREATE TABLE entries (
    key INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    id INTEGER NOT NULL,
    position INTEGER NOT NULL,
    kind TEXT NOT NULL,
    turn INTEGER NOT NULL,
    source_id TEXT NOT NULL,
    parent INTEGER NOT NULL,
    open INTEGER NOT NULL,
    removed INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (conversation, id)
);
CREATE INDEX entries_by_position ON entries (conversation, position);
CREATE INDEX entries_by_revision ON entries (conversation, revision);
CREATE INDEX entries_open ON entries (conversation, position) WHERE open;
CREATE INDEX entries_by_parent ON entries (conversation, parent, position);
CREATE INDEX entries_by_source ON entries (conversation, source_id);

CREATE TABLE parts (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    entry INTEGER NOT NULL,
    number INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    continues TEXT NOT NULL,
    lead TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (conversation, entry, number)
);
CREATE INDEX parts_by_revision ON parts (conversation, revision);

-- A text that is a blob is UTF-8, compressed with zlib.
CREATE TABLE bulk (key INTEGER PRIMARY KEY REFERENCES entries ON DELETE CASCADE, text TEXT NOT NULL);

CREATE TABLE images (
    key INTEGER NOT NULL REFERENCES entries ON DELETE CASCADE,
    number INTEGER NOT NULL,
    mime_type TEXT NOT NULL,
    data TEXT NOT NULL,
    PRIMARY KEY (key, number)
);

-- Its rowid is the entry's key. `original` is null where it is the same as `words`.
CREATE VIRTUAL TABLE search USING fts5 (
    words, humps, tags, original UNINDEXED, tokenize = 'ascii', prefix = '1 2', columnsize = 0
);

-- Its rowid is the conversation's.
CREATE VIRTUAL TABLE titles USING fts5 (words, humps, tokenize = 'ascii', columnsize = 0);
CREATE TRIGGER title_added AFTER INSERT ON conversations BEGIN
    INSERT INTO titles (rowid, words, humps) VALUES (new.rowid, for_index(new.title), humps(new.title));
END;
CREATE TRIGGER title_changed AFTER UPDATE OF title ON conversations WHEN new.title != old.title BEGIN
    UPDATE titles SET words = for_index(new.title), humps = humps(new.title) WHERE rowid = new.rowid;
END;
CREATE TRIGGER title_removed AFTER DELETE ON conversations BEGIN
    DELETE FROM titles WHERE rowid = old.rowid;
END;
"""
TABLES = _FIRST_TABLES + _BRANCHES + _USAGE


class StoreError(Exception):
    """The store cannot be opened or written; the message names the cause."""


class OlderStore(StoreError):
    pass


class NewerStore(StoreError):
    pass
