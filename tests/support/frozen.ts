// Homes that earlier builds have left, kept as text under tests/fixtures/homes.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { PYTHON } from './daemon.ts';
import { repository } from './programs.ts';
import type { Salver } from './salver.ts';

export const HOMES = join(repository, 'tests', 'fixtures', 'homes');
const LEFT_OUT = /^(run|cache|user|\.git|salver\.db.*|settings\.last-good\.toml|vaults\.json)$/;

function database(salver: Salver, verb: string, input?: string): string {
  const script = join(repository, 'tests', 'python', 'frozen_db.py');
  return execFileSync(PYTHON, [script, verb, join(salver.home, 'data', 'salver.db'), salver.scratch], {
    input,
    encoding: 'utf8',
  });
}

/** By table. */
export const rowCounts = (salver: Salver) => JSON.parse(database(salver, 'count')) as Record<string, number>;

/** Of a stopped Salver, with its vault. */
export function freeze(salver: Salver, name: string): void {
  cpSync(salver.scratch, join(HOMES, name), { recursive: true, filter: (path) => !LEFT_OUT.test(basename(path)) });
  writeFileSync(join(HOMES, name, 'salver.sql'), database(salver, 'dump'));
}

/** `more` is SQL that changes the database as that build could have. */
export function thaw(salver: Salver, name: string, more = ''): void {
  cpSync(join(HOMES, name), salver.scratch, { recursive: true });
  mkdirSync(join(salver.home, 'data'), { recursive: true });
  database(salver, 'load', readFileSync(join(HOMES, name, 'salver.sql'), 'utf8') + more);
}
