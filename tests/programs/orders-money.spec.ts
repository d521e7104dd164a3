import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Order, Ticket } from '../../ui/src/api/types.ts';
import { thaw } from '../support/frozen.ts';
import { expect, test } from '../support/mcp.ts';
import { approveRefund, importLines, scratchFile, shopExport } from '../support/orders.ts';
import type { Salver } from '../support/salver.ts';

const HEADER = 'Order No,Customer,Status,Amount,Date';
const WITH_REFUNDS = `${HEADER},Refunded Amount`;

/** Number, status, amount and what the shop refunded. */
async function sums(salver: Salver): Promise<string[]> {
  const orders = await salver.json<Order[]>('orders', 'list');
  return orders.map(({ id, status, amount, refundedInShop }) => `${id} ${status} ${amount} ${refundedInShop}`).sort();
}

test("shops' exports give the amounts and times that they mean", async ({ salver }) => {
  for (const name of ['amazon.txt', 'stripe.csv', 'stripe-incomplete.csv', 'paypal.csv', 'woocommerce.csv'])
    expect(await salver.json('orders', 'import', shopExport(name))).toMatchObject({ recognised: expect.any(String) });
  expect(await sums(salver)).toEqual([
    '111-0000000-0000001 SHIPPED 14.00 0.00',
    '111-0000000-0000002 SHIPPED 9.50 0.00',
    '111-0000000-0000003 SHIPPED 89.00 0.00',
    '111-0000000-0000004 SHIPPED 7.25 0.00',
    '811 PAID 25.00 0.00',
    '812 SHIPPED 55.00 30.00',
    'INV-71 PAID 1250.00 0.00',
    'INV-72 PAID 40.00 0.00',
    'ch_A1 PAID 200.00 150.00',
    'ch_A2 PAID 35.00 0.00',
    'ch_B1 PAID 60.00 0.00',
  ]);
  expect(await salver.json('orders', 'list', 'INV-71')).toMatchObject([{ createdAt: Date.parse('2026-07-01T04:30Z') }]);
});

test('a partly refunded payment gets a card and a ticket for what is left', async ({ salver, connect }) => {
  await salver.json('orders', 'import', shopExport('stripe.csv'));
  const app = await connect();
  const order = async () => (await app.call('get_order', { orderNo: 'ch_A1' })).text;
  expect(await order()).toMatch(/"amount":200.00,"refunded":150.00,"refundable":50.00,/);
  const { path } = await app.json<{ path: string }>('export_orders');
  expect(await salver.json('orders', 'import', path, '--refunds', 'replace')).toMatchObject({ unchanged: 2 });

  const { preview, facts } = await approveRefund(salver, app, 'ch_A1');
  expect(preview.title).toBe('Refund 50.00 USD');
  expect(preview.blocks).toContainEqual({ type: 'money', label: 'Refunded before', amount: '150.00', currency: 'USD' });
  expect(facts).toContainEqual({ type: 'amount', amount: '50.00', currency: 'USD' });
  expect(await salver.json('orders', 'tickets')).toMatchObject([{ amount: '50.00' }]);
  expect(await order()).toMatch(/"refunded":200.00,"refundable":0.00,/);
});

test('a refund that is imported while a card waits makes the card stale', async ({ salver, connect }) => {
  await importLines(salver, [HEADER, 'A1,Ann,PAID,80.00,2026-10-02']);
  const answer = (await connect()).error('create_refund_ticket', { orderNo: 'A1', reason: 'Broken' });
  const { id } = await salver.onePending();
  await importLines(salver, [WITH_REFUNDS, 'A1,Ann,PAID,80.00,2026-10-02,30.00']);
  await salver.run(['approvals', 'approve', id]);
  expect((await answer).code).toBe('stale');
  expect(await salver.json('orders', 'tickets')).toEqual([]);
});

test('refunds are read however a file gives them', async ({ salver }) => {
  const files = [
    [
      'Name,Financial Status,Total,Created at,Billing Name,Refunded Amount',
      '#1,partially_refunded,80,2026-10-02,Al,30',
    ],
    ['Order No;Kunde;Status;Betrag;Datum;Erstattet', 'B;Al;bezahlt;1.080,00;02.10.2026;-1.030'],
    ['Order No,Customer,Status,Amount (cents),Date,amount_refunded,refunded', 'C,Al,paid,8000,2026-10-02,3000,false'],
    ['Order No,Customer,Status,Order Total Amount (- Refund),Date,Order Refund Amount', 'D,Al,paid,50,2026-10-02,30'],
    [`${HEADER},Refunded`, 'E,Al,paid,80,2026-10-02,yes'],
    [WITH_REFUNDS, 'F,Al,shipped,80,2026-10-02,80.00'],
    [`${HEADER},Payment Status`, 'G,Al,shipped,80,2026-10-02,Refunded'],
    [
      `${HEADER},Type,Transaction ID,Reference Txn ID`,
      'H,Al,paid,80,2026-10-02,Website Payment,TX1,',
      ',Al,Completed,-30,2026-10-03,Payment Refund,TX2,TX1',
      'H,Al,Denied,-20,2026-10-04,Payment Refund,TX3,TX1',
      'H,,Completed,-2,2026-10-04,Payment Fee,TX4,TX1',
      'H,,Completed,-6,2026-10-04,Shipping label,TX6,',
      ',,Completed,-48,2026-10-05,General Withdrawal,TX5,',
    ],
    [`${HEADER},Adjusted Order Total`, 'J,Al,paid,80,2026-10-02,50.00', 'K,Al,paid,80,2026-10-02,0.00'],
    [HEADER, 'I,Al,paid,80,2026-10-02'],
    [HEADER, 'I,Al,Cancelled,,2026-10-02'],
  ];
  for (const lines of files) await importLines(salver, lines);
  expect(await sums(salver)).toEqual([
    '#1 PAID 80.00 30.00',
    'B PAID 1080.00 1030.00',
    'C PAID 80.00 30.00',
    'D PAID 80.00 30.00',
    'E CLOSED 80.00 0.00',
    'F CLOSED 80.00 80.00',
    'G CLOSED 80.00 0.00',
    'H PAID 80.00 30.00',
    'I CLOSED 80.00 0.00',
    'J PAID 80.00 30.00',
    'K PAID 80.00 0.00',
  ]);
});

test('a refund that cannot be placed or measured is a question', async ({ salver }) => {
  const cases = [
    [[HEADER, 'A1,Al,Partially Refunded,80,2026-10-02'], /Row 2.*does not say how much was refunded.*=CLOSED/s],
    [[`${HEADER},Sum refunded so far`, 'A1,Al,paid,80,2026-10-02,30'], /--column 'refunded=Sum refunded so far'/],
    [[`${HEADER},Refund Status`, 'A1,Al,paid,80,2026-10-02,Partial'], /does not say how much was refunded/],
    [[HEADER, 'A1,Al,paid,€80,2026-10-02', 'A1,Al,paid,-£30,2026-10-03'], /Row 3: The refund is in GBP/],
  ] as const;
  for (const [lines, question] of cases)
    expect((await salver.run(['orders', 'import', scratchFile(salver, [...lines])])).stderr).toMatch(question);
  expect(await sums(salver)).toEqual([]);
});

test('refunds add up across files in any order, count once, and outlast an older file or backup', async ({
  salver,
}) => {
  const october = [HEADER, 'A1,Ann,PAID,80.00,2026-10-02'];
  const november = [HEADER, 'A1,Ann,PAID,-10.00,2026-11-02', 'A1,Ann,PAID,-10.00,2026-11-02'];
  const december = [HEADER, 'A1,Ann,PAID,-5.00,2026-12-02'];
  for (const lines of [december, october]) await importLines(salver, lines);
  await salver.json('backup', 'safe.zip');
  for (const lines of [november, december, november, october]) await importLines(salver, lines);
  expect(await sums(salver)).toEqual(['A1 PAID 80.00 25.00']);
  await salver.json('restore', 'safe.zip');
  expect(await sums(salver)).toEqual(['A1 PAID 80.00 25.00']);
  await importLines(salver, october, '--refunds', 'replace');
  expect(await sums(salver)).toEqual(['A1 PAID 80.00 0.00']);
});

test('an import tells an open ticket what became of its order', async ({ salver, connect }) => {
  await importLines(salver, [HEADER, 'A1,Ann,PAID,30.35,2026-10-02']);
  await approveRefund(salver, await connect(), 'A1');
  const refunded = [HEADER, 'A1,Ann,Refunded,30.35,2026-10-02'];
  expect(await importLines(salver, refunded, '--dry-run')).toMatchObject({ updated: 1, unchanged: 0 });

  const { notes } = await importLines(salver, [HEADER, 'A1,Ann,PAID,20.00,2026-10-02']);
  expect(notes).toContainEqual(expect.stringContaining('A1 (30.35, with 20.00 left)'));
  expect((await salver.json<Ticket[]>('orders', 'tickets'))[0]?.warning).toContain('has 20.00 left');

  await importLines(salver, refunded);
  expect(await salver.json('orders', 'cancel', 'A1')).not.toHaveProperty('warning');
  expect(await sums(salver)).toEqual(['A1 CLOSED 30.35 0.00']);
});

test('a real order takes nothing from the sample whose number it has', async ({ salver, connect }) => {
  await salver.json('demo');
  await approveRefund(salver, await connect(), 'SO20261027001');
  await importLines(salver, [HEADER, 'SO20261027001,Ann,PAID,12.00,2026-10-02']);
  expect(await sums(salver)).toContain('SO20261027001 PAID 12.00 0.00');
  expect(await salver.json('orders', 'tickets')).toEqual([]);
});

test("a promotion comes off Amazon's item price, whichever sign it has", async ({ salver }) => {
  const lines = [
    'amazon-order-id,buyer-name,order-status,purchase-date,quantity,item-price,item-promotion-discount',
    'A1,Ann,Shipped,2026-10-02,2,42.00,10.00',
    'A1,Ann,Shipped,2026-10-02,1,18.00,-2.00',
    'A2,Bo,Shipped,2026-10-02,1,18.00,',
  ];
  await importLines(salver, lines, '--column', 'amount=item-price', '--repeats', 'sum');
  expect(await sums(salver)).toEqual(['A1 SHIPPED 48.00 0.00', 'A2 SHIPPED 18.00 0.00']);
});

test('an Amazon order is what its buyer paid, with the tax counted once', async ({ salver }) => {
  const header =
    'amazon-order-id,buyer-name,order-status,purchase-date,item-status,currency,' +
    'item-price,item-tax,shipping-price,shipping-tax,gift-wrap-price,ship-promotion-discount';
  const american = [
    'US,Al,Shipped,2026-10-02,Shipped,USD,14.00,1.12,4.99,0.40,3.00,-2.00',
    'US,Al,Shipped,2026-10-02,Cancelled,USD,89.95,,,,,',
    'US,Al,Shipped,2026-10-02,Shipped,USD,10.00,0.80,,,,',
  ];
  const both = [header, ...american, 'DE,Bo,Shipped,2026-10-02,Shipped,EUR,119.00,19.00,5.95,0.95,,'];
  const options = ['--column', 'amount=item-price', '--repeats', 'sum'];
  await importLines(salver, [header, ...american], ...options);
  expect(await sums(salver)).toEqual(['US SHIPPED 32.31 0.00']);

  const { stderr } = await salver.run(['orders', 'import', scratchFile(salver, both), ...options]);
  expect(stderr).toMatch(/Row 5: The price may include the tax.*--charges tax-included/s);
  const answers = [
    ['tax-included', '124.95', '32.31'],
    ['tax-added', '144.90', '32.31'],
    ['none', '119.00', '24.00'],
  ] as const;
  for (const [answer, euros, dollars] of answers) {
    await importLines(salver, both, ...options, '--charges', answer);
    expect(await sums(salver)).toEqual([`DE SHIPPED ${euros} 0.00`, `US SHIPPED ${dollars} 0.00`]);
  }
});

test('a payment that the bank took back cannot be refunded, until the dispute is won', async ({ salver }) => {
  const header = `${HEADER},Captured,Disputed Amount,Dispute Status`;
  const ends = ['true,80,lost', 'true,80,needs_response', 'false,,', 'true,80,warning_closed', 'true,0.00,'];
  const { notes } = await importLines(salver, [header, ...ends.map((end, n) => `A${n},Al,Paid,80,2026-10-02,${end}`)]);
  expect(notes).toEqual([expect.stringMatching(/disputed.*: A0, A1, A2\.$/)]);
  const statuses = async () => (await sums(salver)).map((order) => order.split(' ')[1]);
  expect(await statuses()).toEqual(['CLOSED', 'CLOSED', 'CLOSED', 'PAID', 'PAID']);

  const later = [header, 'A1,Al,Paid,80,2026-10-02,true,80,won', 'A4,Al,,80,2026-10-02,true,80,under_review'];
  await importLines(salver, later, '--status', 'PAID');
  expect(await statuses()).toEqual(['CLOSED', 'PAID', 'CLOSED', 'PAID', 'CLOSED']);
});

test("a refund's own status counts, and is not mistaken for the order's", async ({ salver }) => {
  const words = ['Refunded', 'Pending', 'Not refunded', 'Cancelled', '', 'Completed'];
  const lines = [`${HEADER},Refund Status`, ...words.map((word, n) => `A${n},Al,Completed,80,2026-10-02,${word}`)];
  const shipped = ['--status', 'completed=SHIPPED'];
  const { stderr } = await salver.run(['orders', 'import', scratchFile(salver, lines), ...shipped]);
  expect(stderr).toContain('Row 7: "Refund Completed" is not a status');
  await importLines(salver, lines, ...shipped, '--status', 'Refund completed=CLOSED');
  expect((await sums(salver)).join()).toMatch(/A0 CLOSED.*A1 REFUNDING.*A2 SHIPPED.*A3 SHIPPED.*A4 SHIPPED.*A5 CLOSED/);
});

test('a refund that is written as a positive amount is never added to its order', async ({ salver }) => {
  const types = ['Sale', 'Refund (partial)', 'Return', 'Chargeback', 'Non-refundable deposit'];
  const rows = types.map((type, n) => `A1,Al,paid,${n ? 10 : 80},2026-10-02,${type}`);
  await importLines(salver, [`${HEADER},Transaction Type`, ...rows], '--repeats', 'sum');
  expect(await sums(salver)).toEqual(['A1 PAID 90.00 30.00']);
});

test('an older file or backup reopens no order that the shop has stopped', async ({ salver }) => {
  const header = `${HEADER},Refund Status,Dispute Status,Captured`;
  const file = (...ends: string[]) => [header, ...ends.map((end, n) => `A${n},Al,Paid,80,2026-10-02,${end}`)];
  const statuses = async () => (await sums(salver)).map((order) => order.split(' ')[1]).join(' ');
  const older = file(',,', ',,', ',warning_needs_response,', ',,true');
  await importLines(salver, older);
  await salver.json('backup', 'safe.zip');
  await importLines(salver, file('Refunded,,', 'Pending,,', ',under_review,', ',,false'));
  const { notes } = await importLines(salver, older);
  expect(await statuses()).toBe('CLOSED REFUNDING CLOSED PAID');
  expect(notes).toEqual([expect.stringMatching(/earlier import.*: A0, A1, A2\.$/)]);
  await salver.json('restore', 'safe.zip');
  expect(await statuses()).toBe('CLOSED REFUNDING CLOSED PAID');

  await importLines(salver, file(',won,', 'Rejected,,', ',won,'));
  expect(await statuses()).toBe('CLOSED PAID PAID PAID');
  await importLines(salver, older, '--refunds', 'replace');
  await importLines(salver, older);
  expect(await statuses()).toBe('PAID PAID PAID PAID');
});

test('a cancelled order stays closed, and an unpaid one opens once it is paid', async ({ salver }) => {
  const file = (...words: string[]) => [HEADER, ...words.map((word, n) => `A${n},Al,${word},80,2026-10-02`)];
  await importLines(salver, file('Cancelled', 'Pending payment'), '--status', 'Pending payment=CLOSED');
  await importLines(salver, file('Paid', 'Paid'));
  expect(await sums(salver)).toEqual(['A0 CLOSED 80.00 0.00', 'A1 PAID 80.00 0.00']);
});

test('an order that an earlier release stored as closed stays closed', async ({ salver }) => {
  thaw(salver, '2', "INSERT INTO orders VALUES ('z1', 'Z1', 'Al', 'al', 'CLOSED', '80.00', NULL, 0, 0, NULL);");
  await importLines(salver, [HEADER, 'Z1,Al,Paid,80,2026-10-02']);
  expect(await sums(salver)).toContain('Z1 CLOSED 80.00 0.00');
});

test('a partly paid order gets a card for what was paid', async ({ salver, connect }) => {
  const header = 'Name,Financial Status,Total,Created at,Billing Name';
  const options = ['--status', 'partially_paid=PAID', '--status', 'pending=PAID'];
  const unmeasured = scratchFile(salver, [header, '#1,partially_paid,200.00,2026-10-02,Al']);
  expect((await salver.run(['orders', 'import', unmeasured, ...options])).stderr).toContain('how much was paid');

  const file = (...rows: string[]) => [`${header},Outstanding Balance`, ...rows];
  const deposit = ['#1,partially_paid,200.00,2026-10-02,Al,150.00', '#1,,,2026-10-02,,'];
  const others = ['#2,pending,80.00,2026-10-02,Bo,80.00', '#3,paid,80.00,2026-10-02,Cy,-10.00'];
  await importLines(salver, file(...deposit, ...others), ...options);
  expect(await sums(salver)).toEqual(['#1 PAID 50.00 0.00', '#2 CLOSED 80.00 0.00', '#3 PAID 80.00 0.00']);
  expect((await approveRefund(salver, await connect(), '#1')).preview.title).toBe('Refund 50.00');

  await importLines(salver, file('#2,paid,80.00,2026-10-02,Bo,0.00'));
  const net = 'Order No,Customer,Status,Amount Paid,Date,Balance Due';
  await importLines(salver, [net, '#4,Di,Partially paid,50.00,2026-10-02,30.00'], ...options);
  expect(await sums(salver)).toEqual(expect.arrayContaining(['#2 PAID 80.00 0.00', '#4 PAID 50.00 0.00']));
});

function importPayPal(salver: Salver, ...rows: string[]) {
  const header = 'Date,Name,Type,Status,Gross,Transaction ID,Reference Txn ID,Invoice Number';
  return importLines(salver, [header, ...rows], '--column', 'amount=Gross', '--status', 'completed=SHIPPED');
}

test("a purchase with an order's invoice number is not its refund", async ({ salver }) => {
  await importPayPal(
    salver,
    '2026-10-01,Box Co,Express Checkout Payment,Completed,-15.00,T0,,1002',
    '2026-10-02,Al,Website Payment,Completed,80.00,T1,,1001',
    '2026-10-03,Box Co,Express Checkout Payment,Completed,-30.00,T2,,1001',
    '2026-10-04,Box Co,Payment Refund,Completed,30.00,T3,T2,1001',
  );
  await importPayPal(
    salver,
    '2026-11-01,Ink Ltd,PreApproved Payment Bill User Payment,Completed,-9.00,T4,B-1,1001',
    '2026-11-02,Bo,Website Payment,Completed,80.00,T5,,1002',
    '2026-11-03,Bo,General Payment,Completed,-5.00,T6,,1002',
    '2026-11-04,PayPal,Payment Reversal,Completed,-20.00,T7,T5,1002',
  );
  expect(await sums(salver)).toEqual(['1001 SHIPPED 80.00 0.00', '1002 SHIPPED 80.00 25.00']);
});

test('a dispute hold closes its order until it is released, in whatever order files come', async ({ salver }) => {
  const sale = (n: number) => `2026-10-02,Al,Website Payment,Completed,80.00,S${n},,A${n}`;
  const hold = (n: number, invoice = `A${n}`) =>
    `2026-10-09,Al,Hold on Balance for Dispute Investigation,Pending,-77.38,H${n},S${n},${invoice}`;
  const release = (n: number, invoice = `A${n}`) =>
    `2026-10-20,Al,Cancellation of Hold for Dispute Resolution,Completed,77.38,R${n},H${n},${invoice}`;
  await importPayPal(salver, sale(1), hold(1, ''), sale(2), hold(3), sale(4), hold(4, ''), release(4, ''));
  await importPayPal(salver, hold(2));
  await importPayPal(salver, sale(1), sale(3));
  const statuses = async () => (await sums(salver)).map((order) => order.replace(' 80.00 0.00', ''));
  expect(await statuses()).toEqual(['A1 CLOSED', 'A2 CLOSED', 'A3 CLOSED', 'A4 SHIPPED']);

  await importPayPal(salver, release(1), release(2), '2026-10-20,Al,Chargeback,Completed,-80.00,C2,S2,A2');
  await importPayPal(salver, hold(1));
  expect(await statuses()).toEqual(['A1 SHIPPED', 'A2 CLOSED 80.00 80.00', 'A3 CLOSED', 'A4 SHIPPED']);
});

test("a hold that names only its payment outlasts a restore, and Salver's own export", async ({ salver, connect }) => {
  await importPayPal(salver, '2026-10-02,Al,Website Payment,Completed,80.00,S1,,A1');
  await salver.json('backup', 'safe.zip');
  await importPayPal(salver, '2026-10-09,Al,Hold on Balance for Dispute Investigation,Pending,-77.38,H1,S1,');
  await salver.json('restore', 'safe.zip');
  const app = await connect();
  expect((await app.error('create_refund_ticket', { orderNo: 'A1', reason: 'Broken' })).message).toContain(
    'its payment is held for a dispute',
  );
  const { path } = await app.json<{ path: string }>('export_orders');
  expect(await salver.json('orders', 'import', path)).toMatchObject({ unchanged: 1 });

  await importPayPal(salver, '2026-10-20,Al,Cancellation of Hold for Dispute Resolution,Completed,77.38,R1,H1,');
  expect((await approveRefund(salver, app, 'A1')).preview.title).toBe('Refund 80.00');
});

test('a purge takes the name out of a credit note, and reopens no order', async ({ salver }) => {
  await importLines(salver, [HEADER, '536365,Zoe Quux,Paid,80,2026-10-02', 'C536379,Zoe Quux,Paid,-30,2026-10-03']);
  await salver.json('purge', 'Zoe Quux');
  await importLines(salver, [HEADER, '536400,Bo,Paid,5,2026-10-04']);
  expect(await sums(salver)).toEqual(['536365 CLOSED 80.00 0.00', '536400 PAID 5.00 0.00']);
  for (const name of ['salver.db', 'salver.db-wal'])
    expect(readFileSync(join(salver.home, 'data', name), 'latin1')).not.toMatch(/quux/i);
});
