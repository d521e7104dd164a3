// The store holds mail wherever it was filed, and tells new mail from old mail that comes into view.
import { mergeTests } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { test as withAgents, type Agents } from '../support/agents.ts';
import { PYTHON } from '../support/daemon.ts';
import { account, expect, letter, ME, SINCE, subjects, test as withMail, type Items } from '../support/mail.ts';
import { call } from '../support/model.ts';
import { repository } from '../support/programs.ts';
import type { Salver } from '../support/salver.ts';

const test = mergeTests(withAgents, withMail);
const SEARCH = 'EmailStore_searchMessages';

/** An agent that runs only when the test says so, and has begun to wait. */
async function watch(salver: Salver, agents: Agents, settings: string): Promise<void> {
  agents.configure(settings);
  agents.write('watcher', ['Obsidian_appendToFile'], 'when: new_mail\nenabled: false');
  await salver.json('sync', 'mail');
  await agents.run('watcher');
}

/** The subjects that a run is given after a sync. */
async function news(salver: Salver, agents: Agents): Promise<unknown[]> {
  await salver.json('sync', 'mail');
  return (await agents.run('watcher')).news.flatMap(({ items }) => items.map(({ subject }) => subject)).sort();
}

test('every folder is copied but Trash, Junk and Drafts, and an account that names folders keeps them', async ({
  salver,
  dovecot,
  connect,
}) => {
  const kept = ['Archive', 'Clients.Acme', 'INBOX', 'Sent'];
  for (const folder of [...kept, 'Trash', 'Trash.Old project', 'Junk', 'Spam', 'Drafts'])
    dovecot.deliver(letter(folder), { folder });
  const twice = letter('Twice');
  for (const folder of ['Archive', 'Clients.Acme']) dovecot.deliver(twice, { folder });
  const app = await connect();
  const all = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect([subjects(all).sort(), all.copy.complete]).toEqual([[...kept, 'Twice'], true]);

  await salver.json('stop');
  salver.writeSettings(account(dovecot, 'folders = ["inbox", "junk"]'));
  const named = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect([subjects(named).sort(), named.copy]).toMatchObject([
    ['INBOX', 'Junk'],
    { complete: true, onlyFolders: { work: ['inbox', 'junk'] } },
  ]);
});

test('an inbox-zero day: mail that came and was archived while Salver was stopped is logged once, and found', async ({
  salver,
  dovecot,
  agents,
  model,
  connect,
}) => {
  agents.vault.write({ 'Log.md': '' });
  agents.configure(`[agents]\ndebounce_seconds = 0.3\n${account(dovecot)}`);
  agents.write('watcher', ['Obsidian_appendToFile'], 'when: new_mail');
  await salver.json('sync', 'mail');
  await agents.run('watcher');
  await salver.json('stop');

  dovecot.deliver(letter('Order', 'Please send 40 kettles.'));
  dovecot.deliver(letter('Advert'));
  await dovecot.imap('SELECT INBOX', 'UID MOVE 1 Archive', 'UID MOVE 2 Trash');
  dovecot.deliver(letter('Re: Order', 'Gladly.', { From: ME, To: 'ann@example.test' }), { folder: 'Archive' });
  model.will([call('Obsidian_appendToFile', { vaultSubPath: 'Log.md', content: 'Ann ordered.' })]);
  await salver.start();
  await expect.poll(() => agents.statuses()).toEqual(['succeeded', 'succeeded']);
  expect((await agents.runs())[1]?.news).toMatchObject([{ items: [{ subject: 'Order', folder: 'Archive' }] }]);
  expect(agents.vault.text('Log.md').trim()).toBe('Ann ordered.');

  await dovecot.imap('CREATE Clients', 'SELECT Archive', 'UID MOVE 1 Clients');
  expect(await news(salver, agents)).toEqual([]);
  const app = await connect();
  expect(await app.json(SEARCH, { query: 'kettles' })).toMatchObject({
    items: [{ subject: 'Order', folder: 'Clients' }],
    copy: { complete: true },
  });
  const history = await app.json<Items>('EmailStore_findMessagesByParticipant', { address: 'ann@example.test' });
  expect(subjects(history).sort()).toEqual(['Order', 'Re: Order']);
});

test('mail that a filter puts in a new folder is news, and old mail that is imported is not', async ({
  salver,
  dovecot,
  agents,
}) => {
  await watch(salver, agents, account(dovecot));
  await dovecot.imap('CREATE Invoices', 'CREATE Imported');
  dovecot.deliver(letter('Filtered'), { folder: 'Invoices' });
  for (const folder of ['Archive', 'Imported']) dovecot.deliver(letter('Imported'), { folder, at: '2019-05-01' });
  expect(await news(salver, agents)).toEqual(['Filtered']);
  expect(await salver.json('sync', 'mail')).toMatchObject([{ items: 3 }]);
});

for (const from of ['a narrower setting', 'the first format'])
  test(`copying more folders after ${from} makes no old mail news, even in a copy that is made anew`, async ({
    salver,
    dovecot,
    agents,
    connect,
  }) => {
    await watch(salver, agents, account(dovecot, 'folders = ["inbox", "sent"]'));
    // All of this comes after the agent began to wait.
    dovecot.deliver(letter('Never seen'), { folder: 'Archive' });
    dovecot.deliver(letter('Seen and archived'));
    await salver.json('sync', 'mail');
    await dovecot.imap('SELECT INBOX', 'MOVE 1 Archive');
    dovecot.deliver(letter('Waiting'));
    await salver.json('sync', 'mail');
    await salver.json('stop');
    if (from === 'the first format') {
      const source = join(repository, 'src-tauri', 'crates', 'domains', 'mail', 'src');
      execFileSync(PYTHON, [join(repository, 'tests', 'python', 'first_mail_format.py'), salver.home, source]);
    }

    agents.configure(account(dovecot));
    await dovecot.kill();
    const app = await connect();
    expect(await app.json(SEARCH, { query: 'hello' })).toMatchObject({
      items: [{ subject: 'Waiting' }],
      copy: { complete: false },
    });
    await salver.json('stop');
    await dovecot.start();
    // Servers give the time of arrival to the second.
    dovecot.deliver(letter('Archived meanwhile'), { folder: 'Archive', at: new Date(Date.now() + 1000) });
    expect(await news(salver, agents)).toEqual(['Archived meanwhile', 'Waiting']);
    expect(await app.json(SEARCH, { query: 'hello' })).toMatchObject({ total: 4, copy: { complete: true } });

    await salver.json('stop');
    rmSync(join(salver.home, 'cache'), { recursive: true });
    expect(await news(salver, agents)).toEqual([]);
  });

test("what slides into Yahoo's window is no news, and the copy says that it is not complete", async ({
  salver,
  script,
  dovecot,
  agents,
  connect,
}) => {
  script.rewrite = (line) =>
    line
      .replace(/^\* (\d+) EXISTS/, (_, count: string) => `* ${Math.min(Number(count), 5)} EXISTS`)
      .replace(/^(\* SEARCH)(?: \d+)+?((?: \d+){5}\r)/, '$1$2');
  for (let number = 1; number <= 8; number++) dovecot.deliver(letter(`${number}`));
  await watch(salver, agents, account(dovecot, script.setting));
  await news(salver, agents);
  const app = await connect();
  const now = Date.now();

  await dovecot.imap('SELECT INBOX', 'UID MOVE 7:8 Archive');
  dovecot.deliver(letter('New'), { at: new Date(now + 1000) });
  expect(await news(salver, agents)).toEqual(['New']);
  expect(subjects(await app.json<Items>(SINCE, { dateReceived: now }))).toEqual(['New']);
  const all = await app.json<Items>(SEARCH, { query: 'hello' });
  expect([subjects(all), all.copy]).toMatchObject([
    expect.arrayContaining(['3']),
    { complete: false, warning: expect.stringContaining('only the newest 5 messages of INBOX') },
  ]);
});

test('a bridge that is reset keeps its ids, and makes none of its mail news', async ({
  salver,
  script,
  dovecot,
  agents,
  connect,
}) => {
  await watch(salver, agents, account(dovecot, script.setting));
  dovecot.deliver(`X-Pm-Gluon-Id: before\r\n${letter('Known').toString()}`);
  expect(await news(salver, agents)).toEqual(['Known']);
  const app = await connect();
  const { cursor, items } = await app.json<Items>(SINCE, { dateReceived: 0 });
  const emailId = items[0]?.emailId;
  await salver.json('stop');

  script.rewrite = (line) => line.replace(/UIDVALIDITY \d+/, 'UIDVALIDITY 7').replace('Id: before', 'Id: after!');
  dovecot.deliver(letter('New'));
  expect(await news(salver, agents)).toEqual(['New']);
  expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0, cursor }))).toEqual(['New']);
  expect(await app.json(SEARCH, { query: 'Known' })).toMatchObject({ items: [{ emailId }] });
  expect(await app.json('Email_getMessage', { emailId })).toMatchObject({ subject: 'Known' });
});

test('new mail is stored before the rest of a backlog', async ({ salver, script, dovecot }) => {
  for (let number = 0; number < 510; number++) dovecot.deliver(letter('Old'), { folder: 'Archive', at: '2020-01-01' });
  const bodies = () => script.commands.flatMap((command) => /^UID FETCH (\S+) .*BODY/.exec(command)?.slice(1) ?? []);
  script.answer = (command) => {
    if (command.includes('BODY') && bodies().length === 1) dovecot.deliver(letter('New'));
    return undefined;
  };
  expect(await salver.json('sync', 'mail')).toMatchObject([{ items: 511 }]);
  expect(bodies()).toEqual(['11:510', '1', '1:10']);
});

test('a folder that cannot be opened is named, and holds up no other', async ({ script, dovecot, connect }) => {
  for (const folder of ['Board', 'Clients']) dovecot.deliver(letter(folder), { folder });
  script.answer = (command) => (command === 'EXAMINE "Board"' ? 'NO [NOPERM] Permission denied' : undefined);
  const found = await (await connect()).json<Items>(SINCE, { dateReceived: 0 });
  expect([subjects(found), found.copy]).toMatchObject([
    ['Clients'],
    { complete: false, warning: expect.stringContaining('The folder Board is not copied') },
  ]);
});
