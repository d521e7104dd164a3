// Past each limit there is a clear refusal, and the host stays small and answers.
import { mergeTests } from '@playwright/test';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { deflateSync } from 'node:zlib';
import type { CallDetail, CallSummary } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { filesHolding, moodyServer, section } from '../support/hosted.ts';
import { account, expect, NO_HOLD, test as withMail } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import { capMemory } from '../support/memory.ts';
import { call, say } from '../support/model.ts';
import { serveSite } from '../support/site.ts';

const test = mergeTests(withAgents, withMail);
const MIB = 1 << 20;

test('a request that is too large or too deep is refused, and the next is answered', async ({ salver }) => {
  const { token } = await salver.addClient('big');
  capMemory(salver.address.pid, 400);
  const message = (id: number, format: string) =>
    `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"System_getTimeAsFormat","arguments":{"format":${format}}}}`;
  const deep = '['.repeat(50_000) + ']'.repeat(50_000);

  const relay = salver.spawn(['stdio']);
  capMemory(relay.pid, 250);
  const answers = createInterface(relay.stdout)[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await answers.next()).value as string) as unknown;
  relay.stdin.write(message(1, '"').slice(0, -3));
  const chunk = Buffer.alloc(MIB, 'x');
  for (let sent = 0; sent < 300; sent++) if (!relay.stdin.write(chunk)) await once(relay.stdin, 'drain');
  relay.stdin.write(`"}}}\n${message(2, deep)}\n{"jsonrpc":"2.0","id":3,"method":"ping"}\n`);
  expect(await next()).toMatchObject({ id: 1, error: { message: expect.stringContaining('15 MiB') } });
  expect(await next()).toMatchObject({ id: 2, error: { message: expect.stringContaining('127 levels') } });
  expect(await next()).toMatchObject({ id: 3 });
  relay.stdin.end();

  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const post = (body: string) => fetch(`${salver.address.url}/mcp`, { method: 'POST', headers, body });
  expect((await post(message(1, `"${'x'.repeat(4 * MIB)}"`))).status).toBe(413);
  expect(await (await post(message(2, deep))).text()).toContain('recursion limit');
  await salver.json('status');
});

test("a client's calls a second and pending requests are limited, and another's are not", async ({
  salver,
  connect,
}) => {
  salver.writeSettings(`${NO_HOLD}[limits]\ncalls_per_second = 2\npending_approvals = 2`);
  await salver.json('demo');
  const [app, other] = [await connect({ client: await salver.addClient('eager') }), await connect()];
  const ask = (reason: string) => app.error('create_refund_ticket', { ...refund, reason });
  const first = await ask('a');
  await ask('b');
  expect(await ask('c')).toMatchObject({ retryable: true, message: expect.stringContaining('2 of your requests') });
  expect((await ask('a')).approvalId).toBe(first.approvalId);

  const flood = await Promise.all(Array.from({ length: 300 }, () => app.call('System_generateUuid')));
  const refused = flood.filter(({ text }) => text.includes('the limit is 2 a second')).length;
  expect(refused).toBeGreaterThan(0);
  expect(await salver.json('log', '--limit', '1000')).toHaveLength(4 + 300 - refused);
  expect((await other.error('create_refund_ticket', refund)).code).toBe('pending_approval');
});

test('a note, an attachment, an import, an archive and a response that are too large are refused', async ({
  salver,
  connect,
  agents,
  dovecot,
  smtp,
}) => {
  const site = await serveSite({
    '/bomb': [200, { 'content-encoding': 'deflate' }, deflateSync(Buffer.alloc(300 * MIB), { level: 1 })],
  });
  agents.configure(`${NO_HOLD}[http]\nallow = ["${site.host}"]\n${account(dovecot, smtp.setting)}`);
  const sparse = (path: string, mebibytes: number) => {
    writeFileSync(path, '');
    truncateSync(path, mebibytes * MIB);
    return path;
  };
  const app = await connect();
  capMemory(salver.address.pid, 400);

  sparse(agents.vault.path('Huge.md'), 2000);
  expect((await app.error('Obsidian_readTextFile', { vaultSubPath: 'Huge.md' })).message).toContain('64 MiB');
  sparse(agents.vault.path('film.mp4'), 19);
  const { exportId } = await app.json('Obsidian_exportFile', { vaultSubPath: 'film.mp4' });
  const mail = { to: ['ann@shop.test'], subject: 'Film', body: 'Here.', attachmentExportIds: [exportId] };
  expect((await app.error('Email_sendMessage', mail)).message).toContain('18 MiB');
  expect((await app.error('Http_get', { url: `${site.url}/bomb` })).message).toContain('20 MiB');
  expect((await salver.run(['orders', 'import', sparse(join(salver.scratch, 'a.csv'), 2000)])).stderr).toContain(
    '64 M',
  );
  expect((await salver.run(['remarkable', 'import', sparse(join(salver.scratch, 'a.rmdoc'), 2000)])).stderr).toContain(
    '512 M',
  );
  await salver.json('status');
});

test("a hosted server's answer that is too large is refused, and leaves a change unknown", async ({
  salver,
  connect,
}) => {
  salver.writeSettings(section('moody', moodyServer(salver)));
  const app = await connect();
  await app.json('moody_look');
  capMemory(salver.address.pid, 200);
  const message = expect.stringContaining('over the limit of 16 MiB');

  expect(await app.error('moody_look', { act: 'flood' })).toMatchObject({ code: 'upstream_error', message });
  expect(await app.json('moody_look', { act: 'echo' })).toEqual({ act: 'echo' });
  const writing = app.error('moody_touch', { act: 'flood' });
  const approved = await salver.run(['approvals', 'approve', (await salver.onePending()).id]);
  expect(approved).toMatchObject({ code: 1, stderr: expect.stringContaining('may or may not have been applied') });
  expect(await writing).toMatchObject({ code: 'outcome_unknown', message });
});

test('past their sizes, results of reads and old exports go, and what waits or can be undone stays', async ({
  salver,
  connect,
  agents,
}) => {
  agents.configure(`${NO_HOLD}[journal]\nmax_megabytes = 2\n[exports]\nmax_megabytes = 1`);
  agents.vault.write({ 'Long.md': randomBytes(15_000).toString('hex'), 'a.bin': Buffer.alloc(0.75 * MIB) });
  await salver.json('demo');
  const app = await connect();
  await app.json('Obsidian_appendToFile', { vaultSubPath: 'Log.md', content: 'Kept' });
  await app.error('create_refund_ticket', refund);
  const exportIt = async () =>
    (await app.json<{ path: string }>('Obsidian_exportFile', { vaultSubPath: 'a.bin' })).path;
  const exports = [await exportIt(), await exportIt()];
  for (let read = 0; read < 40; read++) await app.json('Obsidian_readTextFile', { vaultSubPath: 'Long.md' });
  await salver.api('POST', '/tidy');

  const calls = await salver.json<CallSummary[]>('log');
  const details = await Promise.all(calls.map(({ id }) => salver.api<CallDetail>('GET', `/calls/${id}`)));
  const hasBody = details.slice(0, 40).map(({ output }) => output !== null);
  expect([calls.length, hasBody[0], hasBody[39]]).toEqual([44, true, false]);
  expect(hasBody.lastIndexOf(true)).toBe(hasBody.indexOf(false) - 1);
  expect(exports.map((path) => existsSync(path))).toEqual([false, true]);
  await salver.json('approvals', 'approve', (await salver.onePending()).id);
  await salver.json('undo', calls.at(-1)?.id ?? '');

  // It is now within its size, so nothing more goes.
  await salver.api('POST', '/tidy');
  const oldestKept = details[hasBody.lastIndexOf(true) >> 1];
  expect((await salver.api<CallDetail>('GET', `/calls/${oldestKept?.id}`)).output).not.toBeNull();
});

test('a purge leaves no byte of a customer in the journal, and everyone else', async ({
  salver,
  connect,
  agents,
  model,
}) => {
  agents.configure(NO_HOLD);
  const rows = [
    'order,customer,status,amount,date',
    'A1,Zelda Quux,PAID,5,2026-10-27',
    'A10,Zelda Quuxley,PAID,5,2026-10-27',
  ];
  writeFileSync(join(salver.scratch, 'orders.csv'), rows.join('\n'));
  await salver.json('orders', 'import', 'orders.csv');
  const app = await connect();
  await app.json('get_order', { orderNo: 'A10' });
  await app.json('export_orders');
  await salver.json(
    'approvals',
    'deny',
    (await app.error('create_refund_ticket', { orderNo: 'a1', reason: 'planted-reason' })).approvalId ?? '',
  );
  await app.error('create_refund_ticket', { orderNo: 'A1', reason: 'Still waiting' });
  agents.write('clerk', ['System_sendNotification']);
  model.will(
    [call('System_sendNotification', { title: 'A1', body: 'planted-note' })],
    [say('ZELDA QUUX has planted-words.')],
  );
  await agents.run('clerk');

  const counts = { calls: 2, exports: 1, captures: 0, orders: 1, tickets: 0, kept: 1 };
  expect(await salver.json('purge', 'zelda quux', '--dry-run')).toEqual({ ...counts, namesakes: [] });
  expect(await salver.json('purge', 'zelda quux')).toEqual({ ...counts, namesakes: [] });
  expect((await salver.json<CallSummary[]>('log')).map(({ gist }) => gist)).toEqual(['A1 · Still waiting', '', 'A10']);
  for (const name of ['salver.db', 'salver.db-wal'])
    expect(readFileSync(join(salver.home, 'data', name), 'latin1')).not.toMatch(/planted-/);
  expect(await filesHolding(salver, 'planted-reason')).toEqual([]);
  expect(await agents.runs()).toMatchObject([{ status: 'succeeded', summary: '' }]);
});

test("a purge does not take a number of bare digits for someone else's amount or year", async ({ salver, connect }) => {
  const rows = [
    'order,customer,status,amount,date',
    '2026,Bob Ray,PAID,5,2026-10-27',
    '7,Dee Orr,PAID,2026,2026-10-27',
  ];
  writeFileSync(join(salver.scratch, 'orders.csv'), rows.join('\n'));
  await salver.json('orders', 'import', 'orders.csv');
  const app = await connect();
  await app.json('get_order', { orderNo: '7' });
  await app.error('create_refund_ticket', { orderNo: '2026' });
  expect(await salver.json('purge', 'Bob Ray')).toMatchObject({ calls: 1 });
  expect(await salver.json('log')).toMatchObject([{ tool: 'get_order' }]);
});
