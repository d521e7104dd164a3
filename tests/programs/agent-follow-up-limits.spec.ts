// When a follow-up does not run: once only, within limits, and never for an agent that should be still.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentDetail } from '../../ui/src/api/types.ts';
import { expect, test, type Agents } from '../support/agents.ts';
import { WallClock } from '../support/clock.ts';
import { query } from '../support/database.ts';
import {
  ask,
  briefing,
  ended,
  followUpOf,
  hearNotifications,
  ORDERS,
  outcomes,
  QUICK,
  REFUND,
  refundCall,
} from '../support/follow-ups.ts';
import { call, never, say } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';

const NOTHING_OWED = { on: true, waiting: 0, starts: null };

async function desk(salver: Salver, agents: Agents, keys = 'follow_up: true', settings = ''): Promise<void> {
  agents.configure(QUICK + settings);
  agents.write('desk', [REFUND, 'Obsidian_appendToFile'], keys);
  await salver.json('demo');
}

const approve = (salver: Salver, id = '') => salver.api('POST', `/approvals/${id}/approve`);
const causes = async (agents: Agents) => (await agents.runs()).map(({ cause }) => cause);

test('a file without the key has no follow-up, and switching it on owes only for cards that still wait', async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents, '');
  const decided = await ask(salver, agents, model);
  await approve(salver, decided.id);
  const waiting = await ask(salver, agents, model, ORDERS[1]);
  expect(briefing(model)).toMatch(new RegExp(`have been decided.*\\n.*${decided.id}`));
  expect(briefing(model)).not.toContain('follow-up');

  const before = agents.text('desk');
  await salver.api('PUT', '/agents/desk/follow-up', { on: true });
  expect(agents.text('desk')).toBe(before.replace('\n---\n', '\nfollow_up: true\n---\n'));
  await approve(salver, waiting.id);
  await ended(salver, 3);
  expect(await causes(agents)).toEqual(['owner', 'owner', 'followUp']);
  expect(outcomes(model)).toMatchObject([{ approvalId: waiting.id }]);
});

test('every new agent follows up', async ({ salver, agents }) => {
  await salver.start();
  for (const { id } of await salver.api<{ id: string }[]>('GET', '/agent-templates')) {
    const { text } = await salver.api<AgentDetail>('POST', '/agents', { id, template: id });
    expect(text).toContain('\nfollow_up: true\n');
  }
  const job = { agentId: 'made', schedule: '0 0 9 1 1 ?', prompt: 'Work.', tools: ['Salver_writeNotepad'] };
  const made = salver.json('call', 'Scheduler_createJob', JSON.stringify(job));
  await approve(salver, (await salver.onePending()).id);
  await made;
  expect(agents.text('made')).toContain('\nfollow_up: true\n');
});

test('a kill loses no follow-up, and repeats none that has changed anything', async ({ salver, agents, model }) => {
  await desk(salver, agents);
  const { id } = await ask(salver, agents, model);
  const thinking = { blocks: [say('Thinking')], until: never };
  model.will(thinking, [call('Obsidian_appendToFile', { vaultSubPath: 'Log.md', content: 'Refunded' })], thinking);
  await salver.crash();
  await salver.start();
  await approve(salver, id);
  await expect.poll(() => model.requests.length).toBe(3);
  await salver.crash();
  await salver.start();
  await expect.poll(() => model.requests.length).toBe(5);
  expect(outcomes(model)).toMatchObject([{ approvalId: id }]);
  await salver.crash();
  await salver.start();

  expect(await followUpOf(salver)).toEqual(NOTHING_OWED);
  await agents.run('desk');
  expect(await agents.statuses()).toEqual(['succeeded', 'interrupted', 'interrupted', 'succeeded']);
  expect(agents.vault.text('Log.md').trim()).toBe('Refunded');
  expect(briefing(model)).toMatch(/have been decided.*had already applied these changes.*Log\.md/s);
  const reported = async () => (await agents.runs()).filter(({ message }) => message?.includes('is not repeated'));
  await expect.poll(reported, { timeout: 15_000 }).toHaveLength(1);
});

test('a follow-up that fails before it does anything is tried again, and one that is left lying waits no longer', async ({
  salver,
  agents,
  model,
}) => {
  const clock = new WallClock(salver);
  await desk(salver, agents);
  const { cards } = await ask(salver, agents, model, ORDERS[0], ORDERS[1]);
  model.will({ error: { status: 400, type: 'invalid_request_error' } });
  await approve(salver, cards[0]?.id);
  await clock.restartAt('+11m');
  expect((await ended(salver, 2)).status).toBe('failed');
  expect(await followUpOf(salver)).toMatchObject({ waiting: 1, starts: expect.stringContaining('again') });

  await clock.restartAt('+13m');
  expect((await ended(salver, 3)).status).toBe('succeeded');
  expect(outcomes(model)).toMatchObject([{ approvalId: cards[0]?.id }]);
  expect(briefing(model)).toMatch(new RegExp(`still pending.*\\n.*${cards[1]?.id}`));
});

test('an agent that asks again after each denial stops after three follow-ups', async ({ salver, agents, model }) => {
  await desk(salver, agents);
  model.otherwise = ({ messages }) => ({
    blocks: [messages.length === 1 ? refundCall(ORDERS[0], `${model.requests.length}`) : say('Asked.')],
  });
  const heard = await hearNotifications(salver);
  await agents.run('desk');
  for (const round of [0, 1, 2, 3]) {
    expect((await ended(salver, round + 1)).round).toBe(round);
    expect(briefing(model).includes('This is the last follow-up')).toBe(round === 3);
    await salver.api('POST', `/approvals/${(await salver.onePending()).id}/deny`, { reason: `No ${round}` });
  }
  await expect.poll(() => heard).toEqual(['desk has stopped following up']);
  expect(await followUpOf(salver)).toEqual(NOTHING_OWED);
  await agents.run('desk');
  expect(await agents.runs()).toHaveLength(5);
  expect(briefing(model)).toMatch(/have been decided[^\n]*\n[^\n]*No 3/);
});

test("a follow-up waits for the day's budget, keeps to its caps, and says when it fell short", async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents, 'follow_up: true\nmax_turns: 5');
  const { id } = await ask(salver, agents, model);
  await salver.api('PATCH', '/agent-settings', { dailyBudgetUsd: 0 });
  await approve(salver, id);
  expect(await followUpOf(salver)).toMatchObject({ waiting: 1, starts: 'once the daily budget allows' });

  const heard = await hearNotifications(salver);
  model.otherwise = () => ({ blocks: [call('Salver_getApprovalStatus', { approvalId: id })] });
  await salver.api('PATCH', '/agent-settings', { dailyBudgetUsd: 10 });
  expect(await ended(salver, 2)).toMatchObject({ cause: 'followUp', status: 'partial', turnCount: 5 });
  await expect.poll(() => heard).toEqual(['desk did not finish after your decision']);
  expect(await followUpOf(salver)).toEqual(NOTHING_OWED);
});

test('outcomes wait while the agent is off, paused or broken, and then share one follow-up', async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents);
  const ids = [(await ask(salver, agents, model)).id, (await ask(salver, agents, model, ORDERS[1])).id];
  const sound = agents.text('desk');
  await salver.json('call', 'Scheduler_pauseJob', '{"agentId": "desk"}');
  await salver.api('POST', '/approvals/approve', { ids });
  expect(await followUpOf(salver)).toMatchObject({
    waiting: 2,
    starts: expect.stringContaining('switch the agent on'),
  });
  await salver.api('PATCH', '/agent-settings', { paused: true });
  await salver.json('agent', 'on', 'desk');
  expect((await followUpOf(salver)).starts).toBe('once agents are resumed');
  agents.save('desk.md', sound.replace('follow_up', 'max_turns: many\nfollow_up'));
  expect((await followUpOf(salver)).starts).toBe('once the file is mended');
  await salver.api('PATCH', '/agent-settings', { paused: false });
  await salver.crash();
  expect(await causes(agents)).toEqual(['owner', 'owner']);

  agents.save('desk.md', sound);
  expect((await ended(salver, 3)).follows).toHaveLength(2);
  expect(outcomes(model).map(({ approvalId }) => approvalId)).toEqual(ids);
});

test('a run that the owner starts while the agent is off takes the outcomes over', async ({
  salver,
  agents,
  model,
}) => {
  await desk(salver, agents, 'follow_up: true\nenabled: false');
  const { id } = await ask(salver, agents, model);
  await approve(salver, id);
  await agents.run('desk', '--rehearse');
  expect((await followUpOf(salver)).waiting).toBe(1);
  expect(await agents.run('desk')).toMatchObject({ cause: 'owner', follows: [{ outcomes: [{ approvalId: id }] }] });
  expect(outcomes(model)).toMatchObject([{ approvalId: id }]);
  await salver.json('agent', 'on', 'desk');
  expect(await followUpOf(salver)).toEqual(NOTHING_OWED);
});

test('a run that has seen the outcome itself needs no follow-up', async ({ salver, agents, model }) => {
  await desk(salver, agents);
  const until = salver.onePending().then(({ id }) => approve(salver, id));
  model.will([refundCall()], { blocks: [say('Looking again.'), refundCall()], until });
  await agents.run('desk');
  expect(model.told()).toContain('"replayed":true');
  expect(await followUpOf(salver)).toEqual(NOTHING_OWED);
  expect(await causes(agents)).toEqual(['owner']);
});

test('a renamed agent is still owed its follow-up', async ({ salver, agents, model }) => {
  await desk(salver, agents);
  const { id } = await ask(salver, agents, model);
  const { text, version } = await salver.api<AgentDetail>('GET', '/agents/desk');
  await salver.api('PUT', '/agents/desk', { text: text?.replace('desk', 'counter'), basedOn: version });
  await approve(salver, id);
  expect(await ended(salver, 2)).toMatchObject({ agentId: 'counter', cause: 'followUp', status: 'succeeded' });
  expect(outcomes(model)).toMatchObject([{ approvalId: id, status: 'applied' }]);
});

for (const how of ['in Salver', 'by hand']) {
  test(`a later agent of its name inherits no follow-up from one that was deleted ${how}`, async ({
    salver,
    agents,
    model,
  }) => {
    await desk(salver, agents, 'follow_up: true\nenabled: false');
    const { cards } = await ask(salver, agents, model, ORDERS[0], ORDERS[1]);
    await approve(salver, cards[0]?.id);
    if (how === 'by hand') {
      await salver.api('POST', `/approvals/${cards[1]?.id}/deny`, {});
      rmSync(join(agents.folder, 'desk.md'));
    } else await salver.api('DELETE', '/agents/desk');
    await salver.api('POST', '/agents', { id: 'desk', template: 'blank' });
    expect(await followUpOf(salver)).toEqual(NOTHING_OWED);
    expect(await causes(agents)).toEqual(['owner']);
  });
}

test('a card that outlives the records of other runs still gets its follow-up, and no second one', async ({
  salver,
  agents,
  model,
}) => {
  const clock = new WallClock(salver);
  await desk(salver, agents, 'follow_up: true', '[journal]\nkeep_days = 1\n');
  const { cards } = await ask(salver, agents, model, ORDERS[0], ORDERS[1]);
  await approve(salver, cards[0]?.id);
  await clock.restartAt('+11m');
  await ended(salver, 2);
  await salver.crash();
  query(salver, 'UPDATE runs SET started_at = 1, ended_at = 2', 'rw');
  await agents.run('desk');
  await approve(salver, cards[1]?.id);
  await ended(salver, 4);
  expect(outcomes(model)).toMatchObject([{ approvalId: cards[1]?.id }]);
});

test('a restored backup does not bring back a follow-up that has run since', async ({ salver, agents, model }) => {
  await desk(salver, agents, 'follow_up: true\nenabled: false');
  await approve(salver, (await ask(salver, agents, model)).id);
  await salver.json('backup', 'safe.zip');
  await salver.json('agent', 'on', 'desk');
  await ended(salver, 2);
  await salver.json('restore', 'safe.zip');
  await salver.json('agent', 'on', 'desk');
  expect(await followUpOf(salver)).toEqual(NOTHING_OWED);
  expect(await causes(agents)).toEqual(['owner']);
});
