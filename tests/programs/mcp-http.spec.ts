// What is particular to Streamable HTTP: tokens, sessions and connections that break.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, refund, test, withdrawn } from '../support/mcp.ts';
import { repository } from '../support/programs.ts';
import { Endpoint, message, stateless, toolJson, type Message } from '../support/wire.ts';

const list = message('tools/list', {}, 1);

test('the curl calls in docs/mcp.md work as they are written', async ({ salver }) => {
  test.skip(process.platform === 'win32', 'They are written for a POSIX shell.');
  await salver.json('demo');
  const { url, token } = await salver.addClient('curl');
  const page = readFileSync(join(repository, 'docs', 'mcp.md'), 'utf8');
  const scripts = [...page.matchAll(/```sh\n(.*?)```/gs)].flatMap(([, script = '']) =>
    script.includes('curl -') ? [script] : [],
  );
  const env = { ...salver.env, URL: url, TOKEN: token };
  const { stdout } = await promisify(execFile)('sh', ['-ec', scripts.join('')], { env, cwd: salver.scratch });

  const answers = [...stdout.matchAll(/^(?:data: )?(\{.*)$/gm)].map(([, json = '']) => JSON.parse(json) as Message);
  const [initialized, listed, called, calledStateless] = answers;
  expect(answers).toHaveLength(4);
  expect(initialized?.result).toMatchObject({ protocolVersion: '2025-11-25', serverInfo: { name: 'salver' } });
  expect(listed?.result?.tools?.map((tool) => tool.name)).toContain('get_order');
  expect([called, calledStateless].map(toolJson)).toMatchObject([{ customer: '张伟' }, { customer: '张伟' }]);
});

test('a session works only with the credential and on the route that opened it', async ({ salver }) => {
  const [own, other] = [await salver.addClient('own'), await salver.addClient('other')];
  const session = new Endpoint(own);
  await session.shakeHands();
  const statusWith = async (changed: { token: string } | { url: string }) =>
    (await new Endpoint({ ...own, ...changed }, session.headers).post(list)).status;

  expect(await statusWith({ token: '' })).toBe(401);
  expect(await statusWith({ token: other.token })).toBe(404);
  expect(await statusWith({ url: `${own.url}/order-admin` })).toBe(404);
  expect(await statusWith({ token: own.token })).toBe(200);
});

test('revoking a client ends its session, its stream and its held call', async ({ salver }) => {
  await salver.json('demo');
  const session = new Endpoint(await salver.addClient('app'));
  await session.shakeHands();
  const stream = await fetch(session.url, { headers: session.headers });
  expect(stream.status).toBe(200);
  const held = session.request('tools/call', { name: 'create_refund_ticket', arguments: refund });
  await salver.onePending();

  await salver.json('client', 'revoke', 'app');
  expect(toolJson(await held)).toMatchObject({ code: 'withdrawn' });
  expect((await session.post(list)).status).toBe(401);
  // This returns only when the host ends the stream.
  await stream.text();
});

test('a route to a server that is unknown or not granted says so', async ({ salver }) => {
  const client = await salver.addClient('app');
  const refusal = async (server: string) => {
    const response = await new Endpoint({ ...client, url: `${client.url}/${server}` }).post(list);
    return [response.status, await response.text()];
  };
  expect(await refusal('order-admn')).toEqual([404, expect.stringMatching(/no server order-admn.*order-admin/)]);
  await salver.api('PUT', '/clients/app/grant', { servers: [], triggers: [] });
  expect(await refusal('order-admin')).toEqual([403, expect.stringContaining('under Connections')]);
});

for (const era of ['session', 'stateless']) {
  test(`a ${era} caller whose connection breaks withdraws its request`, async ({ salver }) => {
    await salver.json('demo');
    const app = new Endpoint(await salver.addClient('app'));
    if (era === 'session') await app.shakeHands();
    const call = { name: 'create_refund_ticket', arguments: refund };
    const hangUp = new AbortController();
    const sent = app.post(message('tools/call', era === 'session' ? call : stateless(call), 1), hangUp.signal);
    const answer = sent.then((response) => response.text());
    const request = await salver.onePending();

    hangUp.abort();
    await expect(answer).rejects.toThrow(/abort/);
    await withdrawn(salver, request);
  });
}
