import type { ImportReport, Order } from '../../ui/src/api/types.ts';
import { expect, test } from '../support/mcp.ts';
import { importLines, scratchFile } from '../support/orders.ts';

const HEADER = 'Order No,Customer,Status,Amount,Date';
const SHOPIFY =
  'Name,Email,Financial Status,Currency,Shipping,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,' +
  'Lineitem sku,Billing Name,Shipping Address1,Shipping Zip,Notes,Card Number';
const start = (item: string) =>
  `#1001,ann@example.test,paid,USD,5.00,55.00,2026-10-02,${item},Ann,1 High St,'02118,Ring twice,4242424242424242`;
const more = (item: string) => `#1001,ann@example.test,,,,,2026-10-02,${item},,,,,`;
const [MUGS, LID] = ['3,Mug,10.00,M1', '1,Lid,20.00,L1'];

test('an import keeps the whole order, says what it left out, and survives an export', async ({ salver, connect }) => {
  const file = scratchFile(salver, [SHOPIFY, start(MUGS), more(LID)]);
  const { stdout } = await salver.run(['orders', 'import', file, '--dry-run']);
  expect(stdout).toMatch(/Read as Shopify's orders\.\nLeft out.*: Card Number\./);
  expect(await salver.json('orders', 'list')).toEqual([]);

  await salver.json('orders', 'import', file);
  const app = await connect();
  const { text } = await app.call('get_order', { orderNo: '1001' });
  for (const part of ['ann@example.test', '1 High St, 02118', 'Ring twice', '"sku":"L1"']) expect(text).toContain(part);
  expect(text).not.toContain('4242');
  const { path } = await app.json<{ path: string }>('export_orders');
  expect(await salver.json('orders', 'import', path)).toMatchObject({ added: 0, updated: 0, unchanged: 1 });
});

test('a refunded line stays refunded when a later file drops it, and then lists it last', async ({
  salver,
  connect,
}) => {
  await importLines(salver, [SHOPIFY, start(MUGS), more(LID)]);
  const app = await connect();
  const items = [{ lineId: '1', quantity: 2 }];
  const answer = app.json('create_refund_ticket', { orderNo: '1001', reason: 'Broken', items });
  await salver.json('approvals', 'approve', (await salver.onePending()).id);
  await answer;
  await importLines(salver, [SHOPIFY, start(LID)]);
  await importLines(salver, [SHOPIFY, start('1,Cup,0.00,C1'), more(LID), more(MUGS)]);
  expect(await app.json('get_order', { orderNo: '#1001' })).toMatchObject({
    items: [
      { lineId: '3', name: 'Cup', refundedQuantity: 0 },
      { lineId: '2', name: 'Lid', refundedQuantity: 0 },
      { lineId: '1', name: 'Mug', refundedQuantity: 2 },
    ],
  });
});

test('a choice is remembered by an import, and not by a preview', async ({ salver }) => {
  const file = (number: string) => scratchFile(salver, [HEADER, `${number},Al,Done,$5.00,2026-10-02`]);
  const run = (number: string, ...options: string[]) => salver.run(['orders', 'import', file(number), ...options]);
  await run('A1', '--status', 'Done=SHIPPED', '--dry-run');
  expect((await run('A1')).stderr).toContain('"Done" is not a status');
  await run('A1', '--status', 'Done=SHIPPED', '--currency', 'CAD');
  expect((await run('A2')).stdout).toContain('As chosen before: currency CAD, status Done=SHIPPED.');
  expect(await salver.json('orders', 'list', 'A2')).toMatchObject([{ status: 'SHIPPED', currency: 'CAD' }]);
  expect((await run('A3', '--remembered', 'forget')).stderr).toContain('"Done" is not a status');
});

test('a problem that turns up late takes back the orders before it', async ({ salver }) => {
  const file = scratchFile(salver, [HEADER, 'A1,Al,Paid,80,2026-10-02', 'A2,Al,Partially Refunded,80,2026-10-02']);
  expect((await salver.run(['orders', 'import', file])).stderr).toContain('does not say how much was refunded');
  expect(await salver.json('orders', 'list')).toEqual([]);
});

test("a payment that was joined to the shop's order is not refundable after a restore", async ({ salver }) => {
  const stripe = ['id,Created date (UTC),Amount,Amount Refunded,Status', 'ch_1,2026-10-02,100.00,60.00,Paid'];
  await importLines(salver, stripe);
  await salver.json('backup', 'safe.zip');
  const shop = scratchFile(salver, [`${HEADER},Transaction ID`, '41,Al,Paid,100.00,2026-10-02,ch_1']);
  const preview = await salver.json<ImportReport>('orders', 'import', shop, '--dry-run');
  expect(preview.firstOrders).toMatchObject([{ id: '41', refundedInShop: '60.00' }]);
  await salver.json('orders', 'import', shop);
  expect(await salver.json<Order[]>('orders', 'list')).toMatchObject(preview.firstOrders);
  await salver.json('restore', 'safe.zip');
  expect(await salver.json('orders', 'list', 'ch_1')).toMatchObject([{ status: 'CLOSED' }]);
});
