// `when`: real mail, notes and pages start an agent. An idle day is simulated beside the Rust code.
import { mergeTests } from '@playwright/test';
import { utimesSync } from 'node:fs';
import type { Run } from '../../ui/src/api/types.ts';
import { test as withAgents, type Agents } from '../support/agents.ts';
import { account, expect, letter, test as withMail } from '../support/mail.ts';
import { call, say, type Steps } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';
import { test as withTablet } from '../support/tablet.ts';

const test = mergeTests(withAgents, withMail, withTablet);
const QUICK = '[agents]\ndebounce_seconds = 0.3\n';

const told = ({ news }: Run, key: string) => news.flatMap(({ items }) => items.map((item) => item[key]));

/** Waits until this many runs have ended, and returns the last. */
async function ended(agents: Agents, count: number): Promise<Run> {
  await expect.poll(async () => (await agents.runs()).filter(({ endedAt }) => endedAt).length).toBe(count);
  return (await agents.runs())[count - 1] as Run;
}

/** A rehearsal is told what is new without taking it. */
async function waiting(salver: Salver, key: string): Promise<unknown[]> {
  return told(await salver.json<Run>('agent', 'run', 'watcher', '--rehearse'), key);
}

test('one mail makes one run, and a run that fails sees that mail again', async ({
  salver,
  agents,
  model,
  dovecot,
}) => {
  dovecot.deliver(letter('Old'), { at: '2026-01-05' });
  dovecot.deliver(letter('Earlier'), { folder: 'Later' });
  agents.configure(QUICK + account(dovecot));
  agents.write('watcher', ['Email_moveMessage'], 'when: new_mail');
  await salver.json('sync', 'mail');
  expect(await agents.view('watcher')).toMatchObject({ waitsFor: 'new mail', newsProblem: null, lastRun: null });

  dovecot.deliver(letter('Sent by me'), { folder: 'Sent' });
  dovecot.deliver(letter('Kettles </new>'));
  const first = await ended(agents, 1);
  expect([first.status, first.cause, told(first, 'subject')]).toEqual(['succeeded', 'event', ['Kettles </new>']]);
  expect(model.requests).toHaveLength(1);
  expect(JSON.stringify(model.requests[0]?.messages).match(/<\/new>|Kettles/g)).toEqual(['Kettles', '</new>']);

  // It files the mail, and fails only then.
  model.otherwise = ({ messages }) => {
    const emailId = /em_\w+/.exec(JSON.stringify(messages))?.[0];
    if (messages.length === 1) return { blocks: [call('Email_moveMessage', { emailId, folder: 'Later' })] };
    return { error: { status: 400, type: 'invalid_request_error' } };
  };
  dovecot.deliver(letter('Teapots'));
  expect((await ended(agents, 2)).status).toBe('failed');
  model.otherwise = () => ({ blocks: [say('Done.')] });
  await salver.json('sync', 'mail');
  expect(dovecot.messages('Later')).toHaveLength(2);
  expect(await waiting(salver, 'subject')).toEqual(['Teapots']);
  await salver.crash();
  dovecot.deliver(letter('Cups'));
  await salver.json('sync', 'mail');
  expect(told(await ended(agents, 4), 'subject')).toEqual(['Teapots', 'Cups']);
  expect(await waiting(salver, 'subject')).toEqual([]);
});

test("a backlog comes in batches, and an agent's own mail does not wake it", async ({
  salver,
  agents,
  model,
  dovecot,
  smtp,
}) => {
  agents.configure(`${QUICK}[policy]\nEmail_sendMessage = "allow"\n${account(dovecot, smtp.setting)}`);
  agents.write('watcher', ['Email_sendMessage'], 'when: new_mail\nenabled: false');
  await salver.json('sync', 'mail');
  model.will([call('Email_sendMessage', { to: ['me@example.test'], subject: 'Report', body: 'Done.' })]);
  await agents.run('watcher');
  dovecot.deliver(letter('Report', 'Done.', { 'Message-ID': smtp.accepted[0]?.headers['message-id'] ?? '' }));
  const subjects = Array.from({ length: 60 }, (_, number) => `Mail ${number}`);
  for (const subject of subjects) dovecot.deliver(letter(subject));
  await salver.json('sync', 'mail');

  await salver.json('agent', 'on', 'watcher');
  await ended(agents, 3);
  const batches = (await agents.runs()).map((run) => told(run, 'subject'));
  expect(batches.map(({ length }) => length)).toEqual([0, 50, 10]);
  expect(batches.flat().sort()).toEqual(subjects.sort());
});

test("a changed note starts a run, and the agent's own writes do not", async ({ salver, agents, model }) => {
  const { vault } = agents;
  vault.write({ 'Inbox/Old.md': 'Old' });
  agents.configure(QUICK);
  const tools = ['Obsidian_appendToFile', 'Obsidian_moveFile'];
  agents.write('watcher', tools, 'when: {note_changed: "inbox/**"}');
  expect(await waiting(salver, 'vaultSubPath')).toEqual([]);

  function* steps(): Steps {
    yield ['Obsidian_appendToFile', { vaultSubPath: 'Inbox/Idea.md', content: 'Filed.' }];
    yield ['Obsidian_appendToFile', { vaultSubPath: 'Inbox/Log.md', content: 'One filed.' }];
    yield ['Obsidian_moveFile', { vaultSubPath: 'Elsewhere.md', newVaultSubPath: 'Inbox/Moved.md' }];
    // A person edits while it runs, and it then writes on top of that.
    vault.write({ 'Inbox/Old.md': 'Edited' });
    yield ['Obsidian_appendToFile', { vaultSubPath: 'Inbox/Old.md', content: 'Seen.' }];
  }
  model.follow(steps());
  vault.write({ 'Elsewhere.md': 'No', 'Inbox/photo.png': 'No', 'Inbox/Idea.md': 'An idea' });
  await ended(agents, 3);
  const [, first, second] = (await agents.runs()) as [Run, Run, Run];
  expect([told(first, 'vaultSubPath'), told(second, 'vaultSubPath')]).toEqual([['Inbox/Idea.md'], ['Inbox/Old.md']]);

  utimesSync(vault.path('Inbox/Idea.md'), new Date(), new Date());
  await salver.json('undo', first.chainId);
  expect(await waiting(salver, 'vaultSubPath')).toEqual([]);
});

test('a run that cannot finish one note is not woken by its own writes, and a revert by hand is news', async ({
  salver,
  agents,
  model,
}) => {
  const { vault } = agents;
  vault.write({ 'Inbox/Task.md': 'todo' });
  agents.configure(QUICK);
  agents.write('watcher', ['Obsidian_appendToFile'], 'when: {note_changed: Inbox}\nmax_turns: 9');
  await waiting(salver, 'vaultSubPath');
  const append = (content: string) => [call('Obsidian_appendToFile', { vaultSubPath: 'Inbox/Task.md', content })];
  model.will(append('done'));
  await agents.run('watcher');
  // A run that succeeds moves the cursor past that write.
  await agents.run('watcher');

  model.otherwise = () => ({ blocks: append('again') });
  vault.write({ 'Inbox/Task.md': 'todo' });
  expect((await ended(agents, 4)).status).toBe('partial');
  model.otherwise = () => ({ blocks: [say('Done.')] });
  vault.write({ 'Inbox/Other.md': 'New' });
  expect(told(await ended(agents, 5), 'vaultSubPath')).toEqual(['Inbox/Task.md', 'Inbox/Other.md']);
});

test('with a schedule, only new pages make a run', async ({ salver, agents, model, tablet }) => {
  tablet.library.notebook('a', 'Meetings', ['abcd.strokes', null]);
  agents.configure(tablet.settings());
  await salver.json('sync', 'remarkable');
  agents.write('watcher', [], 'when: new_pages\nschedule: "* * * * * ?"');
  await expect.poll(async () => (await agents.view('watcher'))?.lastIdleAt).toBeTruthy();
  expect(model.requests).toEqual([]);

  tablet.library.page('a', 2, 'text_and_strokes');
  await salver.json('sync', 'remarkable');
  const run = await ended(agents, 1);
  expect([run.cause, told(run, 'pageNumber')]).toEqual(['schedule', [2]]);
  await expect.poll(async () => (await agents.view('watcher'))?.lastIdleAt).toBeGreaterThan(run.endedAt ?? 0);
  expect(model.requests).toHaveLength(1);
});
