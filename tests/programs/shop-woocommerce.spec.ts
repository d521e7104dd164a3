// A WooCommerce site as the source of orders.
import { filesHolding } from '../support/hosted.ts';
import { importLines } from '../support/orders.ts';
import {
  evidenceFor,
  loseTwoAnswers,
  numbersFound,
  recoverFromCrash,
  refundThrough,
  refusal,
  saveShop,
  shortenTimeout,
  type Answer,
  type ShopForm,
} from '../support/rest-shop.ts';
import type { Salver } from '../support/salver.ts';
import {
  cannotRefund,
  CONSUMER_KEY,
  CONSUMER_SECRET,
  expect,
  FOLDER,
  line,
  test,
  wpError,
  type WooCommerce,
} from '../support/woocommerce.ts';

function save(salver: Salver, woo: WooCommerce, form: Partial<ShopForm> = {}): Promise<string> {
  const url = `${woo.url}${FOLDER}/wp-admin/admin.php?page=wc-settings`;
  return saveShop(salver, { kind: 'woocommerce', url, id: CONSUMER_KEY, key: CONSUMER_SECRET, ...form });
}

const orderNo = '727';
const mugs = (quantity: number) => [{ lineId: '11', quantity }];

test.beforeEach(async ({ salver, woo }) => {
  woo.sell(727, 114, {
    billing: { first_name: 'Ann', last_name: 'Lee', email: 'ann@example.test', address_1: '1 Elm St', postcode: 'N1' },
    line_items: [line(11, 'Mug', 3, 60, 54, 10.8), line(12, 'Kettle', 1, 40, 36, 7.2)],
    shipping_lines: [line(13, 'Post', 1, 5, 5, 1)],
    shipping_total: 5,
    shipping_tax: 1,
    discount_total: 10,
    total_tax: 19,
  });
  expect(await save(salver, woo)).toContain('Orders: 1. The newest is 727, of 114.00 EUR.');
});

test('an order is found by mail, and refunded by items, by amount and for the rest', async ({
  salver,
  connect,
  woo,
}) => {
  const app = await connect();
  expect(await numbersFound(app, { query: 'ann@example.test' })).toEqual([orderNo]);
  expect(await app.json('get_order', { orderNo: '#727' })).toMatchObject({
    customer: 'Ann Lee',
    status: 'PAID',
    createdAt: expect.stringContaining('2026-05-01T00:00'),
    address: '1 Elm St, N1',
    shipping: 6,
    tax: 19,
    items: [{ lineId: '11', name: 'Mug', sku: 'SKU-11', quantity: 3, unitPrice: 20 }, { name: 'Kettle' }],
  });

  const two = await refundThrough(salver, app, { orderNo, items: mugs(2) });
  expect(two.card).toContain('Approving moves money: WooCommerce pays 43.20 EUR');
  expect(two.answer).toMatchObject({ status: 'CLOSED', endedBy: 'WooCommerce', orderRefundable: 70.8 });
  expect(woo.refunds[0]?.sent).toEqual({
    amount: '43.20',
    reason: 'Broken',
    api_refund: true,
    api_restock: false,
    line_items: [{ id: 11, quantity: 2, refund_total: 36, refund_tax: [{ id: 7, refund_total: 7.2 }] }],
    meta_data: [{ key: '_salver_key', value: two.id }],
  });
  expect((await refusal(app, { orderNo, items: mugs(2) })).message).toContain('has 1 left');
  expect((await refusal(app, { orderNo, amount: 70.81 })).message).toContain('70.80 EUR left');

  // A fee is kept, and then refunded as a plain sum.
  await refundThrough(salver, app, { orderNo, items: mugs(1), amount: 12 });
  await refundThrough(salver, app, { orderNo, amount: 9.6 });
  await refundThrough(salver, app, { orderNo });
  expect(woo.refunds.slice(1).map((refund) => refund.sent)).toMatchObject([
    { amount: '12.00', line_items: [{ id: 11, quantity: 1, refund_total: 10 }] },
    { amount: '9.60', line_items: [] },
    { amount: '49.20', line_items: [{ id: 12 }, { id: 13, refund_total: 5, refund_tax: [{ refund_total: 1 }] }] },
  ]);
  expect(await app.json('get_order', { orderNo })).toMatchObject({ status: 'CLOSED', refunded: 114, refundable: 0 });
  expect(await filesHolding(salver, CONSUMER_SECRET)).toEqual(['data/secrets.json']);
});

test("the shop's own refunds, statuses and numbers count", async ({ connect, woo }) => {
  for (const order of woo.orders)
    woo.addRefund(order, { amount: '21.60', line_items: [{ id: 11, quantity: 1, refund_total: 18 }] });
  const unpaid = ['pending', 'on-hold', 'failed', 'cancelled', 'awaiting-quote'];
  unpaid.forEach((status, n) => woo.sell(n + 1, 10, { status, date_paid_gmt: null }));
  woo.sell(30, 30, { number: 'WEB-30', status: 'completed' });
  woo.sell(31, 31, { number: '32' });
  woo.sell(32, 32, { number: '33' });
  const app = await connect();
  expect(await app.json('get_order', { orderNo })).toMatchObject({
    refundable: 92.4,
    items: [{ refundedQuantity: 1 }, { refundedQuantity: 0 }],
  });
  for (const id of ['1', '2', '3', '4', '5'])
    expect(await app.json('get_order', { orderNo: id })).toMatchObject({ status: 'CLOSED', amount: 0 });
  expect(await app.json('get_order', { orderNo: 'web-30' })).toMatchObject({ orderNo: 'WEB-30', status: 'SHIPPED' });
  expect(await app.json('get_order', { orderNo: '32' }), 'not the order with that id').toMatchObject({ amount: 31 });
  for (const typed of ['31', '727/refunds', '727&include=1', '..', '#', '99999999999999999999'])
    expect((await app.error('get_order', { orderNo: typed })).code, typed).toBe('not_found');
});

test("amounts have the currency's decimals, whatever the site displays", async ({ salver, connect, woo }) => {
  woo.sell(1, 1000, { currency: 'JPY', line_items: [line(11, 'Tea', 3, 909.090909, 909.090909, 90.909091)] });
  woo.sell(2, 1.001, { currency: 'KWD', line_items: [line(11, 'Date', 3, 1.001)] });
  const app = await connect();
  for (const number of ['1', '2']) {
    const { answer } = await refundThrough(salver, app, { orderNo: number, items: mugs(1) });
    expect(answer).toMatchObject({ status: 'CLOSED' });
  }
  expect(woo.refunds.map((refund) => refund.sent)).toMatchObject([
    { amount: '333', line_items: [{ refund_total: 303, refund_tax: [{ refund_total: 30 }] }] },
    { amount: '0.334' },
  ]);
});

test('a page of a list is one request, and the site does the filtering', async ({ connect, woo }) => {
  const june = Date.parse('2026-06-01T00:00:00Z');
  for (let n = 0; n < 250; n++) woo.sell(1000 + n, 1, { created: june + n * 1000 });
  const app = await connect();
  woo.requests.length = 0;
  expect(await app.json('search_orders', {})).toMatchObject({ total: 251 });
  expect(await app.json('search_orders', { since: '2026-06-01' })).toMatchObject({ total: 250 });
  expect(await numbersFound(app, { before: '2026-06-01' })).toEqual([orderNo]);
  expect(await numbersFound(app, { customer: 'ann lee' })).toEqual([orderNo]);
  await app.json('list_refund_tickets');
  expect(woo.requests).toHaveLength(4);

  woo.next.push([429, '<h1>Slow down</h1>', { 'retry-after': '1' }]);
  expect(await numbersFound(app, { page: 26 })).toEqual([orderNo]);
  expect(await numbersFound(app, { query: 'SKU-12' })).toEqual([orderNo]);
  expect(await numbersFound(app, { query: 'x&search=' })).toEqual([]);

  for (const order of woo.orders.slice(0, 1)) woo.addRefund(order, { amount: '1.23' }, { created: june + 3600_000 });
  const summary = await app.call('summarize_orders', { since: '2026-06-01', before: '2026-07-01' });
  expect(summary.text).toMatch(/250\.00.*1\.23/s);
});

test('each usual failure says what to change', async ({ salver, connect, woo }) => {
  expect(await save(salver, woo, { id: undefined })).toContain('Type the consumer key');
  expect(await save(salver, woo, { id: CONSUMER_SECRET, key: CONSUMER_KEY })).toContain('mixed up');
  expect(await save(salver, woo, { key: 'cs_mistyped' })).toContain('Consumer secret is invalid');
  expect(await save(salver, woo, { url: woo.url })).toContain('any folder that WordPress is in');
  const basic = btoa(`${CONSUMER_KEY}:${CONSUMER_SECRET}`);
  const failures: [Answer, string][] = [
    [[200, '<html>Welcome</html>'], 'anything but Plain'],
    [[301, '', { location: `${woo.url}/www/wp-json/wc/v3/orders?dp=6` }], `redirects to ${woo.url}/www.`],
    [[403, '<html>Checking your browser</html>'], 'A firewall'],
    [wpError(404, 'rest_no_route', 'No route was found.'), 'WooCommerce is not active'],
    [wpError(401, 'debug', `Got ${basic} for ${CONSUMER_SECRET}`), 'refused the key'],
  ];
  const app = await connect();
  for (const [answer, words] of failures) {
    woo.next.push(answer);
    const { code, message } = await app.error('get_order', { orderNo });
    expect(message).toContain(words);
    expect(code).not.toBe('not_found');
    expect([basic, CONSUMER_SECRET].filter((secret) => message.includes(secret))).toEqual([]);
  }
  woo.dropsAuthorization = true;
  expect(await save(salver, woo)).toContain('drops the Authorization header');
});

test('a gateway that cannot refund leaves the paying to the owner', async ({ salver, connect, woo }) => {
  const gateways = ['cod', 'invoice', 'removed'];
  gateways.forEach((payment_method, n) => woo.sell(n + 1, 20, { payment_method }));
  const app = await connect();
  for (const number of ['1', '2', '3']) {
    const { card, answer } = await refundThrough(salver, app, { orderNo: number, amount: 5 });
    expect(card).toContain('You must pay the customer 5.00 EUR yourself');
    expect(answer).toMatchObject({ status: 'OPEN' });
  }
  expect(await app.json('get_order', { orderNo: '1' })).toMatchObject({ status: 'REFUNDING', refundable: 15 });
  await salver.json('orders', 'close', '1');
  expect(await app.json('get_order', { orderNo: '1' })).toMatchObject({ status: 'PAID', refundable: 15 });
});

test('a refusal is failed, a wrong amount is flagged, and an unpaid refund is followed', async ({
  salver,
  connect,
  woo,
}) => {
  const app = await connect();
  const failure = async (amount: number) => {
    const { id, answer } = await refundThrough(salver, app, { orderNo, amount });
    expect(await salver.json('approvals', 'show', id)).toMatchObject({ state: 'failed' });
    return answer.message;
  };
  woo.nextPost = cannotRefund('The charge is disputed.');
  expect(await failure(1)).toContain('The charge is disputed. No money has moved.');
  woo.nextPost = wpError(401, 'woocommerce_rest_authentication_error', 'The key has no write permissions.');
  expect(await failure(2)).toContain('Read/Write');
  woo.outcome = { amount: 0 };
  expect(await failure(3)).toContain('a refund of nothing');

  woo.outcome = { refunded_payment: false };
  expect((await refundThrough(salver, app, { orderNo, amount: 4 })).answer).toMatchObject({ status: 'OPEN' });
  Object.assign(woo.refunds[1] ?? {}, { refunded_payment: true });
  const tickets = async () => (await app.json('list_refund_tickets')).items;
  await expect.poll(tickets, { timeout: 40_000 }).toMatchObject([{ status: 'CLOSED' }]);

  woo.outcome = { amount: 9 };
  expect((await refundThrough(salver, app, { orderNo, amount: 10 })).answer).toMatchObject({
    status: 'OPEN',
    warning: expect.stringContaining('refunded 9.00 EUR, though 10.00 EUR was approved'),
  });
});

test('a lost answer is looked up in the shop', async ({ salver, connect, woo }) => {
  await shortenTimeout(salver);
  const app = await connect();
  expect(await loseTwoAnswers(salver, app, woo, orderNo)).toMatchObject({
    happened: true,
    words: expect.stringContaining('2.00 EUR'),
  });

  woo.nextPost = wpError(500, 'internal_server_error', 'There has been a critical error on this website.');
  const unmade = await refundThrough(salver, app, { orderNo, amount: 3 });
  expect(unmade.answer.code).toBe('outcome_unknown');
  expect(await evidenceFor(salver, unmade.id)).toMatchObject({ happened: false });

  // WooCommerce saves a refund, then asks the gateway, and only then stores the key.
  for (const order of woo.orders) woo.addRefund(order, { amount: '3.00' });
  await expect(evidenceFor(salver, unmade.id)).rejects.toThrow('It may be this one');
});

test('a kill in the middle of a refund pays once', async ({ salver, connect, woo }) => {
  const wanted = { orderNo, items: mugs(1) };
  expect(await recoverFromCrash(salver, connect, woo, wanted)).toMatchObject({
    refunded: 21.6,
    items: [{ refundedQuantity: 1 }, { refundedQuantity: 0 }],
    refundTickets: [{ status: 'CLOSED' }],
  });
  expect(woo.refunds).toHaveLength(1);
});

test('the form groups digits, and a site that is down is named', async ({ salver, connect, woo }) => {
  woo.sell(728, 1234567.5, { created: Date.now() });
  expect(await save(salver, woo)).toContain('The newest is 728, of 1,234,567.50 EUR.');
  woo.isDown = true;
  expect((await (await connect()).error('get_order', { orderNo })).message).toMatch(/^WooCommerce \(.+\) answered 503/);
});

test('a purge by mail address takes the tickets and calls of that customer alone', async ({ salver, connect, woo }) => {
  const billing = (first_name: string, email: string) => ({ billing: { first_name, last_name: 'Quux', email } });
  woo.sell(1, 10, billing('Zoe', 'zoe@example.test'));
  woo.sell(2, 20, billing('Zoe', 'Zoe@Example.test'));
  woo.sell(3, 30, billing('Mary Zoe', 'mary@example.test'));
  const app = await connect();
  await refundThrough(salver, app, { orderNo: '1', amount: 1, reason: 'Philippa is ill' });
  await refusal(app, { orderNo: '2', amount: 99, reason: 'Zebedee has moved' });
  await refundThrough(salver, app, { orderNo: '3', amount: 3, reason: 'Mary Zoe Quux got two' });
  await refundThrough(salver, app, { orderNo, amount: 4, reason: 'A gift for Zoe Quux' });

  woo.isDown = true;
  expect((await salver.run(['purge', 'zoe@example.test'])).stderr).toContain('The shop could not be asked');
  woo.isDown = false;
  expect(await salver.json('purge', 'zoe@example.test')).toMatchObject({
    orders: 1,
    tickets: 2,
    calls: 3,
    namesakes: ['Mary Zoe Quux'],
  });
  expect(await salver.json('orders', 'tickets')).toMatchObject([
    { customer: 'Ann Lee', amount: '4.00', reason: 'Purged' },
    { customer: 'Mary Zoe Quux', amount: '3.00', reason: 'Mary Zoe Quux got two' },
    { customer: '', amount: '1.00', reason: 'Purged' },
  ]);
  for (const text of ['Philippa', 'Zebedee', 'for Zoe', '"Zoe Quux', 'zoe@'])
    expect(await filesHolding(salver, text)).toEqual([]);
});

test('a purge by mail address finds the tickets of a shop that has been removed', async ({ salver, connect }) => {
  await refundThrough(salver, await connect(), { orderNo, amount: 1 });
  await salver.api('DELETE', '/connections/shop', { id: 'WooCommerce' });
  await importLines(salver, ['Order No,Customer,Status,Amount,Date', '727,Bo Ray,PAID,5,2026-10-02']);
  expect(await salver.json('purge', 'ANN@example.test')).toMatchObject({ orders: 1, tickets: 1 });
  expect(await salver.json('orders', 'list')).toMatchObject([{ customer: 'Bo Ray' }]);
  for (const text of ['Ann Lee', 'ann lee', 'ann@', 'emailDigest'])
    expect(await filesHolding(salver, text)).toEqual([]);
});
