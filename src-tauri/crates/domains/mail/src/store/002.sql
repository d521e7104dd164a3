-- Messages that may wake an agent.
CREATE TABLE news (key INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
INSERT INTO news SELECT key FROM messages
WHERE key NOT IN (SELECT key FROM places) AND key NOT IN (SELECT key FROM strays)
    OR key IN (SELECT key FROM places WHERE upper(folder) = 'INBOX');

-- Gmail's own number for a message, by which it is known under another label without a download.
CREATE TABLE server_ids (
    account TEXT NOT NULL,
    server_id INTEGER NOT NULL,
    key INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    PRIMARY KEY (account, server_id)
) WITHOUT ROWID;
CREATE INDEX server_ids_by_key ON server_ids (key);

-- The drafts that Gmail shows in All Mail. They are counted there, and not copied.
CREATE TABLE passed_over (
    account TEXT NOT NULL,
    folder TEXT NOT NULL,
    uid INTEGER NOT NULL,
    PRIMARY KEY (account, folder, uid)
) WITHOUT ROWID;
CREATE VIEW known_uids AS SELECT account, folder, uid FROM places UNION ALL SELECT account, folder, uid FROM passed_over;

-- As Email_listFolders gives it.
ALTER TABLE folders ADD role TEXT;
-- How many of its count wait for another day's downloads.
ALTER TABLE folders ADD held_back INTEGER NOT NULL DEFAULT 0;
-- Set when the server shows only so many of its newest messages.
ALTER TABLE folders ADD most_shown INTEGER;

-- The account's folders setting, as JSON, while no old mail of those folders is known to be missing.
ALTER TABLE accounts ADD whole_for TEXT;
