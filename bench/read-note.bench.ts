// Reading a small note over stdio. Salver journals each call, and the filesystem server keeps no log.
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallSummary } from '../ui/src/api/types.ts';
import { expect, test } from '../tests/support/vault.ts';
import { Wire } from '../tests/support/wire.ts';
import { compare } from './measure.ts';
import { filesystemServer } from './peers.ts';
import { addRace } from './rows.ts';
import { madeUp } from './vault.ts';

/** Node.js takes a few hundred calls to compile the other server's code. */
const [WARM_UP, ROUNDS] = [300, 401];

test('reading a small note', async ({ salver, vault, relay }) => {
  const text = madeUp().words(200);
  vault.write({ 'Note.md': text });
  const { command, args } = filesystemServer(vault.root);
  const [app, peer] = [relay(), new Wire(spawn(command, args, { env: salver.env }))];
  await Promise.all([app.shakeHands(), peer.shakeHands()]);

  const read = (server: Wire, name: string, args: Record<string, string>) => async () => {
    // So that neither is timed while the other still works, and no limit on calls a second is reached.
    await sleep(10);
    const began = performance.now();
    const { result } = await server.request('tools/call', { name, arguments: args });
    const elapsed = performance.now() - began;
    // Not `expect`, which wakes Playwright's other process.
    if (!result?.content?.[0]?.text.includes(text)) throw new Error(`${name} gave ${JSON.stringify(result)}`);
    return elapsed;
  };
  const medians = await compare(
    {
      ours: read(app, 'Obsidian_readTextFile', { vaultSubPath: 'Note.md' }),
      theirs: read(peer, 'read_text_file', { path: vault.path('Note.md') }),
    },
    { rounds: ROUNDS, warmUp: WARM_UP, unit: 'ms' },
  ).finally(() => peer.end());

  expect(await salver.api<CallSummary[]>('GET', '/calls?limit=1000')).toHaveLength(WARM_UP + ROUNDS);
  const work = 'Reading a small note over stdio, journalled';
  addRace({ ...medians, topic: 'read', work, beside: 'the filesystem server', target: 1 });
});
