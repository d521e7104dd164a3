"""fill_journal.py DATABASE CALLS WORD: writes finished calls into an empty journal, as the host would have."""

import sqlite3
import sys

path, calls, word = sys.argv[1], int(sys.argv[2]), sys.argv[3]
db = sqlite3.connect(path, isolation_level=None)
# Fifty calls to a chain and a second to a call, up to now. Only the call in the middle has the word.
db.executescript(f"""
PRAGMA synchronous = OFF;
PRAGMA cache_size = -200000;
BEGIN;
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < {calls})
INSERT INTO calls (seq, id, chain_id, caller_id, caller_name, kind, server, tool, effect, status, started_at,
                   duration_ms, arguments_json, output_json)
SELECT n, printf('call_%016x', n * 2654435761), printf('chn_%016x', (n - 1) / 50), 'stdio', 'stdio', 'tool',
       'order-admin', 'get_order', 'read', 'ok', (unixepoch() - {calls} + n) * 1000, 0.4,
       json_object('orderNo', iif(n = {calls} / 2, '{word}', printf('SO2026%07d', n * 7919 % 100000))),
       json_object('content', json_array(json_object('type', 'text', 'text',
           '' || json_object('status', iif(n % 10, 'PAID', 'SHIPPED'), 'amount', n % 99900 / 100.0))))
FROM numbers;

INSERT INTO chains (id, caller_id, caller_name, inferred, started_at, last_at, last_seq, call_count)
SELECT chain_id, caller_id, caller_name, 0, min(started_at), max(started_at), max(seq), count(*)
FROM calls GROUP BY chain_id;

INSERT INTO call_text (rowid, text)
SELECT seq, lower(printf('%s %s %s %s' || char(10) || '%s', id, tool, caller_name, arguments_json,
                         output_json ->> '$.content[0].text'))
FROM calls;
COMMIT;
""")
db.close()
