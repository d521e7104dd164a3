// An agent's past: it follows a new name, passes to no other agent, and a restore or a switch leaves the rest alone.
import { mergeTests } from '@playwright/test';
import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentDetail, AgentRevision, ChainListing, Reminder, Rule, Run } from '../../ui/src/api/types.ts';
import { test as withAgents, expect, type Agents } from '../support/agents.ts';
import { test as withClients } from '../support/mcp.ts';
import { call, say } from '../support/model.ts';
import { addRule } from '../support/rules.ts';
import type { Salver } from '../support/salver.ts';

const test = mergeTests(withAgents, withClients);
const REFUSED = { error: { status: 400, type: 'invalid_request_error', message: 'No teapots' } };

const detail = (salver: Salver, id: string) => salver.api<AgentDetail>('GET', `/agents/${id}`);
const history = (salver: Salver, id: string) => salver.api<AgentRevision[]>('GET', `/agents/${id}/history`);
const notes = (revisions: AgentRevision[]) => revisions.map(({ message }) => message.split('\n').at(-1));
const rename = (salver: Salver, id: string, to: string) => salver.api('PUT', `/agents/${id}/name`, { id: to });
const append = (vaultSubPath: string) => call('Obsidian_appendToFile', { vaultSubPath, content: 'Called.' });

async function edit(salver: Salver, id: string, from: string, to: string): Promise<AgentDetail> {
  const { text, version } = await detail(salver, id);
  return salver.api<AgentDetail>('PUT', `/agents/${id}`, { text: text?.replace(from, to), basedOn: version });
}

const byHand = (agents: Agents) => agents.save('old.md', agents.text('old').replace('id: old', 'id: new'));
const WAYS: Record<string, (salver: Salver, agents: Agents) => unknown> = {
  'with Rename': (salver) => rename(salver, 'old', 'new'),
  'in the editor': (salver) => edit(salver, 'old', 'id: old', 'id: new'),
  'in its file': (_, agents) => byHand(agents),
  'while Salver is closed': async (salver, agents) => {
    await salver.crash();
    byHand(agents);
  },
};

for (const [way, giveNewName] of Object.entries(WAYS)) {
  test(`an agent that is renamed ${way} keeps its past`, async ({ salver, agents, model }) => {
    await salver.json('demo');
    agents.vault.write({ 'Inbox/Seen.md': 'Seen' });
    const keys = 'schedule: 0 0 9 1 1 ? 2099\nwhen: {note_changed: Inbox}\nfollow_up: true';
    agents.write('old', ['Obsidian_appendToFile', 'create_refund_ticket'], keys, 'Since ${LAST_SUCCESS_EPOCH}.');
    agents.configure('[agents]\ndebounce_seconds = 0.1');
    await salver.run(['stop']);
    await salver.start();
    await addRule(salver, 'deny --agent old --tool Obsidian_appendToFile --under Private');
    const { token } = await salver.addClient('hook', '--trigger', 'old');
    await salver.api('PUT', '/agents/old/notepad', { text: 'Ann likes tea.', basedOn: '' });
    model.will([append('Log.md'), call('create_refund_ticket', { orderNo: 'SO20261027001', reason: 'Cracked' })]);
    const first = await agents.run('old');
    const { spendUsd } = await detail(salver, 'old');
    agents.vault.write({ 'Inbox/Fresh.md': 'Fresh' });

    await giveNewName(salver, agents);
    expect(await agents.view('new')).toMatchObject({ spendUsd, lastRun: { id: first.id } });
    expect((await detail(salver, 'old')).id).toBe('new');
    expect(notes(await history(salver, 'new'))).toHaveLength(2);
    expect(existsSync(join(agents.folder, 'new.md'))).toBe(['with Rename', 'in the editor'].includes(way));
    const { items } = await salver.api<ChainListing>('GET', '/chains?callerId=agent:new');
    expect(items.map(({ id }) => id)).toEqual([first.chainId]);
    expect((await salver.json<Rule[]>('rule', 'list'))[0]?.words).toMatch(/^new \(agent\) may never/);

    model.will([append('Private/Diary.md')]);
    const second = await agents.run('new');
    const told = JSON.stringify(model.requests.at(-1));
    expect(told).toContain(`Since ${Math.floor((first.startedAt ?? 0) / 1000)}000.`);
    expect(told).toContain('Ann likes tea.');
    expect(second.news.flatMap(({ items }) => items.map((item) => item.vaultSubPath))).toEqual(['Inbox/Fresh.md']);
    expect(existsSync(agents.vault.path('Private/Diary.md'))).toBe(false);

    const card = await salver.onePending();
    expect(card.caller.name).toBe('new (agent)');
    expect(await salver.json('approvals', 'approve', card.id)).toMatchObject({ state: 'applied' });
    await expect
      .poll(async () => (await agents.runs('new')).at(-1))
      .toMatchObject({ cause: 'followUp', status: 'succeeded', follows: [{ runId: first.id }] });

    const headers = { authorization: `Bearer ${token}` };
    const hook = (id: string) => fetch(`${salver.address.url}/agents/${id}/trigger`, { method: 'POST', headers });
    expect([(await hook('old')).status, (await hook('new')).status]).toEqual([202, 202]);
    if (way.includes('file') || way.includes('closed')) return;
    await salver.api('POST', '/agents', { id: 'old', template: 'blank' });
    expect([(await hook('old')).status, (await detail(salver, 'old')).lastRun]).toEqual([403, null]);
  });
}

test('a new name waits for the run that is under way, and a queued run follows it', async ({
  salver,
  agents,
  model,
}) => {
  agents.write('old', ['Obsidian_appendToFile']);
  await addRule(salver, 'deny --agent old --tool Obsidian_appendToFile --under Private');
  const { token } = await salver.addClient('hook', '--trigger', 'old');
  let go = () => {};
  const until = new Promise<void>((resolve) => (go = resolve));
  model.will({ blocks: [append('Private/Diary.md')], until }, [say('Done.')], [append('Log.md')]);
  await salver.api('POST', '/agents/old/runs', {});
  await expect.poll(() => model.requests.length).toBe(1);
  const headers = { authorization: `Bearer ${token}` };
  await fetch(`${salver.address.url}/agents/old/trigger`, { method: 'POST', headers });

  await expect(rename(salver, 'old', 'new')).rejects.toThrow('once the run has ended');
  byHand(agents);
  expect(JSON.stringify((await agents.view('old'))?.findings)).toContain('It will be called new');
  go();
  await expect.poll(() => agents.statuses('new')).toEqual(['succeeded', 'succeeded']);
  expect(existsSync(agents.vault.path('Private/Diary.md'))).toBe(false);
  const { items } = await salver.api<ChainListing>('GET', '/chains?callerId=agent:new');
  expect(items.map(({ id, callCount }) => [id, callCount]).reverse()).toEqual(
    (await agents.runs('new')).map(({ chainId }) => [chainId, 1]),
  );
});

test('a large folder of notes keeps its news through a rename', async ({ salver, agents }) => {
  agents.vault.write(Object.fromEntries(Array.from({ length: 520 }, (_, at) => [`Inbox/${at}.md`, `Note ${at}`])));
  agents.write('old', [], 'schedule: 0 0 9 1 1 ? 2099\nwhen: {note_changed: Inbox}');
  await agents.run('old');
  await agents.run('old');
  agents.vault.write({ 'Inbox/7.md': 'Edited' });
  await rename(salver, 'old', 'new');
  expect((await agents.run('new')).news).toMatchObject([{ items: [{ vaultSubPath: 'Inbox/7.md' }] }]);
});

test('a name that is taken is refused, and history follows a file that is renamed', async ({ salver, agents }) => {
  agents.write('one');
  agents.write('two');
  await agents.run('one');
  await expect(edit(salver, 'one', 'id: one', 'id: two')).rejects.toThrow('Another agent is called two');
  await expect(rename(salver, 'one', 'two')).rejects.toThrow('Another agent is called two');
  await edit(salver, 'one', 'Do the work', 'Do more');
  renameSync(join(agents.folder, 'one.md'), join(agents.folder, 'z.md'));
  const revisions = await history(salver, 'one');
  expect(notes(revisions)).toEqual(['Edited in Salver.', 'Changed outside Salver.']);
  await salver.api('POST', '/agents/one/history', { revision: revisions[1]?.id, basedOn: revisions[0]?.version });
  expect(agents.text('z')).toContain('Do the work');
});

test('a new agent inherits nothing from a deleted one', async ({ salver, agents, model, connect }) => {
  const job = { agentId: 'x', schedule: '0 0 9 * * ?', prompt: 'Work.' };
  const app = await connect();
  const approved = async (tool: string, args: Record<string, unknown>) => {
    const answer = app.call(tool, args);
    const card = await salver.onePending();
    await salver.json('approvals', 'approve', card.id);
    return answer.then(() => card);
  };
  const inWindow = () => salver.api('DELETE', '/agents/x');
  const byHand = () => rmSync(join(agents.folder, 'x.md'));
  const fromTemplate = () => salver.api('POST', '/agents', { id: 'x', template: 'blank' });
  const ways = [
    [inWindow, fromTemplate],
    [byHand, fromTemplate],
    [inWindow, () => agents.write('x')],
    [byHand, () => approved('Scheduler_createJob', job)],
  ];
  agents.write('x');
  for (const [remove, make] of ways) {
    model.will([say('Done.')], REFUSED);
    await agents.run('x');
    await agents.run('x');
    await remove?.();
    await make?.();
    expect(await agents.view('x')).toMatchObject({ lastRun: null, spendUsd: '0' });
    expect((await salver.api<ChainListing>('GET', '/chains?callerId=agent:x')).items).toEqual([]);
    if (make === fromTemplate) expect(await history(salver, 'x')).toHaveLength(1);
  }
  expect(await agents.runs('deleted x')).toHaveLength(8);

  const own = await agents.run('x');
  await salver.json('undo', (await approved('Scheduler_deleteJob', { agentId: 'x' })).callId);
  expect((await agents.view('x'))?.lastRun?.id).toBe(own.id);
});

test('a restore leaves the name and the switches as they are', async ({ salver, agents }) => {
  agents.write('old', [], 'schedule: 0 0 9 * * ?', 'First.');
  await salver.start();
  await edit(salver, 'old', '9 * * ?\n---\nFirst', '8 * * ?\nfollow_up: true\n---\nSecond');
  await salver.json('agent', 'off', 'old');
  await rename(salver, 'old', 'new');
  const revisions = await history(salver, 'new');
  expect(revisions.map(({ restores }) => restores)).toEqual([[], [], [], ['schedule', 'prompt']]);

  const wanted = { revision: revisions[3]?.id, basedOn: revisions[0]?.version };
  await salver.api('POST', '/agents/new/history', wanted);
  const restored = await salver.api<AgentDetail>('POST', '/agents/new/history', wanted);
  expect(restored).toMatchObject({
    id: 'new',
    state: 'off',
    text: expect.stringMatching(/0 0 9.*follow_up: true.*First/s),
  });
  const after = await history(salver, 'new');
  expect(notes(after)[0]).toBe(`Restored in Salver from version ${revisions[3]?.version.slice(0, 7)}.`);
  expect(after).toHaveLength(5);

  await salver.json('agent', 'on', 'new');
  await edit(salver, 'new', 'First', 'Third');
  const basedOn = (await detail(salver, 'new')).version;
  expect(await salver.api('POST', '/agents/new/history', { revision: after[0]?.id, basedOn })).toMatchObject({
    state: 'on',
  });

  // As earlier releases worded it.
  const author = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.test'];
  agents.git(...author, 'commit', '--amend', '--quiet', '-m', `Restored in Salver from ${after[0]?.id.slice(0, 7)}.`);
  expect(notes(await history(salver, 'new'))[0]).toBe(
    `Restored in Salver from version ${after[0]?.version.slice(0, 7)}.`,
  );
});

test('a broken agent can be switched off, and stays so when it is mended', async ({ salver, agents }) => {
  agents.write('slip', [], 'schedule: 0 0 9 * * ?\ndescription: Note: wip');
  const broken = agents.text('slip');
  expect(await agents.view('slip')).toMatchObject({ state: 'broken', isSwitchedOn: true });
  await salver.json('agent', 'off', 'slip');
  expect([agents.text('slip'), (await agents.view('slip'))?.isSwitchedOn]).toEqual([broken, false]);
  expect(await edit(salver, 'slip', 'Note: wip', 'Done')).toMatchObject({ state: 'paused', nextRunAt: null });
});

test('failed runs are found, page by page, among the chains with failed calls', async ({
  salver,
  agents,
  model,
  connect,
}) => {
  agents.write('a');
  agents.write('b');
  const app = await connect();
  model.will(REFUSED, [say('Fine.')], REFUSED);
  const first = await agents.run('a');
  await agents.run('a');
  await app.error('get_order', { orderNo: 'none' });
  const last = await agents.run('b');
  const found = async (query: string) => {
    const names: string[] = [];
    for (let before: number | null = 1e9; before;) {
      const page: ChainListing = await salver.api('GET', `/chains?limit=1&before=${before}&${query}`);
      names.push(...page.items.map(({ id, caller }) => `${caller.id} ${page.runs[id]?.status}`));
      before = page.next;
    }
    return names;
  };
  expect(await found('status=error')).toEqual(['agent:b failed', 'stdio undefined', 'agent:a failed']);
  expect(await found('status=error&callerId=agent:a')).toEqual(['agent:a failed']);
  expect(await found('search=TEAPOTS')).toEqual(['agent:b failed', 'agent:a failed']);
  expect(await found('search=fine')).toEqual(['agent:a succeeded']);
  expect((await salver.json<Run[]>('agent', 'runs', '--failed')).map(({ id }) => id)).toEqual([last.id, first.id]);
});

test('an undo keeps lines of your own, and can skip a conflict', async ({ salver, agents, model }) => {
  const before = { 'List.md': '- one\n', 'Log.md': '# Log\n', 'Ann.md': 'Ann\n', 'Tasks.md': '# Tasks\n' };
  agents.vault.write(before);
  agents.write('filer', ['Obsidian_appendToFile', 'Obsidian_updateFrontmatterProperties']);
  const add = (vaultSubPath: string, content: string) => call('Obsidian_appendToFile', { vaultSubPath, content });
  model.will([
    add('List.md', '- a1'),
    add('Log.md', '- x\n- y\n'),
    call('Obsidian_updateFrontmatterProperties', { vaultSubPath: 'Ann.md', properties: { stage: 'lead' } }),
    add('Tasks.md', '- [ ] Call Ann\n'),
  ]);
  const { chainId } = await agents.run('filer');
  const change = (name: string, from: string, to: string) =>
    agents.vault.write({ [name]: agents.vault.text(name).replace(from, to) });
  change('List.md', '- a1', '- a1\n- mine');
  change('Log.md', '- x\n', '- x\n- mine\n');
  change('Ann.md', 'lead\n', 'lead\nmine: 1\n');
  change('Tasks.md', '[ ]', '[x]');

  expect(await salver.run(['undo', chainId])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--skip-conflicts'),
  });
  await salver.json('undo', chainId, '--skip-conflicts');
  expect(Object.keys(before).map((name) => agents.vault.text(name))).toEqual([
    '- one\n- mine',
    '# Log\n- mine\n',
    '---\nmine: 1\n---\nAnn\n',
    '# Tasks\n- [x] Call Ann\n',
  ]);
});

test('a backup brings back a deleted agent and an old name, each with its runs and rules', async ({
  salver,
  agents,
}) => {
  for (const id of ['gone', 'old']) {
    agents.write(id, ['Obsidian_appendToFile']);
    await agents.run(id);
  }
  await addRule(salver, 'deny --agent old --tool Obsidian_appendToFile');
  await salver.json('backup', 'saved.zip');
  await salver.api('DELETE', '/agents/gone');
  await rename(salver, 'old', 'new');
  await salver.run(['stop']);
  await salver.json('restore', 'saved.zip');
  expect([await agents.statuses('gone'), await agents.statuses('old')]).toEqual([['succeeded'], ['succeeded']]);
  expect(await salver.json<Rule[]>('rule', 'list')).toMatchObject([{ isOn: true, terms: { callerId: 'agent:old' } }]);
});

test("an agent's reminders follow its name, and pass to no later agent", async ({ salver, agents, model }) => {
  const setBy = async () => (await salver.json<Reminder[]>('reminders', 'list')).map(({ callerId }) => callerId);
  agents.write('old', ['System_sendNotification']);
  const at = new Date(Date.now() + 3_600_000).toISOString();
  model.will([call('System_sendNotification', { title: 'Call Ann', body: 'About tea', at })]);
  await agents.run('old');
  await rename(salver, 'old', 'new');
  expect(await setBy()).toEqual(['agent:new']);
  await salver.api('DELETE', '/agents/new');
  await salver.api('POST', '/agents', { id: 'new', template: 'blank' });
  expect(await setBy()).toEqual(['agent:deleted new']);
});
