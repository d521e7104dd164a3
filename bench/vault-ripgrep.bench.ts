// Patterns and the first answer after a restart in 10,000 notes, beside ripgrep. Both are asked as plainly as they can be.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '../tests/support/mcp.ts';
import { built } from '../tests/support/programs.ts';
import { Vault } from '../tests/support/vault.ts';
import { toolJson, Wire } from '../tests/support/wire.ts';
import { compare, figure, scaled } from './measure.ts';
import { addRace } from './rows.ts';
import { RARE, writeVault } from './vault.ts';

const NOTES = Math.max(1000, scaled(10_000));
/** Each with how many times as fast as ripgrep Salver should be. */
const PATTERNS: [kind: string, pattern: string, target?: number][] = [
  ['a rare literal part', '^zyx\\w*k+a$', 5],
  ['a literal part of one note in a hundred', '\\[\\[note \\w+ \\d*000\\]\\]', 5],
  ['a literal part of nearly every note', 'the meeting \\w+', 5],
  ['no literal part', '^\\w{9}$'],
];

test('vault search beside ripgrep', async ({ salver }) => {
  const vault = new Vault(salver);
  writeVault(vault.root, NOTES);
  const launch = () => new Wire(spawn(built('salver'), ['stdio'], { env: salver.env }));

  /** Gives the time, and how many notes match. */
  async function ripgrep(pattern: string): Promise<[number, number]> {
    const began = performance.now();
    const child = spawn('rg', ['--no-config', '--ignore-case', '--count', '--regexp', pattern, vault.root]);
    let lines = '';
    child.stdout.setEncoding('utf8').on('data', (text: string) => (lines += text));
    await once(child, 'close');
    return [performance.now() - began, lines.split('\n').length - 1];
  }
  async function search(app: Wire, query: string, regex: boolean): Promise<number> {
    const answer = await app.request('tools/call', { name: 'Obsidian_searchNotes', arguments: { query, regex } });
    return (toolJson(answer) as { total: number }).total;
  }
  /** The pause lets the turn before this one end. */
  const theirs = (pattern: string) => () => sleep(100).then(async () => (await ripgrep(pattern))[0]);

  async function fromLaunch(): Promise<number> {
    await sleep(100);
    const began = performance.now();
    const app = launch();
    await app.shakeHands();
    const total = await search(app, RARE, false);
    const elapsed = performance.now() - began;
    await app.end();
    await salver.json('stop');
    expect(total).toBe((await ripgrep(RARE))[1]);
    return elapsed;
  }
  console.log(`The very first answer, for which the index is built: ${figure(await fromLaunch())} ms`);
  const restart = await compare({ ours: fromLaunch, theirs: theirs(RARE) }, { rounds: 11, warmUp: 1, unit: 'ms' });
  const names = { topic: 'vault', beside: 'ripgrep' } as const;
  addRace({ ...names, ...restart, work: `Launch to the first search of ${figure(NOTES)} notes`, target: 1 });

  const app = launch();
  await app.shakeHands();
  for (const [kind, pattern, target] of PATTERNS) {
    const [, notes] = await ripgrep(pattern);
    console.log(`${pattern}: ${kind}, ${notes} notes`);
    async function ours(): Promise<number> {
      await sleep(100);
      const began = performance.now();
      const total = await search(app, pattern, true);
      const elapsed = performance.now() - began;
      expect(total).toBe(notes);
      return elapsed;
    }
    const medians = await compare({ ours, theirs: theirs(pattern) }, { rounds: 11, warmUp: 1, unit: 'ms' });
    if (target) addRace({ ...names, ...medians, work: `Pattern in ${figure(NOTES)} notes, ${kind}`, target });
  }
  await app.end();
});
