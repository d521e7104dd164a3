import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Order, Traced } from '../../ui/src/api/types.ts';
import { filesHolding, LOOK, moodyServer, section } from '../support/hosted.ts';
import { expect, test } from '../support/mcp.ts';
import { approveRefund, importLines } from '../support/orders.ts';
import { serveSite } from '../support/site.ts';

const HEADER = 'Order No,Customer,Status,Amount,Date';

test('who ended a ticket is in the journal, its CSV and the trace of the order', async ({ salver, connect }) => {
  await importLines(salver, [HEADER, 'A5,Ann,PAID,€12.50,2026-10-02']);
  const app = await connect();
  for (const ending of ['cancel', 'close']) {
    await approveRefund(salver, app, 'A5', `To ${ending}`);
    await salver.json('orders', ending, 'A5');
  }
  expect((await salver.run(['orders', 'cancel', 'A5'])).code).toBe(1);
  await salver.crash();

  const changes = await salver.json<Traced[]>('trace', 'A5');
  expect(changes.map(({ preview, decidedBy }) => `${preview.title}, ${decidedBy}`)).toEqual([
    'Close the refund of 12.50 EUR as paid, tester (command line)',
    'Refund 12.50 EUR, tester (command line)',
    'Cancel the refund of 12.50 EUR, tester (command line)',
    'Refund 12.50 EUR, tester (command line)',
  ]);
  expect(await salver.json('log', '--search', 'CANCELLED')).toMatchObject([
    { tool: 'cancel_refund_ticket', status: 'ok' },
  ]);
  const { url, ownerToken } = salver.address;
  const csv = await fetch(`${url}/api/calls.csv`, { headers: { authorization: `Bearer ${ownerToken}` } });
  expect(await csv.text()).toMatch(/"close_refund_ticket".*tester \(command line\)[^]*"cancel_refund_ticket".*tester/);
});

test('a purge leaves the name nowhere in the home, and keeps the amounts', async ({ salver, connect }) => {
  const json = { 'content-type': 'application/json' };
  const site = await serveSite({
    '/her': [200, json, String.raw`{"name":"Zo\u00eb Quux"}`],
    '/him': [200, json, '{"name":"Bo Ray"}'],
  });
  salver.writeSettings(`[http]\nallow = ["${site.host}"]`);
  const rows = ['A1,Zoë Quux,PAID,5,2026-10-04', 'A2,Dr ZOË QUUX,PAID,6,2026-10-03', 'A3,Bo Ray,PAID,7,2026-10-02'];
  await importLines(salver, [HEADER, ...rows]);
  const app = await connect();
  await approveRefund(salver, app, 'A1', 'Mrs Quux has moved');
  await salver.json('orders', 'close', 'A1');
  await approveRefund(salver, app, 'A3', 'It was a gift for Zoë Quux');
  await app.json('search_orders', { customer: 'zoë' });
  await app.json('export_orders');
  for (const path of ['/her', '/him']) await app.json('Http_get', { url: site.url + path });

  const counts = { exports: 1, captures: 1, orders: 2, tickets: 2, kept: 0 };
  expect(await salver.json('purge', 'zoë quux', '--dry-run')).toMatchObject(counts);
  expect(await salver.json('orders', 'list', 'quux')).toHaveLength(2);
  expect(await salver.json('purge', 'zoë quux')).toMatchObject(counts);
  expect(await salver.json('orders', 'list')).toMatchObject([
    { customer: '', amount: '5.00', status: 'CLOSED' },
    { customer: '', amount: '6.00', status: 'PAID' },
    { customer: 'Bo Ray', amount: '7.00', status: 'REFUNDING' },
  ]);
  expect(await salver.json('orders', 'tickets')).toMatchObject([
    { customer: 'Bo Ray', amount: '7.00', reason: 'Purged' },
    { customer: '', amount: '5.00', reason: 'Purged' },
  ]);
  for (const name of ['salver.db', 'salver.db-wal'])
    expect(readFileSync(join(salver.home, 'data', name), 'latin1')).not.toMatch(/quux/i);
  for (const spelling of ['Quux', 'QUUX', 'quux']) expect(await filesHolding(salver, spelling)).toEqual([]);
  expect(await filesHolding(salver, 'Bo Ray')).toContainEqual(expect.stringContaining('captures'));
});

test('a purge spares and names the customers whose names hold the purged one', async ({ salver, connect }) => {
  const purged = ['Ann Lee', 'Mrs. Ann Lee (Acme)', 'ann@shop.test', 'A. Lee <ann@shop.test>', '张伟'];
  const spared = ['Ann Lee-Smith', 'Mary Ann Lee', 'jo.ann@shop.test', '张伟明'];
  await importLines(salver, [HEADER, ...[...purged, ...spared].map((name, n) => `A${n},${name},PAID,5,2026-10-02`)]);
  const app = await connect();
  for (let n = 0; n < purged.length + spared.length; n++) await app.json('get_order', { orderNo: `A${n}` });
  await app.json('search_orders', { customer: 'Lee' });
  await approveRefund(salver, app, 'A6', 'Mary Ann Lee got two');

  expect(await salver.json('purge', 'Ann Lee')).toMatchObject({ calls: 3, tickets: 0, namesakes: spared.slice(0, 2) });
  expect((await salver.run(['purge', 'ann@shop.test'])).stderr).toContain('purge them too: jo.ann@shop.test');
  expect(await salver.json('purge', '张伟')).toMatchObject({ calls: 1, orders: 1 });
  const names = (await salver.json<Order[]>('orders', 'list')).map(({ customer }) => customer);
  expect(names.filter(Boolean).sort()).toEqual(spared);
  expect(await salver.json('log')).toHaveLength(spared.length + 1);
});

test("a purge by mail address takes that customer's details, and spares a namesake", async ({ salver, connect }) => {
  await importLines(salver, [
    'Order No,Customer,Email,Phone,Shipping Address,Status,Amount,Date,Gift message',
    'A1,Ann Lee,Änn@one.test,+44 7700 900123,12 Quux Lane,PAID,5,2026-10-04,For Zebedee',
    'A2,Ann Lee,lee@two.test,+44 7700 900456,3 High Street,PAID,6,2026-10-03,',
  ]);
  const app = await connect();
  for (const orderNo of ['A1', 'A2']) await app.json('get_order', { orderNo });
  await app.json('search_orders', { query: '+44 7700 900123' });
  await approveRefund(salver, app, 'A1');

  expect(await salver.json('purge', 'änn@One.test')).toMatchObject({ orders: 1, tickets: 1 });
  expect(await app.json('search_orders', { query: 'quux' })).toMatchObject({ total: 0 });
  expect(await app.json('get_order', { orderNo: 'A2' })).toMatchObject({ customer: 'Ann Lee', email: 'lee@two.test' });
  expect(await salver.json('orders', 'tickets')).toMatchObject([{ customer: '', amount: '5.00' }]);
  for (const detail of ['nn@one.test', '900123', 'Quux Lane', 'lane', 'Zebedee'])
    expect(await filesHolding(salver, detail)).toEqual([]);
});

test('a purge takes one of several people with a name, and their calls however the number was typed', async ({
  salver,
  connect,
}) => {
  await importLines(salver, [
    `${HEADER},Email`,
    '#1057,Ann Lee,PAID,5,2026-10-02,ann@shop.test',
    '#A58,Ann Lee,PAID,5,2026-10-02,ann@shop.test',
    '#1059,Ann Lee,PAID,5,2026-10-02,lee@work.test',
  ]);
  const app = await connect();
  for (const orderNo of ['1057', '#1057', 'a58']) {
    await app.error('create_refund_ticket', { orderNo, reason: 'Philippa is ill', amount: 'all' });
  }
  expect((await salver.run(['purge', 'Ann Lee'])).stderr).toContain('ann@shop.test, lee@work.test');
  expect(await salver.json('purge', 'ann@shop.test')).toMatchObject({ orders: 2, calls: 3 });
  expect(await filesHolding(salver, 'Philippa')).toEqual([]);
  expect(await app.json('get_order', { orderNo: '1059' })).toMatchObject({ customer: 'Ann Lee' });
});

test("a purge takes a call's words out of what its caller is known to have read", async ({ salver, connect }) => {
  const search = { ...LOOK, name: 'search', annotations: { readOnlyHint: true, openWorldHint: true } };
  const settings = '[approvals]\nhold_seconds = 0\n[policy]\ncreate_refund_ticket = "allow"\n';
  salver.writeSettings(settings + section('web', moodyServer(salver, [search])));
  await importLines(salver, [HEADER, '1,Ann Lee,PAID,5,2026-10-02']);
  const app = await connect();
  await app.json('create_refund_ticket', { orderNo: '1', reason: 'Philippa is ill' });
  await app.error('web_search', {});
  expect((await salver.onePending()).grounds.read[0]?.what).toContain('Philippa');
  await salver.json('purge', 'Ann Lee');
  expect((await salver.onePending()).grounds.read).toMatchObject([{ what: 'Purged' }]);
  expect(await filesHolding(salver, 'Philippa')).toEqual([]);
});
