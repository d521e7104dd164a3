import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ImportReport, Order, Ticket } from '../../ui/src/api/types.ts';
import { expect, refund, test } from '../support/mcp.ts';
import { repository } from '../support/programs.ts';
import type { Salver } from '../support/salver.ts';

const HEADER = 'Order No,Customer,Status,Amount,Date\n';

function shopFile(salver: Salver, rows: string): string {
  const file = join(salver.scratch, 'shop.csv');
  writeFileSync(file, HEADER + rows);
  return file;
}

async function stored(salver: Salver): Promise<string[]> {
  const orders = await salver.json<Order[]>('orders', 'list');
  return orders.map(({ id, customer, status, amount }) => [id, customer, status, amount].join(' '));
}

test('orders are found by number and by customer, ten to a page', async ({ salver, connect }) => {
  const rows = Array.from({ length: 12 }, (_, day) => `N${day},Ann Smith,PAID,${day}.50,2026-10-${day + 10}`);
  await salver.json('orders', 'import', shopFile(salver, `${rows.join('\n')}\nX1,100% Bo,SHIPPED,399,2026-09-01`));
  const app = await connect();
  const search = async (args: Record<string, unknown>) => {
    const { items, ...rest } = await app.json<{ items: { orderNo: string }[] }>('search_orders', args);
    return { numbers: items.map(({ orderNo }) => orderNo).join(' '), ...rest };
  };

  expect((await app.call('get_order', { orderNo: ' x1 ' })).text).toContain('"amount":399.00,');
  const first = { numbers: 'N11 N10 N9 N8 N7 N6 N5 N4 N3 N2', page: 1, size: 10, total: 12 };
  expect(await search({ customer: 'SMI', page: -3 })).toEqual(first);
  expect(await search({ customer: 'smi', status: 'paid', page: 2 })).toMatchObject({ numbers: 'N1 N0', page: 2 });
  expect(await search({ customer: '%' })).toMatchObject({ numbers: 'X1' });
  expect((await app.error('search_orders', { customer: '', status: 'lost' })).message).toContain('PAID, SHIPPED');
});

test('a workbook is imported', async ({ salver }) => {
  await salver.json('orders', 'import', join(repository, 'tests', 'fixtures', 'orders.xlsx'));
  expect(await salver.json<Order[]>('orders', 'list')).toMatchObject([
    { id: 'SO20261027001', amount: '399.00', currency: 'EUR', createdAt: Date.parse('2026-10-27T14:30Z') },
    { id: '20261027002', customer: 'Jürgen Müller', status: 'SHIPPED', amount: '1299.10' },
  ]);
});

test('a failed import changes nothing, and says which option settles it', async ({ salver }) => {
  const file = shopFile(salver, 'A1,Ann,PAID,1.00,03/04/2026\nA2,Bo,Completed,2.00,04/04/2026');
  const { code, stderr } = await salver.run(['orders', 'import', file]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/Row 3: "Completed".*--status Completed=SHIPPED.*Row 2: "03\/04\/2026".*--date-format dmy/s);
  expect(await stored(salver)).toEqual([]);

  await salver.json('orders', 'import', file, '--status', 'completed=shipped', '--date-format', 'DD/MM/YYYY');
  expect(await stored(salver)).toEqual(['A2 Bo SHIPPED 2.00', 'A1 Ann PAID 1.00']);
});

test('importing again updates, but never reopens a refunded order', async ({ salver, connect }) => {
  const importing = (rows: string) => salver.json<ImportReport>('orders', 'import', shopFile(salver, rows));
  await importing('A1,Ann,PAID,1.00,2026-10-02\nA2,Bo,PAID,2.00,2026-10-01');
  const answer = (await connect()).json('create_refund_ticket', { ...refund, orderNo: 'a1' });
  await salver.json('approvals', 'approve', (await salver.onePending()).id);
  await answer;

  const again = await importing('A1,Ann,SHIPPED,1.00,2026-10-02\nA2,Bo,SHIPPED,2.50,2026-10-01');
  expect(again).toMatchObject({
    added: 0,
    updated: 2,
    notes: [expect.stringContaining('A2 (from 2.00 to 2.50)'), expect.stringContaining('Kept as REFUNDING')],
  });
  expect(await stored(salver)).toEqual(['A1 Ann REFUNDING 1.00', 'A2 Bo SHIPPED 2.50']);

  expect(await salver.json<Ticket>('orders', 'cancel', 'A1')).toMatchObject({ reason: refund.reason });
  expect(await stored(salver)).toContain('A1 Ann SHIPPED 1.00');
});

test('what a later file does not say stays, and what it rules out goes', async ({ salver }) => {
  await salver.json('orders', 'import', shopFile(salver, 'A1,Ann,CLOSED,€5.00,2026-10-02'));
  await salver.json(
    'orders',
    'import',
    shopFile(salver, 'A1,Ann,,$9.00,2026-10-02\nA2,Bo,,1,2026-10-01'),
    '--status',
    'PAID',
  );
  expect(await salver.json('orders', 'list')).toMatchObject([{ status: 'CLOSED', currency: null }, { status: 'PAID' }]);
});

test('an export holds no formula, and imports as the same orders', async ({ salver, connect }) => {
  await salver.json('orders', 'import', shopFile(salver, '-A1,"=HYPERLINK(""x"")",PAID,"1,299.125",2026-10-02 09:30'));
  const { path } = await (await connect()).json<{ path: string }>('export_orders');
  expect(readFileSync(path, 'utf8')).toContain(`"'-A1","'=HYPERLINK(""x"")","PAID",1299.125,`);
  expect(await salver.json('orders', 'import', path)).toMatchObject({ added: 0, updated: 0, unchanged: 1 });
});

test('samples are labelled, and removing them leaves real orders', async ({ salver, connect }) => {
  await salver.json('demo');
  await salver.json('orders', 'import', shopFile(salver, 'A1,Ann,PAID,1.00,2020-10-02'));
  expect(await stored(salver)).toEqual([
    'SO20261027003 李娜 REFUNDING 89.90',
    'SO20261027001 张伟 PAID 399.00',
    'SO20261027002 张伟 SHIPPED 1299.00',
    'SO20261027004 王强 PAID 2480.00',
    'SO20261027005 李娜 CLOSED 59.00',
    'A1 Ann PAID 1.00',
  ]);
  expect(await (await connect()).json('get_order', { orderNo: 'SO20261027001' })).toMatchObject({ sample: true });
  await salver.json('demo', '--remove');
  expect(await stored(salver)).toEqual(['A1 Ann PAID 1.00']);
});
