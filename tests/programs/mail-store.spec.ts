// The email-store server against a real Dovecot.
import { execFileSync } from 'node:child_process';
import { chmodSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { CopyState } from '../../ui/src/api/types.ts';
import { PYTHON } from '../support/daemon.ts';
import {
  account,
  expect,
  idOf,
  letter,
  ME,
  SINCE,
  subjects,
  test,
  type Item,
  type Items,
  type MailAccount,
} from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';
import { repository } from '../support/programs.ts';
import { samples } from '../support/samples.ts';

/** Follows the cursor to the end. */
async function everything(app: Connection, cursor?: string): Promise<Item[]> {
  const batch = await app.json<Items>(SINCE, { dateReceived: 0, limit: 200, cursor });
  return [...batch.items, ...(batch.remaining || !batch.copy.complete ? await everything(app, batch.cursor) : [])];
}

test('search finds Chinese words, accents, short words and addresses, and takes no operators', async ({
  dovecot,
  connect,
}) => {
  dovecot.deliver(letter('A', '今天的会议记录'), { at: '2026-10-01T12:00Z' });
  dovecot.deliver(letter('B', 'Dear all,\r\nthe budget ok, says Müller of Straße 1'), { at: '2026-10-02T12:00Z' });
  dovecot.deliver(
    letter('C', 'budget only. Invoices OR NOT 회의를', { From: 'bob@acme.test', Cc: 'Zoë <zoe@x.test>' }),
    { at: '2026-10-03T12:00Z' },
  );
  const app = await connect();
  const cases: [object, string][] = [
    [{ query: '会议' }, 'A'],
    [{ query: '议会' }, ''],
    [{ query: '회의' }, 'C'],
    [{ query: 'budget ok' }, 'B C'],
    [{ query: 'MULLER strasse' }, 'B'],
    [{ query: 'budget' }, 'C B'],
    [{ query: '"only budget"' }, ''],
    [{ query: 'invoice budg*' }, 'C B'],
    [{ query: 'bob@acme.test' }, 'C'],
    [{ query: 'OR NOT (budget: "' }, 'C B'],
    [{ query: 'budget', from: 'ann' }, 'B'],
    [{ query: '', to: 'zoe' }, 'C'],
    [{ query: '', since: '2026-10-02', before: '2026-10-03' }, 'B'],
    [{ query: 'budget', since: '2026-10-02T12:00:01Z' }, 'C'],
  ];
  for (const [args, expected] of cases) {
    const found = await app.json<Items>('EmailStore_searchMessages', { ...args });
    expect([subjects(found).join(' '), found.total], JSON.stringify(args)).toEqual([
      expected,
      Math.ceil(expected.length / 2),
    ]);
  }
  const { items, copy } = await app.json<Items>('EmailStore_searchMessages', { query: 'muller' });
  expect(items).toMatchObject([{ emailId: await idOf(app, 'B'), snippet: 'the budget ok, says Müller of Straße 1' }]);
  expect(copy).toEqual({ complete: true, syncedAt: expect.stringMatching(/^\d{4}-/) });
  expect((await app.error('EmailStore_searchMessages', { query: '???' })).code).toBe('invalid_arguments');
});

test('threads and people, also while the server is down', async ({ salver, dovecot, connect }) => {
  dovecot.deliver(letter('Third', 'Done', { 'Message-ID': '<c@x>', 'In-Reply-To': '<b@x>' }), { at: '2026-10-03' });
  dovecot.deliver(letter('First', 'Tea?', { 'Message-ID': '<a@x>', Cc: 'cy@acme.test' }), { at: '2026-10-01' });
  dovecot.deliver(
    letter('Second', 'Yes', { From: ME, To: 'ANN@example.test', 'Message-ID': '<b@x>', References: '<a@x>' }),
    { at: '2026-10-02', folder: 'Sent' },
  );
  dovecot.deliver(letter('News', 'Buy', { From: 'news@acme.test', 'List-Unsubscribe': '<x>' }), { at: '2026-10-04' });
  dovecot.deliver(letter('Not copied'), { folder: 'Junk' });
  expect(await salver.json<CopyState[]>('sync', 'mail')).toMatchObject([{ id: 'work', items: 4, problem: null }]);
  const app = await connect();
  const [emailId, junked] = [await idOf(app, 'Third'), await idOf(app, 'Not copied', { folder: 'Junk' })];
  await dovecot.kill();

  expect(await app.error('Email_listMessages')).toMatchObject({ code: 'unavailable', retryable: true });
  expect(await salver.run(['sync', 'mail'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('cannot be reached'),
  });
  const thread = await app.json<Items>('EmailStore_getThread', { emailId });
  expect(thread.items.map(({ text, folder }) => `${folder} ${text}`)).toEqual(['INBOX Tea?', 'Sent Yes', 'INBOX Done']);
  expect(thread.copy).toMatchObject({ complete: false, warning: expect.stringContaining('out of date') });
  const withPerson = async (args: object) =>
    subjects(await app.json<Items>('EmailStore_findMessagesByParticipant', { ...args }));
  expect(await withPerson({ address: 'Ann <Ann@Example.test>', since: '2026-10-02' })).toEqual(['Third', 'Second']);
  expect(await withPerson({ address: '@acme.test' })).toEqual(['News', 'First']);
  expect((await app.json('EmailStore_listCorrespondents')).items).toMatchObject([
    { address: 'ann@example.test', name: 'Ann Lee', fromThem: 2, toThem: 1, last: '2026-10-03T00:00:00+00:00' },
    { address: 'news@acme.test', name: null, fromThem: 1, toThem: 0, last: '2026-10-04T00:00:00+00:00' },
  ]);
  expect(await app.json('EmailStore_findMessagesByEmailIds', { emailIds: [emailId, junked] })).toMatchObject({
    items: [{ text: 'Done' }],
    notFound: [junked],
  });
  expect((await app.json(SINCE, { dateReceived: '2026-10-04' })).items).toMatchObject([
    { subject: 'News', automatic: true },
  ]);
});

test('with no copy yet, a server that is down is an error and not "no mail"', async ({ dovecot, connect }) => {
  await dovecot.kill();
  const app = await connect();
  expect(await app.error(SINCE, { dateReceived: 0 })).toMatchObject({ code: 'unavailable', retryable: true });
  expect((await app.error('EmailStore_searchMessages', { query: 'tea' })).retryable).toBe(true);
});

test('"since" takes local midnight, finds mail that was stored late, and keeps its place when the copy is deleted', async ({
  salver,
  dovecot,
  connect,
}) => {
  salver.env.TZ = 'Asia/Shanghai';
  dovecot.deliver(letter('Before midnight'), { at: '2026-10-26T15:59:00Z' });
  dovecot.deliver(letter('After midnight', 'Hi', { Date: 'Mon, 1 Jan 2001 00:00:00 +0000' }), {
    at: '2026-10-26T16:01:00Z',
  });
  const app = await connect();
  const since = (dateReceived: string | number, cursor?: string) => app.json<Items>(SINCE, { dateReceived, cursor });
  const first = await since('2026-10-27');
  expect(first).toMatchObject({
    items: [{ subject: 'After midnight', dateReceived: '2026-10-27T00:01:00+08:00' }],
    remaining: 0,
  });

  const lastRun = Date.now();
  dovecot.deliver(letter('Stored late'), { at: new Date(lastRun - 120_000) });
  expect(subjects(await since(lastRun))).toEqual(['Stored late']);
  const all = await since(0);

  await salver.json('stop');
  rmSync(join(salver.home, 'cache'), { recursive: true });
  dovecot.deliver(letter('While stopped'), { at: '2020-01-01' });
  expect(subjects(await since(lastRun))).toEqual(['Stored late', 'While stopped']);
  expect(subjects(await since(0, all.cursor))).toEqual(['While stopped']);
  expect((await since(0)).items.slice(0, 3)).toEqual(all.items);
  expect((await app.error(SINCE, { dateReceived: 0, cursor: 'next' })).message).toContain('not a cursor');
});

test('the copy follows new mail by IDLE, mirrors deletions and moves, and goes with its account', async ({
  salver,
  script,
  dovecot,
  connect,
}) => {
  salver.writeSettings(account(dovecot, script.setting, 'folders = ["inbox", "Archive"]'));
  for (const subject of ['Deleted', 'Archived', 'Junked']) dovecot.deliver(letter(subject));
  const app = await connect();
  const { cursor, items } = await app.json<Items>(SINCE, { dateReceived: 0 });
  const stored = async () =>
    (await app.json<Items>('EmailStore_searchMessages', { query: 'hello' })).items.map(
      (item) => `${item.folder} ${item.subject}`,
    );
  await expect.poll(() => script.commands).toContain('IDLE');

  await dovecot.imap(
    'SELECT INBOX',
    'UID MOVE 2 Archive',
    'UID MOVE 3 Junk',
    'UID STORE 1 +FLAGS (\\Deleted)',
    'EXPUNGE',
  );
  dovecot.deliver(letter('Pushed'));
  await expect.poll(stored).toEqual(['INBOX Pushed', 'Archive Archived']);
  expect(await idOf(app, 'Archived', { folder: 'Archive' })).toBe(items[1]?.emailId);
  expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0, cursor }))).toEqual(['Pushed']);
  script.commands.length = 0;
  await app.json('EmailStore_sync');
  expect(script.commands.filter((command) => /FETCH|SEARCH/.test(command))).toEqual([]);

  salver.writeSettings(account(dovecot, 'address = "other@example.test"', 'username = "other"'));
  await expect.poll(stored).toEqual([]);
});

test('a message that is nested without end, or that the server cannot read, holds up no other', async ({
  dovecot,
  connect,
}) => {
  const nested = 'Content-Type: message/rfc822\r\n\r\n'.repeat(40_000);
  const type = { 'Content-Type': 'message/rfc822' };
  dovecot.deliver(letter('Nested', nested, type));
  dovecot.deliver(
    letter('Encoded', btoa(nested).replace(/.{76}/g, '$&\r\n'), { ...type, 'Content-Transfer-Encoding': 'base64' }),
  );
  const unreadable = dovecot.deliver(letter('Unreadable'));
  chmodSync(unreadable, 0);
  const stub = `--b\r\n\r\nView it online\r\n--b\r\nContent-Type: text/html\r\n\r\n<p>${'Kettles are here. '.repeat(9)}\r\n--b--`;
  dovecot.deliver(letter('Stub', stub, { 'Content-Type': 'multipart/alternative; boundary=b' }));
  const app = await connect();

  const first = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect([subjects(first), first.copy.warning]).toEqual([
    ['Nested', 'Encoded', 'Stub'],
    expect.stringContaining('UID 3'),
  ]);
  expect(await app.json('Email_listMessages')).toMatchObject({
    items: { length: 3 },
    warning: expect.stringContaining('UID 3'),
  });
  expect(subjects(await app.json<Items>('EmailStore_searchMessages', { query: 'kettles' }))).toEqual(['Stub']);
  chmodSync(unreadable, 0o600);
  expect(await app.json(SINCE, { dateReceived: 0, cursor: first.cursor })).toMatchObject({
    items: [{ subject: 'Unreadable' }],
    copy: { complete: true },
  });
});

test('mail that was away while the cursor passed is listed when it is back, and other mail is not listed again', async ({
  dovecot,
  connect,
}) => {
  for (const subject of ['Away', 'Listed']) dovecot.deliver(letter(subject));
  const app = await connect();
  await app.json('EmailStore_sync');
  await dovecot.imap('SELECT INBOX', 'UID MOVE 1 Junk');
  const first = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect(subjects(first)).toEqual(['Listed']);
  await dovecot.imap('SELECT INBOX', 'UID MOVE 2 Junk');
  await app.json('EmailStore_sync');
  await dovecot.imap('SELECT Junk', 'MOVE 1:2 INBOX');
  expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0, cursor: first.cursor }))).toEqual(['Away']);
});

test('killing the host or the server in mid-sync loses and doubles nothing', async ({
  salver,
  script,
  dovecot,
  connect,
}) => {
  const count = 1600;
  for (let number = 0; number < count; number++)
    dovecot.deliver(letter(`${number}`), { at: new Date(1.7e12 + number * 1000) });
  /** Lets one batch through, and stops in the middle of the next. */
  const stallAfterOneBatch = () =>
    new Promise<void>((stalled) => {
      let bodies = 0;
      script.rewrite = (line) => {
        if (line.includes('BODY[]') && ++bodies === 700) stalled();
        return bodies >= 700 ? '' : line;
      };
    });
  const copy = async () => (await salver.api<MailAccount[]>('GET', '/connections/mail'))[0]?.copy;

  let stalled = stallAfterOneBatch();
  const app = await connect();
  await stalled;
  expect(await copy()).toMatchObject({ items: 500, missing: 1100, isSyncing: true, syncedAt: null });
  await salver.crash();
  stalled = stallAfterOneBatch();
  await salver.start();
  await stalled;
  await dovecot.kill();
  const partial = await app.json<Items>(SINCE, { dateReceived: 0, limit: 200 });
  expect(partial).toMatchObject({ remaining: 1000 - partial.items.length, copy: { complete: false, syncedAt: null } });

  script.rewrite = (line) => line;
  await dovecot.start();
  const progress: number[] = [];
  await app.json('EmailStore_sync', {}, { onprogress: ({ total = 0 }) => progress.push(total) });
  expect(progress).toContain(600);
  // What comes now is older than all that the cursor has passed.
  const listed = [...partial.items, ...(await everything(app, partial.cursor))].map(({ subject }) => Number(subject));
  expect(listed.sort((a, b) => a - b)).toEqual([...Array(count).keys()]);
});

/** Where Python's reading is no standard, and what is expected instead. */
const OWN_READINGS: Record<string, { subject?: string | RegExp; text?: string }> = {
  // Python takes an odd line for the end of the headers.
  'example13.eml': { subject: 'Saying Hello', text: 'This is a message just to say hello. So, "Hello".' },
  'raw_email_incorrect_header.eml': {
    subject: 'Stop adware/spyware once and for all.',
    text: 'You are infected with:',
  },
  // The sender cut the start off its base64, so the subject is noise.
  'imap_mime_header_decode_returns_false.eml': { subject: /\uFFFD/ },
  // UTF-8 that names no charset. Python reads it as ASCII.
  'raw_email5.eml': { text: 'Envoyé par le service de messagerie texte de Bell Mobilité.' },
  // UTF-8 under another charset's name. Neither reader guesses, and they garble the odd letter differently.
  'raw_email6.eml': { text: 'par le service de messagerie texte de Bell Mobilit' },
  'attachment_pdf_non_ascii.eml': { text: 'what is going wrong here.' },
  'attachment_pdf_non_ascii_lf.eml': { text: 'what is going wrong here.' },
};

test('every sample message reaches the store with its sender, subject and text', async ({ dovecot, connect }) => {
  const files = samples('mail', '.eml');
  // The samples that were cut from mbox files still have its separator, which is no part of a message.
  const bytes = (file: string) => readFileSync(file, 'latin1').replace(/^From [^:\s].*\r?\n/, '');
  const copies = files.map((file, at) =>
    dovecot.deliver(Buffer.from(`X-Sample: ${at}\r\n${bytes(file)}`, 'latin1'), { at: new Date(1.7e12 + at * 1000) }),
  );
  const script = join(repository, 'tests', 'python', 'read_mail.py');
  type Reading = { from: string[]; subject: string; text: string; isHtml: boolean };
  const theirs = JSON.parse(
    execFileSync(PYTHON, [script, ...copies], { encoding: 'utf8', maxBuffer: 1 << 26 }),
  ) as Reading[];
  const app = await connect();
  const listed = await everything(app);
  expect(listed).toHaveLength(files.length);

  const squeezed = (text: string) => text.replace(/\s+/g, ' ').trim();
  for (const [at, { emailId }] of listed.entries()) {
    const name = basename(files[at] ?? '');
    const [ours] = (
      await app.json<Items>('EmailStore_findMessagesByEmailIds', { emailIds: [emailId], includeQuoted: true })
    ).items;
    const { from = [], subject = '', text = '', isHtml } = { ...theirs[at], ...OWN_READINGS[name] };
    expect
      .soft(squeezed(ours?.subject ?? ''), name)
      .toEqual(typeof subject === 'string' ? squeezed(subject) : expect.stringMatching(subject));
    for (const address of from) expect.soft(ours?.from.join(), name).toContain(address);
    const pieces = isHtml
      ? (text.replace(/<(head|style)[^]*?<\/\1>|<[^>]*>|&\w+;/gi, ' ').match(/\p{L}+/gu) ?? [])
      : [squeezed(text).slice(0, 5000)];
    expect
      .soft(
        pieces.filter((piece) => !squeezed(ours?.text ?? '').includes(piece)),
        `${name}: ${ours?.text.slice(0, 200)}`,
      )
      .toEqual([]);
  }
});
