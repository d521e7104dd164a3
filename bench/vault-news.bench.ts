// What one edit costs the host while an agent waits for any of 100,000 notes to change.
import { appendFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '../tests/support/agents.ts';
import { figure, scaled } from './measure.ts';
import { cpuSeconds, residentMiB } from './processes.ts';
import { addRow } from './rows.ts';
import { writeVault } from './vault.ts';

const NOTES = Math.max(3000, scaled(100_000));
const NOTE_BYTES = 1000;
const EDITS = Math.max(5, scaled(40));
const ROUNDS = 30;
const EDITS_A_ROUND = Math.max(50, scaled(1000));
const LARGEST_BATCH = 50;
const TARGET_MS = 50;
const TARGET_MIB = 10;

test('note_changed in a large vault @long', async ({ salver, agents }) => {
  const { vault } = agents;
  writeVault(vault.root, NOTES, NOTE_BYTES);
  const notes = readdirSync(vault.path('Folder 1')).map((name) => `Folder 1/${name}`);
  const edit = (number: number) => appendFileSync(vault.path(notes[number % notes.length] ?? ''), ` edit${number}`);
  // It is switched off, so that the polls are measured without the runs that they would start.
  agents.write('watcher', [], 'enabled: false\nwhen: {note_changed: "**"}');
  /** Has the agent take what waits, and gives how many notes that was. */
  const take = async () => (await agents.run('watcher')).news.flatMap(({ items }) => items).length;
  expect(await take()).toBe(0);
  await sleep(3000);
  const { pid } = salver.address;

  const before = cpuSeconds(pid);
  for (let number = 0; number < EDITS; number++) {
    edit(number);
    // Changes are announced at most twice a second.
    await sleep(700);
  }
  const cost = ((cpuSeconds(pid) - before) * 1000) / EDITS;
  expect(await take()).toBe(EDITS);

  const sizes: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    for (let number = 0; number < EDITS_A_ROUND; number++) edit(round * EDITS_A_ROUND + number);
    await sleep(1000);
    expect(await take()).toBe(Math.min(LARGEST_BATCH, notes.length));
    // The index is packed and saved two seconds after many edits.
    await sleep(4000);
    sizes.push(residentMiB(pid, 'RssAnon'));
  }
  console.log(`MiB after each ${figure(EDITS_A_ROUND)} edits: ${sizes.map(figure).join(', ')}`);
  // Memory rises and falls between two packings, so the peaks of the two halves are compared.
  const growth = Math.max(...sizes.slice(ROUNDS / 2)) - Math.max(...sizes.slice(0, ROUNDS / 2));

  const row = { topic: 'vault', beside: '', theirs: '', ratio: '' } as const;
  addRow({
    ...row,
    work: `One edit of ${figure(NOTES)} watched notes, CPU`,
    ours: `${figure(cost)} ms`,
    target: `under ${TARGET_MS} ms`,
    isMet: cost < TARGET_MS,
  });
  addRow({
    ...row,
    work: `Memory added by a further ${figure((EDITS_A_ROUND * ROUNDS) / 2)} edits`,
    ours: `${figure(growth)} MiB`,
    target: `under ${TARGET_MIB} MiB`,
    isMet: growth < TARGET_MIB,
  });
});
