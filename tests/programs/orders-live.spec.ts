// A FastAPI service as the source of orders.
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { filesHolding } from '../support/hosted.ts';
import { approveRefund } from '../support/orders.ts';
import { addRule } from '../support/rules.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite } from '../support/site.ts';
import { expect, SHOP_KEY, test, type Shop } from '../support/shop.ts';

const refund = { orderNo: 'so1000', reason: 'It says "{amount}"' };
type Found = { items: { orderNo: string }[]; total: number; note?: string };

async function use(salver: Salver, shop: Shop, edit?: (text: string) => string): Promise<unknown> {
  await shop.storeKey();
  return salver.json('orders', 'backend', shop.description(edit));
}

test('the refund story: the live order is on the card, and the refund is posted once', async ({
  salver,
  connect,
  shop,
}) => {
  await salver.json('demo');
  expect(await use(salver, shop)).toEqual({
    findings: 'Kettle Shop answers. Orders: 250, such as SO1000 for Ann Lee, 399.00 EUR, PAID.',
  });
  await shop.steer({ lags: true });
  const app = await connect();
  expect((await app.call('get_order', { orderNo: '#so1000' })).text).toContain(
    '"status":"PAID","amount":399.00,"refunded":0.00,"refundable":399.00,"currency":"EUR"',
  );

  const refunding = app.json('create_refund_ticket', refund);
  const { id, preview } = await salver.onePending();
  expect(preview).toMatchObject({ title: 'Refund 399.00 EUR', subject: 'Ann Lee · SO1000' });
  await Promise.all([salver.json('approvals', 'approve', id), salver.json('approvals', 'approve', id)]);
  expect(await refunding).toMatchObject({ status: 'OPEN', backendRefundId: 're_1' });
  expect((await shop.steer()).refunds).toEqual([{ number: 'SO1000', key: id, reason: refund.reason, cents: 39900 }]);

  const again = await app.error('create_refund_ticket', { ...refund, reason: 'Again' });
  expect(again.message, 'though the shop still says paid').toContain('already REFUNDING');
  expect(await app.json('list_refund_tickets')).toMatchObject({ total: 1, items: [{ orderNo: 'SO1000' }] });
  await salver.json('orders', 'close', 'SO1000');
  expect(await app.json('get_order', { orderNo: 'SO1000' })).toMatchObject({ status: 'CLOSED' });

  await salver.json('orders', 'backend', '--remove');
  expect(await app.json('search_orders', { customer: '' })).toMatchObject({ total: 5 });
  expect(await app.json('list_refund_tickets')).toMatchObject({ total: 0 });
  expect(await filesHolding(salver, SHOP_KEY)).toEqual(['data/secrets.json']);
});

test('a partly refunded order gets a card and a request for what is left', async ({ salver, connect, shop }) => {
  await use(salver, shop);
  await shop.steer({ orders: { SO1000: { refunded_cents: 30050 }, SO1003: { refunded_cents: 39903 } } });
  const app = await connect();
  expect((await approveRefund(salver, app, 'SO1000')).preview.title).toBe('Refund 98.50 EUR');
  expect((await app.error('create_refund_ticket', { ...refund, orderNo: 'SO1003' })).message).toContain('in full');
  expect((await shop.steer()).refunds).toMatchObject([{ number: 'SO1000', cents: 9850 }]);
});

test('an earlier refund of an unknown amount gets no card', async ({ salver, connect, shop }) => {
  const partly = (text: string) => text.replace('PAID = "paid"', 'PAID = ["paid", "partially_refunded"]');
  await shop.steer({ orders: { SO1000: { state: 'partially_refunded' }, SO1003: { refunded_cents: 100 } } });
  const app = await connect();
  const refusal = async (orderNo: string) => (await app.error('create_refund_ticket', { ...refund, orderNo })).message;
  await use(salver, shop, partly);
  expect(await refusal('SO1000')).toContain('"partially_refunded" at "state"');
  await use(salver, shop, (text) => partly(text).replace(/^refunded = .*/m, ''));
  expect(await refusal('SO1000')).toContain('"partially_refunded" at "state"');
  expect(await refusal('SO1003')).toContain('100 at "refunded_cents"');

  const misspelt = shop.description((text) => text.replace('refunded_cents', 'refund_cents'));
  expect((await salver.run(['orders', 'backend', misspelt])).code).toBe(1);
  expect((await shop.steer()).refunds).toEqual([]);
});

test('the order is checked again at approval, which waits while the shop is down', async ({
  salver,
  connect,
  shop,
}) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await use(salver, shop);
  const { approvalId = '' } = await (await connect()).error('create_refund_ticket', refund);
  await shop.steer({ status: 503 });
  expect((await salver.run(['approvals', 'approve', approvalId])).stderr).toContain('The order system is down');
  await salver.onePending();
  await shop.steer({ status: null, orders: { SO1000: { cents: 99900 } } });
  expect((await salver.run(['approvals', 'approve', approvalId])).stderr).toContain('order SO1000 has changed');
  expect((await shop.steer()).refunds).toEqual([]);
});

for (const mishap of ['timeout', 'crash']) {
  test(`a ${mishap} after sending is unknown, and blocks the order`, async ({ salver, connect, shop }) => {
    salver.writeSettings('[approvals]\nhold_seconds = 0');
    await use(salver, shop, (text) => (mishap === 'timeout' ? text.replace('seconds = 30', 'seconds = 2') : text));
    await shop.steer({ delay: 60, lags: true });
    const app = await connect();
    const { approvalId = '' } = await app.error('create_refund_ticket', refund);
    const approving = salver.run(['approvals', 'approve', approvalId]);
    await expect.poll(async () => (await shop.steer()).refunds).toHaveLength(1);
    if (mishap === 'crash') await salver.crash();
    expect((await approving).code).toBe(1);
    expect(await salver.json('approvals', 'show', approvalId)).toMatchObject({ state: 'unknown' });
    expect((await app.error('create_refund_ticket', { ...refund, reason: 'Again' })).code).toBe('blocked');

    await salver.json('approvals', 'resolve', approvalId, '--happened', 'yes');
    expect(await salver.json('orders', 'tickets')).toMatchObject([{ orderNo: 'SO1000', status: 'OPEN' }]);
    expect((await app.error('create_refund_ticket', { ...refund, reason: 'Again' })).code).toBe('conflict');
    expect((await shop.steer()).refunds).toHaveLength(1);
  });
}

test('a 200 without the id of a refund is unknown', async ({ salver, connect, shop }) => {
  salver.writeSettings('[policy]\ncreate_refund_ticket = "allow"');
  await use(salver, shop, (text) => text.replace('id = "id"', 'id = "refund.id"'));
  expect(await (await connect()).error('create_refund_ticket', refund)).toMatchObject({
    code: 'outcome_unknown',
    message: expect.stringContaining('no refund id at "refund.id"'),
  });
});

test('not found, down, a wrong key and an unknown status are different errors', async ({ salver, connect, shop }) => {
  await use(salver, shop);
  const app = await connect();
  const look = (orderNo: string) => app.error('get_order', { orderNo });
  for (const orderNo of ['SO1', 'SO1000/label', '..']) expect((await look(orderNo)).code).toBe('not_found');

  await shop.steer({ orders: { SO1000: { state: 'on-hold' } } });
  expect((await look('SO1000')).message).toContain('"on-hold" at "state", which is not under [statuses]');
  expect(await app.json<Found>('search_orders', { customer: 'ann' })).toMatchObject({
    total: 24,
    note: expect.stringContaining('on-hold'),
  });

  for (const status of [404, 400]) {
    await shop.steer({ status });
    expect(await look('SO1001')).toMatchObject({
      code: 'unavailable',
      message: expect.stringContaining('Told to fail'),
    });
  }

  await shop.storeKey('wrong-key');
  expect((await look('SO1001')).code).toBe('not_set_up');
  await shop.kill();
  expect(await look('SO1001')).toMatchObject({ code: 'unavailable', retryable: true });
  expect(await app.json('list_refund_tickets')).toMatchObject({
    refundingWithoutTicket: { note: expect.stringContaining('down') },
  });
});

test('every kind of paging and filtering gives the same orders', async ({ salver, connect, shop }) => {
  const paging = (keys: string) => (text: string) =>
    text.replace(/paging = .*/, `paging = { ${keys}, size = "size", per_page = 40 }`);
  const edits = [
    (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
    paging('offset = "offset"'),
    paging('cursor = "offset", next = "next"'),
    (text: string) => text.replace(/total = .*\ncustomer = .*\nstatus = .*/, ''),
  ];
  const app = await connect();
  for (const edit of edits) {
    await use(salver, shop, edit);
    const { items, total } = await app.json<Found>('search_orders', { customer: '张', status: 'paid', page: 5 });
    expect([total, items.length, items[0]?.orderNo]).toEqual([75, 10, 'SO1135']);
    expect(await salver.json('orders', 'list', 'so1249')).toMatchObject([{ id: 'SO1249' }]);
  }
  const { path } = await app.json<{ path: string }>('export_orders');
  expect(readFileSync(path, 'utf8').trim().split('\n')).toHaveLength(251);
});

test('a description that does not work is refused with the cause, and changes nothing', async ({ salver, shop }) => {
  await shop.storeKey();
  const proxy = await serveSite({ '/v1/orders?page=1&size=100': [404, {}, '<html>Not here</html>'] });
  const cases: [string, string, string][] = [
    ['[order]', '[orders]', 'line 8: unknown field `orders`'],
    ['secret = "shop"', 'file = "~/.ssh/id"', 'not as a file or variable'],
    ['secret = "shop"', 'secret = "shopp"', 'salver secret set shopp'],
    ['PAID =', 'PAYED =', '"PAYED" is not an order status'],
    ['"shipped"', '"paid"', '"paid" is listed twice'],
    ['items = "items"', 'items = "data"', 'no list at "data"'],
    ['amount = "cents"', 'amount = "currency"', '"eur" at "currency", which is not a whole number'],
    ['{amount}', '{amuont}', 'no value for {amuont}'],
    ['path = "/orders/{orderNo}"', 'path = "/order/{orderNo}"', 'The list works, but [order] does not'],
    [shop.url, proxy.url, 'without JSON'],
  ];
  for (const [from, to, cause] of cases) {
    const { code, stderr } = await salver.run([
      'orders',
      'backend',
      shop.description((text) => text.replace(from, to)),
    ]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  }
  expect(await salver.api('GET', '/order-backend')).toBeNull();
});

test('a rule for a live shop must name its currency, unless its orders have none', async ({
  salver,
  connect,
  shop,
}) => {
  await salver.json('demo');
  await use(salver, shop);
  const rule = 'allow --tool create_refund_ticket --each 400';
  expect((await salver.run(['rule', 'add', ...rule.split(' ')])).stderr).toContain('Say which currency');
  await addRule(salver, `${rule} --currency EUR`);
  expect(await (await connect()).json('create_refund_ticket', refund)).toMatchObject({ status: 'OPEN' });
  await use(salver, shop, (text) => text.replace(/^currency = .*$/m, ''));
  expect((await addRule(salver, rule)).words).toContain('where no currency is named');
});

test('neither the order API nor an OpenAPI operation follows a redirect', async ({ salver, connect }) => {
  const target = await serveSite({});
  const paths = { '/one': { get: { operationId: 'one', responses: {} } } };
  const site = await serveSite({
    '/openapi.json': [200, {}, JSON.stringify({ openapi: '3.0.3', info: { title: 'Moved', version: '1' }, paths })],
    '/one': [307, { location: target.url }],
  });
  salver.writeSettings(`[servers.moved]\nopenapi = "${site.url}/openapi.json"\nbase_url = "${site.url}"\n`);
  const fields = ['order_no', 'customer', 'status', 'amount', 'created_at'].map((name) => `${name} = "${name}"\n`);
  const description = `base_url = "${site.url}"\n[order]\npath = "/{orderNo}"\n[search]\npath = "/one"\n[statuses]\nPAID = "paid"\n[fields]\n${fields.join('')}`;
  writeFileSync(join(salver.scratch, 'moved.toml'), description);
  expect((await salver.run(['orders', 'backend', 'moved.toml'])).stderr).toContain('follows no redirect');
  expect((await (await connect()).error('moved_one', {})).message).toContain('follows no redirect');
  expect(target.requests).toEqual([]);
});

test('a description that is half saved or missing is not acted on', async ({ salver, shop }) => {
  await use(salver, shop);
  const file = join(salver.home, 'order-backend.toml');
  const whole = readFileSync(file, 'utf8');
  const [first = '', rest = ''] = whole.replace('Kettle Shop', 'Edited').split(/(?=\[refund])/);
  const [refund = '', others = ''] = rest.split(/(?=\[fields])/);
  writeFileSync(file, first + others);
  const reading = salver.api('GET', '/order-backend');
  await sleep(300);
  appendFileSync(file, refund);
  expect(await reading).toMatchObject({ name: 'Edited', refunds: true });

  rmSync(file);
  expect((await salver.run(['call', 'search_orders', '{"customer":"a"}'])).stderr).toContain(
    'order-backend.toml is missing',
  );
  await salver.json('orders', 'backend', '--remove');
  expect(await salver.api('GET', '/order-backend')).toBeNull();
});
