// What is particular to `salver stdio`: starting a host, outliving one, and input that is not an app's.
import { mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { CallSummary } from '../../ui/src/api/types.ts';
import { startFixtureHost } from '../support/fixture-host.ts';
import { expect, refund, test, withdrawn } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { greeting, message, stateless, toolJson, type Message } from '../support/wire.ts';

const search = { name: 'search_orders', arguments: { customer: '' } };
const ask = { name: 'create_refund_ticket', arguments: refund };
const handshake = [message('initialize', greeting(), 0), message('notifications/initialized')];
const TOOLS_CHANGED = 'notifications/tools/list_changed';

/** Pipes all the lines in at once, as a script does. Every line that comes out must be JSON-RPC. */
async function piped(salver: Salver, lines: (Message | string)[], separator = '\n'): Promise<Message[]> {
  const input = lines.map((line) => (typeof line === 'string' ? line : JSON.stringify(line))).join(separator);
  const { code, stdout, stderr } = await salver.run(['stdio'], input);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  const answers = stdout.split(/(?<=\n)/).map((line) => JSON.parse(line) as Message);
  expect(answers.filter((answer) => answer.jsonrpc !== '2.0')).toEqual([]);
  return answers;
}

const answerTo = (answers: Message[], id: Message['id']) => answers.find((answer) => answer.id === id);

test('a piped script starts a host, is answered in full, and leaves the host running', async ({ salver }) => {
  const answers = await piped(salver, [...handshake, message('tools/list', {}, 1), message('tools/call', search, 'b')]);
  expect(answers.map((answer) => answer.id).sort()).toEqual([0, 1, 'b']);
  expect(toolJson(answerTo(answers, 'b'))).toMatchObject({ total: 0 });
  expect((await salver.run(['status'])).code).toBe(0);
  if (process.platform !== 'win32') expect(statSync(join(salver.home, 'run', 'mcp.sock')).mode & 0o777).toBe(0o600);
});

test('a script saved on Windows, with a BOM and blank lines, is answered the same', async ({ salver }) => {
  const lines = [...handshake, message('tools/call', search, 1)].map((line) => JSON.stringify(line));
  const clean = await piped(salver, lines);
  expect(await piped(salver, [`\uFEFF${lines[0]}`, '', ...lines.slice(1), ' ', ''], '\r\n')).toEqual(clean);
});

test('a line that is not a request gets an error, and the next is served', async ({ salver }) => {
  const answers = await piped(salver, [
    ...handshake,
    'hello',
    JSON.stringify([message('ping', {}, 1)]),
    '{"id": 2, "method": "ping"}',
    '{"jsonrpc": "2.0", "id": 3, "method": "ping", "params": []}',
    message('tools/lst', {}, 4),
    message('tools/call', { arguments: {} }, 5),
    message('tools/call', { ...search, arguments: 'all' }, 6),
    message('tools/call', { ...search, _meta: 7 }, 7),
    message('tools/call', { ...search, arguments: { customer: 'x'.repeat(16 << 20) } }, 8),
    message('notifications/unheard_of'),
    message('tools/call', search, 9),
  ]);
  const codes = answers.flatMap(({ id, error }) => (error ? [`${id} ${error.code}`] : []));
  expect(codes.sort()).toEqual([
    ...['2 -32600', '3 -32600', '4 -32601', '5 -32602', '6 -32602', '7 -32600', '8 -32600'],
    ...['null -32600', 'null -32700'],
  ]);
  expect(JSON.stringify(answerTo(answers, 5)?.error)).toContain('missing field `name`');
  expect(toolJson(answerTo(answers, 9))).toMatchObject({ total: 0 });
});

test('a request before any handshake is told what is missing, and the handshake still works', async ({ salver }) => {
  await salver.start();
  const early = [message('notifications/initialized'), message('tools/list', {}, 1), message('tools/call', search, 2)];
  const answers = await piped(salver, [...early, ...handshake, message('tools/call', search, 3)]);
  for (const id of [1, 2]) expect(answerTo(answers, id)?.error?.message).toContain('protocolVersion');
  expect(toolJson(answerTo(answers, 3))).toMatchObject({ total: 0 });
});

test('an unknown client or server is refused on standard error, with the nearest name', async ({ salver }) => {
  await salver.addClient('cursor');
  for (const [flag, wrong, right] of [
    ['--client', 'cursr', 'cursor'],
    ['--server', 'order-admn', 'order-admin'],
  ] as const) {
    expect(await salver.run(['stdio', flag, wrong])).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(right),
    });
  }
});

test('a client that is revoked while its relay runs can do nothing more', async ({ salver, relay }) => {
  await salver.addClient('app');
  const app = relay('--client', 'app');
  await app.shakeHands();
  await salver.json('client', 'revoke', 'app');
  await expect.poll(() => app.heard(TOOLS_CHANGED)).toBe(1);
  expect((await app.request('tools/list')).result?.tools).toEqual([]);
  expect(toolJson(await app.request('tools/call', search))).toMatchObject({ code: 'unauthorized' });
});

test('twenty relays at once start one host', async ({ salver, relay }) => {
  const apps = Array.from({ length: 20 }, () => relay());
  await Promise.all(apps.map((app) => app.shakeHands()));
  for (const app of apps) expect(toolJson(await app.request('tools/call', search))).toMatchObject({ total: 0 });
  expect(await salver.api('GET', '/calls')).toHaveLength(20);
  expect(readFileSync(join(salver.home, 'run', 'host.log'), 'utf8').match(/serving /g)).toHaveLength(1);
});

test('a home whose path is too long for a socket address works', async ({ salver, relay }) => {
  const parent = join(salver.scratch, 'a long folder name, 很长'.repeat(6));
  mkdirSync(parent);
  renameSync(salver.home, (salver.env.SALVER_HOME = join(parent, 'home')));
  try {
    expect(toolJson(await relay().request('tools/call', stateless(search)))).toMatchObject({ total: 0 });
  } finally {
    await salver.run(['stop']);
  }
});

for (const how of ['its input ends', 'it is killed']) {
  test(`a relay withdraws its held request when ${how}`, async ({ salver, relay }) => {
    await salver.json('demo');
    const app = relay();
    await app.shakeHands();
    app.send(message('tools/call', ask, 'held'));
    const request = await salver.onePending();
    if (how === 'it is killed') {
      app.child.kill('SIGKILL');
    } else {
      expect(await app.end()).toBe(0);
      expect(toolJson(answerTo(app.received, 'held'))).toMatchObject({ code: 'cancelled' });
    }
    await withdrawn(salver, request);
  });
}

test('after a stop, a ping starts nothing, and a request starts a host with no new handshake', async ({
  salver,
  relay,
}) => {
  const app = relay();
  await app.shakeHands();
  await salver.run(['stop']);
  expect((await app.request('ping')).result).toEqual({});
  expect((await salver.run(['status'])).stderr).toContain('not running');

  expect(toolJson(await app.request('tools/call', search))).toMatchObject({ total: 0 });
  expect(app.received.filter((received) => received.result?.serverInfo)).toHaveLength(1);
});

for (const era of ['session', 'subscription']) {
  test(`a ${era} hears of changes from the next host`, async ({ salver, relay }) => {
    const app = relay();
    const acknowledged = () => app.heard('notifications/subscriptions/acknowledged');
    if (era === 'session') {
      await app.shakeHands();
    } else {
      app.send(message('subscriptions/listen', stateless({ notifications: { toolsListChanged: true } }), 'news'));
      await expect.poll(acknowledged).toBe(1);
    }
    await salver.run(['stop']);
    await salver.start();
    // The lists may have changed while no host ran.
    await expect.poll(() => app.heard(TOOLS_CHANGED)).toBe(1);
    await salver.api('PUT', '/tools/get_order/policy', { policy: 'deny' });
    await expect.poll(() => app.heard(TOOLS_CHANGED)).toBe(2);
    expect([acknowledged(), answerTo(app.received, 'news')]).toEqual([era === 'session' ? 0 : 1, undefined]);
    expect(await app.end()).toBe(0);
  });
}

test('a call in flight when the host dies fails, and is not sent again', async ({ salver, relay }) => {
  await startFixtureHost(salver);
  const app = relay();
  await app.shakeHands();
  const calls = async () => (await salver.api<CallSummary[]>('GET', '/calls')).map((call) => call.tool);
  const waiting = app.request('tools/call', { name: 'test_wait', arguments: { until: join(salver.scratch, 'never') } });
  await expect.poll(calls).toEqual(['test_wait']);

  await salver.crash();
  expect(toolJson(await waiting)).toMatchObject({ code: 'outcome_unknown', retryable: false });
  expect(toolJson(await app.request('tools/call', search))).toMatchObject({ total: 0 });
  expect(await calls()).toEqual(['search_orders', 'test_wait']);
});

test('a host that cannot start fails the request with the cause, and the next one tries again', async ({
  salver,
  relay,
}) => {
  const database = join(salver.home, 'data', 'salver.db');
  mkdirSync(database, { recursive: true });
  const app = relay();
  expect((await app.request('tools/list', stateless())).error?.message).toContain('did not start');
  renameSync(database, join(salver.scratch, 'moved'));
  expect((await app.request('tools/list', stateless())).result?.tools).not.toHaveLength(0);
});
