-- A rule is edited in place. Its earlier words are kept, so that the journal can say what held at the time of a call.
CREATE TABLE earlier_rule_words (
    rule_id TEXT NOT NULL,
    until INTEGER NOT NULL,
    words TEXT NOT NULL,
    PRIMARY KEY (rule_id, until)
) STRICT;

-- A rule from before this step is given its currency when the gate opens, since only its server knows the choices.
ALTER TABLE rules ADD COLUMN is_settled INTEGER NOT NULL DEFAULT 0;
-- Why Salver switched the rule off, until the owner has dealt with it.
ALTER TABLE rules ADD COLUMN notice TEXT;

-- A total counts the uses of other rules too.
DROP INDEX rule_uses_rule;
CREATE INDEX rule_uses_at ON rule_uses (at);

-- Hashes of the lines that a chain stored after it had read outside text, and of the places where it stored them.
CREATE TABLE outside_lines (
    line INTEGER NOT NULL,
    place INTEGER NOT NULL,
    PRIMARY KEY (line, place)
) STRICT, WITHOUT ROWID;

-- The stretches in which the wall clock ran evenly under a running host, in the order in which they happened.
CREATE TABLE clock_spans (
    seq INTEGER PRIMARY KEY,
    first_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL
) STRICT;
INSERT INTO clock_spans SELECT 1, last_at, last_at FROM chains ORDER BY last_seq DESC LIMIT 1;

-- Of the file as it was written. An export without one stays until the owner deletes it.
ALTER TABLE exports ADD COLUMN digest TEXT;
-- The Gallery's exports are recorded as lists, and downloads not at all, so neither gets a digest here.
UPDATE exports SET digest = (
    SELECT undo_json ->> 'digest' FROM requests
    WHERE chain_id = exports.chain_id AND call_id = exports.call_id AND undo_json ->> 'exportId' = exports.id);
-- Made by a rehearsal that has not been applied.
ALTER TABLE exports ADD COLUMN is_draft INTEGER NOT NULL DEFAULT 0;
CREATE INDEX exports_call ON exports (call_id);

-- The preview of a call that really went to another machine.
ALTER TABLE rehearsal_calls ADD COLUMN fetch_json TEXT;
-- NULL until the owner departs from the default.
ALTER TABLE rehearsal_calls ADD COLUMN is_ticked INTEGER;

-- What a plan declares about a target, for tracing. Earlier releases said both through the spelling of the key.
ALTER TABLE request_targets ADD COLUMN optional_suffix TEXT;
ALTER TABLE request_targets ADD COLUMN is_source INTEGER NOT NULL DEFAULT 0;
UPDATE request_targets SET optional_suffix = '.md' WHERE key LIKE '%.md';
UPDATE request_targets SET is_source = 1 WHERE key LIKE 'copy-of-%';
