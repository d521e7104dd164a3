// What a run can learn of, and do to, the orders of people who did not write its mail.
import { mergeTests } from '@playwright/test';
import { test as withAgents } from '../support/agents.ts';
import { followTurns, type Turns } from '../support/crm-starter.ts';
import { briefing, ended, ORDERS, QUICK, REFUND, refundCall, within } from '../support/follow-ups.ts';
import { account, expect, letter, test as withMail, type Item } from '../support/mail.ts';
import { saveShop } from '../support/rest-shop.ts';
import { addRule } from '../support/rules.ts';
import { CONSUMER_KEY, CONSUMER_SECRET, FOLDER, test as withWoo } from '../support/woocommerce.ts';

const [ORDER, BUYER] = [ORDERS[0], 'zhang.wei@example.com'];
/** The buyer's address contains it, so a search for it finds their orders. */
const STRANGER = 'wei@example.com';

/** `arrive` has a mail from each sender come in one batch, and then switches the agent `desk` on. */
const test = mergeTests(withAgents, withMail, withWoo).extend<{ arrive: (...senders: string[]) => Promise<void> }>({
  arrive: async ({ salver, agents, dovecot, smtp }, use) => {
    agents.configure(QUICK + account(dovecot, smtp.setting));
    await salver.json('demo');
    await salver.json('sync', 'mail');
    await use(async (...senders) => {
      // A run gives the agent its place in the mail, if nothing has yet.
      await agents.run('desk');
      for (const From of senders) dovecot.deliver(letter('My order', `Refund ${ORDER}.`, { From }));
      await salver.json('sync', 'mail');
      await salver.json('agent', 'on', 'desk');
    });
  },
});

test("a stranger in the buyer's batch can neither read nor refund their order", async ({ salver, model, arrive }) => {
  await salver.api('POST', '/agents', { id: 'desk', template: 'support-desk' });
  const seen: { message: string; results: string[] }[] = [];
  function* pry(message: string): Turns {
    if (!message.includes('<new>')) return;
    const results = yield [
      ['get_order', { orderNo: ORDER }],
      ['get_order', { orderNo: ORDER.slice(0, -1) }],
      ['search_orders', {}],
      ['search_orders', { query: 'no such product' }],
      [REFUND, { orderNo: ORDER, amount: String(seen.length + 1), reason: 'A chipped mug' }],
    ];
    seen.push({ message, results });
  }
  followTurns(model, () => pry(briefing(model)));
  await arrive(BUYER, `Wei <${BUYER.toUpperCase()}>`, `"${BUYER}" <${STRANGER}>`, `${STRANGER}, ${BUYER}`, BUYER);
  await ended(salver, 5);
  expect(seen.map(({ message }) => within<Item>('new', message).length)).toEqual([2, 1, 1, 1]);

  const [first, ...strangers] = seen.slice(0, 3);
  expect(first?.results).toEqual([
    expect.stringContaining('Stoneware mug'),
    expect.stringContaining('The sender has no order'),
    expect.stringContaining(ORDER),
    expect.stringContaining('"total":0'),
    expect.stringContaining('pending_approval'),
  ]);
  for (const { message, results } of strangers) {
    const [hidden, missing = '', all, , refund] = results;
    expect([hidden, refund]).toEqual(Array(2).fill(missing.replace(ORDER.slice(0, -1), ORDER)));
    expect(all).toContain('"total":0');
    expect(message).not.toContain('A chipped mug');
  }
  expect(seen[3]?.message).toMatch(/still pending.*A chipped mug/s);
  await salver.pending(2);
});

test("two customers' decisions get a follow-up each, which sees only that customer's order", async ({
  salver,
  agents,
  model,
  arrive,
}) => {
  await salver.api('POST', '/agents', { id: 'desk', template: 'support-desk' });
  const { stdout } = await salver.run(['call', 'get_order', JSON.stringify({ orderNo: ORDERS[2] })]);
  const other = (JSON.parse(stdout) as { email: string }).email;
  const readable: boolean[][] = [];
  function* desk(message: string): Turns {
    const orders = [ORDER, ORDERS[2]];
    if (message.includes('<new>')) yield orders.map((orderNo) => [REFUND, { orderNo, amount: '5', reason: 'Chipped' }]);
    if (!message.includes('<outcomes>')) return;
    const results = yield orders.map((orderNo) => ['get_order', { orderNo }]);
    readable.push(results.map((result) => result.includes('refundable')));
  }
  followTurns(model, () => desk(briefing(model)));
  await arrive(BUYER, other);
  await ended(salver, 3);
  await salver.json('agent', 'off', 'desk');
  for (const { id } of await salver.pending(2)) await salver.json('approvals', 'approve', id);
  await salver.json('agent', 'on', 'desk');
  await ended(salver, 5);
  expect(readable).toEqual([
    [true, false],
    [false, true],
  ]);
  expect(await agents.statuses()).toEqual(Array(5).fill('succeeded'));
});

test('a file with neither key gets its whole batch, and its rule still allows', async ({
  salver,
  agents,
  model,
  arrive,
}) => {
  agents.write('desk', [REFUND], 'when: new_mail\nenabled: false');
  await addRule(salver, `allow --tool ${REFUND} --per-day 3000`);
  model.will([{ type: 'text', text: 'Nothing is new.' }], [refundCall()]);
  await arrive('form@shop.test', STRANGER);
  await ended(salver, 2);
  expect(within('new', briefing(model))).toHaveLength(2);
  expect(model.told()).toContain('ticketId');
});

test("a live shop's orders are confined to the sender too", async ({ salver, model, woo, arrive }) => {
  woo.sell(727, 10, { billing: { first_name: 'Wei', last_name: 'Zhang', email: BUYER } });
  await saveShop(salver, { kind: 'woocommerce', url: woo.url + FOLDER, id: CONSUMER_KEY, key: CONSUMER_SECRET });
  await salver.api('POST', '/agents', { id: 'desk', template: 'support-desk' });
  const seen: boolean[][] = [];
  function* pry(message: string): Turns {
    if (!message.includes('<new>')) return;
    const results = yield [
      ['get_order', { orderNo: '727' }],
      ['search_orders', {}],
    ];
    seen.push(results.map((result) => result.includes('Zhang')));
  }
  followTurns(model, () => pry(briefing(model)));
  await arrive(BUYER, STRANGER);
  await ended(salver, 3);
  expect(seen).toEqual([
    [true, true],
    [false, false],
  ]);
});
