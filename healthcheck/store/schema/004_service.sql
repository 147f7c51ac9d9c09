-- One row for each period of each job, however many attempts it takes.
CREATE TABLE jobs (
    name TEXT NOT NULL,
    period TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('running', 'done', 'failed')),
    attempts INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    finished_at INTEGER,
    detail TEXT NOT NULL,
    PRIMARY KEY (name, period)
) STRICT;

-- The outbox. The key makes a message unique, and its content is in a table of its own so that
-- lists never read it.
CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    subject TEXT NOT NULL,
    queued_at INTEGER NOT NULL
) STRICT;

CREATE TABLE message_contents (
    message_id INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    content BLOB NOT NULL
) STRICT;

CREATE TABLE deliveries (
    message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    recipient TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('waiting', 'sent', 'refused', 'expired')),
    attempts INTEGER NOT NULL,
    tried_at INTEGER,
    detail TEXT NOT NULL,
    PRIMARY KEY (message_id, recipient)
) STRICT, WITHOUT ROWID;

-- Events that a report or a notice has told of, and when each was first seen to be over.
CREATE TABLE notices (
    key TEXT PRIMARY KEY,
    ended_at INTEGER
) STRICT, WITHOUT ROWID;

CREATE TABLE users (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL CHECK (role IN ('viewer', 'operator')),
    password_hash TEXT NOT NULL
) STRICT;

-- Sign-ins, by the SHA-256 of the key in their cookie. One with no user is a demo's guest.
CREATE TABLE logins (
    digest TEXT PRIMARY KEY,
    user TEXT COLLATE NOCASE REFERENCES users ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE tokens (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL CHECK (role IN ('viewer', 'operator', 'agent')),
    array TEXT CHECK ((array IS NOT NULL) = (role = 'agent')),
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    digest TEXT NOT NULL UNIQUE
) STRICT;
