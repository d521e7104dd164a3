// Whole orders and partial refunds through an API that a file describes.
import type { Connection } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { expect, TEA_KEY, test, type Edit } from '../support/tea-house.ts';

const UNASKED = '[policy]\ncreate_refund_ticket = "allow"';
const refund = (orderNo: string, rest: object = {}) => ({ orderNo, reason: 'Cracked', ...rest });
const cups = (quantity: number) => [{ lineId: '71', quantity }];
const withBody = (body: string): Edit => {
  return (text) => text.replace(/^body = .*\nitem = .*/m, body);
};

async function approved(salver: Salver, app: Connection, asked: Record<string, unknown>) {
  const answer = app.json('create_refund_ticket', asked);
  const { id, preview } = await salver.onePending();
  await salver.json('approvals', 'approve', id);
  return { card: JSON.stringify(preview), ticket: await answer };
}

test('an order comes whole, in the decimals of its currency and the zone of the file', async ({ connect, tea }) => {
  expect(await tea.use()).toContain('Orders: 7, such as T1 for Buyer Odd, 54.50 EUR, PAID.');
  tea.change('T1', { refunds: [{ amount: -990 }, { amount: 100 }] });
  tea.change('T2', { currency: 'jpy' });
  tea.change('T3', { currency: 'kwd' });
  const app = await connect();
  const order = await app.json('get_order', { orderNo: 'T1' });
  expect(order).toMatchObject({
    email: 'b1@tea.test',
    phone: '+81 3 5550 1234',
    address: '1 Leaf Lane, 100-0001, Tokyo',
    tracking: 'JP1, JP2',
    ...{ amount: 54.5, shipping: 5, tax: 4.5, discount: 5, refunded: 10.9, refundable: 43.6 },
    items: [{ lineId: '71', name: 'Cup', sku: 'CUP', quantity: 3, unitPrice: 10, refundedQuantity: 0 }, { sku: 'POT' }],
  });
  expect(new Date(order.createdAt as string).toISOString()).toBe('2026-06-01T03:00:00.000Z');
  expect((await app.call('get_order', { orderNo: 'T2' })).text).toContain('"amount":5450,');
  expect((await app.call('get_order', { orderNo: 'T3' })).text).toContain('"amount":5.450,');

  const line = { id: 1, title: 'Cup', count: 1 };
  const unfit: [string, object, string][] = [
    ['T3', { currency: null }, 'null at "currency", which is not a currency code'],
    ['T4', { refunds: [{ amount: 5 }, {}] }, 'at "refunds.*.amount"'],
    ['T5', { lines: [{ ...line, count: 1.5 }] }, '1.5 at "lines.0.count", which is not a count'],
    ['T6', { lines: [line, line] }, '1 at "lines.1.id"'],
    ['T7', { tax: 'some' }, '"some" at "tax"'],
  ];
  for (const [orderNo, fields, cause] of unfit) {
    tea.change(orderNo, fields);
    expect((await app.error('get_order', { orderNo })).message).toContain(cause);
  }
});

test('two of three cups, and then the rest, go as forms and add up to the order', async ({ salver, connect, tea }) => {
  await tea.use();
  const app = await connect();
  const reason = 'Cracked &amount=1 + {amount} 茶';
  const first = await approved(salver, app, refund('T1', { items: cups(2), reason, reasonCode: 'damaged' }));
  expect(first.card).toContain('Approving moves money: Tea House pays 19.80 EUR');
  expect(first.card).not.toContain(TEA_KEY);
  expect(first.ticket).toMatchObject({ status: 'CLOSED', amount: 19.8, backendRefundId: 're_1' });
  expect(tea.forms[0]).toEqual({
    amount: '1980',
    'why[code]': 'broken',
    'why[note]': reason,
    'lines[0][id]': '71',
    'lines[0][count]': '2',
    'lines[0][sum]': '1980',
    'lines[0][sku]': 'CUP',
  });
  expect(await app.json('get_order', { orderNo: 'T1' })).toMatchObject({
    refundable: 34.7,
    items: [{ refundedQuantity: 2 }, { refundedQuantity: 0 }],
  });

  await approved(salver, app, refund('T1', { reasonCode: 'late' }));
  expect(tea.forms[1]).toMatchObject({ amount: '3470', 'why[code]': 'other', 'lines[0][count]': '1' });
  expect(await app.json('get_order', { orderNo: 'T1' })).toMatchObject({ status: 'CLOSED', refundable: 0 });
});

test('an amount goes in the minor unit of its currency, and its lines never pass it', async ({
  salver,
  connect,
  tea,
}) => {
  salver.writeSettings(UNASKED);
  await tea.use();
  tea.change('T1', { currency: 'jpy' });
  tea.change('T2', { currency: 'kwd' });
  const app = await connect();
  expect(await app.json('create_refund_ticket', refund('T1', { amount: 500 }))).toMatchObject({ amount: 500 });
  expect(await app.json('create_refund_ticket', refund('T2', { amount: 1.234 }))).toMatchObject({ amount: 1.234 });
  await app.json('create_refund_ticket', refund('T3', { amount: 15, items: cups(2) }));
  expect(tea.forms).toMatchObject([{ amount: '500' }, { amount: '1234' }, { amount: '1500', 'lines[0][sum]': '1500' }]);

  await tea.use((text) => text.replace('amount_decimals = "currency"', 'amount_decimals = 0'));
  const tooFine = await app.error('create_refund_ticket', refund('T4', { amount: 1.5 }));
  expect(tooFine.message).toContain('cannot take 1.50 EUR');
  expect(tea.forms).toHaveLength(3);
});

test('a request that names no amount refunds only an untouched order, and only whole', async ({
  salver,
  connect,
  tea,
}) => {
  await tea.use();
  const app = await connect();
  await approved(salver, app, refund('T2', { amount: 1 }));
  tea.change('T2', { refunds: [], state: 'paid' });
  tea.change('T3', { refunds: [{ amount: 100 }] });
  const partial = [refund('T1', { amount: 5 }), refund('T1', { items: cups(1) }), refund('T2'), refund('T3')];
  for (const body of ['', 'body = { lines = "{items}" }', 'body = { note = "{amount}: {reason}" }']) {
    expect(await tea.use(withBody(body))).toContain('only whole orders can be refunded');
    for (const asked of partial) {
      const { message } = await app.error('create_refund_ticket', asked);
      expect(message).toContain('would refund all 54.50 EUR. Add {amount} under [refund]');
    }
  }
  expect(tea.forms).toHaveLength(1);
  const { card, ticket } = await approved(salver, app, refund('T1'));
  expect(card).toContain('The request names no amount');
  expect(ticket).toMatchObject({ amount: 54.5 });
});

test('the answer to a refund says what became of it, whatever its HTTP status', async ({ salver, connect, tea }) => {
  salver.writeSettings(UNASKED);
  tea.stock(12);
  await tea.use();
  const app = await connect();
  const asked = (answer: object, status = 200) => {
    tea.refundAnswer = [status, answer];
    return refund(`T${tea.forms.length + 1}`, { amount: 10 });
  };
  const ticket = (answer: object) => app.json('create_refund_ticket', asked(answer));
  const error = (answer: object, status?: number) => app.error('create_refund_ticket', asked(answer, status));

  expect(await ticket({ id: 'a', state: 'queued', amount: 1000 })).toMatchObject({ status: 'OPEN' });
  expect(await ticket({ id: 'b', state: 'succeeded', amount: 5450 })).toMatchObject({
    status: 'OPEN',
    amount: 54.5,
    warning: expect.stringContaining('refunded 54.50 EUR, though 10.00 EUR was approved'),
  });
  expect((await error({ id: 'c', state: 'succeeded', amount: 0 })).message).toContain('a refund of nothing');
  expect(await error({ state: 'declined', message: `Card closed, ${TEA_KEY}` })).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('refused the refund: Card closed, [secret]. No money has moved'),
  });
  expect(await error({ error: { code: 'cash_on_delivery' } }, 500)).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('cash_on_delivery'),
  });
  const unknown: [object, number, string][] = [
    [{ error: { code: 'gateway_timeout' } }, 500, 'gateway_timeout'],
    [{ id: 'd', state: 'odd', amount: 1000 }, 200, '"odd" at "state"'],
    [{ id: 'e', state: 'succeeded' }, 200, 'no amount at "amount"'],
  ];
  for (const [answer, status, cause] of unknown) {
    const message = expect.stringContaining(cause);
    expect(await error(answer, status)).toMatchObject({ code: 'outcome_unknown', message });
  }
  expect(await app.json('list_refund_tickets')).toMatchObject({ total: 2 });

  tea.refundAnswer = undefined;
  const again = (orderNo: string) => refund(orderNo, { amount: 11 });
  expect(await app.json('create_refund_ticket', again('T5')), 'after a refusal').toMatchObject({ status: 'CLOSED' });
  expect((await app.error('create_refund_ticket', again('T6'))).code).toBe('blocked');
});

test('without `refunded`, a second refund needs proof that the first was the only one', async ({
  salver,
  connect,
  tea,
}) => {
  salver.writeSettings(UNASKED);
  await tea.use((text) => text.replace(/^refunded(_quantity)? = .*/gm, ''));
  const app = await connect();
  const cases: [string, object, boolean][] = [
    ['T1', {}, true],
    ['T2', { refunds: undefined, amount_refunded: 1000 }, true],
    ['T3', { refunds: undefined, amount_refunded: 1001 }, false],
    ['T4', { refunds: [{ id: 're_elsewhere' }] }, false],
    ['T5', { refunds: undefined }, false],
  ];
  for (const [orderNo, fields, isKnown] of cases) {
    await app.json('create_refund_ticket', refund(orderNo, { amount: 10 }));
    tea.change(orderNo, fields);
    const { text } = await app.call('create_refund_ticket', refund(orderNo, { amount: 4 }));
    expect(text, orderNo).toContain(isKnown ? '"orderRefundable":40.50' : 'how much was refunded is not known');
  }
  expect(tea.forms).toHaveLength(7);
});

test('a mistake in the file is named', async ({ salver, tea }) => {
  const cases: [string | RegExp, string, string][] = [
    ['Asia/Tokyo', 'Asia/Tokio', '"Asia/Tokio" is not a time zone'],
    ['amount_decimals = "currency"', 'amount_decimals = "yen"', 'a number, or "currency"'],
    [/^currency = .*/m, '', 'needs `currency`'],
    [/^refunded = .*/m, '', 'refunded_quantity needs `refunded`'],
    ['refunds.*', 'refund.*', 'at "refund.*.amount"'],
    ['{ header =', '{ heder =', 'or { header = "NAME" }'],
    ['link = true', 'link = true, page = "page"', 'paging takes one of'],
    ['"{items}"', '"all {items}"', 'stands alone'],
    [', lines = "{items}"', '', 'no {items} in its body'],
    ['{lineAmount}', '{amount}', 'no value for {amount}'],
    ['{item.sku}', '{item.sk}', 'no value for {item.sk}'],
    [', OTHER = "other"', '', 'a word for OTHER'],
    ['DAMAGED', 'DAMAGE', 'not a reason code'],
    [/^statuses = .*/m, '', 'status and statuses together'],
    ['"queued"', '"succeeded"', 'listed twice'],
    [/^refusals = .*/m, 'refusals = [{}]', 'names places and their values'],
    ['"error.code"', 'error.code', 'names places and their values'],
  ];
  for (const [from, to, cause] of cases) {
    const { code, stderr } = await tea.offer((text) => text.replace(from, to));
    expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
  }
  expect(await salver.api('GET', '/order-backend')).toBeNull();
  const findings = await tea.use((text) => text.replace('buyer.email', 'buyer.mail').replace('"net"', '"nett"'));
  expect(findings).toContain('nothing at "buyer.mail", "lines.*.nett"');
});
