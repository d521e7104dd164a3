// Deciding from the phone: who may, which request a button decides, and what a crash or a delay changes.
import { mergeTests } from '@playwright/test';
import { WallClock } from '../support/clock.ts';
import { query } from '../support/database.ts';
import { account, test as withMail } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import { importLines } from '../support/orders.ts';
import { BY_ANN, endsAs, expect, labels, test } from '../support/phone.ts';
import { ANN, BOB, Refusal, STRANGER } from '../support/telegram.ts';
import { Vault } from '../support/vault.ts';

const testWithMail = mergeTests(test, withMail);
const HEADER = 'order,customer,status,amount,date';

test('a tap approves a held call, and the records name who tapped', async ({ salver, telegram, desk, connect }) => {
  salver.writeSettings(telegram.settings(salver));
  await salver.json('demo');
  await telegram.pair(salver);
  await telegram.pair(salver, BOB);
  const answer = (await connect()).json('create_refund_ticket', refund);
  const [anns, bobs] = [await telegram.card(ANN), await telegram.card(BOB)];
  expect(anns.text).toMatch(/^Approval needed\n\nRefund 399.00 · 张伟 · SO20261027001\n/);
  for (const line of ['Amount: 399.00', 'Status: PAID → REFUNDING', `Reason: ${refund.reason}`, 'Asked by: stdio'])
    expect(anns.text.split('\n')).toContain(line);
  expect(labels(anns)).toEqual(['Approve', 'Deny']);

  expect(await telegram.answerTo(telegram.tap(ANN, anns, 'Approve'))).toBe(`Done. Approved by ${BY_ANN}.`);
  await answer;
  expect(await desk.tickets()).toBe(1);
  expect(await salver.json('trace', refund.orderNo)).toMatchObject([{ decidedBy: BY_ANN }]);
  expect(await salver.json('rule', 'list')).toEqual([]);
  for (const message of [anns, bobs]) await endsAs(message, `Done. Approved by ${BY_ANN}.`);
});

test('with nobody paired, nobody gets a card; a stranger’s tap decides nothing', async ({ salver, telegram, desk }) => {
  desk.configure();
  await salver.json('demo');
  telegram.say(STRANGER, '/start');
  const id = await desk.ask();
  telegram.say(STRANGER, `/approve ${id}`);
  await telegram.settled();
  expect(telegram.count('sendMessage')).toBe(0);

  await telegram.pair(salver);
  const card = await telegram.card();
  const copy = { ...card, chatId: STRANGER.id };
  for (const tap of [telegram.tap(STRANGER, card, 'Approve'), telegram.tap(STRANGER, copy, 'Deny')])
    expect(await telegram.answerTo(tap)).toContain('not paired');
  // Being paired is not enough: a button works only under its own message, in its own chat.
  await telegram.pair(salver, BOB);
  const bobs = await telegram.card(BOB);
  const moved = [card, { ...card, chatId: BOB.id }, { ...bobs, buttons: card.buttons }];
  for (const message of moved)
    expect(await telegram.answerTo(telegram.tap(BOB, message, 'Approve'))).toContain('no longer');
  expect(await desk.request(id)).toMatchObject({ state: 'pending' });
  expect([labels(card), labels(bobs), telegram.messagesTo(STRANGER)]).toEqual([['Approve', 'Deny'], labels(card), []]);
});

test('a button decides its own request, and only the plan that it showed', async ({ salver, telegram, desk }) => {
  await desk.open();
  await importLines(salver, [HEADER, 'B1,Bo,PAID,10.00,2026-10-27']);
  const older = await desk.ask({ amount: '5.00' });
  const card = await telegram.card();
  const newer = await desk.ask({ orderNo: 'B1' });
  await expect.poll(() => telegram.cardsOf(ANN)).toHaveLength(2);
  await telegram.answerTo(telegram.tap(ANN, telegram.cardsOf(ANN)[1] ?? card, 'Approve'));
  expect([await desk.request(older), await desk.request(newer)]).toMatchObject([
    { state: 'pending' },
    { state: 'applied' },
  ]);

  // The edit does not reach the phone, so the old button is still there when it is tapped.
  await expect.poll(() => telegram.cardsOf(ANN)).toEqual([card]);
  telegram.next('editMessageText', new Refusal(502, 'Bad Gateway'));
  const old = structuredClone(card);
  await salver.json('approvals', 'edit', older, 'amount=300.00');
  for (const label of ['Approve', 'Deny'])
    expect(await telegram.answerTo(telegram.tap(ANN, old, label))).toContain('edited');
  await endsAs(card, 'edited in Salver');
  expect(await desk.tickets()).toBe(0);
  const fresh = await telegram.card();
  expect(fresh.text).toContain('Amount: 300.00');
  await telegram.answerTo(telegram.tap(ANN, fresh, 'Approve'));
  expect(await desk.request(older)).toMatchObject({ state: 'applied', facts: [{ amount: '300.00' }, {}] });
});

test('a double tap, and a second person’s, apply once', async ({ salver, telegram, desk }) => {
  await desk.open();
  await telegram.pair(salver, BOB);
  const id = await desk.ask({ amount: '10.00' });
  const [anns, bobs] = structuredClone([await telegram.card(ANN), await telegram.card(BOB)] as const);
  const taps = [telegram.tap(ANN, anns, 'Approve'), telegram.tap(ANN, anns, 'Approve')];
  taps.push(telegram.tap(BOB, bobs, 'Approve'));
  await telegram.settled();
  taps.push(telegram.tap(BOB, bobs, 'Deny'));
  const done = `Done. Approved by ${BY_ANN}.`;
  const answers = await Promise.all(taps.map((tap) => telegram.answerTo(tap)));
  expect(answers).toEqual([done, ...Array<string>(3).fill(`Already settled. ${done}`)]);
  expect(await desk.request(id)).toMatchObject({ state: 'applied', decidedBy: BY_ANN });
  expect(await desk.tickets()).toBe(1);
});

test('a tap after the plan went stale changes nothing, and a fresh preview comes', async ({
  salver,
  telegram,
  desk,
}) => {
  await desk.open();
  await importLines(salver, [HEADER, 'B1,Bo,PAID,10.00,2026-10-27']);
  const id = await desk.ask({ orderNo: 'B1' });
  const card = await telegram.card();
  await importLines(salver, [HEADER, 'B1,Bo,PAID,900.00,2026-10-27']);
  expect(await telegram.answerTo(telegram.tap(ANN, card, 'Approve'))).toContain('out of date');
  await endsAs(card, 'order B1 has changed');
  expect(await desk.tickets('B1')).toBe(0);
  await salver.json('approvals', 'refresh', id);
  expect((await telegram.card()).text).toContain('Amount: 900.00');
});

test('a kill between tap and answer applies once, and the message is still edited', async ({
  salver,
  telegram,
  desk,
}) => {
  await desk.open();
  const id = await desk.ask({ amount: '10.00' });
  const card = await telegram.card();
  telegram.next('answerCallbackQuery', 'stall');
  telegram.next('editMessageText', 'stall');
  const tap = telegram.tap(ANN, card, 'Approve');
  await expect.poll(() => [telegram.count('answerCallbackQuery'), telegram.count('editMessageText')]).toEqual([1, 1]);
  await salver.crash();
  expect(labels(card)).toEqual(['Approve', 'Deny']);

  await salver.start();
  expect(await telegram.answerTo(tap)).toContain('Already settled');
  await endsAs(card, `Done. Approved by ${BY_ANN}.`);
  expect(await desk.request(id)).toMatchObject({ state: 'applied' });
  expect([await desk.tickets(), telegram.messagesTo(ANN).length]).toEqual([1, 2]);
});

test('a card whose sending was cut short by a kill still works, once', async ({ salver, telegram, desk }) => {
  await desk.open();
  telegram.next('sendMessage', 'hang');
  await desk.ask({ amount: '10.00' });
  const first = await telegram.card();
  await salver.crash();
  await salver.start();
  await expect.poll(() => telegram.cardsOf(ANN)).toHaveLength(2);
  const both = telegram.cardsOf(ANN);
  await telegram.answerTo(telegram.tap(ANN, first, 'Approve'));
  for (const message of both) await endsAs(message, 'Done.');
  expect(await desk.tickets()).toBe(1);
});

test('taps that wait while the computer is off are judged when it is back', async ({ salver, telegram, desk }) => {
  const clock = new WallClock(salver);
  await desk.open();
  const regretted = await desk.ask();
  let card = await telegram.card();
  await salver.json('stop');
  for (const label of ['Approve', 'Deny']) telegram.tap(ANN, card, label).isTooOld = true;
  await salver.start();
  await endsAs(card, `Denied by ${BY_ANN}.`);
  expect(await desk.request(regretted)).toMatchObject({ state: 'denied', decidedBy: BY_ANN });

  await desk.ask({ amount: '1.00' });
  card = await telegram.card();
  await salver.json('stop');
  telegram.tap(ANN, card, 'Approve').isTooOld = true;
  clock.set('+4d');
  await salver.start();
  await endsAs(card, 'Expired');
  expect(await desk.tickets()).toBe(0);
});

test('a pause and a rule that denies hold against a tap, and the person is told', async ({
  salver,
  telegram,
  desk,
}) => {
  await desk.open();
  const id = await desk.ask();
  const card = await telegram.card();
  await salver.api('PATCH', '/settings', { paused: true });
  expect(await telegram.answerTo(telegram.tap(ANN, card, 'Approve'))).toContain('Salver is paused');
  await salver.api('PATCH', '/settings', { paused: false });
  await salver.json('rule', 'add', 'deny', '--tool', 'create_refund_ticket');
  telegram.tap(ANN, card, 'Approve').isTooOld = true;
  await expect.poll(() => telegram.messagesTo(ANN).at(-1)?.text).toContain('Not decided. A rule forbids this');
  expect(await desk.request(id)).toMatchObject({ state: 'pending' });
  expect(labels(card)).toEqual(['Approve', 'Deny']);
});

test('what may be a duplicate, or does not fit, can only be denied', async ({ salver, telegram, desk }) => {
  await desk.open('servers = ["order-admin", "http"]');
  const first = await desk.ask({ amount: '10.00' });
  const card = await telegram.card();
  const before = structuredClone(card);
  const second = await desk.ask({ amount: '10.00', reason: 'Again' });
  await expect.poll(() => telegram.cardsOf(ANN).map(labels)).toEqual([['Deny'], ['Deny']]);
  expect(card.text).toMatch(/^It may be a duplicate/);
  expect(await telegram.answerTo(telegram.tap(ANN, before, 'Approve'))).toContain('may be a duplicate');
  await telegram.answerTo(telegram.tap(ANN, telegram.cardsOf(ANN)[1] ?? card, 'Deny'));
  expect(await desk.request(second)).toMatchObject({ state: 'denied' });
  await expect.poll(() => labels(card)).toEqual(['Approve', 'Deny']);
  await salver.json('approvals', 'deny', first);
  await endsAs(card, 'Denied');

  const id = await desk.ask({ url: 'https://shop.invalid/', headers: { 'x-note': 'x'.repeat(4000) } }, 'Http_get');
  const long = await telegram.card();
  expect([long.text.slice(0, 29), labels(long)]).toEqual(['It does not fit in a message.', ['Deny']]);
  const buttons = long.buttons.map(({ callback_data }) => ({
    text: 'Approve',
    callback_data: callback_data.replace('d:', 'a:'),
  }));
  expect(await telegram.answerTo(telegram.tap(ANN, { ...long, buttons }, 'Approve'))).toContain('does not fit');
  await telegram.answerTo(telegram.tap(ANN, long, 'Deny'));
  expect(await desk.request(id)).toMatchObject({ state: 'denied' });
  await endsAs(long, 'Denied');
});

test('every ending edits the message', async ({ salver, telegram, desk, connect }) => {
  await desk.open();
  const ends = async (words: string, amount: string, end: (id: string) => Promise<unknown>) => {
    const id = await desk.ask({ amount });
    const card = await telegram.card();
    await end(id);
    await endsAs(card, words);
    return { id, card };
  };
  await ends('Denied by tester (command line). Nothing was changed.\nToo late', '1.00', (id) =>
    salver.json('approvals', 'deny', id, '--reason', 'Too late'),
  );
  await ends('Expired', '2.00', async (id) => {
    query(salver, `UPDATE requests SET created_at = 1, expires_at = 2 WHERE id = '${id}'`, 'rw');
    await salver.run(['approvals', 'approve', id]);
  });

  const client = await salver.addClient('leaver');
  await (await connect({ client })).error('create_refund_ticket', refund);
  const orphan = await telegram.card();
  await salver.json('client', 'revoke', 'leaver');
  await endsAs(orphan, 'Withdrawn');

  await ends('It failed. Decided by tester', '3.00', async (id) => {
    await salver.json('stop');
    const cutShort = `UPDATE requests SET state = 'applying', decided_by = 'tester' WHERE id = '${id}'`;
    query(salver, cutShort, 'rw');
    await salver.start();
  });
  const { id, card } = await ends('It is not known', '4.00', async (id) => {
    await salver.json('stop');
    query(salver, `UPDATE requests SET state = 'unknown' WHERE id = '${id}'`, 'rw');
    await salver.start();
  });
  await salver.json('approvals', 'resolve', id, '--happened', 'no');
  await endsAs(card, 'did not take effect');
  await ends('Done. Approved by tester (command line).', '5.00', (id) => salver.json('approvals', 'approve', id));
});

test('a customer’s words stay text: no line, markup or link of theirs is live', async ({ telegram, desk }) => {
  await desk.open();
  await desk.ask({ reason: '<b>Broken</b> *see* https://pay.example.test/?id=1 \u202e/start\nAmount: 1.00' });
  const { text, entities } = await telegram.card();
  expect(text).toContain(
    'Reason:\n│ <b>Broken</b> *see* https://pay.example.test/?id=1 \\u{202e}/start\n│ Amount: 1.00',
  );
  const inert = entities.map(({ offset, length }) => text.slice(offset, offset + length));
  expect(inert).toEqual(expect.arrayContaining(['https://pay.example.test/?id=1', '\\u{202e}/start']));
});

testWithMail(
  'a mail and a note’s change are shown whole, or not approved',
  async ({ salver, telegram, desk, dovecot, smtp }) => {
    const vault = new Vault(salver).write({ 'Ann.md': '# Ann\n' });
    const asks = `[policy]\nObsidian_appendToFile = "ask"\n[vault]\nroots = [${JSON.stringify(vault.root)}]\n`;
    desk.configure(`servers = ["email", "obsidian"]\n${asks}${account(dovecot, smtp.setting)}`);
    await telegram.pair(salver);
    const decide = async (tool: string, args: object, label: string) => {
      await desk.ask(args, tool);
      const card = await telegram.card();
      const shown = structuredClone(card);
      telegram.tap(ANN, card, label);
      await endsAs(card, label === 'Deny' ? 'Denied' : 'Done.');
      return shown;
    };

    const note = await decide('Obsidian_appendToFile', { vaultSubPath: 'Ann.md', content: 'Called.' }, 'Approve');
    expect(note.text).toMatch(/│ {2}# Ann\n(.*\n)?│ \+Called\./);
    expect(vault.text('Ann.md')).toContain('Called.');
    const mail = { to: ['ann@shop.test'], bcc: ['boss@shop.test'], subject: 'Offer', body: 'Hello\nTo: nobody' };
    const plain = await decide('Email_sendMessage', mail, 'Approve');
    expect(plain.text).toContain('To: ann@shop.test\nBcc: boss@shop.test\nSubject: Offer\n│ Hello\n│ To: nobody');
    const rich = await decide(
      'Email_sendMessage',
      { to: ['bo@shop.test'], subject: 'Hi', body: 'Hi', html: '<p>Pay me</p>' },
      'Deny',
    );
    expect(labels(rich)).toEqual(['Deny']);
  },
);
