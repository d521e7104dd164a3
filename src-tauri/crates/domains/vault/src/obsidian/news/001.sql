-- The notes that an agent has been told of, where they are too many for its cursor. The cursor names a snapshot, and
-- lists what has changed since.
CREATE TABLE note_snapshots (
    -- The agent and its pattern.
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    notes BLOB NOT NULL,
    PRIMARY KEY (owner, id)
) STRICT;
