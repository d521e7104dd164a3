// The approval table of docs/approvals.md, through a real MCP client. The gate's own tests cover the rows that need a
// slow tool or a moved clock.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Approval, BatchItem } from '../../ui/src/api/types.ts';
import { expect, test, type Connection } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { Vault } from '../support/vault.ts';

const REFUND = 'create_refund_ticket';
const PAID = { orderNo: 'SO20261027001', reason: 'Arrived cracked' };
const OTHER = { orderNo: 'SO20261027004', reason: 'Ordered twice' };

async function shop(salver: Salver, holdSeconds: number): Promise<void> {
  salver.writeSettings(`[approvals]\nhold_seconds = ${holdSeconds}`);
  await salver.json('demo');
}

/** Makes a call that must be answered "pending", and returns its approval id. */
async function ask(app: Connection, args = PAID): Promise<string> {
  const { code, approvalId = '' } = await app.error(REFUND, args);
  expect(code).toBe('pending_approval');
  return approvalId;
}

async function tickets(salver: Salver): Promise<{ orderNo: string; reason: string }[]> {
  const { items } = await salver.json<{ items: { orderNo: string; reason: string }[] }>('call', 'list_refund_tickets');
  return items.filter(({ orderNo }) => orderNo === PAID.orderNo);
}

const status = (app: Connection, approvalId: string) => app.json('Salver_getApprovalStatus', { approvalId });
const card = (salver: Salver, id: string) => salver.api<Approval>('GET', `/approvals/${id}`);
const approve = (salver: Salver, id: string) => salver.api<Approval>('POST', `/approvals/${id}/approve`);

test('approved within the hold: progress meanwhile, then the result', async ({ salver, connect }) => {
  await shop(salver, 50);
  const app = await connect();
  const notes: (string | undefined)[] = [];
  const answer = app.json(REFUND, PAID, { onprogress: ({ message }) => notes.push(message) });

  const { id, preview } = await salver.onePending();
  expect(preview.blocks).toContainEqual({ type: 'change', label: 'Status', from: 'PAID', to: 'REFUNDING' });
  await expect.poll(() => notes[0]).toContain('Waiting for the owner');
  expect(await tickets(salver)).toEqual([]);
  await salver.json('approvals', 'approve', id);

  expect(await answer).toMatchObject({ ...PAID, orderStatus: 'REFUNDING' });
  expect(await tickets(salver)).toMatchObject([{ ...PAID, approvedBy: expect.stringContaining('tester') }]);
});

test("denied within the hold: the owner's reason", async ({ salver, connect }) => {
  await shop(salver, 50);
  const answer = (await connect()).error(REFUND, PAID);
  const { id } = await salver.onePending();
  await salver.json('approvals', 'deny', id, '--reason', 'Ask for a photo first');

  expect(await answer).toMatchObject({ code: 'denied', message: expect.stringContaining('Ask for a photo first') });
  expect((await salver.run(['approvals', 'approve', id])).code).toBe(1);
  expect(await tickets(salver)).toEqual([]);
});

test('still undecided: pending, and only its caller can ask about it', async ({ salver, connect }) => {
  await shop(salver, 0.2);
  const [app, stranger] = [await connect(), await connect({ transport: 'http' })];

  const result = await app.client.callTool({ name: REFUND, arguments: PAID });
  const { id } = await salver.onePending();
  expect(result).toEqual({ isError: true, content: [{ type: 'text', text: expect.stringContaining(id) }] });
  const { message } = await app.error(REFUND, PAID);
  for (const advice of ['Nothing has happened yet', 'Do not repeat', 'Salver_getApprovalStatus']) {
    expect(message).toContain(advice);
  }
  expect(await status(app, id)).toMatchObject({ status: 'pending' });
  expect(await stranger.error('Salver_getApprovalStatus', { approvalId: id })).toMatchObject({ code: 'not_found' });
});

test('approved after kill -9: applied then, once', async ({ salver, connect }) => {
  await shop(salver, 0);
  const app = await connect();
  const id = await ask(app);
  await salver.crash();

  expect(await salver.json('approvals', 'list')).toMatchObject([{ id, batchable: true }]);
  await salver.json('approvals', 'approve', id);
  await salver.crash();
  await salver.json('approvals', 'approve', id);

  expect(await status(app, id)).toMatchObject({ status: 'applied', result: PAID });
  expect(await tickets(salver)).toHaveLength(1);
});

test('kill -9 during the hold: the request survives, and warns that its caller never heard', async ({
  salver,
  connect,
}) => {
  await shop(salver, 50);
  const answer = (await connect()).call(REFUND, PAID).catch(() => ({ isError: true }));
  const { id } = await salver.onePending();
  await salver.crash();

  expect(await answer).toMatchObject({ isError: true });
  expect(await salver.json('approvals', 'list')).toMatchObject([{ id, callerUnaware: true, batchable: false }]);
  await salver.json('approvals', 'approve', id);
  expect(await tickets(salver)).toHaveLength(1);
});

test('a clean stop answers a held call "pending"', async ({ salver, connect }) => {
  await shop(salver, 50);
  const asking = ask(await connect());
  await salver.onePending();
  await salver.json('stop');

  expect(await salver.json('approvals', 'list')).toMatchObject([{ id: await asking, callerUnaware: false }]);
});

test('a repeat joins the request, and later gets its recorded outcome', async ({ salver, connect }) => {
  await shop(salver, 0);
  const id = await ask(await connect());
  const reconnected = await connect();
  expect(await ask(reconnected, { reason: PAID.reason, orderNo: PAID.orderNo })).toBe(id);
  await approve(salver, id);

  const { isError, text } = await reconnected.call(REFUND, PAID);
  expect(isError).toBe(false);
  expect(text).toContain('"replayed":true');
  expect(text).toContain('"amount":399.00');
  expect(await tickets(salver)).toHaveLength(1);
});

for (const [ending, again] of [
  ['cancel', 'pending_approval'],
  ['close', 'conflict'],
] as const) {
  test(`a repeat is not told that its refund is open after "${ending}"`, async ({ salver, connect }) => {
    await shop(salver, 0);
    const app = await connect();
    const id = await ask(app);
    await approve(salver, id);
    const { ticketId } = await app.json<{ ticketId: string }>(REFUND, PAID);
    await salver.api('POST', `/refund-tickets/${ticketId}/${ending}`);

    expect((await status(app, id)).since).toContain(`Its ticket ${ticketId} is C`);
    const answer = await app.error(REFUND, PAID);
    expect([answer.code, answer.replayed, answer.approvalId === id]).toEqual([again, undefined, false]);
  });
}

test('a deletion is asked anew once the note is there again', async ({ salver, connect }) => {
  const vault = new Vault(salver).write({ 'Ann.md': 'Old' });
  const [app, note] = [await connect(), { vaultSubPath: 'Ann.md' }];
  await approve(salver, (await app.error('Obsidian_deleteFile', note)).approvalId ?? '');
  expect(await app.json('Obsidian_deleteFile', note)).toMatchObject({ replayed: true });

  vault.write({ 'Ann.md': 'New' });
  expect((await app.error('Obsidian_deleteFile', note)).code).toBe('pending_approval');
});

test('another call on the same order is flagged, and left out of a batch', async ({ salver, connect }) => {
  await shop(salver, 0);
  const [one, two] = [await connect(), await connect({ transport: 'http' })];
  const ids = [await ask(one), await ask(two), await ask(one, OTHER)];

  expect(await salver.pending(3)).toMatchObject([
    { overlaps: [{ id: ids[1] }], batchable: false },
    { overlaps: [{ id: ids[0] }], batchable: false },
    { overlaps: [], batchable: true },
  ]);
  const batch = await salver.api<BatchItem[]>('POST', '/approvals/approve', { ids });
  expect(batch.map(({ applied }) => applied)).toEqual([false, false, true]);
  expect(await tickets(salver)).toEqual([]);
});

test('a caller that cancels withdraws its request, unless it was told "pending"', async ({ salver, connect }) => {
  await shop(salver, 0);
  const app = await connect();
  const told = await ask(app, OTHER);
  await salver.api('PATCH', '/settings', { holdSeconds: 50 });

  const cancel = new AbortController();
  const calls = Promise.allSettled([OTHER, PAID].map((args) => app.call(REFUND, args, { signal: cancel.signal })));
  const { id } = (await salver.pending(2))[1] as Approval;
  cancel.abort();
  await calls;

  await expect.poll(async () => (await card(salver, id)).state).toBe('withdrawn');
  expect(await approve(salver, id)).toMatchObject({ state: 'withdrawn' });
  expect(await approve(salver, told)).toMatchObject({ state: 'applied' });
  expect(await tickets(salver)).toEqual([]);
});

test('an order that changed since the preview is stale, and gets a fresh preview', async ({ salver, connect }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  const importAmount = (amount: string) => {
    const rows = `orderNo,customer,status,amount,createdAt\n${PAID.orderNo},张伟,PAID,${amount},2026-10-27\n`;
    writeFileSync(join(salver.scratch, 'orders.csv'), rows);
    return salver.json('orders', 'import', 'orders.csv');
  };
  await importAmount('399.00');
  const app = await connect();
  const id = await ask(app);
  await importAmount('3990.00');

  const refused = await salver.run(['approvals', 'approve', id]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining(`salver approvals refresh ${id}`) });
  expect(await status(app, id)).toMatchObject({ status: 'stale' });
  expect(await tickets(salver)).toEqual([]);

  const fresh = await salver.json<Approval>('approvals', 'refresh', id);
  expect(fresh.facts).toMatchObject([{ amount: '3990.00' }]);
  await approve(salver, fresh.id);
  expect(await status(app, id)).toMatchObject({ status: 'applied', result: { amount: 3990 } });
});

test('an invalid plan is an error at once, and the owner is not asked', async ({ salver, connect }) => {
  await shop(salver, 50);
  const app = await connect();
  const refusals = { SO20261027005: 'CLOSED', SO20261027003: 'already REFUNDING', SO404: 'SO404' };
  for (const [orderNo, cause] of Object.entries(refusals)) {
    expect((await app.error(REFUND, { ...PAID, orderNo })).message).toContain(cause);
  }
  expect(await salver.json('approvals', 'list')).toEqual([]);
});

test('a request that nobody decides expires', async ({ salver, connect }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0\nexpire_hours = 0.0003');
  await salver.json('demo');
  const app = await connect();
  const id = await ask(app);

  await expect.poll(async () => (await card(salver, id)).state).toBe('expired');
  expect(await status(app, id)).toMatchObject({ status: 'expired' });
});

test('20 simultaneous approvals of one request give one ticket', async ({ salver, connect }) => {
  await shop(salver, 0);
  const id = await ask(await connect());
  const endings = await Promise.all(Array.from({ length: 20 }, () => approve(salver, id)));

  expect(new Set(endings.map(({ state, output }) => JSON.stringify([state, output]))).size).toBe(1);
  expect(await tickets(salver)).toHaveLength(1);
});

test('20 simultaneous approvals of 20 requests for one order give one ticket', async ({ salver, connect }) => {
  await shop(salver, 0);
  const app = await connect();
  const ids = await Promise.all(Array.from({ length: 20 }, (_, n) => ask(app, { ...PAID, reason: `Reason ${n}` })));
  expect(new Set(ids).size).toBe(20);
  const endings = await Promise.all(ids.map((id) => approve(salver, id)));

  expect(endings.map(({ state }) => state).sort()).toEqual(['applied', ...Array<string>(19).fill('stale')]);
  const winner = endings.find(({ state }) => state === 'applied');
  expect(await tickets(salver)).toMatchObject([{ reason: winner?.arguments.reason }]);
});
