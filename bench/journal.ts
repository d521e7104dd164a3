// A long journal, written straight into the database: making the calls would take far longer than measuring them.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Salver } from '../tests/support/salver.ts';
import { figure, timed } from './measure.ts';
import { RARE } from './vault.ts';

/** One call has the rare word, and one in ten has "shipped". It leaves the host running. */
export async function fillJournal(salver: Salver, calls: number): Promise<void> {
  await salver.start();
  await salver.json('stop');
  const database = join(salver.home, 'data', 'salver.db');
  const script = join(import.meta.dirname, 'fill_journal.py');
  const elapsed = await timed(async () => execFileSync('python3', [script, database, `${calls}`, RARE]));
  console.log(`${figure(calls)} calls, ${figure(statSync(database).size / 1e6)} MB: ${figure(elapsed / 1000)} s`);
  await salver.start();
}
