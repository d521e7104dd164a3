-- A rehearsal's text where it was not the saved file's, and the run that it was made against.
ALTER TABLE runs ADD COLUMN draft TEXT;
ALTER TABLE runs ADD COLUMN against TEXT;
-- What the run was told is new.
ALTER TABLE runs ADD COLUMN news_json TEXT NOT NULL DEFAULT '[]';

-- How far an agent has got with each thing that its `when` names.
CREATE TABLE agent_cursors (
    agent_id TEXT NOT NULL,
    source TEXT NOT NULL,
    cursor_json TEXT NOT NULL,
    PRIMARY KEY (agent_id, source)
) STRICT;
