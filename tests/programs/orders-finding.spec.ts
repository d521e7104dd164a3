// Finding orders, and adding them up.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Order, OrderSummary, Ticket } from '../../ui/src/api/types.ts';
import type { Connection } from '../support/mcp.ts';
import { importLines } from '../support/orders.ts';
import type { Salver } from '../support/salver.ts';
import { expect, test } from '../support/shop.ts';

const HEADER = 'Order No,Customer,Status,Amount,Currency,Date,Refunded';
const DAY = 24 * 60 * 60 * 1000;
const MAY = { since: '2026-05-01', before: '2026-06-01' };

type Arguments = Record<string, unknown>;
interface Found {
  items: { orderNo: string }[];
  total: number;
}

const daysAgo = (days: number): string => new Date(Date.now() - days * DAY).toISOString();
const summarize = (app: Connection, args: Arguments) => app.json<OrderSummary>('summarize_orders', args);

async function numbers(app: Connection, args: Arguments, tool = 'search_orders'): Promise<string> {
  return (await app.json<Found>(tool, args)).items.map(({ orderNo }) => orderNo).join(' ');
}

async function approved(salver: Salver, app: Connection, args: Arguments): Promise<{ ticketId: string }> {
  const answer = app.json<{ ticketId: string }>('create_refund_ticket', args);
  await salver.json('approvals', 'approve', (await salver.onePending()).id);
  return answer;
}

/** Each group as its name, its sales and its refunds. */
function groups({ currencies }: OrderSummary): string[] {
  return currencies.flatMap(({ groups }) =>
    groups.map(({ name, sales, refunds }) => `${name}: ${sales?.amount ?? '-'} ${refunds.together.amount}`),
  );
}

test('two of three items are returned with only a mail address, in three calls and one card', async ({
  salver,
  connect,
}) => {
  await salver.json('demo');
  const app = await connect();
  const found = await app.json<Found>('search_orders', { query: 'Zhang.Wei@example.com', since: daysAgo(14) });
  expect(found.items).toMatchObject([
    { contents: '1 × Electric kettle, 3 × Stoneware mug' },
    { contents: '1 × Espresso machine, 2 × Coffee beans, 500 g' },
  ]);
  const orderNo = found.items[0]?.orderNo;
  const { items } = await app.json<{ items: { lineId: string; quantity: number }[] }>('get_order', { orderNo });
  const lineId = items.find(({ quantity }) => quantity === 3)?.lineId;

  const wanted = { orderNo, items: [{ lineId, quantity: 2 }], reason: 'Two are chipped', reasonCode: 'DAMAGED' };
  const answer = app.json('create_refund_ticket', wanted);
  const card = await salver.onePending();
  expect(card.preview.title).toContain('100.00');
  await salver.json('approvals', 'approve', card.id);
  expect(await answer).toMatchObject({ amount: 100, status: 'OPEN', items: [{ name: 'Stoneware mug', quantity: 2 }] });

  const byProduct = await summarize(app, { groupBy: 'product', since: daysAgo(3) });
  expect(groups(byProduct)).toEqual([
    'Electric kettle: 249.00 0.00',
    'Stoneware mug: 150.00 100.00',
    'Glass teapot: 89.90 0.00',
  ]);
  expect(byProduct.currencies[0]?.groups[1]).toMatchObject({ id: 'MUG-04', unitsSold: 3, unitsRefunded: 2 });
  expect(byProduct.notes).toContain('These are sample orders, not real ones.');
});

test('imported namesakes are told apart by mail address, phone, postcode or item', async ({ salver, connect }) => {
  await importLines(salver, [
    `${HEADER},Email,Phone,Address,Postcode,Product,SKU,Quantity`,
    '#1,Ann Smith,PAID,9.00,GBP,2026-05-01,,ann@a.test,+44 7700 900123,1 The Mall,SW1A 1AA,Kettle,K-17,1',
    '#2,Ann Smith,PAID,5.00,GBP,2026-05-02,,ann@b.test,07700900456,2 Canal St,M11AE,Mug,M-04,1',
  ]);
  const app = await connect();
  for (const query of ['ANN@A.test', '07700 900 123', 'sw1a1aa', 'smith kettle', 'k-17', '#1']) {
    expect(await numbers(app, { query }), query).toBe('#1');
  }
  for (const query of ['+44 7700 900456', 'M1 1AE']) expect(await numbers(app, { query }), query).toBe('#2');
  const { currencies } = await summarize(app, { groupBy: 'customer' });
  expect(currencies[0]?.groups).toMatchObject([{ id: 'ann@a.test' }, { id: 'ann@b.test' }]);
});

test('a search follows tickets, imports and purges at once', async ({ salver, connect }) => {
  await salver.json('demo');
  const app = await connect();
  expect(await numbers(app, { query: '张 kettle', status: 'PAID' })).toBe('SO20261027001');
  await approved(salver, app, { orderNo: 'SO20261027001', reason: 'Late', amount: '5' });
  expect(await numbers(app, { query: 'ket-17', status: 'PAID' })).toBe('');
  expect(await numbers(app, { query: 'ket-17', status: 'REFUNDING' })).toBe('SO20261027001');
  await salver.json('orders', 'cancel', 'SO20261027001');
  expect(await numbers(app, { query: 'ket-17', status: 'PAID' })).toBe('SO20261027001');

  await importLines(salver, [HEADER, '#7,Ann Kettle,PAID,1.00,EUR,2020-05-02,']);
  expect(await numbers(app, { query: 'kettle' })).toBe('SO20261027001 #7');
  expect(await numbers(app, { customer: 'kettle' })).toBe('#7');
  await salver.json('demo', '--remove');
  expect(await numbers(app, { query: 'kettle' })).toBe('#7');
  await salver.json('purge', 'Ann Kettle');
  expect(await numbers(app, { query: 'kettle' })).toBe('');
  expect(await numbers(app, {})).toBe('#7');
});

test('a search follows a restore, and outlasts its cache', async ({ salver, connect }) => {
  await importLines(salver, [HEADER, '#1,Ann Kettle,PAID,9.00,EUR,2026-05-02,']);
  await salver.json('backup', 'one.zip');
  await importLines(salver, [HEADER, '#2,Bo Kettle,PAID,9.00,EUR,2026-05-03,']);
  const app = await connect();
  await approved(salver, app, { orderNo: '1', reason: 'Late' });
  await app.close();
  await salver.json('restore', 'one.zip');
  const kettles = () => salver.json('orders', 'list', 'kettle', '--status', 'REFUNDING');
  expect(await salver.json('orders', 'list', 'kettle')).toMatchObject([{ id: '#1' }]);
  expect(await kettles()).toMatchObject([{ id: '#1' }]);
  rmSync(join(salver.home, 'cache', 'orders.index'));
  expect(await kettles()).toMatchObject([{ id: '#1' }]);
});

test('a chargeback counts on its own date', async ({ salver, connect }) => {
  await importLines(salver, [
    'Date,Name,Type,Status,Currency,Gross,Transaction ID,Reference Txn ID,Invoice Number',
    '2026-04-02,Al,Website Payment,Completed,USD,80.00,S1,,A1',
    '2026-05-20,Al,Chargeback,Completed,USD,-80.00,C1,S1,A1',
  ]);
  expect(await summarize(await connect(), MAY)).toMatchObject({
    currencies: [{ sales: { count: 0 }, refunds: { paid: { count: 1, amount: '80.00' } } }],
  });
});

test('orders and tickets are listed by period, and what is not understood is an error', async ({ salver, connect }) => {
  const days = ['2026-04-30 23:59', '2026-05-01 00:00', '2026-05-31 23:59', '2026-06-01 00:00'];
  await importLines(salver, [HEADER, ...days.map((day, index) => `#${index},Ann,PAID,9.00,EUR,${day},`)]);
  const app = await connect();
  expect(await numbers(app, MAY)).toBe('#2 #1');
  expect(await numbers(app, { ...MAY, query: 'ann' })).toBe('#2 #1');
  const listed = await salver.json<Order[]>('orders', 'list', 'ann', '--since', MAY.since, '--before', MAY.before);
  expect(listed.map(({ id }) => id)).toEqual(['#2', '#1']);

  await approved(salver, app, { orderNo: '1', reason: 'Late' });
  await approved(salver, app, { orderNo: '2', reason: 'Lost' });
  const tickets = (args: Arguments) => numbers(app, args, 'list_refund_tickets');
  expect(await tickets({ since: daysAgo(1) })).toBe('#2 #1');
  expect(await tickets({ before: daysAgo(1) })).toBe('');
  expect(await tickets({ before: daysAgo(-1), olderThanHours: 24 })).toBe('');
  expect(await tickets({ orderNo: '1' })).toBe('#1');
  expect(await tickets({ orderNo: '3' })).toBe('');
  expect(await salver.json<Ticket[]>('orders', 'tickets', '--order', '#2')).toMatchObject([{ reason: 'Lost' }]);
  expect(await salver.json('orders', 'tickets', '--since', daysAgo(-1))).toEqual([]);

  const fault = async (tool: string, args: Arguments) => (await app.error(tool, args)).message;
  for (const tool of ['search_orders', 'list_refund_tickets', 'summarize_orders']) {
    expect(await fault(tool, { since: 'last week' })).toContain('is not a time');
    expect(await fault(tool, { since: MAY.since, before: MAY.since })).toContain('The period is empty');
    expect(await fault(tool, { until: MAY.before })).toContain('until');
  }
  expect(await fault('list_refund_tickets', { orderNo: 'X9', status: 'CLOSED' })).toContain('There is no order "X9"');
  expect(await fault('summarize_orders', { groupBy: 'week' })).toContain('Use day, month');
});

test('what was refunded in a period, and why, takes one call', async ({ salver, connect }) => {
  await salver.json('demo');
  await importLines(salver, [
    HEADER,
    'A1,Ann,SHIPPED,100.10,EUR,2020-04-20,',
    `A2,Bo,SHIPPED,50.20,EUR,${daysAgo(1)},0.20`,
    `A3,Cy,Cancelled,70.00,EUR,${daysAgo(1)},`,
    `A4,Di,PAID,1200,JPY,${daysAgo(1)},`,
  ]);
  const app = await connect();
  const first = { orderNo: 'A1', reason: 'The lid is cracked', reasonCode: 'DAMAGED', amount: '30.10' };
  await salver.json('orders', 'close', (await approved(salver, app, first)).ticketId);
  await approved(salver, app, { orderNo: 'A2', reason: 'A dent', reasonCode: 'DAMAGED', amount: '10' });
  await approved(salver, app, { orderNo: 'A4', reason: 'Came after the party', amount: '300' });
  const mistake = await approved(salver, app, { orderNo: 'A1', reason: 'A mistake', amount: '1' });
  await salver.json('orders', 'cancel', mistake.ticketId);
  // The shop's next export has the paid ticket in its own total.
  await importLines(salver, [HEADER, 'A1,Ann,SHIPPED,100.10,EUR,2020-04-20,30.10']);

  const total = (count: number, amount: string) => ({ count, amount });
  const summary = await summarize(app, { since: daysAgo(7), before: daysAgo(-1) });
  expect(summary.currencies).toMatchObject([
    {
      currency: 'EUR',
      sales: total(1, '50.20'),
      refunds: { open: total(1, '10.00'), paid: total(2, '30.30'), together: total(3, '40.30') },
      groups: [
        { name: 'DAMAGED', refunds: { together: total(2, '40.10') }, examples: ['The lid is cracked', 'A dent'] },
        { name: '(refunded in the shop)', refunds: { paid: total(1, '0.20') } },
      ],
    },
    {
      currency: 'JPY',
      sales: total(1, '1200'),
      groups: [{ name: '(no reason code)', refunds: { open: total(1, '300') }, examples: ['Came after the party'] }],
    },
  ]);
  expect(summary.notes).toEqual([
    'The sample orders are left out.',
    expect.stringMatching(/^Not counted as sales: CLOSED .*\(1 for 70.00 EUR\)/),
    expect.stringMatching(/^Counted on their orders' dates: .*\(1 for 0.20 EUR\)/),
  ]);
  const april = await salver.api<OrderSummary>('GET', '/orders/summary?before=2020-05-01&groupBy=customer');
  expect(groups(april)).toEqual(['Ann: 100.10 0.00']);
});

test("a refund that came as a row counts in its own month, not in its order's", async ({ salver, connect }) => {
  await importLines(salver, [
    'Order No,Customer,Status,Amount,Currency,Date,Type',
    'A1,Ann,PAID,80.00,EUR,2026-04-20,Sale',
    'A1,Ann,PAID,-30.00,EUR,2026-05-03,Refund',
    'A1,Ann,PAID,-5.00,EUR,2026-06-03,Refund',
  ]);
  const app = await connect();
  const byMonth = await summarize(app, { groupBy: 'Month' });
  expect(groups(byMonth)).toEqual(['2026-04: 80.00 0.00', '2026-05: 0.00 30.00', '2026-06: 0.00 5.00']);
  expect(await summarize(app, MAY)).toMatchObject({
    currencies: [{ refunds: { paid: { amount: '30.00' } } }],
    notes: [],
  });
});

test("a live shop's orders are added up with Salver's tickets", async ({ salver, connect, shop }) => {
  await shop.storeKey();
  await salver.json('orders', 'backend', shop.description());
  const app = await connect();
  await approved(salver, app, { orderNo: 'SO1000', reason: 'Cracked', reasonCode: 'DAMAGED' });
  await shop.steer({ orders: { SO1000: { refunded_cents: 39900 }, SO1003: { refunded_cents: 500 } } });

  const summary = await summarize(app, {});
  expect(groups(summary)).toEqual(['DAMAGED: - 399.00', '(refunded in the shop): - 5.00']);
  const closed = await app.json<Found>('search_orders', { status: 'CLOSED' });
  expect(summary.currencies).toMatchObject([{ currency: 'EUR', sales: { count: 250 - closed.total } }]);
});
