// The official Python client, in both eras and over both transports.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, targetOf, test, transports } from '../support/mcp.ts';
import { installPython, python, sources } from '../support/python.ts';

test.beforeAll(installPython);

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
