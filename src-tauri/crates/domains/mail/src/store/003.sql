-- The text of attached files, for snippets. It is indexed with its message's.
CREATE TABLE enclosures (
    key INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
    name TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX enclosures_by_key ON enclosures (key);

CREATE VIRTUAL TABLE vocabulary USING fts5vocab(words, 'row');
CREATE VIRTUAL TABLE occurrences USING fts5vocab(words, 'instance');

-- Messages that were stored when less of a mail was read. Each is downloaded and read once more.
CREATE TABLE outdated (key INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE);
INSERT INTO outdated SELECT key FROM messages;
