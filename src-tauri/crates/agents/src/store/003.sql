-- For a follow-up: the runs that it continues with their outcomes, and how many follow-ups in a row it makes.
ALTER TABLE runs ADD COLUMN follows_json TEXT NOT NULL DEFAULT '[]';
ALTER TABLE runs ADD COLUMN round INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_follow_ups ON runs (agent_id, seq) WHERE cause = 'followUp';

-- The runs whose requests get a follow-up.
CREATE TABLE followed_runs (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

-- The outcomes that need no follow-up any more. A request has two if it was unknown first.
CREATE TABLE told_outcomes (
    approval_id TEXT NOT NULL,
    state TEXT NOT NULL,
    -- The run that was told.
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    PRIMARY KEY (approval_id, state)
) STRICT, WITHOUT ROWID;
CREATE INDEX told_outcomes_run ON told_outcomes (run_id);

CREATE TABLE agent_notepads (
    agent_id TEXT PRIMARY KEY,
    notepad_json TEXT NOT NULL,
    previous_json TEXT
) STRICT;

-- The notepad as a run was given it, unless it was empty. A rehearsal against that run gets the same.
CREATE TABLE run_notepads (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    notepad_json TEXT NOT NULL
) STRICT;
