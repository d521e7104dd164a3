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
