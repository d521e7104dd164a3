// Who gets in, and what they may do there.
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Status } from '../../ui/src/api/types.ts';
import { expect, test } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';

const ORDER = { orderNo: 'SO20261027001' };
const REFUND = { ...ORDER, reason: 'Arrived cracked' };
const INITIALIZE = JSON.stringify({
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
});

/** Unlike fetch, this can send any Host. */
function send(salver: Salver, route: string, headers: Record<string, string> = {}) {
  const [method, path] = route.split(' ');
  const usual = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
  return new Promise<{ status?: number; body: string }>((resolve, reject) => {
    request(`${salver.address.url}${path}`, { method, headers: { ...usual, ...headers }, agent: false }, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode, body }), reject);
    })
      .on('error', reject)
      .end(method === 'POST' ? INITIALIZE : undefined);
  });
}

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

test('each door takes only its own kind of token', async ({ salver }) => {
  const { token } = await salver.addClient('cursor');
  const { ownerToken } = salver.address;
  const doors = [
    { route: 'POST /mcp', right: token, wrong: ownerToken, advice: 'salver client add' },
    { route: 'POST /mcp/order-admin', right: token, wrong: ownerToken, advice: 'salver client add' },
    { route: 'GET /api/approvals', right: ownerToken, wrong: token, advice: 'salver ui' },
  ];
  for (const { route, right, wrong, advice } of doors) {
    expect(await send(salver, route), route).toEqual({ status: 401, body: expect.stringContaining(advice) });
    expect((await send(salver, route, bearer(`${right}x`))).status, route).toBe(401);
    expect((await send(salver, route, bearer(wrong))).status, route).toBe(401);
    expect((await send(salver, route, bearer(right))).status, route).toBe(200);
  }
});

test('a wrong Origin or Host is refused on every route, even with the right token', async ({ salver }) => {
  const { token } = await salver.addClient('cursor');
  const { ownerToken, url } = salver.address;
  const { port } = new URL(url);
  const routes = { 'POST /mcp': token, 'GET /api/status': ownerToken, 'POST /api/sessions': '', 'GET /': '' };
  const strangers: Record<string, string>[] = [
    { origin: 'http://example.test' },
    { origin: 'http://127.0.0.1:1' },
    { origin: 'null' },
    { host: `example.test:${port}` },
  ];
  for (const [route, key] of Object.entries(routes)) {
    for (const stranger of strangers) {
      const { status } = await send(salver, route, { ...bearer(key), ...stranger });
      expect(status, `${route} ${JSON.stringify(stranger)}`).toBe(403);
    }
  }
  const byName = { ...bearer(token), host: `localhost:${port}`, origin: `http://localhost:${port}` };
  expect((await send(salver, 'POST /mcp', byName)).status).toBe(200);
});

test('a client cannot approve its own request, and revoking it withdraws the request', async ({ salver, connect }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await salver.json('demo');
  const client = await salver.addClient('cursor');
  const { approvalId = '' } = await (
    await connect({ transport: 'http', client })
  ).error('create_refund_ticket', REFUND);

  expect((await send(salver, `POST /api/approvals/${approvalId}/approve`, bearer(client.token))).status).toBe(401);
  await salver.onePending();
  await salver.json('client', 'revoke', 'cursor');
  expect(await salver.json('approvals', 'show', approvalId)).toMatchObject({ state: 'withdrawn' });
  expect((await send(salver, 'POST /mcp', bearer(client.token))).status).toBe(401);
});

test('a sign-in code works once', async ({ salver }) => {
  const { url } = await salver.json<{ url: string }>('ui', '--print-url');
  const code = new URLSearchParams(new URL(url).hash.slice(1)).get('code');
  const signIn = () =>
    fetch(new URL('/api/sessions', url), {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ code }),
    });

  const first = await signIn();
  expect(first.headers.get('set-cookie')).toBeNull();
  const { token } = (await first.json()) as { token: string };
  expect((await send(salver, 'GET /api/status', bearer(token))).status).toBe(200);
  expect((await signIn()).status).toBe(401);
});

test("a client's token is stored nowhere, and the owner's is for the owner alone", async ({ salver, connect }) => {
  const client = await salver.addClient('cursor');
  await (await connect({ transport: 'http', client })).toolNames();

  const files = readdirSync(salver.home, { recursive: true, encoding: 'utf8' })
    .map((name) => join(salver.home, name))
    .filter((path) => statSync(path).isFile());
  expect(files).toContain(join(salver.home, 'data', 'salver.db'));
  expect(files.filter((path) => readFileSync(path).includes(client.token))).toEqual([]);
  expect(JSON.stringify(await salver.json('client', 'list'))).not.toContain(client.token);
  expect(statSync(join(salver.home, 'run', 'host.json')).mode & 0o077).toBe(0);
});

test('hand edits to the settings need no restart, and a broken file changes nothing', async ({ salver, connect }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await salver.json('demo');
  const app = await connect();
  const lookUp = async () => (await app.call('get_order', ORDER)).text;

  salver.writeSettings('[policy]\nget_order = "deny"');
  await expect.poll(lookUp).toContain('denied_by_policy');
  expect(await app.toolNames()).not.toContain('get_order');

  salver.writeSettings('[policy]\nget_order = allow');
  await expect.poll(async () => (await salver.json<Status>('status')).problems.join()).toContain('line 3');
  expect(await lookUp()).toContain('denied_by_policy');
  await salver.json('stop');
  await salver.start();
  expect(await lookUp()).toContain('denied_by_policy');

  salver.writeSettings('paused = true');
  await expect.poll(lookUp).toContain('"paused"');
  expect(await salver.json('call', 'get_order', JSON.stringify(ORDER))).toMatchObject(ORDER);

  await salver.json('stop');
  salver.writeSettings('[policy]\ncreate_refund_ticket = "allow"');
  expect(await lookUp()).toContain('PAID');
  expect(await app.json('create_refund_ticket', REFUND)).toMatchObject({ orderStatus: 'REFUNDING' });
});

test('settings that were never good pause Salver, and a misspelt section is named', async ({ salver, connect }) => {
  salver.writeSettings('[policy]\nget_order = "Deny"');
  await once(salver.spawn(['serve', '--port', '0']).stdout, 'data');
  const app = await connect();
  expect((await app.error('list_refund_tickets')).code).toBe('paused');

  salver.writeSettings('[polcy]\nget_order = "deny"');
  await expect
    .poll(async () => (await salver.run(['status'])).stdout)
    .toContain('no setting polcy. Did you mean policy?');
  await app.json('list_refund_tickets');
});
