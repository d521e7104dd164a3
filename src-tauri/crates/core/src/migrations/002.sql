-- A rule is never edited or deleted, so that the journal can always name it.
CREATE TABLE rules (
    id TEXT PRIMARY KEY,
    terms_json TEXT NOT NULL,
    words TEXT NOT NULL,
    is_on INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    removed_at INTEGER
) STRICT;

-- What totals are added up from. It outlives the journal.
CREATE TABLE rule_uses (
    request_id TEXT PRIMARY KEY,
    rule_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    amount TEXT NOT NULL
) STRICT;
CREATE INDEX rule_uses_rule ON rule_uses (rule_id, at);

ALTER TABLE calls ADD COLUMN rule_id TEXT;

-- Set where the owner was not asked, but a repeat of the call must still get its outcome.
ALTER TABLE requests ADD COLUMN answers_repeats INTEGER NOT NULL DEFAULT 0;
DROP INDEX requests_repeat;
CREATE INDEX requests_repeat ON requests (caller_id, fingerprint) WHERE asked OR answers_repeats;

ALTER TABLE request_targets ADD COLUMN label TEXT NOT NULL DEFAULT '';
UPDATE request_targets SET label = coalesce((
    SELECT target.value ->> 'label' FROM requests, json_each(plan_json, '$.plan.targets') target
    WHERE requests.id = request_id AND target.value ->> 'key' = request_targets.key), '');

-- Text from outside that a caller was given.
CREATE TABLE readings (
    seq INTEGER PRIMARY KEY,
    caller_id TEXT NOT NULL,
    chain_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    reading_json TEXT NOT NULL
) STRICT;
CREATE INDEX readings_chain ON readings (chain_id);
CREATE INDEX readings_caller ON readings (caller_id, at);

CREATE TABLE rehearsal_calls (
    seq INTEGER PRIMARY KEY,
    call_id TEXT NOT NULL UNIQUE,
    chain_id TEXT NOT NULL,
    source TEXT NOT NULL,
    -- The rest is for a call that was only planned.
    effect_json TEXT,
    request_id TEXT,
    is_dropped INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX rehearsal_calls_chain ON rehearsal_calls (chain_id);

-- By the quarter of an hour, which every zone's midnight falls on.
CREATE TABLE call_tallies (
    quarter INTEGER NOT NULL,
    caller_id TEXT NOT NULL,
    caller_name TEXT NOT NULL,
    calls INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    PRIMARY KEY (quarter, caller_id)
) STRICT, WITHOUT ROWID;
INSERT INTO call_tallies
SELECT started_at / 900000, caller_id, max(caller_name), count(*),
       sum(status = 'error' AND error_json ->> 'approvalId' IS NULL)
FROM calls GROUP BY 1, 2;
