// Shopify as the source of orders, against a fake that runs Shopify's own schema.
import { NoDeprecatedCustomRule, parse, specifiedRules, validate } from 'graphql';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WallClock } from '../support/clock.ts';
import { filesHolding } from '../support/hosted.ts';
import type { Connection } from '../support/mcp.ts';
import { repository } from '../support/programs.ts';
import { refundThrough, saveShop, type Found, type ShopForm } from '../support/rest-shop.ts';
import type { Salver } from '../support/salver.ts';
import type { Order, OrderSeed } from '../support/shopify-order.ts';
import { loadSchema } from '../support/shopify-schema.ts';
import { CLIENT_ID, CLIENT_SECRET, expect, test as withShopify, type Shopify } from '../support/shopify.ts';

/** 29.00 + 5.51 for the mugs, 40.00 + 7.60 for the kettle and 4.90 of shipping make 87.01. */
const kettles: OrderSeed = {
  name: '#1001',
  email: 'ann@example.test',
  currency: 'EUR',
  shipping: 490,
  lines: [
    { name: 'Mug', sku: 'MUG-1', quantity: 3, price: 1000, discount: 100, tax: 551 },
    { name: 'Kettle', quantity: 1, price: 4000, tax: 760 },
  ],
};
const plain = (name: string, more: Partial<OrderSeed> = {}): OrderSeed => ({
  name,
  lines: [{ name: 'Tea', quantity: 2, price: 2500 }],
  ...more,
});
const asked = { orderNo: '1001', reason: 'It came "broken"' };
const units = (order: Order, line: number, quantity: number) => [
  { lineId: order.lines[line]?.id.split('/').pop(), quantity },
];
const paidOut = (order: Order) => order.refunds.map((refund) => refund.transactions.map((it) => it.amount));
const numbers = ({ items }: Found) => items.map((it) => it.orderNo);
const ticketStates = async (salver: Salver) =>
  (await salver.api<{ tickets: { items: { status: string }[] } }>('GET', '/refund-tickets')).tickets.items.map(
    (it) => it.status,
  );

const save = (salver: Salver, { url }: Shopify, form: Partial<ShopForm> = {}) =>
  saveShop(salver, { kind: 'shopify', url, id: CLIENT_ID, key: CLIENT_SECRET, ...form });
const approve = (salver: Salver, app: Connection, args: object = {}) =>
  refundThrough(salver, app, { ...asked, ...args });

/** `app` is connected to a Salver that has the store. */
const test = withShopify.extend<{ app: Connection }>({
  app: async ({ salver, shopify, connect }, use) => {
    await save(salver, shopify);
    await use(await connect());
  },
});

test("every query is valid in Shopify's schema, and uses nothing deprecated", () => {
  const folder = join(repository, 'src-tauri/crates/domains/orders/src/shops/shopify/queries');
  const document = parse(readdirSync(folder).reduce((all, file) => all + readFileSync(join(folder, file), 'utf8'), ''));
  expect(document.definitions).toHaveLength(readdirSync(folder).length);
  expect(validate(loadSchema().schema, document, [...specifiedRules, NoDeprecatedCustomRule])).toEqual([]);
});

test('the form names what is wrong, and the secret and the token stay hidden', async ({ salver, shopify }) => {
  expect(await save(salver, shopify, { key: 'shpss_wrong' })).toContain(
    'refused the client id or the secret. Copy both again',
  );
  expect(await save(salver, shopify, { id: '' })).toContain("type the app's client id too");
  shopify.isInstalled = false;
  expect(await save(salver, shopify)).toContain('not installed in this store');
  Object.assign(shopify, { isInstalled: true, scopes: ['read_products'] });
  expect(await save(salver, shopify)).toContain('lacks the scopes read_orders and write_orders');
  expect(await salver.api('GET', '/connections/shop')).toEqual([]);
  shopify.scopes = ['read_orders'];
  expect(await save(salver, shopify)).toMatch(/Kettle Shop answers.*scope write_orders.*scope read_all_orders/);
  shopify.scopes = ['write_orders', 'read_all_orders'];
  expect(await save(salver, shopify)).toContain('Kettle Shop answers. Salver can read and refund its orders."');
  expect(await filesHolding(salver, CLIENT_SECRET)).toEqual(['data/secrets.json']);
  for (const token of shopify.tokens.keys()) expect(await filesHolding(salver, token)).toEqual([]);

  shopify.tokens.set('shpat_lasting', shopify.scopes);
  expect(await save(salver, shopify, { id: '', key: 'shpat_lasting' })).toContain('can read and refund');
  expect(await save(salver, shopify, { id: '', key: 'shpat_revoked' })).toContain(
    'The key was refused. Copy it again in full',
  );
});

test('one token serves many calls, and is renewed when it is refused or old', async ({ salver, connect, shopify }) => {
  const clock = new WallClock(salver);
  shopify.add(kettles);
  await save(salver, shopify);
  const app = await connect();
  const tokensAfterACall = async () => {
    await app.json('get_order', { orderNo: '1001' });
    return shopify.tokensIssued;
  };
  expect([await tokensAfterACall(), await tokensAfterACall()]).toEqual([1, 1]);
  shopify.tokens.clear();
  expect([await tokensAfterACall(), await tokensAfterACall()]).toEqual([2, 2]);
  clock.set('+1d');
  expect([await tokensAfterACall(), await tokensAfterACall()]).toEqual([3, 3]);
});

test("an order is whole, in the customer's currency, and says what was received", async ({ salver, app, shopify }) => {
  shopify.add(plain('#10010'));
  shopify.add({ ...kettles, tracking: 'JD01' });
  const lines = Array.from({ length: 120 }, (_, index) => ({ name: `Bead ${index}`, quantity: 1, price: 7 }));
  shopify.add({ name: '#1002', currency: 'JPY', lines });
  shopify.add(plain('#1003', { payments: [{ gateway: 'shopify_payments', amount: 5000, kind: 'AUTHORIZATION' }] }));
  shopify.add(plain('#1004', { disputes: [{ initiatedAs: 'CHARGEBACK', status: 'UNDER_REVIEW' }] }));
  shopify.add(
    plain('#1005', { test: true, cancelled: true, disputes: [{ initiatedAs: 'INQUIRY', status: 'UNDER_REVIEW' }] }),
  );
  const get = (orderNo: string) => app.json('get_order', { orderNo });
  expect(await get('1001')).toMatchObject({
    ...{ orderNo: '#1001', customer: 'Ann Lee', email: 'ann@example.test', phone: '+4930123456', status: 'SHIPPED' },
    ...{ amount: 87.01, refundable: 87.01, currency: 'EUR', shipping: 4.9, tax: 13.11, discount: 1 },
    ...{ address: '1 Elm St, 10115 Berlin', tracking: 'DHL JD01' },
    items: [{ name: 'Mug', sku: 'MUG-1', quantity: 3, unitPrice: 10, refundedQuantity: 0 }, { name: 'Kettle' }],
  });
  expect(await get('#1002')).toMatchObject({ items: lines.map(({ name }) => ({ name })) });
  expect((await app.call('get_order', { orderNo: '1002' })).text).toContain('"amount":840,');
  expect(await get('1003')).toMatchObject({ status: 'CLOSED', amount: 0, other: { Payment: 'pending' } });
  expect(await get('1004')).toMatchObject({
    status: 'CLOSED',
    refundable: 0,
    other: { Dispute: 'chargeback: under review' },
  });
  expect((await approve(salver, app, { orderNo: '1005' })).card).toMatch(
    /test order.*was cancelled.*bank is inquiring/,
  );
  expect((await approve(salver, app, { orderNo: '1002', amount: 15 })).answer).toMatchObject({ status: 'CLOSED' });
  for (const orderNo of ['100', '', '" OR name:"#1001', '\\']) {
    expect((await app.error('get_order', { orderNo })).code, orderNo).toBe('not_found');
  }
  shopify.add(plain('#1001'));
  expect((await app.error('get_order', { orderNo: '1001' })).message).toContain('Several orders');
});

test('a search pages within the cost limit, and its text stays text', async ({ app, shopify }) => {
  for (let age = 0; age < 150; age++) shopify.add(plain(`#${2000 + age}`, { customer: 'Bo Tan', daysOld: age + 2 }));
  shopify.add(kettles);
  const lines = Array.from({ length: 7 }, (_, index) => ({ name: `Lee jeans ${index}`, quantity: 1, price: 100 }));
  shopify.add({ name: '#1002', customer: 'Cy "Q" O\'Neil', lines });
  const search = (args: Record<string, unknown>) => app.json<Found>('search_orders', args);
  for (const args of [{ query: 'ANN@example.test' }, { query: 'mug-1' }, { query: '1001' }, { customer: 'lee' }]) {
    expect(numbers(await search(args)), JSON.stringify(args)).toEqual(['#1001']);
  }
  expect(await search({ customer: '"Q" O\'Neil' })).toMatchObject({
    items: [{ contents: expect.stringContaining('jeans 6') }],
  });
  expect(await search({ query: 'x" OR name:"#' })).toMatchObject({ total: 0, note: 'Shopify finds only whole words.' });
  const ago = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
  expect(numbers(await search({ since: ago(5.5), before: ago(3.5) }))).toEqual(['#2002', '#2003']);
  const third = await search({ customer: 'Tan', page: 3 });
  expect(numbers(third)).toEqual(Array.from({ length: 10 }, (_, index) => `#${2020 + index}`));
  expect(third.note).toContain('at least');

  shopify.times = (first) => Math.max(1, Math.floor(2 * Math.log(first)));
  shopify.ran.length = 0;
  expect(await search({ customer: 'Tan', page: 15 })).toMatchObject({ total: 150 });
  expect(shopify.ran.length, 'pages grow where they are cheap').toBeLessThan(5);
});

test('what the app may not see or do is named', async ({ salver, connect, shopify }) => {
  const order = shopify.add(kettles);
  shopify.add(plain('#900', { daysOld: 61 }));
  Object.assign(shopify, { scopes: ['read_orders'], allowsCustomerData: false });
  expect(await save(salver, shopify)).toContain('protected customer data');
  const app = await connect();
  const note = expect.stringMatching(/60 days.*protected customer data/);
  expect(await app.json('search_orders', { customer: '' })).toMatchObject({ total: 1, note });
  expect((await app.error('get_order', { orderNo: '900' })).message).toContain('read_all_orders');
  expect(await app.json('get_order', { orderNo: '1001' })).toMatchObject({ customer: '', amount: 87.01 });
  const message = expect.stringContaining('write_orders');
  expect((await approve(salver, app)).answer).toMatchObject({ code: 'not_set_up', message });
  shopify.scopes.push('write_orders');
  expect((await approve(salver, app, { reason: 'Again' })).answer).toMatchObject({ status: 'CLOSED' });
  expect(paidOut(order)).toEqual([[8701]]);
});

test("items, an amount and the rest are refunded with Shopify's sums, and no more", async ({
  salver,
  app,
  shopify,
}) => {
  const order = shopify.add(kettles);
  const mug = await approve(salver, app, { items: units(order, 0, 1) });
  expect(mug.title, 'a third of the line would be 11.50').toBe('Refund 11.51 EUR');
  expect(mug.card).toMatch(/Shopify Payments •••• 4242.*Approving moves money/);
  expect(mug.card).not.toContain('The customer paid');
  expect(mug.answer).toMatchObject({ status: 'CLOSED', amount: 11.51, orderStatus: 'PAID', orderRefundable: 75.5 });
  expect(order.refunds[0]?.input).toMatchObject({ note: `${asked.reason} [Salver ${mug.id}]`, notify: true });
  expect(shopify.ran.find((it) => it.name === 'Refund')?.variables.key).toBe(mug.id);

  expect((await approve(salver, app, { amount: '5' })).answer).toMatchObject({ amount: 5, orderRefundable: 70.5 });
  const refusal = async (args: object) => (await app.error('create_refund_ticket', { ...asked, ...args })).message;
  expect(await refusal({ amount: 70.51 })).toContain('has 70.50 EUR left');
  expect(await refusal({ items: units(order, 0, 3) })).toContain('has 2 left');

  const rest = await approve(salver, app);
  expect(rest.card).toContain('the shipping of 4.90 EUR');
  expect(rest.answer).toMatchObject({ amount: 70.5, orderStatus: 'CLOSED', orderRefundable: 0 });
  expect(paidOut(order)).toEqual([[1151], [500], [7050]]);
  expect(order.lines.map((line) => line.refunded)).toEqual([3, 1]);
  expect(await app.json('get_order', { orderNo: '1001' })).toMatchObject({ status: 'CLOSED', refunded: 87.01 });
  expect(await refusal({ amount: 1 })).toContain('CLOSED');
});

test('a refund is spread over the payments, and cash is left to the owner', async ({ salver, app, shopify }) => {
  const [gift, card] = [
    { gateway: 'gift_card', amount: 1000 },
    { gateway: 'shopify_payments', amount: 4000 },
  ];
  const lines = [{ name: 'Tea', quantity: 2, price: 2500, tax: 798 }];
  const payments = [{ ...card, status: 'FAILURE' }, gift, card];
  const split = shopify.add({ name: '#1001', lines, taxesIncluded: true, payments });
  const cash = shopify.add(plain('#1002', { payments: [{ gateway: 'Cash on Delivery (COD)', amount: 5000 }] }));
  expect((await approve(salver, app, { amount: 12 })).card).toContain(
    '10.00 USD to gift_card, and 2.00 USD to Shopify Pay',
  );
  expect((await approve(salver, app, { items: units(split, 0, 1) })).card).not.toContain('The customer paid');
  expect(paidOut(split)).toEqual([[1000, 200], [2500]]);

  const byHand = await approve(salver, app, { orderNo: '1002' });
  expect(byHand.card).toContain('You must pay the customer 50.00 USD yourself');
  expect(cash.refunds[0]?.input.notify).toBe(false);
  expect(await app.json('get_order', { orderNo: '1002' })).toMatchObject({ status: 'REFUNDING', refundable: 0 });
  await salver.json('orders', 'close', '#1002');
  expect(await app.json('get_order', { orderNo: '1002' })).toMatchObject({ status: 'CLOSED' });
});

test("a refund made in Shopify's admin counts, and makes a waiting card stale", async ({ salver, app, shopify }) => {
  const order = shopify.add(plain('#1001'));
  const calling = app.error('create_refund_ticket', asked);
  const { id } = await salver.onePending();
  const transactions = order.transactions.map(({ id: parentId, gateway }) => {
    return { orderId: order.id, parentId, gateway, kind: 'REFUND', amount: '20' };
  });
  order.refund({ orderId: order.id, note: 'By phone', transactions }, { status: 'PENDING' });
  await salver.run(['approvals', 'approve', id]);
  expect((await calling).code).toBe('stale');
  expect(await app.json('get_order', { orderNo: '1001' })).toMatchObject({
    refundable: 30,
    refundsInShop: [{ amount: 20, state: 'pending', reason: 'By phone' }],
  });
  expect(paidOut(order)).toEqual([[2000]]);
});

test('a 200 that moved no money is a failure, with the reason', async ({ salver, app, shopify }) => {
  shopify.add(plain('#1001'));
  for (const [refunding, reason] of [
    [{ refusal: 'Your balance is too low' }, 'Your balance is too low'],
    [{ outcome: { status: 'FAILURE', errorCode: 'CARD_DECLINED' } }, 'card declined'],
    [{ dropsTransactions: true }, 'it was recorded without a payment'],
  ] as const) {
    shopify.refunding = refunding;
    const { id, answer } = await approve(salver, app, { amount: 5, reason });
    expect(answer).toMatchObject({ message: `Shopify refused the refund: ${reason}. No money has moved.` });
    expect(await salver.api('GET', `/approvals/${id}`)).toMatchObject({ state: 'failed' });
  }
  expect(await ticketStates(salver)).toEqual([]);
  expect(await app.json('get_order', { orderNo: '1001' })).toMatchObject({ status: 'PAID', refundable: 50 });
});

for (const [statuses, ticket, order] of [
  [['SUCCESS', 'SUCCESS'], { status: 'CLOSED' }, { status: 'CLOSED', refundable: 0 }],
  [['FAILURE', 'FAILURE'], { status: 'CANCELLED' }, { status: 'PAID', refundable: 50 }],
  [
    ['SUCCESS', 'FAILURE'],
    { status: 'OPEN', amount: '10.00', warning: expect.stringContaining('refunded 10.00 USD') },
    { refundable: 40 },
  ],
] as const) {
  test(`a pending refund is followed to ${statuses.join(' and ')}`, async ({ salver, app, shopify }) => {
    const payments = [1000, 4000].map((amount) => ({ gateway: 'shopify_payments', amount }));
    const { refunds } = shopify.add(plain('#1001', { payments }));
    shopify.refunding = { outcome: { status: 'PENDING' } };
    expect((await approve(salver, app)).answer).toMatchObject({ status: 'OPEN', orderStatus: 'REFUNDING' });
    expect((await app.error('create_refund_ticket', { ...asked, amount: 1 })).message).toContain('already REFUNDING');
    refunds[0]?.transactions.forEach((it, index) => Object.assign(it, { status: statuses[index] }));
    const tickets = () => salver.api('GET', '/refund-tickets');
    await expect.poll(tickets, { timeout: 40_000 }).toMatchObject({ tickets: { items: [ticket] } });
    expect(await app.json('get_order', { orderNo: '1001' })).toMatchObject(order);
  });
}

test('throttling is waited out within a bound, and a read that breaks is unavailable', async ({
  salver,
  app,
  shopify,
}) => {
  const order = shopify.add(kettles);
  shopify.drain(2000);
  const statuses = [429, 429];
  shopify.before = (operation) => (operation === 'Refund' ? statuses.pop() : undefined);
  expect((await approve(salver, app)).answer).toMatchObject({ status: 'CLOSED' });
  expect([shopify.timesThrottled > 0, statuses, paidOut(order)]).toEqual([true, [], [[8701]]]);

  for (const mishap of [503, 404, 402, 'cut', 'internal'] as const) {
    shopify.before = () => mishap;
    const { code, message } = await app.error('get_order', { orderNo: '1001' });
    expect([code, message], String(mishap)).toEqual(['unavailable', expect.not.stringContaining('took effect')]);
  }
  shopify.drain(1);
  const message = expect.stringContaining('limiting');
  expect(await app.error('get_order', { orderNo: '1001' })).toMatchObject({ code: 'unavailable', message });
});

for (const mishap of ['silence', 'internal', 502] as const) {
  test(`a refund whose answer is lost (${mishap}) is found in the shop`, async ({ salver, connect, shopify }) => {
    const order = shopify.add(kettles);
    await save(salver, shopify);
    if (mishap === 'silence') {
      await salver.json('stop');
      salver.writeSettings(
        readFileSync(salver.settingsFile, 'utf8').replace('port = 0\n', '') + 'timeout_seconds = 5\n',
      );
      await salver.start();
    }
    shopify.after = (operation) => (operation === 'Refund' ? mishap : undefined);
    expect((await approve(salver, await connect(), { amount: 5 })).answer).toMatchObject({
      status: 'CLOSED',
      amount: 5,
    });
    expect(paidOut(order)).toEqual([[500]]);
  });
}

for (const happened of [true, false]) {
  test(`an unknown refund that was ${happened ? '' : 'not '}made is looked up later`, async ({
    salver,
    app,
    shopify,
  }) => {
    const order = shopify.add(kettles);
    shopify[happened ? 'after' : 'before'] = (operation) => {
      if (operation !== 'Refund') return undefined;
      shopify.before = () => 503;
      return 'cut';
    };
    const { id, answer } = await approve(salver, app, { items: units(order, 1, 1) });
    expect(answer).toMatchObject({ code: 'outcome_unknown' });
    shopify.before = shopify.after = () => undefined;
    expect((await app.error('create_refund_ticket', { ...asked, amount: 1 })).code).toBe('blocked');
    const words = expect.stringContaining(happened ? 'has this refund of 47.60 EUR' : 'has no such refund');
    expect(await salver.api('GET', `/approvals/${id}/evidence`)).toEqual({ happened, words });

    await salver.json('approvals', 'resolve', id, '--happened', happened ? 'yes' : 'no');
    expect(await ticketStates(salver)).toEqual(happened ? ['CLOSED'] : []);
    expect(await app.json('get_order', { orderNo: '1001' })).toMatchObject({ refunded: happened ? 47.6 : 0 });
    expect(paidOut(order)).toEqual(happened ? [[4760]] : []);
  });
}

test('test orders and their refunds are in no sum', async ({ salver, app, shopify }) => {
  shopify.add(plain('#1001'));
  shopify.add(plain('#1002', { test: true }));
  await approve(salver, app, { amount: 5 });
  await approve(salver, app, { orderNo: '1002', amount: 7 });
  expect(await app.json('summarize_orders', {})).toMatchObject({
    currencies: [{ sales: { count: 1, amount: '50.00' }, refunds: { together: { count: 1, amount: '5.00' } } }],
    notes: ["The shop's test orders are left out."],
  });
});

test('an app with few rights exports the period that it can see', async ({ salver, connect, shopify }) => {
  for (let age = 0; age < 30; age++) shopify.add(plain(`#${2000 + age}`, { daysOld: age * 3 }));
  Object.assign(shopify, { scopes: ['read_orders'], allowsCustomerData: false });
  await save(salver, shopify);
  const app = await connect();
  expect((await app.call('export_orders', {})).text).toMatch(/would lack orders.*60 days.*since/);
  const ago = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();
  expect(await app.json('export_orders', { since: ago(50), before: ago(4) })).toMatchObject({ rows: 15 });
});

test('the words of a search may be in different fields', async ({ app, shopify }) => {
  shopify.add(kettles);
  shopify.add(plain('#1002', { email: 'ann@example.test' }));
  for (const query of ['lee kettle', 'ann@example.test mug-1', 'Kettle & mug']) {
    expect(numbers(await app.json<Found>('search_orders', { query })), query).toEqual(['#1001']);
  }
});
