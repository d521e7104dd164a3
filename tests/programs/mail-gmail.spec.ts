// Gmail's labels and its daily limit, against a script in front of a real Dovecot.
import type { CallSummary } from '../../ui/src/api/types.ts';
import { WallClock } from '../support/clock.ts';
import { Gmail } from '../support/gmail.ts';
import { account, expect, idOf, NO_HOLD, SINCE, subjects, test as base, type Items } from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';

const test = base.extend<{ gmail: Gmail }>({
  gmail: async ({ salver, dovecot }, use) => {
    const gmail = await new Gmail(dovecot).start(dovecot);
    salver.writeSettings(NO_HOLD + account(dovecot, gmail.setting));
    await use(gmail);
  },
});

async function stored(app: Connection): Promise<string[]> {
  const { items } = await app.json<Items>(SINCE, { dateReceived: 0 });
  return items.map(({ folder, subject }) => `${subject} in ${folder}`);
}

test('each message is downloaded and stored once, whatever its labels, and no draft is', async ({
  gmail,
  dovecot,
  connect,
}) => {
  gmail.deliver('Open', '2026-10-01', ['INBOX', 'Clients', 'Important']);
  gmail.deliver('Archived', '2026-10-02', ['Starred']);
  gmail.deliver('Filed', '2026-10-03', ['Clients']);
  gmail.deliver('Half written', '2026-10-04', ['Drafts']);
  const app = await connect();
  expect(await stored(app)).toEqual(['Open in INBOX', 'Archived in All', 'Filed in Clients']);

  await dovecot.imap('SELECT INBOX', 'MOVE 1 Clients', 'SELECT Clients', 'STORE 1 +FLAGS (\\Deleted)', 'EXPUNGE');
  expect(await stored(app)).toEqual(['Open in Clients', 'Archived in All', 'Filed in Clients']);
  expect(gmail.downloads.sort()).toEqual(['Archived', 'Filed', 'Open']);
  expect(gmail.commands.filter((command) => /^EXAMINE "(Starred|Important|Drafts)/.test(command))).toEqual([]);
  expect(await app.json('EmailStore_sync')).toMatchObject({ copy: { complete: true } });
});

test('All Mail and Starred are never taken for the place of a message', async ({ salver, gmail, dovecot, connect }) => {
  gmail.deliver('Receipt', '2026-10-01', ['INBOX']);
  gmail.deliver('Starred', '2026-10-02', ['INBOX', 'Starred']);
  for (const label of ['Receipts', 'Taxes']) dovecot.maildir(label);
  const app = await connect();
  const held = (...folders: string[]) => folders.map((folder) => dovecot.messages(folder).length);
  await app.json('EmailStore_sync');
  const emailId = await idOf(app, 'Receipt');
  await app.json('Email_moveMessage', { emailId, folder: 'Receipts' });
  await app.json('Email_moveMessage', { emailId, folder: 'Taxes' });
  expect(held('INBOX', 'Receipts', 'Taxes', 'All')).toEqual([1, 0, 1, 2]);
  const [last] = await salver.json<CallSummary[]>('log');
  await salver.json('undo', last?.chainId ?? '');
  expect(held('INBOX', 'Receipts', 'Taxes', 'All')).toEqual([2, 0, 0, 2]);

  // It is archived on the phone.
  await dovecot.imap('SELECT INBOX', 'UID STORE 2 +FLAGS (\\Deleted)', 'EXPUNGE');
  const starred = { emailId: await idOf(app, 'Starred', { folder: 'Starred' }) };
  expect(await app.json('Email_getMessage', starred)).toMatchObject({ folder: 'All' });
  await app.json('Email_moveMessage', { ...starred, folder: 'Taxes' });
  expect(held('Starred', 'Taxes')).toEqual([1, 1]);
});

test('archiving a message that has a label can be undone', async ({ salver, gmail, dovecot, connect }) => {
  gmail.deliver('Letter', '2026-10-01', ['INBOX', 'News']);
  const app = await connect();
  await app.json('EmailStore_sync');
  await app.json('Email_moveMessage', { emailId: await idOf(app, 'Letter'), folder: 'archive' });
  const held = () => ['INBOX', 'News'].map((folder) => dovecot.messages(folder).length);
  expect(held()).toEqual([0, 1]);
  const [last] = await salver.json<CallSummary[]>('log');
  await salver.json('undo', last?.chainId ?? '');
  expect(held()).toEqual([1, 1]);
});

test('the archive is All Mail without the Inbox and Sent', async ({ gmail, connect }) => {
  gmail.deliver('Open', '2026-10-01', ['INBOX']);
  gmail.deliver('Mine', '2026-10-02', ['Sent']);
  gmail.deliver('Done', '2026-10-03', []);
  const app = await connect();
  const listed = async (folder: string) => subjects(await app.json<Items>('Email_listMessages', { folder }));
  expect([await listed('archive'), await listed('All')]).toEqual([['Done'], ['Done', 'Mine', 'Open']]);
});

test('old mail keeps to a daily budget across restarts, and new mail never waits for it', async ({
  salver,
  gmail,
  dovecot,
  connect,
}) => {
  const clock = new WallClock(salver);
  salver.writeSettings(account(dovecot, gmail.setting, 'daily_download_mb = 1'));
  const large = `${'tea '.repeat(250)}\r\n`.repeat(400);
  for (let day = 1; day <= 5; day++) gmail.deliver(`Old ${day}`, `2020-01-0${day}`, [], large);
  const app = await connect();
  const first = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect([subjects(first), first.copy]).toMatchObject([
    ['Old 3', 'Old 4', 'Old 5'],
    { complete: false, warning: expect.stringContaining('2 older messages wait') },
  ]);

  await salver.json('stop');
  gmail.commands.length = 0;
  gmail.deliver('New', new Date(), ['INBOX']);
  const second = await app.json<Items>(SINCE, { dateReceived: 0, cursor: first.cursor });
  expect([subjects(second), second.copy.complete]).toEqual([['New'], false]);
  expect(gmail.commands, 'a long list is a download too').not.toContain('UID SEARCH ALL');

  await clock.restartAt('+26h');
  const third = await app.json<Items>(SINCE, { dateReceived: 0, cursor: second.cursor });
  expect([subjects(third), third.copy.complete]).toEqual([['Old 1', 'Old 2'], true]);
  expect(gmail.downloads).toHaveLength(6);
});

test('an account that Gmail has blocked is left alone', async ({ gmail, connect }) => {
  gmail.answer = (command) =>
    command.startsWith('LOGIN') ? 'NO [OVERQUOTA] Account exceeded command or bandwidth limits.' : undefined;
  const app = await connect();
  await app.error('EmailStore_sync');
  gmail.commands.length = 0;
  for (const tool of ['EmailStore_sync', 'Email_listMessages'])
    expect(await app.error(tool)).toMatchObject({
      retryable: true,
      message: expect.stringMatching(/alone for \d\d min/),
    });
  expect(gmail.commands).toEqual([]);
});
