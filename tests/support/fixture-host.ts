// The real host with a test-only module beside the built-in ones.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { built } from './programs.ts';
import type { Salver } from './salver.ts';

/** It takes the Salver's home, and is stopped with it like any host. */
export async function startFixtureHost(salver: Salver, module: 'fixture' | 'notice-board' = 'fixture'): Promise<void> {
  const host = spawn(built('salver-fixture-host'), [module], { env: salver.env, stdio: ['ignore', 'pipe', 'ignore'] });
  const ready = await Promise.race([once(host.stdout, 'data'), once(host, 'exit').then(() => undefined)]);
  if (!ready) throw new Error(`The fixture host ended with ${host.exitCode} before it was ready.`);
}
