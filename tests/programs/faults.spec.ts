// What goes wrong around a host. Broken settings are in access.spec.ts, a missing keychain in secrets.spec.ts, and a
// rush of relays in mcp-stdio.spec.ts.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect as connectSocket, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import type { Approval, CallDetail, CallSummary, Status, Ticket } from '../../ui/src/api/types.ts';
import { listen } from '../support/daemon.ts';
import { databaseOf, query } from '../support/database.ts';
import { temporaryFiles, test } from '../support/disk.ts';
import { startFixtureHost } from '../support/fixture-host.ts';
import { account, approved, expect, NO_HOLD } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { serveScript } from '../support/service.ts';
import { Vault } from '../support/vault.ts';
import { Endpoint, message, stateless, type Message } from '../support/wire.ts';

const FULL = /disk is full|no space left/i;
const APPEND = 'Obsidian_appendToFile';
const more = { vaultSubPath: 'Note.md', content: 'More\n' };

const stateOf = async (salver: Salver, id = '') => (await salver.api<Approval>('GET', `/approvals/${id}`)).state;
const tickets = (salver: Salver) => salver.json<Ticket[]>('orders', 'tickets');

test("a vault's full disk is named and changes no note, and edits work once there is room", async ({
  salver,
  smallDisk,
  connect,
}) => {
  const vault = new Vault(salver);
  const disk = smallDisk(vault.root);
  vault.write({ 'Note.md': 'First\n' });
  const app = await connect();
  disk.fill();

  expect((await app.error(APPEND, more)).message).toMatch(FULL);
  expect((await app.error(APPEND, { ...more, vaultSubPath: 'New/Note.md' })).message).toMatch(FULL);
  const overwrite = await approved(salver, app, 'Obsidian_writeTextFile', more);
  expect(overwrite).toMatchObject({ state: 'failed', error: { message: expect.stringMatching(FULL) } });
  expect.soft(overwrite.error?.retryable, 'otherwise a repeat is answered with this failure').toBe(true);
  expect([vault.text('Note.md'), existsSync(vault.path('New')), temporaryFiles(vault.root)]).toEqual([
    'First\n',
    false,
    [],
  ]);

  disk.free();
  await app.json(APPEND, more);
  expect(vault.text('Note.md')).toBe('First\nMore\n');
  const fresh = await salver.api<Approval>('POST', `/approvals/${overwrite.id}/refresh`);
  expect(fresh.id).not.toBe(overwrite.id);
  await salver.json('approvals', 'approve', fresh.id);
  expect(vault.text('Note.md')).toBe('More\n');
});

test("on a home's full disk reads go on, no change is made unrecorded, and nothing is lost", async ({
  salver,
  smallDisk,
  connect,
}) => {
  const disk = smallDisk(salver.home);
  const vault = new Vault(salver).write({ 'Note.md': 'First\n' });
  await salver.start();
  await salver.api('POST', '/demo/orders');
  const app = await connect();
  const { approvalId = '' } = await app.error('create_refund_ticket', refund);
  const [settings, before] = [readFileSync(`${salver.home}/salver.toml`), await tickets(salver)];
  disk.fill();

  expect(await app.json('get_order', { orderNo: refund.orderNo })).toMatchObject({ status: 'PAID' });
  // The caller's message must name the cause, since Activity cannot record it.
  for (const [tool, args] of Object.entries({ [APPEND]: more, export_orders: {} }))
    expect.soft((await app.error(tool, args)).message, tool).toMatch(FULL);
  for (const command of [
    ['approvals', 'approve', approvalId],
    ['secret', 'set', 'key'],
    ['client', 'add', 'app'],
  ]) {
    expect(await salver.run(command, 'value')).toMatchObject({ code: 1, stderr: expect.stringMatching(FULL) });
  }
  await expect(salver.api('PUT', '/tools/get_order/policy', { policy: 'deny' })).rejects.toThrow(FULL);
  expect(readFileSync(`${salver.home}/salver.toml`)).toEqual(settings);
  expect([vault.text('Note.md'), await tickets(salver), temporaryFiles(salver.home)]).toEqual(['First\n', before, []]);
  expect(await stateOf(salver, approvalId)).toBe('pending');

  disk.free();
  await app.json(APPEND, more);
  await salver.json('approvals', 'approve', approvalId);
  await salver.crash();
  expect([vault.text('Note.md'), (await tickets(salver)).length]).toEqual(['First\nMore\n', before.length + 1]);
  expect(query(salver, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
});

test('a host that cannot start on a full disk says so, and starts once there is room', async ({
  salver,
  smallDisk,
}) => {
  const disk = smallDisk(salver.home);
  salver.writeSettings('');
  disk.fill();
  expect(await salver.run(['serve'])).toMatchObject({ code: 1, stderr: expect.stringMatching(FULL) });
  // A detached host reports through its log, which is on the same disk.
  expect.soft(await salver.run(['tools'])).toMatchObject({ code: 1, stderr: expect.stringMatching(FULL) });
  disk.free();
  expect(await salver.json('orders', 'list')).toEqual([]);
});

test('a mail that goes out as the disk fills is sent once, and is recorded once there is room', async ({
  salver,
  dovecot,
  smallDisk,
  connect,
}) => {
  const disk = smallDisk(salver.home);
  let sent = 0;
  const url = await serveScript(() => {
    sent++;
    disk.fill();
    return [202, {}];
  });
  salver.env.KEY = 'key';
  salver.writeSettings(NO_HOLD + account(dovecot, `sendgrid = { api_key = { env = "KEY" }, base_url = "${url}" }`));
  const [app, mail] = [await connect(), { to: ['ann@example.test'], subject: 'Tea', body: 'Tea?' }];
  const { id } = await approved(salver, app, 'Email_sendMessage', mail);

  disk.free();
  await expect.poll(() => stateOf(salver, id)).toBe('applied');
  expect(await app.json('Email_sendMessage', mail)).toMatchObject({ replayed: true });
  expect(sent).toBe(1);
});

test('when the port in the settings is taken, the host serves on another and says so', async ({ salver, connect }) => {
  const squatter = createServer((socket) => socket.destroy());
  const port = await listen(squatter);
  await salver.start();
  await salver.api('PATCH', '/settings', { port });
  for (const when of ['while it runs', 'at its start']) {
    const problems = async () => (await salver.json<Status>('status')).problems.join();
    await expect.poll(problems, { message: when }).toContain(`Port ${port} cannot be used`);
    expect(await problems()).toContain(salver.address.url);
    expect(await (await connect()).json('list_refund_tickets')).toMatchObject({ total: 0 });
    await salver.json('stop');
    await salver.start();
  }

  await salver.json('stop');
  await once(squatter.close(), 'close');
  await salver.start();
  expect(await salver.json('status')).toMatchObject({ url: `http://127.0.0.1:${port}`, problems: [] });
});

test('a tool that panics fails its own call, on a connection that goes on', async ({ salver, connect }) => {
  await startFixtureHost(salver);
  const { pid } = salver.address;
  for (const transport of ['stdio', 'http'] as const) {
    const app = await connect({ transport });
    const error = await app.error('test_panic');
    expect(error.code).toBe('internal');
    expect(JSON.stringify(error)).not.toContain('/private/path');
    const [call] = await salver.json<CallSummary[]>('log');
    expect((await salver.api<CallDetail>('GET', `/calls/${call?.id}`)).error?.detail).toMatch(
      /panicked.*\/private\/path/,
    );
    expect(await app.call('test_simple_text')).toEqual({ isError: false, text: 'Some text.' });
  }
  expect(await salver.json('status')).toMatchObject({ pid, busy: false });
});

test('clients that stop reading hold up no other, lose no answer, and cannot keep the host from stopping', async ({
  salver,
  connect,
}) => {
  await salver.json('demo');
  // Their answers are far more than pipes and sockets hold.
  const lists = Array.from({ length: 200 }, (_, id) => JSON.stringify(message('tools/list', stateless(), id)));
  const [waking, sleeping] = [salver.spawn(['stdio']), salver.spawn(['stdio'])];
  const { url, ownerToken } = salver.address;
  const { host, port } = new URL(url);
  const head = (line: string, headers: object) =>
    [`${line} HTTP/1.1`, ...Object.entries({ host, ...headers }).map((pair) => pair.join(': ')), '\r\n'].join('\r\n');
  const { headers } = new Endpoint({ url, token: (await salver.addClient('deaf')).token });
  const routing = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/list' };
  const post = (body: string) => head('POST /mcp', { ...headers, ...routing, 'content-length': body.length }) + body;
  const [http, events] = [connectSocket(Number(port), '127.0.0.1'), connectSocket(Number(port), '127.0.0.1')];
  try {
    for (const stream of [waking.stdin, sleeping.stdin, http, events]) stream.on('error', () => undefined);
    for (const relay of [waking, sleeping]) relay.stdin.write(`${lists.join('\n')}\n`);
    http.write(lists.map(post).join(''));
    events.write(head('GET /api/events', { authorization: `Bearer ${ownerToken}` }));
    await Promise.all([waking.stdout, sleeping.stdout, http, events].map((stream) => once(stream, 'readable')));
    for (const socket of [http, events]) expect(String(socket.read(12))).toBe('HTTP/1.1 200');

    const before = await tickets(salver);
    const answer = (await connect({ transport: 'http' })).json('create_refund_ticket', refund);
    await salver.json('approvals', 'approve', (await salver.onePending()).id);
    expect(await answer).toMatchObject({ orderStatus: 'REFUNDING' });
    expect(await (await connect()).json('list_refund_tickets')).toMatchObject({ total: before.length + 1 });

    const answered = new Set<Message['id']>();
    for await (const line of createInterface(waking.stdout)) {
      const { id } = JSON.parse(line) as Message;
      if (id !== undefined && answered.add(id).size === lists.length) break;
    }
    expect(answered.size).toBe(lists.length);
    expect(await salver.json('stop')).toEqual({ stopped: true });
  } finally {
    for (const relay of [waking, sleeping]) relay.kill();
    for (const socket of [http, events]) socket.destroy();
  }
});

for (const ending of ['stopped', 'was killed']) {
  test(`the database of a newer Salver that ${ending} is refused, and keeps its bytes`, async ({ salver }) => {
    await salver.json('demo');
    await salver.json('stop');
    query(salver, 'UPDATE schema_versions SET version = version + 1', 'rw');
    if (ending === 'stopped') query(salver, 'PRAGMA wal_checkpoint(TRUNCATE)', 'rw');
    const files = [databaseOf(salver), `${databaseOf(salver)}-wal`];
    const contents = () => files.map((file) => (existsSync(file) ? readFileSync(file) : Buffer.alloc(0)));
    const before = contents();

    const refusal = { code: 1, stderr: expect.stringMatching(/newer Salver.*Nothing was changed/) };
    for (const command of ['serve', 'tools']) expect(await salver.run([command])).toMatchObject(refusal);
    expect(contents().map((bytes, index) => before[index]?.equals(bytes))).toEqual([true, true]);
  });
}
