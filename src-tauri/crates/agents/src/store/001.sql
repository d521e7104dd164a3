-- Instants are epoch milliseconds, and costs are decimal US dollars. A cost is NULL when the model has no price.

CREATE TABLE agent_states (
    agent_id TEXT PRIMARY KEY,
    state_json TEXT NOT NULL
) STRICT;

CREATE TABLE runs (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    agent_id TEXT NOT NULL,
    chain_id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    cause TEXT NOT NULL,
    started_by TEXT,
    -- A due time or an idempotency key: no two runs of an agent have the same.
    claim TEXT,
    -- The run from which a chain of triggers began, and how far along that chain this one is.
    root_id TEXT NOT NULL,
    depth INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    ended_at INTEGER,
    version TEXT,
    model TEXT,
    turn_count INTEGER NOT NULL DEFAULT 0,
    cost_usd TEXT,
    usage_json TEXT NOT NULL DEFAULT '{}',
    tools_json TEXT NOT NULL DEFAULT '[]',
    message TEXT,
    summary TEXT NOT NULL DEFAULT '',
    input_json TEXT,
    UNIQUE (agent_id, claim)
) STRICT;
CREATE INDEX runs_agent ON runs (agent_id, seq);
CREATE INDEX runs_spend ON runs (started_at, agent_id, cost_usd);
CREATE INDEX runs_open ON runs (status) WHERE status IN ('queued', 'running');
CREATE INDEX runs_root ON runs (root_id);

CREATE TABLE run_turns (
    run_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    turn_json TEXT NOT NULL,
    PRIMARY KEY (run_id, number)
) STRICT;
