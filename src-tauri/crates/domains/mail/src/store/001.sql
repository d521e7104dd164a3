CREATE TABLE messages (
    -- The second of arrival, shifted left, plus a counter. So every index is in the order of arrival.
    key INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL,
    size INTEGER NOT NULL,
    -- As in the records' mail_ids.
    seq INTEGER NOT NULL UNIQUE,
    due_at INTEGER NOT NULL
);
CREATE INDEX messages_by_due ON messages (due_at, seq);
CREATE INDEX messages_by_account ON messages (account);

CREATE TABLE contents (
    key INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    head TEXT NOT NULL,
    text TEXT NOT NULL
);

-- Gmail shows one message in several folders.
CREATE TABLE places (
    account TEXT NOT NULL,
    folder TEXT NOT NULL,
    uid INTEGER NOT NULL,
    key INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (account, folder, uid)
) WITHOUT ROWID;
CREATE INDEX places_by_key ON places (key);

-- Messages that have left a place. Those that are in no other when the sync ends are deleted.
CREATE TABLE strays (key INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
CREATE TRIGGER place_left AFTER DELETE ON places WHEN EXISTS (SELECT 1 FROM messages WHERE key = old.key)
BEGIN INSERT OR IGNORE INTO strays VALUES (old.key); END;

CREATE TABLE folders (
    account TEXT NOT NULL,
    folder TEXT NOT NULL,
    -- The user and host. Another mailbox may well have the same UIDVALIDITY.
    mailbox TEXT,
    validity INTEGER NOT NULL,
    -- Set while the copy holds exactly what the folder did at these marks.
    next_uid INTEGER,
    count INTEGER,
    PRIMARY KEY (account, folder)
) WITHOUT ROWID;

CREATE TABLE accounts (account TEXT PRIMARY KEY, synced_at INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE participants (
    address TEXT NOT NULL,
    key INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    -- 1 wrote it, 2 was written to by the account, 0 only got it too.
    part INTEGER NOT NULL,
    name TEXT,
    PRIMARY KEY (address, key)
) WITHOUT ROWID;
CREATE INDEX participants_by_key ON participants (key);

-- A message's own Message-ID and those that it refers to. A thread is all that these connect.
CREATE TABLE links (
    name TEXT NOT NULL,
    key INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (name, key)
) WITHOUT ROWID;
CREATE INDEX links_by_key ON links (key);

CREATE VIRTUAL TABLE words USING fts5(
    subject, sender, recipients, body, content = '', contentless_delete = 1, tokenize = 'porter unicode61'
);
CREATE TRIGGER message_deleted AFTER DELETE ON messages BEGIN DELETE FROM words WHERE rowid = old.key; END;
