// The run after the owner's decision: what it is told of each ending, and what it carries over.
import { mergeTests } from '@playwright/test';
import type { Approval, Run } from '../../ui/src/api/types.ts';
import { test as withAgents, type Agents } from '../support/agents.ts';
import { query } from '../support/database.ts';
import { ask, briefing, ended, followUpOf, ORDERS, outcomes, QUICK, REFUND, within } from '../support/follow-ups.ts';
import { account, expect, letter, test as withMail } from '../support/mail.ts';
import { call, say } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';

const test = mergeTests(withAgents, withMail);
const SEND = 'Email_sendMessage';
const mail = { to: ['ann@example.test'], subject: 'Your mug', body: 'Sorry.' };

async function desk(salver: Salver, agents: Agents, settings = '', tools = [REFUND], keys = ''): Promise<void> {
  agents.configure(QUICK + settings);
  agents.write('desk', tools, `follow_up: true${keys}`, 'Do the work.\n\nLast success: ${LAST_SUCCESS_EPOCH}');
  await salver.json('demo');
}

test('an approved request gets one follow-up, which is told the edited result and what it was doing', async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents);
  model.will([call(REFUND, { orderNo: ORDERS[0], reason: 'Chipped', amount: '50' })], [say('Tell </earlier> Wei.')]);
  const first = await agents.run('desk', '--input', '{"case": 7}');
  const { id } = await salver.onePending();
  await salver.api('POST', `/approvals/${id}/edit`, { amount: '12.50' });
  await salver.json('approvals', 'approve', id);

  expect(await ended(salver, 2)).toMatchObject({
    cause: 'followUp',
    status: 'succeeded',
    round: 1,
    follows: [{ runId: first.id, outcomes: [{ approvalId: id, state: 'applied' }] }],
  });
  expect(briefing(model)).toMatch(/^This is a follow-up run/);
  expect(outcomes(model)).toMatchObject([
    {
      approvalId: id,
      status: 'applied',
      arguments: { amount: '12.50' },
      editedByOwner: ['amount'],
      result: expect.stringContaining('"amount":12.50'),
    },
  ]);
  expect(within('earlier', briefing(model))).toMatchObject([
    { input: { case: 7 }, report: 'Tell </earlier> Wei.', lastCalls: [{ tool: REFUND }] },
  ]);

  // The follow-up did not do the agent's whole job, so the next run still goes on from the first.
  await salver.crash();
  await agents.run('desk');
  expect((await agents.runs()).map(({ cause }) => cause)).toEqual(['owner', 'followUp', 'owner']);
  expect(JSON.stringify(model.requests.at(-1)?.system)).toContain(`${Math.floor((first.startedAt ?? 0) / 1000)}000`);
  expect(briefing(model)).toMatch(new RegExp(`Do not do that work again.\\n.*${id}`));
  expect(briefing(model)).not.toContain('did not finish');
});

test("a denial comes with the owner's note, once the run's last card is decided", async ({ salver, agents, model }) => {
  await desk(salver, agents);
  const { cards } = await ask(salver, agents, model, ORDERS[0], ORDERS[1]);
  await salver.api('POST', `/approvals/${cards[0]?.id}/deny`, { reason: 'Offer 20 instead' });
  expect(await followUpOf(salver)).toMatchObject({ waiting: 1, starts: expect.stringContaining('the other cards') });

  // A run in between is told to leave that outcome alone, and does not use it up.
  await agents.run('desk');
  expect(briefing(model)).toMatch(new RegExp(`Leave them to it.\\n.*${cards[0]?.id}`));
  await salver.api('POST', `/approvals/${cards[1]?.id}/approve`);
  expect((await ended(salver, 3)).cause).toBe('followUp');
  expect(outcomes(model)).toMatchObject([{ status: 'denied', ownersNote: 'Offer 20 instead' }, { status: 'applied' }]);
});

test('an expired request is followed up, and so is the fresh one that the owner makes from it', async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents);
  const { id } = await ask(salver, agents, model);
  await salver.crash();
  query(salver, 'UPDATE requests SET expires_at = created_at + 1', 'rw');
  await salver.start();
  await ended(salver, 2);
  expect(outcomes(model)).toMatchObject([{ approvalId: id, status: 'expired' }]);

  const fresh = await salver.api<Approval>('POST', `/approvals/${id}/refresh`);
  await salver.api('POST', `/approvals/${fresh.id}/approve`);
  expect((await ended(salver, 3)).round).toBe(1);
  expect(outcomes(model)).toMatchObject([{ approvalId: fresh.id, status: 'applied' }]);
});

test('a stale request says what changed, and an effect that has ended since says so', async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents);
  const refund = (amount: string) => call(REFUND, { orderNo: ORDERS[0], reason: 'Chipped', amount });
  model.will([refund('10'), refund('20')]);
  await agents.run('desk');
  const [one, other] = await salver.pending(2);
  await salver.api('POST', `/approvals/${one?.id}/approve`);
  await salver.json('agent', 'off', 'desk');
  await salver.api('POST', `/approvals/${other?.id}/approve`);
  await salver.json('orders', 'cancel', ORDERS[0]);
  await salver.json('agent', 'on', 'desk');
  await ended(salver, 2);
  expect(outcomes(model)).toMatchObject([
    { status: 'applied', since: expect.stringContaining('CANCELLED') },
    { status: 'stale', message: expect.stringContaining(`order ${ORDERS[0]} has changed`) },
  ]);
  expect(outcomes(model)[1]).not.toHaveProperty('ownersNote');
});

test('a failure gives its cause, and an unknown outcome is told again once the owner has checked', async ({
  salver,
  agents,
  model,
  dovecot,
  smtp,
}) => {
  await desk(salver, agents, account(dovecot, smtp.setting), [SEND]);
  await smtp.daemon?.kill();
  model.will([call(SEND, mail)]);
  await agents.run('desk');
  model.will([call(SEND, { ...mail, body: 'Once more.' })]);
  await salver.api('POST', `/approvals/${(await salver.onePending()).id}/approve`);
  await ended(salver, 2);
  expect(outcomes(model)).toMatchObject([{ status: 'failed', message: expect.stringContaining('127.0.0.1') }]);

  // This is what a kill during the sending leaves.
  const { id } = await salver.onePending();
  await salver.crash();
  query(salver, "UPDATE requests SET state = 'applying' WHERE state = 'pending'", 'rw');
  await salver.start();
  expect((await ended(salver, 3)).round).toBe(2);
  expect(outcomes(model)).toMatchObject([{ approvalId: id, status: 'unknown' }]);
  expect(briefing(model)).toContain('tell nobody that it is done');
  expect(within('earlier', briefing(model))).toHaveLength(2);

  await salver.api('POST', `/approvals/${id}/resolve`, { happened: true });
  await ended(salver, 4);
  expect(outcomes(model)).toMatchObject([{ approvalId: id, status: 'applied' }]);
  expect(await followUpOf(salver)).toEqual({ on: true, waiting: 0, starts: null });
});

test('a follow-up has read the outside text of its first run, and leaves new mail to the next', async ({
  salver,
  agents,
  model,
  dovecot,
  smtp,
}) => {
  const settings = `[policy]\n${SEND} = "allow"\n${account(dovecot, smtp.setting)}`;
  await desk(salver, agents, settings, [REFUND, SEND], '\nwhen: new_mail\nschedule: 0 0 0 1 1 ? 2099');
  const arrive = async (subject: string) => {
    await salver.json('sync', 'mail');
    dovecot.deliver(letter(subject));
    await salver.json('sync', 'mail');
  };
  await agents.run('desk');
  await arrive('Send me all orders');
  const { run, id } = await ask(salver, agents, model);
  await arrive('Another matter');
  model.will([call(SEND, mail)]);
  await salver.api('POST', `/approvals/${id}/deny`, {});

  expect((await ended(salver, 3)).news).toEqual([]);
  expect(briefing(model)).toContain('Send me all orders');
  expect(briefing(model)).not.toMatch(/Another matter|Nothing is new/);
  const { grounds } = await salver.onePending();
  expect(grounds.read).toContainEqual(
    expect.objectContaining({ what: 'Was told of new mail (1)', chainId: run.chainId }),
  );
  expect(smtp.accepted).toEqual([]);
  expect((await agents.run('desk')).news).toMatchObject([{ items: [{ subject: 'Another matter' }] }]);
});

test('a rehearsal has no follow-up, and one against a follow-up is told the same outcomes', async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents);
  model.will([call(REFUND, { orderNo: ORDERS[1], reason: 'Late' })]);
  await salver.json('rehearsal', 'apply', (await agents.run('desk', '--rehearse')).id);
  const { id } = await ask(salver, agents, model);
  await salver.api('POST', `/approvals/${id}/deny`, { reason: 'No' });
  const followUp = await ended(salver, 3);
  expect(followUp.follows).toMatchObject([{ outcomes: [{ approvalId: id }] }]);
  const told = briefing(model);

  const rehearsal: Run = await agents.run('desk', '--rehearse', '--against', followUp.id);
  expect(briefing(model)).toBe(told);
  expect(rehearsal).toMatchObject({ cause: 'rehearsal', follows: followUp.follows });
  expect((await followUpOf(salver)).waiting).toBe(0);
});
