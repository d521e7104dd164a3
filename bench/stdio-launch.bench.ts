// From launching a stdio server to holding its tool list: what an AI app waits for at every start.
import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { built } from '../tests/support/programs.ts';
import { expect, test, type Salver } from '../tests/support/salver.ts';
import { Wire } from '../tests/support/wire.ts';
import { compare, verdict } from './measure.ts';

const TARGET_RATIO = 30;
const filesystemServer = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-filesystem/dist/index.js',
);

async function launchToList({ env }: Salver, program: string, args: string[]) {
  const began = performance.now();
  const server = new Wire(spawn(program, args, { env }));
  await server.shakeHands();
  const tools = (await server.request('tools/list')).result?.tools ?? [];
  const milliseconds = performance.now() - began;
  await server.end();
  expect(tools).not.toHaveLength(0);
  return { milliseconds, tools: tools.length };
}

test('launch to tools/list', async ({ salver }) => {
  // With these and the sample data, every server is set up. Listing their tools connects to nothing.
  salver.writeSettings('[mail.inbound]\nsecret = { env = "UNSET" }\n[contacts]\nurl = "http://127.0.0.1:1"\n');
  await salver.json('demo');
  const ours = () => launchToList(salver, built('salver'), ['stdio']);
  const theirs = () => launchToList(salver, process.execPath, [filesystemServer, salver.userHome]);

  const medians = await compare(
    {
      'salver stdio': async () => (await ours()).milliseconds,
      'filesystem server': async () => (await theirs()).milliseconds,
    },
    { rounds: 31, unit: 'ms' },
  );
  const ratio = medians['filesystem server'] / medians['salver stdio'];
  console.log(`  tools listed: ${(await ours()).tools} and ${(await theirs()).tools}`);
  verdict('launch', ratio, TARGET_RATIO);
});
