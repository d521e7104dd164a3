-- Instants are epoch milliseconds.

CREATE TABLE clients (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    title TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    grant_json TEXT NOT NULL,
    considered_json TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    last_seen_at INTEGER,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX clients_name ON clients (name) WHERE revoked_at IS NULL;

CREATE TABLE chains (
    id TEXT PRIMARY KEY,
    caller_id TEXT NOT NULL,
    caller_name TEXT NOT NULL,
    inferred INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    call_count INTEGER NOT NULL,
    error_count INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX chains_recent ON chains (last_seq);

CREATE TABLE calls (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    chain_id TEXT NOT NULL,
    caller_id TEXT NOT NULL,
    caller_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    server TEXT NOT NULL,
    tool TEXT NOT NULL,
    effect TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    duration_ms REAL,
    request_id TEXT,
    arguments_json TEXT NOT NULL,
    error_json TEXT,
    output_json TEXT
) STRICT;
CREATE INDEX calls_chain ON calls (chain_id, seq);
CREATE INDEX calls_running ON calls (status) WHERE status = 'running';
CREATE INDEX calls_request ON calls (request_id) WHERE request_id IS NOT NULL;

-- The lower-cased words of each call; its rowid is the call's seq.
CREATE VIRTUAL TABLE call_text USING fts5 (text, tokenize = 'trigram case_sensitive 1');

-- One row for each planned change, whether the owner was asked or not.
CREATE TABLE requests (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    call_id TEXT NOT NULL,
    chain_id TEXT NOT NULL,
    caller_id TEXT NOT NULL,
    caller_name TEXT NOT NULL,
    server TEXT NOT NULL,
    tool TEXT NOT NULL,
    effect TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    state TEXT NOT NULL,
    asked INTEGER NOT NULL,
    notice TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    decided_at INTEGER,
    decided_by TEXT,
    reason TEXT,
    finished_at INTEGER,
    delivered_at INTEGER,
    superseded_by TEXT,
    undoes TEXT,
    plan_json TEXT NOT NULL,
    error_json TEXT,
    output_json TEXT,
    undo_json TEXT
) STRICT;
CREATE INDEX requests_state ON requests (state, expires_at);
CREATE INDEX requests_repeat ON requests (caller_id, fingerprint) WHERE asked;
CREATE INDEX requests_decided ON requests (finished_at) WHERE asked;
CREATE INDEX requests_caller ON requests (caller_id, finished_at);
CREATE INDEX requests_chain ON requests (chain_id, state);
CREATE INDEX requests_undoes ON requests (undoes) WHERE undoes IS NOT NULL;

CREATE TABLE request_targets (
    key TEXT NOT NULL,
    request_id TEXT NOT NULL REFERENCES requests (id) ON DELETE CASCADE,
    PRIMARY KEY (key, request_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX request_targets_request ON request_targets (request_id);

CREATE TABLE exports (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size INTEGER NOT NULL,
    server TEXT NOT NULL,
    call_id TEXT NOT NULL,
    chain_id TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;
