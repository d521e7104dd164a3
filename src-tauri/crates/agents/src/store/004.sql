-- What the editor holds and the owner has not saved. `base` is the file's text when the edit began.
CREATE TABLE agent_drafts (
    agent_id TEXT PRIMARY KEY,
    text TEXT NOT NULL,
    base TEXT NOT NULL
) STRICT;
