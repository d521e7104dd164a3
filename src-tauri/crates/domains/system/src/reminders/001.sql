-- A row is deleted once its reminder has been given, or is cancelled.
CREATE TABLE reminders (
    id TEXT PRIMARY KEY,
    caller_id TEXT NOT NULL,
    caller_name TEXT NOT NULL,
    title TEXT NOT NULL,
    body TEXT NOT NULL,
    at INTEGER NOT NULL,
    -- The desktop has shown it, and it is kept until it has reached the phone too.
    is_shown INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX reminders_at ON reminders (at);
