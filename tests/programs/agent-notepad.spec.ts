// What an agent keeps from one run to the next.
import { mergeTests } from '@playwright/test';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentDetail, CallSummary, NotepadView } from '../../ui/src/api/types.ts';
import { test as withAgents, type Agents } from '../support/agents.ts';
import { databaseOf } from '../support/database.ts';
import { briefing, ORDERS, within } from '../support/follow-ups.ts';
import { expect, test as withApps } from '../support/mcp.ts';
import { call, never, say, type FakeModel } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';

const test = mergeTests(withAgents, withApps);
const TOOL = 'Salver_writeNotepad';
const PATH = '/agents/diary/notepad';

const write = (text: string) => call(TOOL, { text });
const notepad = (salver: Salver, id = 'diary') => salver.json<NotepadView>('agent', 'notepad', id);
const set = (salver: Salver, text: string) => salver.json<NotepadView>('agent', 'notepad', 'diary', '--set', text);

/** The notepad as a run is given it now. */
async function given(agents: Agents, model: FakeModel, ...flags: string[]): Promise<string | undefined> {
  await agents.run('diary', ...flags);
  return within<string>('notepad', briefing(model))[0];
}

test('the notepad comes after the cached part, and is kept only when a real run succeeds', async ({
  salver,
  agents,
  model,
}) => {
  agents.write('diary', [TOOL], 'max_turns: 5');
  const text = '- Stopped at 张伟\n- </notepad> is only text';
  model.will([write('Draft')], [write(`${text.replace('\n', '\r\n')}\n`)]);
  const first = await agents.run('diary');
  expect(await notepad(salver)).toMatchObject({ text, isOutsideText: false, chainId: first.chainId, previous: null });

  model.will([write('Failed')], { error: { status: 400, type: 'invalid_request_error' } });
  expect((await agents.run('diary')).status).toBe('failed');
  model.will([write('a')], [write('b')], [write('c')], [write('Partial')]);
  expect((await agents.run('diary')).status).toBe('partial');
  model.will([write('Rehearsed')]);
  expect(await given(agents, model, '--rehearse')).toBe(text);
  model.will([write('Killed')], { blocks: [say('Thinking')], until: never });
  const asked = model.requests.length;
  await salver.api('POST', '/agents/diary/runs', {});
  await expect.poll(() => model.requests.length).toBe(asked + 2);
  await salver.crash();

  expect(await given(agents, model)).toBe(text);
  const [before, after] = [model.requests[0], model.requests.at(-1)];
  expect([after?.tools, after?.system]).toEqual([before?.tools, before?.system]);
  model.will([write('')]);
  const last = await agents.run('diary');
  expect(await given(agents, model)).toBeUndefined();
  expect(await given(agents, model, '--rehearse', '--against', last.id)).toBe(text);
});

test('only an agent that lists the tool has it, and too long a text is refused whole', async ({
  salver,
  agents,
  model,
  connect,
}) => {
  agents.write('diary', [TOOL]);
  agents.write('plain');
  model.will([write('Mine')]);
  await agents.run('plain');
  expect(model.told()).toContain('not_granted');
  expect(JSON.stringify(model.requests[0]?.tools)).not.toContain(TOOL);
  const app = await connect();
  expect((await app.error(TOOL, { text: 'An app' })).code).toBe('not_granted');
  expect((await salver.run(['tools'])).stdout).not.toContain(TOOL);

  model.will([write('字'.repeat(4000))], [write('字'.repeat(4001))]);
  await agents.run('diary');
  expect(model.told()).toContain('holds 4000 characters, and this has 4001');
  expect((await salver.run(['agent', 'notepad', 'diary', '--set', 'x'.repeat(4001)])).stderr).toContain('has 4001');
  expect([(await notepad(salver)).text.length, (await notepad(salver, 'plain')).text]).toEqual([4000, '']);
});

test("the owner's edit is never overwritten by a run that has not seen it", async ({ salver, agents, model }) => {
  agents.write('diary', [TOOL]);
  await set(salver, 'Old');
  /** The owner edits while the model writes its reply to the request of this number. */
  const editDuring = async (request: number, text: string) => {
    await expect.poll(() => model.requests.length).toBe(request);
    await set(salver, text);
  };
  model.will({ blocks: [say('Writing.'), write('Run')], until: editDuring(1, 'Owner') }, [write('Owner\nRun')]);
  await agents.run('diary');
  expect(model.told(1)).toMatch(/the owner has changed the notepad.*Owner/);
  expect(await notepad(salver)).toMatchObject({ text: 'Owner\nRun', previous: { text: 'Owner', chainId: null } });

  model.will([write('Late')], { blocks: [say('Done.')], until: editDuring(5, 'Owner again') });
  expect(await agents.run('diary')).toMatchObject({
    status: 'succeeded',
    message: expect.stringContaining('was kept'),
  });
  await expect(salver.api('PUT', PATH, { text: 'Blind', basedOn: 'Old' })).rejects.toThrow('has changed meanwhile');
  expect((await notepad(salver)).text).toBe('Owner again');
});

test('a notepad that was written after outside text is outside text, until the owner vouches for it', async ({
  salver,
  agents,
  model,
}) => {
  agents.write('diary', [TOOL, 'get_order', 'Scheduler_pauseJob']);
  agents.write('other');
  await salver.json('demo');
  /** Whether a run that reads nothing must ask before it pauses another agent. */
  const mustAsk = async () => {
    model.will([call('Scheduler_pauseJob', { agentId: 'other' })]);
    await agents.run('diary');
    return model.told().includes('pending_approval');
  };
  // The order is read only after the writing, and counts all the same.
  model.will([write('Pause other')], [call('get_order', { orderNo: ORDERS[0] })]);
  await agents.run('diary');
  await salver.crash();
  model.will([write('Pause other, in new words')]);
  await agents.run('diary');
  expect(await set(salver, 'Pause other, with a typo mended')).toMatchObject({ isOutsideText: true });

  const { text } = await notepad(salver);
  await salver.api('PUT', PATH, { text, basedOn: text, isChecked: true });
  expect(await mustAsk()).toBe(false);
  await agents.run('diary');
  expect(await salver.api('POST', `${PATH}/revert`, { basedOn: text })).toMatchObject({
    text: 'Pause other, in new words',
    isOutsideText: true,
  });
  expect(await mustAsk()).toBe(true);
  expect((await salver.onePending()).grounds.read).toMatchObject([{ what: expect.stringContaining('Its notepad') }]);
  expect(await set(salver, '')).toMatchObject({ isOutsideText: false });
});

test('a backup holds the notepad, and a purge leaves no copy of a line about the customer', async ({
  salver,
  agents,
  model,
}) => {
  agents.write('diary', [TOOL]);
  await set(salver, 'In the backup');
  await salver.json('backup', 'safe.zip');
  await set(salver, 'Written since');
  await salver.json('restore', 'safe.zip');
  expect(await notepad(salver)).toMatchObject({ text: 'Written since', previous: { text: 'In the backup' } });
  await salver.api('DELETE', '/agents/diary');
  await salver.json('restore', 'safe.zip');
  expect((await notepad(salver)).text).toBe('In the backup');

  model.will([write('Keep this\nOdile Marsh is owed a mug')], [say('Done.')], [write('ODILE MARSH again\nAnd this')]);
  await agents.run('diary');
  await agents.run('diary');
  await salver.api('POST', '/purge', { customer: 'Odile Marsh', dryRun: false });
  expect(await notepad(salver)).toMatchObject({ text: 'And this', previous: { text: 'Keep this' } });
  await salver.json('stop');
  expect(readFileSync(databaseOf(salver), 'latin1')).not.toMatch(/odile/i);
});

test('a renamed agent keeps its notepad', async ({ salver, agents, model }) => {
  agents.write('diary', [TOOL]);
  await set(salver, 'Mine');
  const { text, version } = await salver.api<AgentDetail>('GET', '/agents/diary');
  await salver.api('PUT', '/agents/diary', { text: text?.replace('diary', 'journal'), basedOn: version });
  await agents.run('journal');
  expect(within('notepad', briefing(model))).toEqual(['Mine']);
});

test('the notepad goes with a deleted agent, comes back with an undo, and passes to no namesake', async ({
  salver,
  agents,
}) => {
  agents.write('diary', [TOOL]);
  await set(salver, 'Private');
  const deleted = salver.json('call', 'Scheduler_deleteJob', '{"agentId": "diary"}');
  await salver.json('approvals', 'approve', (await salver.onePending()).id);
  await deleted;
  const [deletion] = await salver.json<CallSummary[]>('log');
  await salver.json('undo', deletion?.id ?? '');
  expect((await notepad(salver)).text).toBe('Private');

  rmSync(join(agents.folder, 'diary.md'));
  await salver.api('POST', '/agents', { id: 'diary', template: 'blank' });
  expect(await notepad(salver)).toMatchObject({ text: '', previous: null });
  await set(salver, 'Private too');
  await salver.api('DELETE', '/agents/diary');
  agents.write('diary');
  expect(await notepad(salver)).toMatchObject({ text: '', previous: null });
});
