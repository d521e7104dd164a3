// A wall clock that is wrong for a while, and a machine that really was off.
import { mergeTests } from '@playwright/test';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Approval, CallSummary } from '../../ui/src/api/types.ts';
import { test as withAgents, type Agents } from '../support/agents.ts';
import { WallClock } from '../support/clock.ts';
import { query } from '../support/database.ts';
import { account, letter, test as withMail } from '../support/mail.ts';
import { expect, refund, test as withClients } from '../support/mcp.ts';
import { call, say, type FakeModel } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite } from '../support/site.ts';

const test = mergeTests(withAgents, withClients, withMail).extend<{ clock: WallClock }>({
  clock: ({ salver }, use) => use(new WallClock(salver)),
});
const DAY = 86_400_000;

/** One of everything that goes by age. Gives a count of what is left of each after the upkeep. */
async function furnish(salver: Salver, agents: Agents, model: FakeModel, onceRunning?: () => void) {
  const site = await serveSite({ '/': [200, { 'content-type': 'text/plain' }, 'Rates'] });
  agents.configure(`[http]\nallow = ["${site.host}"]`);
  agents.vault.write({ 'Log.md': 'Mine\n' });
  await salver.json('demo');
  onceRunning?.();
  const calls = [
    call('Obsidian_appendToFile', { vaultSubPath: 'Log.md', content: 'Filed' }),
    call('export_orders'),
    call('Http_get', { url: site.url }),
  ];
  agents.write('clerk', ['Obsidian_appendToFile', 'export_orders', 'Http_get', 'create_refund_ticket']);
  agents.write('idle');
  model.will(calls, [say('Done.')], [call('create_refund_ticket', refund)]);
  const { chainId } = await agents.run('clerk');
  await agents.run('clerk');
  const left = async () => {
    await salver.api('POST', '/tidy');
    // Old runs go when another one ends.
    await agents.run('idle');
    return {
      calls: (await salver.json<CallSummary[]>('log')).filter((each) => each.chainId === chainId).length,
      runs: (await agents.runs('clerk')).length,
      exports: readdirSync(join(salver.home, 'exports')).length,
      captures: readdirSync(join(salver.home, 'cache', 'captures')).length,
      pending: (await salver.json<Approval[]>('approvals', 'list')).length,
    };
  };
  return { chainId, left };
}
const EVERYTHING = { calls: 3, runs: 2, exports: 1, captures: 1, pending: 1 };

/** As if the host had gone on running, and the wall clock with it. */
async function runOn(salver: Salver, clock: WallClock, days: number, offsetThen: string): Promise<void> {
  await salver.json('stop');
  const latest = 'seq = (SELECT max(seq) FROM clock_spans)';
  query(salver, `UPDATE clock_spans SET last_at = last_at + ${days * DAY} WHERE ${latest}`, 'rw');
  clock.set(offsetThen);
  await salver.start();
}

test('a clock that jumps, while running or across a restart, prunes and expires nothing', async ({
  salver,
  agents,
  model,
  clock,
}) => {
  const { chainId, left } = await furnish(salver, agents, model);
  clock.set('+2y');
  expect(await left()).toEqual(EVERYTHING);
  for (const offset of ['+3y', '-2y', '+0']) {
    await clock.restartAt(offset);
    expect(await left(), offset).toEqual(EVERYTHING);
  }
  expect(await salver.json('approvals', 'approve', (await salver.onePending()).id)).toMatchObject({ state: 'applied' });
  await salver.json('undo', chainId);
  expect(agents.vault.text('Log.md')).toBe('Mine\n');
});

test('what was made while the clock was behind is not old once it is right', async ({
  salver,
  agents,
  model,
  clock,
}) => {
  const { left } = await furnish(salver, agents, model, () => {
    clock.set('-2y');
  });
  clock.set('+0');
  await runOn(salver, clock, 4, '+4d');
  expect(await left()).toEqual({ ...EVERYTHING, pending: 0 });
});

test('after two years off, no old request can be approved, and what is old goes in the end', async ({
  salver,
  agents,
  model,
  clock,
}) => {
  const { left } = await furnish(salver, agents, model);
  await clock.restartAt('+730d');
  const { id } = await salver.onePending();
  expect(await salver.api('POST', `/approvals/${id}/approve`)).toMatchObject({ state: 'expired' });
  await runOn(salver, clock, 4, '+734d');
  expect(await left()).toEqual({ calls: 0, runs: 0, exports: 0, captures: 0, pending: 0 });
  expect(existsSync(agents.vault.path('Log.md'))).toBe(true);
});

test('a request of a clock that was ahead waits no longer than any other', async ({
  salver,
  agents,
  connect,
  clock,
}) => {
  agents.configure('[approvals]\nhold_seconds = 0');
  await salver.json('demo');
  clock.set('+2y');
  await (await connect()).error('create_refund_ticket', refund);
  clock.set('+0');
  await runOn(salver, clock, 2, '+2d');
  await salver.pending(1);
  await runOn(salver, clock, 2, '+4d');
  await salver.pending(0);
});

test('what a client read or was allowed while the clock was ahead holds up none of its later calls', async ({
  salver,
  agents,
  connect,
  clock,
  dovecot,
  smtp,
}) => {
  const site = await serveSite({ '/': [200, { 'content-type': 'text/plain' }, 'Rates'] });
  agents.configure(
    `[approvals]\nhold_seconds = 0\n[http]\nallow = ["${site.host}"]\n${account(dovecot, smtp.setting)}`,
  );
  await salver.json('rule', 'add', 'allow', '--tool', 'Email_sendMessage', '--calls-per-day', '1');
  const report = { to: ['me@example.test'], subject: 'Report', body: 'All is well.' };
  clock.set('+40h');
  const early = await connect();
  await early.json('Email_sendMessage', report);
  await early.json('Http_get', { url: site.url });
  clock.set('+0');
  await (await connect()).json('Email_sendMessage', report);
  expect(smtp.accepted).toHaveLength(2);
});

test('a schedule goes on after the clock has been ahead or behind', async ({ salver, agents, clock }) => {
  agents.write('ticking', [], 'schedule: * * * * * ?');
  await salver.start();
  for (const days of [1, 0, -700, 0]) {
    const since = Date.now() + days * DAY;
    clock.set(`${days < 0 ? '' : '+'}${days}d`);
    // Read from outside, since asking the host about its agents would wake them.
    const sql = `SELECT 1 FROM runs WHERE cause = 'schedule' AND created_at BETWEEN ${since} AND ${since + DAY / 2}`;
    await expect.poll(() => query(salver, sql).length, { timeout: 20_000 }).toBeGreaterThan(1);
  }
});

test("a run that a wrong clock dated ahead spends no other day's budget, and hides no time from the next", async ({
  salver,
  agents,
  model,
  clock,
}) => {
  agents.configure('[agents]\ndaily_budget_usd = 0.05');
  agents.write('clerk', ['System_getTimeAsFormat'], '', 'Since ${LAST_SUCCESS_EPOCH}.');
  const before = Date.now();
  await salver.start();
  clock.set('+2y');
  model.will({ blocks: [say('Done.')], usage: { input_tokens: 100_000 } });
  await agents.run('clerk');
  const after = Date.now();
  expect(await agents.run('clerk')).toMatchObject({ status: 'skipped' });

  // Half a day later, so that the present is no good as an answer.
  await clock.restartAt('+0');
  await clock.restartAt('+12h');
  expect(await agents.run('clerk')).toMatchObject({ status: 'succeeded' });
  const since = Number(/Since (\d+)/.exec(JSON.stringify(model.requests.at(-1)?.system))?.[1]);
  expect(since).toBeGreaterThan(before - 1000);
  expect(since).toBeLessThanOrEqual(after);
  await agents.run('clerk');
  expect(model.told()).not.toContain('An earlier run');
});

test('news wakes an agent that began to wait, and failed, while the clock was ahead', async ({
  salver,
  agents,
  model,
  dovecot,
  clock,
}) => {
  agents.configure(`[agents]\ndebounce_seconds = 0.2\n${account(dovecot)}`);
  await salver.json('sync', 'mail');
  clock.set('+2d');
  agents.write('watcher', [], 'when: new_mail');
  model.otherwise = () => ({ error: { status: 400, type: 'invalid_request_error' } });
  await agents.run('watcher');
  await agents.run('watcher');
  await expect.poll(() => query(salver, 'SELECT 1 FROM agent_cursors').length).toBe(1);

  clock.set('+0');
  model.otherwise = () => ({ blocks: [say('Done.')] });
  dovecot.deliver(letter('Kettles'));
  await salver.json('sync', 'mail');
  await expect.poll(() => agents.statuses()).toEqual(['failed', 'failed', 'succeeded']);
  expect(model.told()).toContain('Kettles');
});
