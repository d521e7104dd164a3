-- The text of attached files, for snippets. It is indexed with its message's.
CREATE TABLE enclosures (
    key INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    name TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX enclosures_by_key ON enclosures (key);

CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, 'row');
CREATE VIRTUAL TABLE occurrences USING fts5vocab(words, 'instance');

-- What a search filters by, apart from the heads, which are slow to go through.
CREATE TABLE kinds (
    key INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    is_automatic INTEGER NOT NULL,
    has_attachment INTEGER NOT NULL,
    is_partial INTEGER NOT NULL
);
CREATE INDEX partial_messages ON kinds (key) WHERE is_partial;
INSERT INTO kinds SELECT key, head ->> 'is_automatic' IS 1, head -> '$.attachments[0]' IS NOT NULL, 0 FROM contents;

-- Messages of which not all was read. Each is downloaded whole, and read once more.
CREATE TABLE outdated (key INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
INSERT INTO outdated SELECT key FROM messages;
