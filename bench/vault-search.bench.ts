// Searching 10,000 notes through the official client over stdio, beside mcpvault.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { installOnce } from '../tests/support/install.ts';
import { connectTo, expect, test, type Connection } from '../tests/support/mcp.ts';
import { repository } from '../tests/support/programs.ts';
import { Vault } from '../tests/support/vault.ts';
import { compare, residentMiB, timedAnswer, verdict } from './measure.ts';
import { COMMON, RARE, writeVault } from './vault.ts';

const NOTES = 10_000;
const TARGET_RATIO = 300;
const TARGET_MIB = 60;
const peers = join(repository, 'bench', 'peers');

function search(app: () => Connection | Promise<Connection>, query: string): Promise<number> {
  return timedAnswer(
    async () => (await app()).call('Obsidian_searchNotes', { query }),
    (answer) => {
      const { items, total } = answer as { items: unknown[]; total: number };
      expect(items).toHaveLength(10);
      expect(total).toBeGreaterThanOrEqual(query === RARE ? NOTES / 1000 : NOTES * 0.9);
    },
  );
}

test('vault search', async ({ salver, connect }) => {
  installOnce(join(peers, 'node_modules'), join(peers, 'package-lock.json'), [['npm', 'ci', '--ignore-scripts']]);
  const vault = new Vault(salver);
  await (await connect()).json('Obsidian_searchNotes', { query: RARE });
  const withoutIndex = process.platform === 'linux' ? residentMiB(salver.address.pid) : NaN;
  await salver.json('stop');
  console.log(`${NOTES} notes, ${(writeVault(vault.root, NOTES) / 1e6).toFixed(1)} MB`);

  const server = join(peers, 'node_modules', '@bitbonsai', 'mcpvault', 'dist', 'server.js');
  const peer = await connectTo({ command: process.execPath, args: [server, vault.root], env: salver.env });
  const theirs = (query: string) => () =>
    timedAnswer(
      () => peer.call('search_notes', { query, limit: 10 }),
      (answer) => expect(answer).toHaveLength(10),
    );

  const cold = await compare(
    {
      'salver, from launch to first answer': async () => {
        const elapsed = await search(connect, COMMON);
        await salver.json('stop');
        return elapsed;
      },
      'mcpvault, one search': theirs(COMMON),
    },
    { rounds: 7, unit: 'ms' },
  );
  verdict('cold', cold['mcpvault, one search'] / cold['salver, from launch to first answer'], 1);

  const app = await connect();
  // This waits for the index.
  await app.json('Obsidian_findNotesByProperty', { property: 'none' });
  for (const query of [RARE, COMMON]) {
    const ours = () => search(() => app, query);
    const warm = await compare(
      // The pause lets the other program's garbage collection end.
      { [`salver "${query}"`]: () => sleep(300).then(ours), [`mcpvault "${query}"`]: theirs(query) },
      { rounds: 21, unit: 'ms' },
    );
    verdict(`warm "${query}"`, Number(warm[`mcpvault "${query}"`]) / Number(warm[`salver "${query}"`]), TARGET_RATIO);
  }
  if (process.platform === 'linux') {
    const added = residentMiB(salver.address.pid) - withoutIndex;
    console.log(
      `  the index adds ${added.toFixed(1)} MiB: the target of ${TARGET_MIB} is ${added < TARGET_MIB ? 'met' : 'MISSED'}`,
    );
  }
  await peer.close();
});
