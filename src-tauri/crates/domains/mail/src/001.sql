-- Every emailId that was handed out. It outlives the copy, which is a cache.
CREATE TABLE mail_ids (
    id TEXT PRIMARY KEY,
    account TEXT NOT NULL,
    -- What to search for when the message is no longer where it was.
    message_id TEXT,
    size INTEGER NOT NULL,
    -- Where it was last seen.
    folder TEXT,
    validity INTEGER,
    uid INTEGER,
    -- Once the store has held it: its place in the order of storing, and the time that "since" compares with.
    seq INTEGER UNIQUE,
    due_at INTEGER,
    -- Whether "since" has ever listed it.
    was_listed INTEGER NOT NULL DEFAULT 0
) WITHOUT ROWID;

-- Folders whose first sync has ended. What is found in them from then on is new.
CREATE TABLE mail_folders (
    account TEXT NOT NULL,
    folder TEXT NOT NULL,
    PRIMARY KEY (account, folder)
) WITHOUT ROWID;
