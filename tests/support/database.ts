// The host's database, read from outside with Python's SQLite.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { PYTHON } from './daemon.ts';
import type { Salver } from './salver.ts';

const SCRIPT = `
import json, os, pathlib, sqlite3, sys
path, mode, sql = sys.argv[1:]
db = sqlite3.connect(f"{pathlib.Path(path).as_uri()}?mode={mode}", uri=True, isolation_level=None)
db.row_factory = sqlite3.Row
print(json.dumps([dict(row) for row in db.execute(sql)]), flush=True)
os._exit(0)`;

export const databaseOf = (salver: Salver) => join(salver.home, 'data', 'salver.db');

/** It never closes the database, so the write-ahead log stays as a crash leaves it. */
export function query<Row>(salver: Salver, sql: string, mode: 'ro' | 'rw' = 'ro'): Row[] {
  const printed = execFileSync(PYTHON, ['-IS', '-c', SCRIPT, databaseOf(salver), mode, sql], { encoding: 'utf8' });
  return JSON.parse(printed) as Row[];
}
