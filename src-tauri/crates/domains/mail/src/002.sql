-- For each copied folder, where new mail begins.
CREATE TABLE mail_frontiers (
    account TEXT NOT NULL,
    folder TEXT NOT NULL,
    -- The user, the host and the UIDVALIDITY, without which a UID means nothing.
    numbering TEXT NOT NULL,
    next_uid INTEGER NOT NULL,
    news_since INTEGER NOT NULL,
    was_whole INTEGER NOT NULL,
    PRIMARY KEY (account, folder)
) WITHOUT ROWID;

-- The last sync that found a change, and all the folders that the server then had, as JSON.
CREATE TABLE mail_accounts (account TEXT PRIMARY KEY, synced_at INTEGER NOT NULL, folders TEXT NOT NULL) WITHOUT ROWID;

-- Mail that was old when it came into view. It stays so in a copy that is made anew.
CREATE TABLE mail_old_ids (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- What the store has downloaded in each of the last 24 hours, for accounts with a daily limit.
CREATE TABLE mail_downloads (
    account TEXT NOT NULL,
    hour INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (account, hour)
) WITHOUT ROWID;
