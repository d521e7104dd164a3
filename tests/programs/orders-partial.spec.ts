// An order can have several refunds, and together they never pass what was paid.
import { readFileSync } from 'node:fs';
import type { Approval, OrderDetails, Ticket } from '../../ui/src/api/types.ts';
import { NO_HOLD } from '../support/mail.ts';
import { expect, test, type Connection } from '../support/mcp.ts';
import { importLines } from '../support/orders.ts';
import { seeded } from '../support/random.ts';
import type { Salver } from '../support/salver.ts';

/** A kettle at 249.00 on line 1, and three mugs at 50.00 on line 2. */
const orderNo = 'SO20261027001';
const mugs = (quantity: number) => [{ lineId: '2', quantity }];
const ALLOWED = `${NO_HOLD}[policy]\ncreate_refund_ticket = "allow"\n`;

async function ask(salver: Salver, app: Connection, args: object): Promise<Approval> {
  const { code, message, approvalId } = await app.error('create_refund_ticket', { orderNo, reason: 'Broken', ...args });
  expect(code, message).toBe('pending_approval');
  return salver.api('GET', `/approvals/${approvalId}`);
}

const approve = (salver: Salver, { id }: Approval) => salver.api<Approval>('POST', `/approvals/${id}/approve`);
const sums = ({ preview }: Approval) =>
  Object.fromEntries(preview.blocks.flatMap((block) => (block.type === 'money' ? [[block.label, block.amount]] : [])));

test('items, then an amount, then the rest; the order closes only when nothing is left', async ({
  salver,
  connect,
}) => {
  salver.writeSettings(NO_HOLD);
  await salver.json('demo');
  const app = await connect();
  const order = () => app.json('get_order', { orderNo: `#${orderNo}` });

  const first = await ask(salver, app, { items: mugs(2), reasonCode: 'damaged' });
  expect(first.facts).toContainEqual({ type: 'amount', amount: '100.00', currency: null });
  expect(first.preview.blocks).toContainEqual(
    expect.objectContaining({
      lines: [{ name: 'Stoneware mug', code: 'MUG-04', quantity: 2, outOf: 3, amount: '100.00' }],
    }),
  );
  await approve(salver, first);
  await salver.json('orders', 'close', orderNo);
  expect(await order()).toMatchObject({
    status: 'PAID',
    refunded: 100,
    refundable: 299,
    items: [{ refundedQuantity: 0 }, { lineId: '2', quantity: 3, unitPrice: 50, refundedQuantity: 2 }],
    refundTickets: [{ status: 'CLOSED', reasonCode: 'DAMAGED', items: mugs(2) }],
  });

  const second = await ask(salver, app, { amount: 12.5, reason: 'Only 1,285.12 of it' });
  expect(sums(second)).toEqual({
    Paid: '399.00',
    'Refunded before': '100.00',
    Amount: '12.50',
    'Left afterwards': '286.50',
  });
  await approve(salver, second);
  for (const [args, cause] of [
    [{ items: mugs(2), reason: 'Again' }, 'has 1 left to refund, not 2'],
    [{ amount: '286.51' }, 'has 286.50 left to refund'],
    [{ amount: '1,285.12' }, 'is not an amount'],
    [{ amount: 1, reasonCode: 'bored' }, 'CHANGED_MIND'],
  ] as const) {
    expect((await app.error('create_refund_ticket', { orderNo, reason: 'x', ...args })).message).toContain(cause);
  }

  await approve(salver, await ask(salver, app, {}));
  expect(await order()).toMatchObject({ status: 'REFUNDING', refunded: 399, refundable: 0 });
  expect((await salver.run(['orders', 'close', orderNo])).stderr).toContain('several open tickets');
  const [rest, goodwill] = await salver.json<Ticket[]>('orders', 'tickets');
  await salver.json('orders', 'close', rest?.id ?? '');
  await salver.json('orders', 'cancel', goodwill?.id ?? '');
  expect(await order()).toMatchObject({ status: 'PAID', refunded: 386.5, refundable: 12.5 });
  await approve(salver, await ask(salver, app, { reason: 'The last of it' }));
  await salver.json('orders', 'close', orderNo);
  expect(await order()).toMatchObject({ status: 'CLOSED', refunded: 399, refundable: 0 });
});

test('the owner changes the lines or the amount on the card', async ({ salver, connect }) => {
  salver.writeSettings(NO_HOLD);
  await salver.json('demo');
  const app = await connect();
  const card = await ask(salver, app, { amount: '300' });
  const edit = (edits: object) => salver.api<Approval>('POST', `/approvals/${card.id}/edit`, edits);

  expect(sums(await edit({ items: JSON.stringify(mugs(1)), amount: '300.00' })).Amount).toBe('50.00');
  await expect(edit({ items: JSON.stringify(mugs(4)) })).rejects.toThrow('has 3 left to refund');
  await expect(edit({ amount: '400' })).rejects.toThrow('has 399.00 left to refund');
  const edited = await edit({ items: JSON.stringify(mugs(2)), amount: '90' });
  expect(JSON.stringify(edited.preview)).toContain('The customer paid 100.00 for these items');
  await approve(salver, edited);
  expect(await salver.json('orders', 'tickets')).toMatchObject([{ amount: '90.00', lines: mugs(2) }]);
});

test('a rule counts the real amount, and leaves the same items to the owner', async ({ salver, connect }) => {
  salver.writeSettings(NO_HOLD);
  await salver.json('demo');
  await salver.json('rule', 'add', 'allow', '--tool', 'create_refund_ticket', '--per-day', '120');
  const app = await connect();
  expect(await app.json('create_refund_ticket', { orderNo, reason: 'Chipped', items: mugs(1) })).toMatchObject({
    amount: 50,
    orderRefundable: 349,
  });
  expect(await salver.json('rule', 'list')).toMatchObject([{ used: { amount: '50.00' } }]);

  const again = await ask(salver, app, { items: mugs(1), reason: 'The mug is chipped' });
  expect(again).toMatchObject({ asksBecause: expect.stringContaining('for the same items'), batchable: false });
});

const withRefunded = (refunded: string) => [
  'Name,Billing Name,Financial Status,Total,Refunded Amount,Currency,Created at,Lineitem name,Lineitem quantity,Lineitem price',
  `#7,Ann,paid,100.00,${refunded},EUR,2026-10-02,Mug,5,20.00`,
];

test('a rule leaves to the owner what the shop may have refunded already', async ({ salver, connect }) => {
  salver.writeSettings(NO_HOLD);
  await importLines(salver, withRefunded('20.00'));
  await salver.json('rule', 'add', 'allow', '--tool', 'create_refund_ticket', '--per-day', '120');
  const app = await connect();
  expect(await app.json('create_refund_ticket', { orderNo: '7', reason: 'Late', amount: 3 })).toMatchObject({
    amount: 3,
  });
  for (const [args, doubt] of [
    [{ amount: 20 }, 'the shop has refunded 20.00 EUR already'],
    [{ items: [{ lineId: '1', quantity: 1 }] }, 'does not say for which items'],
  ] as const) {
    const card = await ask(salver, app, { orderNo: '7', ...args });
    expect(JSON.stringify(card)).toContain(doubt);
    expect(card.batchable).toBe(false);
  }
});

test('a refund that is imported before its ticket is closed is summed once', async ({ salver, connect }) => {
  salver.writeSettings(ALLOWED);
  await importLines(salver, withRefunded('0.00'));
  const app = await connect();
  await app.json('create_refund_ticket', { orderNo: '7', reason: 'Late', amount: 20 });
  await importLines(salver, withRefunded('20.00'));
  expect(await app.json('summarize_orders', {})).toMatchObject({
    currencies: [{ refunds: { open: { amount: '20.00' }, together: { count: 1, amount: '20.00' } } }],
    notes: [expect.stringContaining('Counted once')],
  });
  expect(await app.json('get_order', { orderNo: '7' })).toMatchObject({ refundable: 60 });
});

test('refunds that race never pass a quantity or the amount', async ({ salver, connect }) => {
  salver.writeSettings(NO_HOLD);
  await salver.json('demo');
  const app = await connect();
  const wishes = [{ items: mugs(2) }, { items: mugs(3) }, { amount: 350 }, { amount: 349 }, {}];
  const cards = await Promise.all(wishes.map((wish) => ask(salver, app, wish)));
  const states = (await Promise.all(cards.map((card) => approve(salver, card)))).map(({ state }) => state);
  expect(states.sort()).toEqual(['applied', 'stale', 'stale', 'stale', 'stale']);
  expect(await salver.json('orders', 'tickets')).toHaveLength(1);
});

test('an export counts tickets as get_order does, and no import counts them twice', async ({ salver, connect }) => {
  salver.writeSettings(ALLOWED);
  await importLines(salver, [
    'Order No,Customer,Status,Order Total,Amount Refunded,Date,Product,Quantity,Unit price',
    'A1,Ann,PAID,100.00,30.00,2026-10-02,Mug,10,10.00',
  ]);
  const app = await connect();
  const refund = async (args: object) => {
    const { approvalId, ticketId } = JSON.parse(
      (await app.call('create_refund_ticket', { orderNo: 'A1', reason: 'Broken', ...args })).text,
    ) as { approvalId?: string; ticketId?: string };
    if (approvalId) await salver.json('approvals', 'approve', approvalId);
    return ticketId ?? (await salver.json<Ticket[]>('orders', 'tickets'))[0]?.id ?? '';
  };
  await salver.json('orders', 'close', await refund({ items: [{ lineId: '1', quantity: 2 }] }));
  const open = await refund({ items: [{ lineId: '1', quantity: 1 }] });
  const order = () => app.json('get_order', { orderNo: 'A1' });
  const asExported = { status: 'REFUNDING', refunded: 60, items: [{ refundedQuantity: 3 }] };
  expect(await order()).toMatchObject(asExported);
  const { path } = await app.json<{ path: string }>('export_orders');
  const exported = readFileSync(path, 'utf8');
  expect(exported).toMatch(/"A1","Ann","REFUNDING",100.00,"","[^"]+",60.00,/);

  for (const options of [[], ['--refunds', 'replace']]) {
    expect(await salver.json('orders', 'import', path, ...options)).toMatchObject({ unchanged: 1 });
    expect(await order()).toMatchObject({ ...asExported, refundable: 40 });
  }
  await salver.json('orders', 'cancel', open);
  await salver.json('orders', 'import', path);
  expect(await order()).toMatchObject({
    status: 'PAID',
    refunded: 50,
    refundable: 50,
    items: [{ refundedQuantity: 2 }],
  });

  // Where the order does not have those tickets, they are refunds that were made elsewhere.
  await importLines(salver, [exported.replace('"A1"', '"B1"')]);
  expect(await app.json('get_order', { orderNo: 'B1' })).toMatchObject(asExported);
});

test('items whose tax a file leaves open are refunded only with an amount', async ({ salver, connect }) => {
  salver.writeSettings(NO_HOLD);
  await importLines(salver, [
    'Name,Financial Status,Currency,Billing Name,Created at,Subtotal,Taxes,Total,Tax 1 Name,Tax 1 Value,Tax 2 Name,Tax 2 Value,Lineitem quantity,Lineitem name,Lineitem price,Lineitem taxable',
    '#1,paid,EUR,Al,2026-11-03,100,13,113,MwSt 19%,9.50,MwSt 7%,3.50,1,Lamp,50,true',
    '#1,,,,2026-11-03,,,,,,,,1,Book,50,true',
  ]);
  const [app, book] = [await connect(), { orderNo: '1', items: [{ lineId: '2', quantity: 1 }] }];
  expect((await app.error('create_refund_ticket', { ...book, reason: 'Torn' })).message).toContain('different taxes');
  expect(sums(await ask(salver, app, { ...book, amount: 53.5 }))).toMatchObject({ Amount: '53.50' });
  expect(sums(await ask(salver, app, { orderNo: '1' }))).toMatchObject({ Amount: '113.00' });
});

const PAID = 100_000;
const inCents = (amount: string) => Number(amount.replace('.', ''));
const written = (cents: number) => (cents / 100).toFixed(2);

for (const seed of [1, 2, 3].map((offset) => Number(process.env.SALVER_SEED ?? 7258) + offset)) {
  test(`no sequence of refunds, endings, imports, crashes and restores makes or loses a cent (seed ${seed})`, async ({
    salver,
  }) => {
    test.slow();
    const random = seeded(seed);
    salver.writeSettings(ALLOWED);
    /** What has really left the shop: its own refunds, and the tickets that the owner has paid there. */
    const shop = { own: 0, paidTickets: 0, exported: [0] };
    const open = new Map<string, number>();
    const promised = () => [...open.values()].reduce((sum, cents) => sum + cents, shop.own + shop.paidTickets);
    const importTotal = (cents: number) =>
      importLines(salver, [
        'Order No,Customer,Status,Amount,Amount Refunded,Currency,Date',
        `#7,Ann,PAID,${written(PAID)},${written(cents)},EUR,2026-10-02`,
      ]);
    const exportNow = () => {
      shop.exported.push(shop.own + shop.paidTickets);
      return importTotal(shop.own + shop.paidTickets);
    };
    const refund = async (args: object) => {
      const call = JSON.stringify({ orderNo: '7', reason: `Reason ${random(1e9)}`, ...args });
      return salver.run(['call', 'create_refund_ticket', call, '--json']);
    };
    const end = async (ending: 'close' | 'cancel') => {
      const [id, cents = 0] = [...open][random(open.size || 1)] ?? [];
      if (!id) return;
      await salver.json('orders', ending, id);
      open.delete(id);
      if (ending === 'close') shop.paidTickets += cents;
    };
    const openOne = async () => {
      const cents = 1 + random(PAID / 4);
      const { code, stdout, stderr } = await refund({ amount: written(cents) });
      expect(code, stderr).toBe(promised() + cents <= PAID ? 0 : 1);
      if (code === 0) open.set(/tkt_\w+/.exec(stdout)?.[0] ?? '', cents);
    };
    const ownExports: string[] = [];
    const exportOwn = async () => {
      const { path } = await salver.json<{ path: string }>('call', 'export_orders');
      ownExports.push(readFileSync(path, 'utf8'));
      expect(ownExports.at(-1)).toContain(`",${written(promised())},`);
    };
    let backups = 0;
    const steps = [
      openOne,
      openOne,
      openOne,
      () => end('close'),
      () => end('cancel'),
      exportNow,
      exportOwn,
      () => importLines(salver, [ownExports[random(ownExports.length)] ?? '']),
      () => importTotal(shop.exported[random(shop.exported.length)] ?? 0),
      async () => {
        await exportNow();
        shop.own += random(Math.min(PAID - promised(), PAID / 10) + 1);
        await exportNow();
      },
      () => salver.json('backup', `${backups++}.zip`),
      () => salver.json('restore', `${random(backups)}.zip`),
      () => salver.crash(),
    ];

    await exportNow();
    await exportOwn();
    await salver.json('backup', `${backups++}.zip`);
    const balance = async () => {
      await salver.json('orders', 'list');
      const { refunded, refundable } = (await salver.api<OrderDetails>('GET', '/orders/details?orderNo=7')).balance;
      return [refunded, refundable].map(inCents);
    };
    for (let count = 0; count < 40; count++) {
      const step = random(steps.length);
      await steps[step]?.();
      expect(await balance(), `after step ${count}, of kind ${step}`).toEqual([promised(), PAID - promised()]);
    }
    await refund({});
    expect(await balance()).toEqual([PAID, 0]);
  });
}
