// Searching 10,000 notes through the official client over stdio, beside mcpvault.
import { setTimeout as sleep } from 'node:timers/promises';
import { connectTo, expect, test, type Connection } from '../tests/support/mcp.ts';
import { Vault } from '../tests/support/vault.ts';
import { compare, figure, scaled, timedAnswer } from './measure.ts';
import { mcpvault } from './peers.ts';
import { residentMiB } from './processes.ts';
import { addRace, addRow } from './rows.ts';
import { COMMON, madeUp, RARE, writeVault } from './vault.ts';

const NOTES = Math.max(1000, scaled(10_000));
const TYPO = 'zyxqoukka';
const TARGET_RATIO = 300;
const TARGET_MS = 5;
const TARGET_MIB = 60;

function search(app: () => Connection | Promise<Connection>, query: string): Promise<number> {
  return timedAnswer(
    async () => (await app()).call('Obsidian_searchNotes', { query }),
    (answer) => {
      const { items, total } = answer as { items: unknown[]; total: number };
      expect(items).toHaveLength(Math.min(10, total));
      expect(total).toBeGreaterThanOrEqual([RARE, TYPO].includes(query) ? Math.floor(NOTES / 1000) : NOTES * 0.9);
    },
  );
}

test('vault search', async ({ salver, connect }) => {
  const vault = new Vault(salver);
  await (await connect()).json('Obsidian_searchNotes', { query: RARE });
  const withoutIndex = process.platform === 'linux' ? residentMiB(salver.address.pid) : NaN;
  await salver.json('stop');
  console.log(`${NOTES} notes, ${(writeVault(vault.root, NOTES) / 1e6).toFixed(1)} MB`);

  const peer = await connectTo({ ...mcpvault(vault.root), env: salver.env });
  const theirs = (query: string) => () =>
    timedAnswer(
      () => peer.call('search_notes', { query, limit: 10 }),
      (answer) => expect(answer).toHaveLength(query === RARE ? Math.min(10, Math.round(NOTES / 1000)) : 10),
    );

  // This builds the index, which the next start loads.
  await search(connect, COMMON).finally(() => salver.json('stop'));
  const app = await connect();
  // This waits for the index.
  await app.json('Obsidian_findNotesByProperty', { property: 'none' });
  for (const [kind, query] of Object.entries({ 'a rare word': RARE, 'two common words': COMMON })) {
    // The pause lets the other program's garbage collection end.
    const ours = () => sleep(300).then(() => search(() => app, query));
    const medians = await compare({ ours, theirs: theirs(query) }, { rounds: 5, warmUp: 1, unit: 'ms' });
    const work = `Search in ${figure(NOTES)} notes, ${kind}`;
    addRace({ ...medians, topic: 'vault', work, beside: 'mcpvault', target: TARGET_RATIO });
  }
  const ask = (query: string) => () => sleep(20).then(() => search(() => app, query));
  const question = `What is the ${madeUp().words(6)} meeting?`;
  const kinds = { rare: ask(RARE), common: ask(COMMON), typo: ask(TYPO), question: ask(question) };
  const { rare, common } = await compare(kinds, { rounds: 41, unit: 'ms' });
  const slower = Math.max(rare, common);
  const work = `Search in ${figure(NOTES)} notes, the slower of those two, 41 rounds`;
  const figures = { ours: `${figure(slower)} ms`, target: `under ${TARGET_MS} ms`, isMet: slower < TARGET_MS };
  addRow({ topic: 'vault', work, beside: '', theirs: '', ratio: '', ...figures });
  if (process.platform === 'linux') {
    const added = residentMiB(salver.address.pid) - withoutIndex;
    console.log(
      `  the index adds ${added.toFixed(1)} MiB: the target of ${TARGET_MIB} is ${added < TARGET_MIB ? 'met' : 'MISSED'}`,
    );
  }
  await peer.close();
});
