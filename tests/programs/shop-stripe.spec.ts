// Stripe as the source of orders. Every request is checked against Stripe's OpenAPI document.
import type { OrderSummary } from '../../ui/src/api/types.ts';
import { filesHolding } from '../support/hosted.ts';
import {
  evidenceFor,
  loseTwoAnswers,
  numbersFound,
  recoverFromCrash,
  refundThrough,
  refusal,
  saveShop,
  shortenTimeout,
  type Found,
} from '../support/rest-shop.ts';
import type { Salver } from '../support/salver.ts';
import { faultsOf } from '../support/stripe-document.ts';
import { expect, seconds, STRIPE_KEY, stripeError, test, type Stripe } from '../support/stripe.ts';

const save = (salver: Salver, stripe: Stripe, key = STRIPE_KEY) =>
  saveShop(salver, { kind: 'stripe', url: stripe.url, key });
const orderNo = 'pi_Ann';

function line(description: string, quantity: number, amount_subtotal: number, amount_discount = 0, amount_tax = 0) {
  const amount_total = amount_subtotal - amount_discount + amount_tax;
  return { description, quantity, amount_subtotal, amount_discount, amount_tax, amount_total };
}

test.beforeEach(async ({ salver, stripe }) => {
  const guest = { name: 'Ann Lee', email: 'ann@example.test' };
  stripe.pay('Declined', 11290, { payment_intent: orderNo, status: 'failed', captured: false, amount_captured: 0 });
  stripe.pay('Ann', 11290, { billing_details: guest, metadata: { order_id: '1042' } });
  stripe.sessions.push({
    id: 'cs_test_Ann',
    payment_intent: orderNo,
    currency: 'eur',
    customer_details: guest,
    shipping_cost: { amount_total: 490 },
    total_details: { amount_discount: 1000, amount_shipping: 490, amount_tax: 1800 },
    lines: [line('Mug', 3, 6000, 600, 1080), line('Kettle', 1, 4000, 400, 720)],
  });
  expect(await save(salver, stripe)).toContain('in test mode');
});

test('the document refuses what Stripe would', () => {
  const wrong = [
    faultsOf('POST', '/v1/refunds', { amount: '1.5' }),
    faultsOf('POST', '/v1/refunds', { reason: 'damaged' }),
    faultsOf('GET', '/v1/charges', { email: 'ann@example.test' }),
    faultsOf('GET', '/v1/charges', { expand: ['refunds'] }),
    faultsOf('GET', '/v1/charges/search', {}),
    faultsOf('DELETE', '/v1/charges/ch_1', {}),
  ];
  expect(wrong.map((faults) => faults.length)).toEqual([1, 1, 1, 1, 1, 1]);
});

test('a guest is found by mail, and refunded by items, by amount and for the rest', async ({
  salver,
  connect,
  stripe,
}) => {
  const app = await connect();
  expect(await numbersFound(app, { query: 'ann@example.test' })).toEqual([orderNo]);
  for (const typed of [orderNo, 'ch_Ann', 'ch_Declined', 'cs_test_Ann', '#1042'])
    expect(await app.json('get_order', { orderNo: typed })).toMatchObject({
      orderNo,
      customer: 'Ann Lee',
      status: 'PAID',
      amount: 112.9,
      shipping: 4.9,
      tax: 18,
      discount: 10,
      items: [{ lineId: '1', name: 'Mug', quantity: 3, unitPrice: 20 }, { name: 'Kettle' }],
    });

  const reason = `a&amount=1 ${'é'.repeat(600)}`;
  const items = [{ lineId: '1', quantity: 2 }];
  const mugs = await refundThrough(salver, app, { orderNo: '1042', items, reason, reasonCode: 'DAMAGED' });
  expect(mugs.card).toContain('Approving moves money: Stripe pays 43.20 EUR');
  expect(mugs.card).toContain('the card that ends in 4242');
  expect(mugs.answer).toMatchObject({ status: 'CLOSED', endedBy: 'Stripe', amount: 43.2, orderRefundable: 69.7 });
  expect((await refusal(app, { orderNo: 'ch_Ann', items })).message).toContain('has 1 left');
  expect((await refusal(app, { orderNo, amount: 69.71 })).message).toContain('69.70 EUR left');

  await refundThrough(salver, app, { orderNo, amount: 4.9, reasonCode: 'FRAUD' });
  expect((await refundThrough(salver, app, { orderNo })).answer).toMatchObject({ amount: 64.8, orderStatus: 'CLOSED' });
  expect(stripe.refunds).toMatchObject([
    { charge: 'ch_Ann', amount: 4320, reason: 'requested_by_customer', metadata: { salver_key: mugs.id } },
    { amount: 490, reason: null },
    { amount: 6480 },
  ]);
  expect(await app.json('get_order', { orderNo })).toMatchObject({ status: 'CLOSED', refunded: 112.9, refundable: 0 });
  expect(await filesHolding(salver, STRIPE_KEY)).toEqual(['data/secrets.json']);
});

test('only captured money can be refunded, and an invoice gives its lines', async ({ connect, stripe }) => {
  stripe.pay('Failed', 500, { status: 'failed', captured: false, amount_captured: 0 });
  stripe.pay('Held', 500, { captured: false, amount_captured: 0 });
  stripe.pay('Debit', 500, { id: 'py_Debit', payment_intent: null, status: 'pending' });
  stripe.pay('Disputed', 500, { disputed: true });
  stripe.pay('Part', 1000, { amount_captured: 700 });
  for (const amount of [300, ...Array<number>(11).fill(10)]) stripe.addRefund('ch_Part', amount);
  stripe.addRefund('ch_Part', 200, { status: 'failed' });
  stripe.pay('Plan', 12 * 990, { invoice: 'in_1' });
  const seat = { description: 'Seat', quantity: 2, amount: 1000, discount_amounts: [{ amount: 100 }] };
  const lines = Array.from({ length: 12 }, () => ({ ...seat, tax_amounts: [{ amount: 90, inclusive: false }] }));
  stripe.invoices.push({ id: 'in_1', payment_intent: 'pi_Plan', tax: 1080, lines });
  stripe.sessions.push({ id: 'cs_Plan', payment_intent: null, invoice: 'in_1', lines: [] });
  stripe.intents.push({ id: 'pi_Part', metadata: { order_number: '#A-7' } });

  const app = await connect();
  for (const closed of ['pi_Failed', 'pi_Held', 'py_Debit', 'pi_Disputed'])
    expect((await refusal(app, { orderNo: closed })).message).toContain(`${closed} is CLOSED`);
  expect(await app.json('get_order', { orderNo: 'a-7' })).toMatchObject({ amount: 7, refunded: 1.1, refundable: 5.9 });
  const plan = await app.json('get_order', { orderNo: 'cs_Plan' });
  expect(plan).toMatchObject({ orderNo: 'pi_Plan', tax: 10.8 });
  expect(plan.items).toHaveLength(12);

  stripe.pay('Twin', 500, { metadata: { order_id: '1042' } });
  expect((await refusal(app, { orderNo: '1042' })).message).toContain('several payments');
  for (const typed of ['pi_None', 'ch_None', 'cs_None', 'ch_Ann/../x', '1" OR metadata["order_id"]:"1042', '\\', '#'])
    expect((await app.error('get_order', { orderNo: typed })).code, typed).toBe('not_found');
});

test("amounts go in Stripe's minor units", async ({ salver, connect, stripe }) => {
  for (const currency of ['jpy', 'kwd', 'isk']) stripe.pay(currency, 1000, { currency });
  stripe.sessions.push({ id: 'cs_kwd', payment_intent: 'pi_kwd', currency: 'kwd', lines: [line('Date', 3, 1000)] });
  const app = await connect();
  await refundThrough(salver, app, { orderNo: 'pi_jpy', amount: 333 });
  await refundThrough(salver, app, { orderNo: 'pi_isk', amount: 3 });
  expect((await refusal(app, { orderNo: 'pi_kwd', amount: 0.125 })).message).toContain('steps of 0.01 KWD');
  const one = await refundThrough(salver, app, { orderNo: 'pi_kwd', items: [{ lineId: '1', quantity: 1 }] });
  expect(one.card).toContain('come to 0.333 KWD, which is rounded down');
  await refundThrough(salver, app, { orderNo: 'pi_kwd', items: [{ lineId: '1', quantity: 2 }] });
  expect(stripe.refunds.map((refund) => refund.amount)).toEqual([333, 300, 330, 670]);
});

test('lists page, wait when throttled, and reach customers and refunds of any age', async ({ connect, stripe }) => {
  stripe.customers.push({ id: 'cus_Bo', name: 'Bo "Bee" Chan', email: 'bo@example.test' });
  stripe.pay('Bo', 700, { customer: 'cus_Bo' });
  stripe.pay('Guest', 800, { billing_details: { name: 'Cy Dunn' }, receipt_email: 'cy@example.test' });
  for (let n = 0; n < 250; n++) stripe.pay(`N${n}`, 100, { created: seconds('2026-06-01T00:00:00Z') + n });
  const app = await connect();
  stripe.next.push(stripeError(429, 'Too many requests', 'rate_limit'), stripeError(429, 'Locked', 'lock_timeout'));
  const newest = await app.json<Found>('search_orders', { page: 11 });
  expect(newest).toMatchObject({ note: expect.stringContaining('at least') });
  expect(newest.items[0]?.orderNo).toBe('pi_N149');
  expect(await numbersFound(app, { query: 'cy@example.test' })).toEqual(['pi_Guest']);
  expect(await numbersFound(app, { customer: 'dunn' })).toEqual(['pi_Guest']);
  expect(await numbersFound(app, { customer: '"Bee"' })).toEqual(['pi_Bo']);
  expect(await numbersFound(app, { query: '1042' })).toEqual([orderNo]);

  stripe.requests.length = 0;
  expect(await numbersFound(app, { since: '2026-05-01', before: '2026-06-01' })).toEqual([
    'pi_Guest',
    'pi_Bo',
    orderNo,
  ]);
  await app.json('list_refund_tickets');
  expect(stripe.requests).toHaveLength(1);

  stripe.addRefund('ch_Bo', 123, { created: seconds('2026-06-10T00:00:00Z') });
  const june = await app.call('summarize_orders', { since: '2026-06-01', before: '2026-07-01' });
  expect(june.text).toMatch(/250\.00.*1\.23/s);

  for (let n = 0; n < 3000; n++) stripe.pay(`M${n}`, 100);
  expect(await app.json('search_orders', { query: 'bo@example.test' })).toMatchObject({
    items: [{ orderNo: 'pi_Bo' }],
    note: expect.stringContaining('Narrow the search'),
  });
  stripe.next.push([429, { error: { message: 'Slow down' } }, { 'retry-after': '3600' }]);
  expect(await app.error('get_order', { orderNo })).toMatchObject({ code: 'unavailable', retryable: true });
});

test('a wrong key is named, and a narrow one goes on without items', async ({ salver, connect, stripe }) => {
  stripe.requests.length = 0;
  expect(await save(salver, stripe, 'pk_test_abcdefgh')).toContain('publishable key');
  expect(stripe.requests).toEqual([]);
  const refused = await save(salver, stripe, 'rk_test_mistyped');
  expect(refused).toContain('Stripe refused the key. Copy it again in full');
  expect(refused).not.toContain('mistyped');

  stripe.denied = ['checkout', 'customers', 'invoices', 'payment_intents'];
  expect(await save(salver, stripe)).toContain('may not read Checkout Sessions');
  const app = await connect();
  expect(await numbersFound(app, { query: 'ann@example.test' })).toEqual([orderNo]);
  expect(await app.json('get_order', { orderNo })).toMatchObject({ items: [], refundable: 112.9 });
  stripe.next.push([404, '<h1>Not found</h1>']);
  const message = expect.stringMatching(/^Stripe \(127.0.0.1:\d+\) answered 404/);
  expect(await app.error('get_order', { orderNo })).toMatchObject({ code: 'unavailable', message });
});

test('a pending refund is followed, and one that fails later gives its money back', async ({
  salver,
  connect,
  stripe,
}) => {
  const app = await connect();
  const tickets = async () => (await app.json('list_refund_tickets')).items;
  stripe.outcome = { status: 'requires_action' };
  expect((await refundThrough(salver, app, { orderNo })).answer).toMatchObject({ status: 'OPEN' });
  expect(await app.json('get_order', { orderNo })).toMatchObject({ status: 'REFUNDING', refundable: 0 });
  expect(await numbersFound(app, { status: 'REFUNDING' })).toEqual([orderNo]);
  const [refund = {}] = stripe.refunds;
  Object.assign(refund, { status: 'succeeded' });
  await expect.poll(tickets, { timeout: 40_000 }).toMatchObject([{ status: 'CLOSED', endedBy: 'Stripe' }]);

  Object.assign(refund, { status: 'failed', failure_reason: 'expired_or_canceled_card' });
  expect(await app.json('get_order', { orderNo })).toMatchObject({
    status: 'PAID',
    refundable: 112.9,
    refundTickets: [{ status: 'CANCELLED', endedBy: expect.stringContaining('expired or canceled card') }],
  });

  stripe.outcome = { status: 'pending' };
  await refundThrough(salver, app, { orderNo, amount: 5 });
  Object.assign(stripe.refunds[1] ?? {}, { status: 'canceled' });
  await expect.poll(tickets, { timeout: 40_000 }).toMatchObject([{ status: 'CANCELLED' }, { status: 'CANCELLED' }]);
});

test('a refund that failed after it was paid is in no summary', async ({ salver, connect, stripe }) => {
  const app = await connect();
  const refunded = async () => (await app.json<OrderSummary>('summarize_orders')).currencies[0]?.refunds.together;
  await refundThrough(salver, app, { orderNo });
  expect(await refunded()).toEqual({ count: 1, amount: '112.90' });
  Object.assign(stripe.refunds[0] ?? {}, { status: 'failed' });
  expect(await refunded()).toEqual({ count: 0, amount: '0.00' });
});

test('a refusal is failed, with its reason, and a wrong amount is flagged', async ({ salver, connect, stripe }) => {
  const app = await connect();
  const failure = async (amount: number) => {
    const { id, answer } = await refundThrough(salver, app, { orderNo, amount });
    expect(await salver.json('approvals', 'show', id)).toMatchObject({ state: 'failed' });
    return answer.message;
  };
  stripe.nextPost = stripeError(400, 'Your balance is too low.', 'balance_insufficient');
  expect(await failure(1)).toContain('Your balance is too low. No money has moved.');
  stripe.nextPost = stripeError(403, 'This needs approval.', 'approval_required');
  expect(await failure(2)).toContain('an approval of its own');
  stripe.outcome = { status: 'failed', failure_reason: 'lost_or_stolen_card' };
  expect(await failure(3)).toContain('lost or stolen card');
  expect(await app.json('list_refund_tickets')).toMatchObject({ total: 0 });

  stripe.outcome = { amount: 900 };
  stripe.nextPost = stripeError(429, 'Too many requests', 'rate_limit');
  await refundThrough(salver, app, { orderNo, amount: 10 });
  expect(await app.json('get_order', { orderNo })).toMatchObject({
    refunded: 9,
    refundTickets: [{ status: 'OPEN', amount: 9, warning: expect.stringContaining('though 10.00 EUR was approved') }],
  });
});

test('a lost answer is looked up in Stripe', async ({ salver, connect, stripe }) => {
  await shortenTimeout(salver);
  const app = await connect();
  expect(await loseTwoAnswers(salver, app, stripe, orderNo)).toEqual({
    happened: true,
    words: 'Stripe has this refund of 2.00 EUR, as re_2.',
  });

  stripe.nextPost = stripeError(500, 'Something went wrong');
  const unmade = await refundThrough(salver, app, { orderNo, amount: 3 });
  expect(await evidenceFor(salver, unmade.id)).toMatchObject({ happened: false });
  expect(await app.json('get_order', { orderNo })).toMatchObject({
    refunded: 3,
    refundTickets: [{ status: 'CLOSED', backendRefundId: 're_2' }, { status: 'CLOSED' }],
  });
});

test('a kill in the middle of a refund pays once', async ({ salver, connect, stripe }) => {
  const wanted = { orderNo, items: [{ lineId: '2', quantity: 1 }] };
  expect(await recoverFromCrash(salver, connect, stripe, wanted, 'ch_Ann')).toMatchObject({
    refunded: 43.2,
    items: [{ refundedQuantity: 0 }, { refundedQuantity: 1 }],
    refundTickets: [{ status: 'CLOSED' }],
  });
  expect(stripe.refunds).toHaveLength(1);
});
