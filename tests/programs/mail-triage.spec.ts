// Sorting out mail in few calls, against a real Dovecot.
import type { Dovecot } from '../support/dovecot.ts';
import { account, approved, expect, idOf, letter, ME, SINCE, subjects, test, undoLastChain } from '../support/mail.ts';
import type { Item, Items } from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';

type Mail = Item & { threadId: string; answered: boolean; fromMe?: boolean };
type Mails = Omit<Items, 'items'> & { items: Mail[]; notRead?: string[] };

const [ANN, BOB] = ['ann@example.test', 'bob@acme.test'];
const search = (app: Connection, args: object) => app.json<Mails>('EmailStore_searchMessages', { ...args });
const idsOf = ({ items }: Items) => items.map(({ emailId }) => emailId);
const subjectsIn = (dovecot: Dovecot, folder: string) => dovecot.messages(folder).map(({ subject }) => subject);

/** An app's connection, once the store's first sync has ended. */
async function synced(connect: () => Promise<Connection>): Promise<Connection> {
  const app = await connect();
  expect(await app.json('EmailStore_sync')).toMatchObject({ copy: { complete: true } });
  return app;
}

/** Delivers mails that each answer the one before. Their subjects are the name and a number. */
function converse(dovecot: Dovecot, name: string, day: number, ...mails: Record<string, string>[]) {
  mails.forEach(({ folder, ...headers }, at) => {
    const ids = { 'Message-ID': `<${name}${at}@x>`, 'In-Reply-To': at ? `<${name}${at - 1}@x>` : '' };
    dovecot.deliver(letter(`${name} ${at + 1}`, 'Hello.', { ...ids, ...headers }), {
      at: new Date(Date.UTC(2026, 9, day, at)),
      folder: folder ?? (headers.From === ME ? 'Sent' : 'INBOX'),
    });
  });
}

test('"what do I owe replies to?" is one call', async ({ dovecot, connect }) => {
  const toAnn = { From: ME, To: ANN };
  converse(dovecot, 'Unanswered', 1, { folder: 'Archive' });
  converse(dovecot, 'Answered', 2, {}, toAnn);
  converse(dovecot, 'Again', 3, {}, toAnn, {}, {});
  converse(dovecot, 'Forwarded', 4, {}, { From: ME, To: BOB });
  converse(dovecot, 'Away', 5, toAnn, { 'Auto-Submitted': 'auto-replied' });
  converse(dovecot, 'Alias', 6, {}, { From: 'sales@example.test', To: ANN, folder: 'Sent' });
  converse(dovecot, 'Form', 7, { From: 'no-reply@shop.test', 'Reply-To': BOB });
  converse(dovecot, 'Copied', 8, { To: BOB, Cc: ME });
  converse(dovecot, 'Receipt', 9, { From: 'No_Reply@shop.test' });
  converse(dovecot, 'News', 10, { 'List-Unsubscribe': '<x>' });
  converse(dovecot, 'Reminder', 11, { From: ME, To: ME });
  const app = await synced(connect);

  const owed = await search(app, { awaitingReply: 'me' });
  expect(subjects(owed)).toEqual(['Form 1', 'Forwarded 1', 'Again 4', 'Unanswered 1']);
  expect(owed).toMatchObject({ total: 4, copy: { complete: true } });
  expect(subjects(await search(app, { awaitingReply: 'them' }))).toEqual([
    'Alias 2',
    'Away 1',
    'Forwarded 2',
    'Answered 2',
  ]);
  expect(subjects(await search(app, { awaitingReply: 'me', since: '2026-10-04', from: 'ann' }))).toEqual([
    'Forwarded 1',
  ]);

  const threadId = owed.items[2]?.threadId;
  expect((await app.json<Mails>('EmailStore_getThread', { emailId: threadId })).items).toMatchObject([
    { threadId, answered: true },
    { threadId, answered: true, fromMe: true },
    { threadId, answered: false },
    { threadId, answered: false },
  ]);
  expect(new Set(owed.items.map((item) => item.threadId)).size).toBe(4);
  const live = await app.json<Mails>('Email_searchMessages', { subject: 'Again 1' });
  expect(live.items).toMatchObject([{ threadId, answered: true }]);
  expect(await app.json('Email_getMessage', { emailId: live.items[0]?.emailId })).toMatchObject({ threadId });
});

test('no reply is owed to a receipt, a bounce, an acceptance or a notice', async ({ dovecot, connect }) => {
  const others: Record<string, string>[] = [
    { 'Content-Type': 'multipart/report; report-type=disposition-notification; boundary=b' },
    { 'Content-Type': 'text/calendar; method=REPLY' },
    { 'Return-Path': '<>' },
    { 'List-Id': '<news.acme.test>' },
    { From: 'notifications@acme.test' },
    { From: 'receipts+acct_1@acme.test' },
  ];
  for (const headers of others) dovecot.deliver(letter(JSON.stringify(headers), 'Hello.', headers));
  dovecot.deliver(letter('Invitation', 'Hello.', { 'Content-Type': 'text/calendar; method=REQUEST' }));
  expect(subjects(await search(await synced(connect), { awaitingReply: 'me' }))).toEqual(['Invitation']);
});

test("a customer's mail through the shop's own group is owed a reply, and another list's is not", async ({
  dovecot,
  connect,
}) => {
  for (const list of ['info@example.test', 'tea@lists.example.test.org']) {
    const headers = {
      'List-Post': `<https://groups.test/post>, <mailto:${list}>`,
      'List-Unsubscribe': '<x>',
      Precedence: 'list',
    };
    dovecot.deliver(letter(list, 'Is it in stock?', { ...headers, 'Delivered-To': ME, To: list }));
  }
  const app = await synced(connect);
  expect(subjects(await search(app, { awaitingReply: 'me' }))).toEqual(['info@example.test']);
  expect(subjects(await search(app, { automatic: true }))).toEqual(['tea@lists.example.test.org']);
});

test('a folder inside a folder is found at once by the path that made it, and padding is no snippet', async ({
  dovecot,
  connect,
}) => {
  dovecot.deliver(
    letter('Digest', `<p>New teas${'&#847;&zwnj;&nbsp;'.repeat(90)}<p>Prices rose.`, { 'Content-Type': 'text/html' }),
  );
  const [app, folder] = [await synced(connect), 'Reading/Newsletters'];
  await app.json('Email_moveMessage', { emailId: await idOf(app, 'Digest'), folder, createFolder: true });
  const items = [{ folder: 'Reading.Newsletters', snippet: 'New teas Prices rose.' }];
  expect(await search(app, { folder })).toMatchObject({ items });
  expect(await app.json('Email_listMessages', { folder })).toMatchObject({ items });
});

test('search narrows by kind, attachment, folder and account', async ({ salver, dovecot, connect }) => {
  const home = account(dovecot, 'name = "home"', 'address = "other@example.test"', 'username = "other"');
  salver.writeSettings(account(dovecot) + home);
  const file = '--b\r\n\r\nHello.\r\n--b\r\nContent-Disposition: attachment; filename=a.txt\r\n\r\nA\r\n--b--\r\n';
  dovecot.deliver(letter('File', file, { 'Content-Type': 'multipart/mixed; boundary=b' }), { folder: 'R&-D' });
  dovecot.deliver(letter('News', 'Hello.', { 'List-Unsubscribe': '<x>' }));
  dovecot.deliver(letter('Mine', 'Hello.', { From: ME, To: ANN }), { folder: 'Sent' });
  dovecot.deliver(letter('Home'), { user: 'other' });
  const app = await synced(connect);
  const cases: [object, string][] = [
    [{ automatic: true }, 'News'],
    [{ automatic: false, hasAttachment: false }, 'Home Mine'],
    [{ query: 'hello', hasAttachment: true }, 'File'],
    [{ query: 'hello', folder: 'r&d' }, 'File'],
    [{ folder: 'inbox' }, 'Home News'],
    [{ folder: 'Sent Items' }, 'Mine'],
    [{ folder: 'inbox', account: 'work' }, 'News'],
    [{ query: 'hello', account: 'other@example.test', folder: '' }, 'Home'],
  ];
  for (const [args, expected] of cases)
    expect(subjects(await search(app, args)).sort(), JSON.stringify(args)).toEqual(expected.split(' '));
  expect(await search(app, { automatic: false, limit: 2, page: 2 })).toMatchObject({ items: { length: 1 }, total: 3 });
  for (const [args, cause] of [
    [{ folder: 'Junk' }, 'holds no folder Junk'],
    [{ account: 'office' }, 'work, home'],
    [{ awaitingReply: 'you' }, 'must be one of'],
  ] as const)
    expect((await app.error('EmailStore_searchMessages', args)).message).toContain(cause);
});

test('new mail of some people only, and when each last wrote', async ({ dovecot, connect }) => {
  converse(dovecot, 'Ann', 1, {}, { From: ME, To: ANN });
  converse(dovecot, 'Stranger', 2, { From: 'eve@notacme.test' });
  converse(dovecot, 'Bob', 3, { From: BOB });
  const app = await synced(connect);
  const args = { dateReceived: 0, addresses: ['Ann Lee <ANN@example.test>', '@Acme.test'], limit: 2 };
  const first = await app.json<Items>(SINCE, args);
  expect([subjects(first), first.remaining]).toEqual([['Ann 1', 'Ann 2'], 1]);
  converse(dovecot, 'Late', 1, { From: 'eve@notacme.test' }, { From: 'eve@notacme.test', Cc: BOB });
  const rest = await app.json<Items>(SINCE, { ...args, cursor: first.cursor });
  expect([subjects(rest), rest.remaining]).toEqual([['Bob 1', 'Late 2'], 0]);
  expect((await app.error(SINCE, { ...args, addresses: ['Ann'] })).message).toContain('"Ann" is not a mail address');

  expect((await app.json('EmailStore_listCorrespondents')).items).toMatchObject([
    { address: ANN, lastFromThem: '2026-10-01T00:00:00+00:00', lastToThem: '2026-10-01T01:00:00+00:00' },
    { address: 'eve@notacme.test', lastToThem: null },
    { address: BOB, lastFromThem: '2026-10-03T00:00:00+00:00', lastToThem: null },
  ]);
});

test('"when did I last write to them?" is one call, also for mail from an alias', async ({ dovecot, connect }) => {
  const zoe = 'Zoë Quist <zq@acme.test>';
  converse(dovecot, 'Offer', 1, { From: zoe }, { From: ME, To: zoe }, { From: BOB });
  converse(dovecot, 'Alias', 5, { From: 'sales@example.test', To: 'zq@acme.test', folder: 'Sent' });
  const app = await synced(connect);
  const people = async (query: string) => (await app.json('EmailStore_listCorrespondents', { query })).items;
  const hers = { name: 'Zoë Quist', fromThem: 1, toThem: 2, lastToThem: '2026-10-05T00:00:00+00:00' };
  expect(await people('quist ZOE')).toMatchObject([hers]);
  expect(await people('')).toMatchObject([hers, { address: BOB }]);
  expect(await people('@example.test')).toEqual([]);
  expect(subjects(await search(app, { awaitingReply: 'them' }))).toEqual(['Alias 1']);
});

test('filing 40 newsletters in a new folder is two calls, and one undo', async ({
  salver,
  script,
  dovecot,
  connect,
}) => {
  for (let number = 0; number < 40; number++)
    dovecot.deliver(letter(`Issue ${number}`, 'This week in tea. '.repeat(50), { 'List-Unsubscribe': '<x>' }));
  dovecot.deliver(letter('Personal'));
  const app = await synced(connect);

  const emailIds = idsOf(await search(app, { automatic: true, folder: 'inbox', limit: 50 }));
  const move = { emailIds, folder: 'Reading/Büro', createFolder: true };
  expect(await app.json('Email_moveMessage', move)).toEqual({ moved: 40, folder: 'Reading.Büro' });
  expect([subjectsIn(dovecot, 'INBOX'), dovecot.messages('Reading.B&APw-ro').length]).toEqual([['Personal'], 40]);
  expect(await dovecot.imap('LSUB "" "*"')).toContain('Reading.B&APw-ro');
  expect(await salver.json('approvals', 'list')).toEqual([]);

  expect(await undoLastChain(salver)).toMatchObject({ code: 0 });
  expect([dovecot.messages().length, dovecot.messages('Reading.B&APw-ro')]).toEqual([41, []]);
  expect(script.commands.filter((command) => /^UID MOVE|HEADER Message-ID/.test(command))).toHaveLength(2);
});

test('many messages go to Trash on one card, and a wrong id or folder changes nothing', async ({
  salver,
  dovecot,
  connect,
}) => {
  for (const subject of ['One', 'Two']) dovecot.deliver(letter(subject));
  dovecot.deliver(letter('Three'), { folder: 'Archive' });
  const app = await synced(connect);
  const emailIds = idsOf(await search(app, {}));
  const refusals: [object, string][] = [
    [{ emailIds: [...emailIds, 'em_0'], folder: 'New', createFolder: true }, 'no message em_0'],
    [{ emailIds, folder: 'New' }, 'no folder New'],
    [{ emailIds, folder: 'New\r\nA1 DELETE Archive', createFolder: true }, 'on one line'],
    [{ emailIds: [], folder: 'Archive' }, 'Give emailId'],
    [{ emailIds: Array.from({ length: 201 }, (_, at) => `em_${at}`), folder: 'Archive' }, 'at most 200'],
  ];
  for (const [args, cause] of refusals)
    expect((await app.error('Email_moveMessage', { ...args })).message).toContain(cause);
  expect(await dovecot.imap('LIST "" "*"')).not.toContain('New');

  expect(await app.json('Email_moveMessage', { emailIds: [...emailIds, ...emailIds], folder: 'archive' })).toEqual({
    moved: 2,
    alreadyThere: 1,
    folder: 'Archive',
  });
  const card = await approved(salver, app, 'Email_moveMessage', { emailIds, folder: 'trash' });
  expect(card).toMatchObject({ state: 'applied', preview: { title: 'Move 3 messages to Trash' } });
  for (const subject of ['One', 'Two', 'Three']) expect(JSON.stringify(card.preview.blocks)).toContain(`· ${subject}`);
  expect(dovecot.messages('Trash')).toHaveLength(3);
  const below = { emailIds, folder: 'Trash/Old', createFolder: true };
  expect(await approved(salver, app, 'Email_moveMessage', below)).toMatchObject({ state: 'applied' });
});

for (const capabilities of ['IMAP4rev1 MOVE UIDPLUS', 'IMAP4rev1']) {
  test(`an undo gives each message its own folder and flags back, with ${capabilities}`, async ({
    salver,
    dovecot,
    connect,
  }) => {
    await dovecot.start(`imap_capability = ${capabilities}`);
    dovecot.deliver(letter('Unread'));
    dovecot.deliver(letter('Read'), { folder: 'Archive', flags: 'S' });
    dovecot.deliver(letter('Refiled'));
    const app = await synced(connect);
    const emailIds = idsOf(await search(app, {}));
    expect(await app.json('Email_setFlags', { emailIds, seen: true, flagged: true })).toEqual({ marked: 3 });
    await app.json('Email_moveMessage', { emailIds, folder: 'Done', createFolder: true });
    expect(dovecot.messages('Done').map(({ flags }) => flags)).toEqual(['FS', 'FS', 'FS']);
    const uid = /SEARCH (\d+)/.exec(await dovecot.imap('SELECT Done', 'UID SEARCH SUBJECT Refiled'))?.[1];
    await dovecot.imap('SELECT Done', `UID MOVE ${uid} Junk`);

    expect(await undoLastChain(salver)).toMatchObject({ code: 0 });
    const kept = (folder: string) => dovecot.messages(folder).filter(({ flags }) => !flags.includes('T'));
    expect(['INBOX', 'Archive', 'Junk', 'Done'].map(kept)).toMatchObject([
      [{ subject: 'Unread', flags: '' }],
      [{ subject: 'Read', flags: 'S' }],
      [{ subject: 'Refiled', flags: '' }],
      [],
    ]);
  });
}

test('a move that the server refuses halfway says what is left, and can be undone', async ({
  salver,
  script,
  dovecot,
  connect,
}) => {
  for (const subject of ['Fits', 'Too much']) dovecot.deliver(letter(subject));
  const app = await synced(connect);
  const emailIds = [await idOf(app, 'Fits'), await idOf(app, 'Too much')];
  script.answer = async (command) => {
    if (!command.startsWith('UID MOVE 1:2')) return undefined;
    await dovecot.imap('SELECT INBOX', 'UID MOVE 1 Archive');
    return 'NO [OVERQUOTA] Not enough room';
  };
  expect(await app.json('Email_moveMessage', { emailIds, folder: 'Archive' })).toMatchObject({
    moved: 1,
    failed: { emailIds: [emailIds[1]], why: expect.stringContaining('Not enough room') },
  });
  expect(await undoLastChain(salver)).toMatchObject({ code: 0 });
  expect(subjectsIn(dovecot, 'INBOX').sort()).toEqual(['Fits', 'Too much']);
});

test('no answer is over 40,000 bytes, and nothing that is left out is lost', async ({ dovecot, connect }) => {
  const crowd = Array.from({ length: 150 }, (_, at) => `"Colleague number ${at}" <person${at}@acme.test>`).join(
    ',\r\n ',
  );
  const text = '会议 "记录"\n'.repeat(3000).trim();
  const deliver = (number: number, Cc: string) =>
    dovecot.deliver(letter(`${number} ${'题'.repeat(250)}`, text, { Cc, References: '<first@x>' }));
  for (let number = 0; number < 49; number++) deliver(number, crowd);
  const app = await synced(connect);
  const ask = async <T = Mails>(tool: string, args: object) => {
    const answer = await app.call(tool, { ...args });
    expect([answer.isError, Buffer.byteLength(answer.text) < 40_000], `${tool}: ${answer.text.slice(0, 200)}`).toEqual([
      false,
      true,
    ]);
    return JSON.parse(answer.text) as T;
  };

  let batch = await ask(SINCE, { dateReceived: 0, limit: 200 });
  expect(batch.items[0]).toMatchObject({ cc: { length: 150 } });
  // It would fit where the next of the earlier ones does not.
  deliver(49, '');
  const listed = [...batch.items];
  while (batch.remaining) {
    batch = await ask(SINCE, { dateReceived: 0, limit: 200, cursor: batch.cursor });
    listed.push(...batch.items);
  }
  expect(listed.map(({ subject }) => parseInt(subject)).sort((a, b) => a - b)).toEqual([...Array(50).keys()]);

  const ids = listed.map(({ emailId }) => emailId);
  const read = await ask('EmailStore_findMessagesByEmailIds', { emailIds: ids });
  expect([...idsOf(read), ...(read.notRead ?? [])]).toEqual(ids);
  const [emailId, start] = [ids[0], read.items[0] as Mail];
  for (const tool of ['EmailStore_findMessagesByEmailIds', 'Email_getMessage']) {
    let { text: whole, nextOffset: offset } = start;
    while (offset) {
      const isLive = tool === 'Email_getMessage';
      const answer = await ask<Mails & Mail>(tool, isLive ? { emailId, offset } : { emailIds: [emailId], offset });
      const part = answer.items?.[0] ?? answer;
      [whole, offset] = [whole + part.text, part.nextOffset];
    }
    expect(whole).toBe(text);
  }
  const lists: [string, object, number][] = [
    ['EmailStore_searchMessages', { limit: 50 }, 50],
    ['EmailStore_getThread', { emailId }, 20],
    ['EmailStore_findMessagesByParticipant', { address: ANN }, 20],
    ['Email_listMessages', {}, 20],
  ];
  for (const [tool, args, count] of lists) expect((await ask(tool, args)).items).toHaveLength(count);
});
