-- A row is deleted once its reminder has been given on time, or is cancelled.
CREATE TABLE reminders (
    id TEXT PRIMARY KEY,
    caller_id TEXT NOT NULL,
    caller_name TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    at INTEGER NOT NULL,
    -- When the desktop showed it. It is kept until it has reached the phone too.
    shown_at INTEGER,
    -- When it was given late. It is kept for a while, in case the clock was wrong.
    given_at INTEGER
) STRICT;
CREATE INDEX reminders_at ON reminders (at);
