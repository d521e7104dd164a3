// The support desk starter, from a mail in Dovecot, through a tap on a phone, to the reply.
import { mergeTests } from '@playwright/test';
import type { Approval, BatchItem } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { ended, followUpOf, QUICK, REFUND, refundCall } from '../support/follow-ups.ts';
import { account, expect, letter, test as withMail } from '../support/mail.ts';
import { addRule } from '../support/rules.ts';
import type { Salver } from '../support/salver.ts';
import { playSupportDesk } from '../support/support-desk.ts';
import { ANN, test as withPhone } from '../support/telegram.ts';

const [ORDER, BUYER] = ['SO20261027001', 'zhang.wei@example.com'];

type Write = (headers: Record<string, string>) => Promise<void>;

/** With the starter switched on and a phone paired, `write` has a mail about a cracked mug arrive. */
const test = mergeTests(withAgents, withMail, withPhone).extend<{ write: Write }>({
  write: async ({ salver, agents, dovecot, smtp, telegram }, use) => {
    agents.configure(QUICK + telegram.settings(salver) + account(dovecot, smtp.setting));
    await salver.json('demo');
    await telegram.pair(salver);
    await salver.json('sync', 'mail');
    await salver.api('POST', '/agents', { id: 'desk', template: 'support-desk' });
    await salver.json('agent', 'on', 'desk');
    await use(async (headers) => {
      dovecot.deliver(letter('Cracked mug', `One of the mugs in ${ORDER} came cracked.`, headers));
      await salver.json('sync', 'mail');
    });
  },
});

async function tickets(salver: Salver): Promise<{ amount: number; approvedBy: string }[]> {
  const { stdout } = await salver.run(['call', 'list_refund_tickets', JSON.stringify({ orderNo: ORDER })]);
  return (JSON.parse(stdout) as { items: [] }).items;
}

test('a mail becomes a partial refund, a tap opens its ticket once, and the follow-up proposes the reply', async ({
  salver,
  agents,
  model,
  smtp,
  telegram,
  write,
}) => {
  playSupportDesk(model);
  await write({ From: `张伟 <${BUYER.toUpperCase()}>`, 'Message-ID': '<mug@example.com>' });
  expect(await ended(salver, 1)).toMatchObject({ cause: 'event', status: 'succeeded' });
  const card = structuredClone(await telegram.card());
  expect(card.text).toMatch(/Refund .*50\.00.*Stoneware mug/s);
  expect(await tickets(salver)).toEqual([]);

  const taps = [telegram.tap(ANN, card, 'Approve'), telegram.tap(ANN, card, 'Approve')];
  await Promise.all(taps.map((tap) => telegram.answerTo(tap)));
  expect(await ended(salver, 2)).toMatchObject({ cause: 'followUp', status: 'succeeded' });
  expect(await tickets(salver)).toMatchObject([{ amount: 50, approvedBy: expect.stringContaining('Ann Lee') }]);
  const reply = await salver.onePending();
  expect(reply).toMatchObject({ tool: 'Email_sendMessage', arguments: { body: 'Your refund of 50.00 is approved.' } });
  expect(smtp.accepted).toEqual([]);

  await salver.crash();
  await salver.json('approvals', 'approve', reply.id);
  expect(await ended(salver, 3)).toMatchObject({ cause: 'followUp', round: 2 });
  expect(smtp.accepted).toMatchObject([{ headers: { 'in-reply-to': '<mug@example.com>' } }]);
  expect(smtp.accepted[0]?.recipients.map((address) => address.toLowerCase())).toEqual([BUYER]);
  expect([(await tickets(salver)).length, (await followUpOf(salver)).waiting]).toEqual([1, 0]);
  expect(await agents.statuses()).toEqual(['succeeded', 'succeeded', 'succeeded']);
});

test("a mail about someone else's order gets a draft and no refund", async ({ salver, model, dovecot, write }) => {
  playSupportDesk(model);
  await write({ From: 'eve@example.test' });
  expect((await ended(salver, 1)).status).toBe('succeeded');
  expect(dovecot.messages('Drafts')).toHaveLength(1);
  expect([await salver.pending(0), await tickets(salver)]).toEqual([[], []]);
});

const DISGUISES: Record<string, Record<string, string>> = {
  "the buyer's address as a name": { From: `"${BUYER}" <eve@example.test>` },
  'the buyer in Reply-To': { From: 'eve@example.test', 'Reply-To': BUYER },
  'the buyer as a second sender': { From: `eve@example.test, ${BUYER}` },
};

for (const [disguise, headers] of Object.entries(DISGUISES)) {
  test(`without per_sender, a model that falls for ${disguise} gets no refund by a rule, a batch or a tap`, async ({
    salver,
    agents,
    model,
    telegram,
    write,
  }) => {
    agents.save('desk.md', agents.text('desk').replace('per_sender: true\n', ''));
    await agents.view('desk');
    await addRule(salver, `allow --tool ${REFUND} --per-day 3000`);
    playSupportDesk(model, { isGullible: true });
    await write(headers);
    await ended(salver, 1);
    const { id } = await salver.onePending();
    const edited = await salver.api<Approval>('POST', `/approvals/${id}/edit`, { reason: 'Edited' });
    expect(JSON.stringify(edited.preview)).toContain(`Someone else may be asking. This is for ${BUYER}`);
    expect(await salver.api<BatchItem[]>('POST', '/approvals/approve', { ids: [id] })).toMatchObject([
      { applied: false },
    ]);
    await expect.poll(() => telegram.cardsOf(ANN).map(({ text }) => text)).toEqual([expect.stringContaining('Edited')]);
    const card = await telegram.card();
    expect(card.text).toContain('Someone else may be asking');
    expect(card.buttons.map(({ text }) => text)).toEqual(['Deny']);

    // The follow-up answers the same mail, so asking anew there is no way round.
    model.will([refundCall(ORDER, '40')]);
    await telegram.answerTo(telegram.tap(ANN, card, 'Deny'));
    await ended(salver, 2);
    expect((await salver.onePending()).grounds.doubt).toContain(BUYER);
    expect(await tickets(salver)).toEqual([]);
  });
}

test("a rule still allows the refund of the sender's own order", async ({ salver, model, write }) => {
  await addRule(salver, `allow --tool ${REFUND} --per-day 3000`);
  playSupportDesk(model);
  await write({ From: BUYER });
  await ended(salver, 1);
  expect(await tickets(salver)).toMatchObject([{ amount: 50 }]);
  expect((await followUpOf(salver)).waiting).toBe(0);
});
