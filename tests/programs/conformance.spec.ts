// The official conformance suite, against the real host and gate. tests/conformance has each revision's baseline.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import type { CallSummary, IssuedClient } from '../../ui/src/api/types.ts';
import { startFixtureHost } from '../support/fixture-host.ts';
import { installOnce } from '../support/install.ts';
import { repository } from '../support/programs.ts';
import { expect, test } from '../support/salver.ts';

const folder = join(repository, 'tests', 'conformance');
const modules = join(folder, 'node_modules');
const suite = join(modules, '@modelcontextprotocol', 'conformance', 'dist', 'index.js');

// In one worker, so that the suite is installed once.
test.describe.configure({ mode: 'default', timeout: 300_000 });

test.beforeAll(() => {
  test.setTimeout(600_000);
  installOnce(modules, join(folder, 'package-lock.json'), [['npm', 'ci', '--ignore-scripts', '--no-audit']]);
});

/** The suite cannot send a token, so this adds one. All else passes as it is, Host and Origin too. */
async function withToken({ url, token }: IssuedClient): Promise<Server> {
  const proxy = createServer((incoming, outgoing) => {
    const headers = { ...incoming.headers, authorization: `Bearer ${token}` };
    const onward = request(url, { method: incoming.method, headers, agent: false }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
      pipeline(answer, outgoing, () => undefined);
    });
    outgoing.on('close', () => onward.destroy());
    incoming.pipe(onward).on('error', () => outgoing.destroy());
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  return proxy;
}

for (const revision of ['2025-11-25', '2026-07-28']) {
  test(`the conformance suite passes for ${revision}`, async ({ salver }) => {
    await startFixtureHost(salver);
    const proxy = await withToken(await salver.addClient('conformance'));
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`;
    const options = ['--url', url, '--requirements', revision, '--expected-failures', join(folder, `${revision}.yml`)];
    const node = ['--import', pathToFileURL(join(folder, 'node20.js')).href, suite, 'server', ...options];
    const run = spawn(process.execPath, node, { env: salver.env, cwd: salver.scratch });
    const [stdout, stderr] = await Promise.all([text(run.stdout), text(run.stderr), once(run, 'close')]);
    proxy.close().closeAllConnections();
    await test.info().attach('report', { body: stdout });
    expect(run.exitCode, stdout + stderr).toBe(0);

    // Some scenarios pass on any answer, even that there is no such tool.
    const calls = await salver.api<CallSummary[]>('GET', '/calls?limit=1000');
    expect(calls.map(({ tool, status }) => `${tool} ${status}`)).toEqual(
      expect.arrayContaining(['test_simple_text ok', 'test_tool_with_progress ok', 'test_simple_prompt ok']),
    );
    expect(calls.find(({ tool }) => tool === 'test_error_handling')).toMatchObject({ server: 'fixture' });
  });
}
