// The official Python client, in both eras and over both transports.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { installOnce } from '../support/install.ts';
import { expect, targetOf, test, transports } from '../support/mcp.ts';
import { repository, targetFolder } from '../support/programs.ts';

const isWindows = process.platform === 'win32';
const sources = join(repository, 'tests', 'python');
const venv = join(targetFolder(), 'python-client');
const python = join(venv, isWindows ? 'Scripts' : 'bin', 'python');

// In one worker, so that the client is installed once.
test.describe.configure({ mode: 'default' });

test.beforeAll(() => {
  test.setTimeout(600_000);
  installOnce(venv, join(sources, 'requirements.txt'), [
    [isWindows ? 'python' : 'python3', '-m', 'venv', '--clear', venv],
    [python, '-m', 'pip', 'install', '--requirement', 'requirements.txt'],
  ]);
});

for (const transport of transports) {
  for (const [mode, revision] of Object.entries({ legacy: '2025-11-25', auto: '2026-07-28' })) {
    test(`Python speaks ${revision} over ${transport}`, async ({ salver }) => {
      await salver.json('demo');
      const args = [join(sources, 'client.py'), mode, JSON.stringify(await targetOf(salver, { transport }))];
      const { stdout } = await promisify(execFile)(python, args, { env: salver.env });
      expect(JSON.parse(stdout)).toEqual({
        revision,
        tools: expect.arrayContaining(['get_order', 'create_refund_ticket']),
        order: expect.stringMatching(/"customer":"张伟".*"amount":399\.00/),
        missingIsError: true,
        runbookType: 'text/markdown',
        prompt: expect.stringContaining('SO20261027001'),
        completed: ['SO20261027004'],
      });
    });
  }
}
