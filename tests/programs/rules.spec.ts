// Standing rules, and corrections before approving.
import { mergeTests } from '@playwright/test';
import type { Approval, Backtest, CallSummary, Rule, Ticket } from '../../ui/src/api/types.ts';
import { expect, test as withMail } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import { addRule, outcome, refundOf, stock } from '../support/rules.ts';
import { test as withVault } from '../support/vault.ts';

const test = mergeTests(withMail, withVault);

test('of 50 concurrent refunds of 30.00 under 500 a day, 16 are applied and the rest ask, after a crash too', async ({
  salver,
  connect,
}) => {
  await stock(salver, [...Array<string>(51).fill('30.00'), '20.00', '0.01']);
  const client = await salver.addClient('shop');
  const rule = await addRule(salver, 'allow --client shop --tool create_refund_ticket --each 100 --per-day 500');
  expect(rule.words).toBe('shop may use “Refund an order” without asking, for up to 100 USD each and 500 USD a day.');

  const app = await connect({ transport: 'http', client });
  const outcomes = await Promise.all(Array.from({ length: 50 }, (_, number) => refundOf(app, number)));
  expect(outcomes.filter((code) => code === 'ok')).toHaveLength(16);
  const [asking] = await salver.pending(34);
  expect(asking?.grounds).toMatchObject({ rule: { id: rule.id }, because: expect.stringContaining('total') });
  const tickets = await salver.json<Ticket[]>('orders', 'tickets');
  expect(tickets.map(({ approvedBy }) => approvedBy)).toEqual(Array(16).fill(`the rule ${rule.id}`));
  const calls = await salver.json<CallSummary[]>('log', '--search', rule.id);
  expect(calls.map((call) => call.rule?.words)).toEqual(Array(50).fill(rule.words));

  await salver.crash();
  // The same terms again are the same rule, with its total.
  await addRule(salver, 'allow --client shop --tool create_refund_ticket --each 100 --per-day 500');
  const again = await connect({ transport: 'http', client });
  expect([await refundOf(again, 50), await refundOf(again, 51), await refundOf(again, 52)]).toEqual([
    'pending_approval',
    'ok',
    'pending_approval',
  ]);
  expect(await salver.json('rule', 'list')).toMatchObject([{ used: { calls: 17, amount: '500.00' } }]);
});

test('a rule from a card is narrow, is tried on the past, ends, and loses to one that denies', async ({
  salver,
  connect,
}) => {
  await stock(salver, ['30.00', '45.00', '80.00', '10.00', '10.00', '10.00', '300.00']);
  const [app, other] = [await connect({ client: await salver.addClient('shop') }), await connect()];
  for (const number of [0, 1, 2]) await refundOf(app, number);
  const [first, second, third] = (await salver.pending(3)).map(({ id }) => id) as [string, string, string];
  await salver.json('approvals', 'deny', second);

  const trial = await salver.json<Backtest>('rule', 'add', '--like', first, '--dry-run');
  expect(trial).toMatchObject({ lookedAt: 3, decided: 2, overruled: 1, terms: { amount: '50', dailyAmount: '250' } });
  expect(await salver.json('rule', 'list')).toEqual([]);

  const { id } = await addRule(salver, `--like ${first}`);
  expect(await refundOf(other, 3)).toBe('pending_approval');
  // Another request on the same order is waiting.
  expect(await refundOf(app, 3)).toBe('pending_approval');
  const twins = await Promise.all([1, 2].map(() => app.json('create_refund_ticket', { orderNo: 'A4', reason: 'x' })));
  expect(twins.map(({ replayed }) => replayed).sort()).toEqual([true, undefined]);

  await addRule(salver, 'deny --tool create_refund_ticket --each 5');
  expect([await refundOf(app, 5), await refundOf(other, 6)]).toEqual(['denied_by_policy', 'denied_by_policy']);
  expect((await salver.json<CallSummary[]>('log'))[0]?.rule?.words).toBe(
    'Nobody may use “Refund an order”, for over 5 USD.',
  );
  expect((await salver.run(['approvals', 'approve', third])).stderr).toContain('A rule forbids this');

  const [, denying] = await salver.json<Rule[]>('rule', 'list');
  await salver.json('rule', 'remove', denying?.id ?? '');
  await salver.json('rule', 'off', id);
  const brief = await addRule(salver, 'allow --tool create_refund_ticket --days 0.00002');
  await expect.poll(() => Date.now()).toBeGreaterThan(brief.terms.expiresAt ?? 0);
  expect(await refundOf(app, 5)).toBe('pending_approval');
  expect((await salver.run(['rule', 'add', 'allow', '--tool', 'create_refund'])).stderr).toContain('no tool');
});

test('a rule keeps writes under a folder', async ({ salver, connect, vault }) => {
  vault.write({ 'CRM/Ann.md': 'Ann', 'Diary.md': 'Mine' });
  await addRule(salver, 'allow --client stdio --server obsidian --under CRM/ --otherwise deny');
  const never = await salver.run('rule add deny --tool Obsidian_readTextFile --under Private/'.split(' '));
  expect(never.stderr).toContain('cannot be limited by folders');
  const app = await connect();
  const append = (vaultSubPath: string) => outcome(app, 'Obsidian_appendToFile', { vaultSubPath, content: 'x' });
  expect([await append('crm/Ann.md'), await append('CRM/Ann.md')]).toEqual(['ok', 'ok']);
  expect([await append('Diary.md'), await append('CRM-old/Ann.md')]).toEqual(['denied_by_policy', 'denied_by_policy']);
  const move = { vaultSubPath: 'Diary.md', newVaultSubPath: 'CRM/Diary.md' };
  expect(await outcome(app, 'Obsidian_moveFile', move)).toBe('denied_by_policy');
  expect(await outcome(app, 'Obsidian_readTextFile', { vaultSubPath: 'Diary.md' })).toBe('ok');
  expect(await append('CRM/.env')).toBe('pending_approval');
  expect(await outcome(app, 'Obsidian_deleteFile', { vaultSubPath: 'CRM/Ann.md' })).toBe('ok');
  expect(vault.text('Diary.md')).toBe('Mine');
});

test('a rule lets mail go to its domains, once', async ({ salver, connect, smtp }) => {
  await addRule(salver, 'allow --tool Email_sendMessage --to shop.test');
  const app = await connect();
  const send = (more: object) =>
    outcome(app, 'Email_sendMessage', { to: ['ann@shop.test'], subject: 'Hi', body: 'Hello', ...more });
  expect([await send({}), await send({})]).toEqual(['ok', 'ok']);
  expect(await send({ body: 'Hello again' })).toBe('pending_approval');
  expect(await send({ to: ['bob@shop.test'], bcc: ['eve@else.test'] })).toBe('pending_approval');
  expect(smtp.accepted.map(({ recipients }) => recipients)).toEqual([['ann@shop.test']]);
});

test('a corrected mail is what is sent, and the caller is told', async ({ salver, connect, smtp }) => {
  const app = await connect();
  const mail = { to: ['ann@shop.test'], subject: 'Offer', body: 'It costs 10.', html: '<p>It costs <b>10</b>.</p>' };
  const id = (await app.error('Email_sendMessage', mail)).approvalId ?? '';
  expect((await salver.run(['approvals', 'edit', id, 'to=eve@else.test'])).stderr).toContain('subject, body');
  expect((await salver.run(['approvals', 'edit', id, 'body= '])).stderr).toContain('needs a subject, and a body');
  const card = await salver.json<Approval>('approvals', 'edit', id, 'body=It costs 12 = a bargain.');
  expect(card).toMatchObject({ id, state: 'pending', preview: { blocks: [{ html: null }] } });
  expect((await app.error('Email_sendMessage', mail)).approvalId).toBe(id);

  await salver.json('approvals', 'approve', id);
  expect(smtp.accepted.map(({ bodies }) => [bodies.plain?.trim(), bodies.html])).toEqual([
    ['It costs 12 = a bargain.', undefined],
  ]);
  const told = { sent: true, editedByOwner: { body: 'It costs 12 = a bargain.' } };
  expect(await app.json('Salver_getApprovalStatus', { approvalId: id })).toMatchObject({ result: told });
  expect(await app.json('Email_sendMessage', mail)).toMatchObject({ ...told, replayed: true });
  expect((await salver.run(['approvals', 'edit', id, 'body=Late'])).stderr).toContain('already applied');
});

test('a waiting caller hears of a corrected reason', async ({ salver, connect }) => {
  await salver.json('demo');
  const answer = (await connect()).json('create_refund_ticket', refund);
  const { id } = await salver.onePending();
  await salver.json('approvals', 'edit', id, 'reason=Goodwill');
  await salver.json('approvals', 'approve', id);
  expect(await answer).toMatchObject({ reason: 'Goodwill', editedByOwner: { reason: 'Goodwill' } });
});
