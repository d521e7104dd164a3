// From launching a stdio server to holding its tool list: what an AI app waits for at every start.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Launch } from '../tests/support/hosted.ts';
import { built } from '../tests/support/programs.ts';
import { Wire } from '../tests/support/wire.ts';
import { expect, test } from './everything.ts';
import { compare, timed } from './measure.ts';
import { filesystemServer } from './peers.ts';
import { addRace } from './rows.ts';

test('launch to tools/list', async ({ salver, everything }) => {
  const tools = new Set<number>();
  async function launchToList({ command, args }: Launch): Promise<number> {
    // The pause lets the turn before this one end.
    await sleep(100);
    const began = performance.now();
    const server = new Wire(spawn(command, args, { env: salver.env }));
    await server.shakeHands();
    const listed = (await server.request('tools/list')).result?.tools ?? [];
    const elapsed = performance.now() - began;
    await server.end();
    expect(listed).not.toHaveLength(0);
    tools.add(listed.length);
    return elapsed;
  }
  const ours = () => launchToList({ command: built('salver'), args: ['stdio'] });
  const theirs = () => launchToList(filesystemServer(everything.vault.root));
  const names = { topic: 'launch', beside: 'the filesystem server' } as const;

  // What any program costs: it is launched, and gives back a line.
  async function cat(): Promise<number> {
    await sleep(100);
    return timed(() => {
      const child = spawn('cat', { env: salver.env });
      child.stdin.end('{}\n');
      return once(child.stdout, 'data');
    });
  }

  const warm = await compare({ ours, theirs, cat }, { rounds: 21, unit: 'ms' });
  addRace({ ...names, ...warm, work: 'Launch to `tools/list`, host running', target: 30 });

  await salver.json('stop');
  const cold = await compare(
    { ours: () => ours().finally(() => salver.json('stop')), theirs },
    { rounds: 15, warmUp: 1, unit: 'ms' },
  );
  addRace({ ...names, ...cold, work: 'Launch to `tools/list`, host not running', target: 4 });

  // One count for each program: a host that has only just started must list every tool too.
  expect(tools.size).toBe(2);
  console.log(`  tools listed: ${[...tools].join(' and ')}`);
});
