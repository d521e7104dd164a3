// The email server against a real Dovecot.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import {
  account,
  approved,
  attached,
  endpoint,
  expect,
  idOf,
  letter,
  multipart,
  subjects,
  test,
  undoLastChain,
  type Item,
  type Items,
} from '../support/mail.ts';

function withFiles(subject: string, ...files: [type: string, name: string, bytes: Buffer][]): Buffer {
  const parts = files.map(([type, name, bytes]) => attached(name, bytes, type));
  return multipart(subject, 'mixed', 'text/plain\r\n\r\nSee the files.', ...parts);
}

test('reading gives readable text, in parts, and marks nothing as read', async ({ dovecot, connect }) => {
  const html =
    '<style>p{color:red}</style><div style="display:none">Teaser</div><table><tr><td><p>Your <a href="https://shop.test/o">order</a><td>is here</table>';
  const bodies: [string, Buffer, string][] = [
    ['text/plain; charset=big5', Buffer.from('b77cc4b3b04fbffd', 'hex'), '會議記錄'],
    ['text/plain; charset=koi8-r', Buffer.from('f0d2c9d7c5d4', 'hex'), 'Привет'],
    ['text/html; charset=utf-8', Buffer.from(html), 'Your [order][1]\nis here\n\n[1]: https://shop.test/o'],
  ];
  for (const [type, bytes] of bodies) dovecot.deliver(letter(type, bytes, { 'Content-Type': type }));
  const long = '会议🙂 '.repeat(9000).trim();
  dovecot.deliver(letter('Long', long));
  dovecot.deliver(letter('Re: Tea', 'Yes.\r\n\r\nOn Monday, Bob wrote:\r\n> Tea?\r\n'));
  const app = await connect();
  const read = async (subject: string, more = {}) =>
    app.json<Item>('Email_getMessage', { emailId: await idOf(app, subject), ...more });

  for (const [type, , text] of bodies) expect((await read(type)).text).toBe(text);
  const first = await read('Long');
  const parts = [first];
  for (let offset; (offset = parts.at(-1)?.nextOffset);) parts.push(await read('Long', { offset }));
  expect(parts.map(({ text }) => text).join('')).toBe(long);
  expect((await read('Re: Tea')).text).toMatch(/^Yes\.\n\n\[2 lines of quoted history/);
  expect((await read('Re: Tea', { includeQuoted: true })).text).toContain('> Tea?');
  const facts = await app.json('Email_getMessageMetadata', { emailId: first.emailId });
  expect(facts).toMatchObject({ from: ['Ann Lee <ann@example.test>'], folder: 'INBOX', seen: false });
  expect(facts).not.toHaveProperty('text');
  await app.json('EmailStore_sync');
  expect(dovecot.messages().map(({ flags }) => flags)).toEqual(['', '', '', '', '']);
});

test('folders, lists and searches, in two accounts', async ({ salver, dovecot, connect }) => {
  const home = account(
    dovecot,
    'name = "home"',
    'address = "other@example.test"',
    'username = "other"',
    `imap = ${endpoint(dovecot.port, 'starttls')}`,
  );
  salver.writeSettings(account(dovecot) + home);
  await dovecot.imap('CREATE Entw&APw-rfe', 'CREATE R&-D', 'CREATE "A \\"B\\""');
  dovecot.deliver(letter('Late', 'The budget', { Cc: 'bob@example.test' }), { at: '2026-10-27T23:30:00Z', flags: 'S' });
  dovecot.deliver(letter('发票', '这是您的发票'), { at: '2026-10-28T00:30:00Z', flags: 'F' });
  dovecot.deliver(letter('Early', 'The "budget"'), { at: '2026-10-27T09:00:00Z' });
  dovecot.deliver(letter('Marked for deletion'), { flags: 'T' });
  dovecot.deliver(letter('Patent'), { folder: 'R&-D' });
  for (let number = 1; number <= 21; number++) dovecot.deliver(letter(`Home ${number}`), { user: 'other' });
  const app = await connect();
  const list = async (args: object) => subjects(await app.json<Items>('Email_listMessages', { ...args }));
  const search = async (args: object) => subjects(await app.json<Items>('Email_searchMessages', { ...args }));

  const { items } = await app.json<{ items: { folder: string }[] }>('Email_listFolders');
  expect(items.map(({ folder }) => folder)).toEqual([
    'INBOX',
    'Sent',
    'Drafts',
    'Archive',
    'Junk',
    'Trash',
    'A "B"',
    'Entwürfe',
    'R&D',
  ]);
  expect(items[0]).toEqual({ folder: 'INBOX', role: 'inbox', messages: 4, unread: 3 });
  expect(await list({})).toEqual(['发票', 'Late', 'Early']);
  expect(await list({ unreadOnly: true })).toEqual(['发票', 'Early']);
  expect(await list({ flaggedOnly: true })).toEqual(['发票']);
  expect([await list({ folder: 'r&d' }), await list({ folder: 'entwürfe' }), await list({ folder: 'A "B"' })]).toEqual([
    ['Patent'],
    [],
    [],
  ]);
  expect(await list({ account: 'home', page: 2 })).toEqual(['Home 1']);
  expect(await search({ query: '发票' })).toEqual(['发票']);
  expect(await search({ query: 'budget', to: 'bob' })).toEqual(['Late']);
  expect(await search({ since: '2026-10-27T10:00:00Z', before: '2026-10-28' })).toEqual(['Late']);
  expect(await search({ subject: 'x"\r\nA9 DELETE Archive' })).toEqual([]);
  expect(await dovecot.imap('LIST "" Archive')).toContain('Archive\r\n');
  expect((await app.error('Email_listMessages', { folder: 'Archiev' })).message).toContain('Archive');
  expect((await app.error('Email_listMessages', { account: 'office' })).message).toContain('work, home');
  const emailId = await idOf(app, 'Home 21', { account: 'other@example.test' });
  expect(await app.json('Email_getMessage', { emailId })).toMatchObject({ account: 'home', subject: 'Home 21' });
});

test('attachments are read as text, PDF text or a picture, and saved as they were sent', async ({
  dovecot,
  connect,
}) => {
  const drawn = 'BT /F 12 Tf 20 80 Td [(In)-20(voice)-300(42)] TJ 0 -14 Td (Due: 399.00) Tj ET';
  const pdf = `%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj
3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj
4 0 obj<</Length ${drawn.length}>>stream\n${drawn}\nendstream endobj\ntrailer<</Root 1 0 R>>\n%%EOF`;
  const [csv, picture] = [
    Buffer.from('Müller;1\r\n', 'latin1'),
    readFileSync(join(import.meta.dirname, '../../src-tauri/icons/icon.png')),
  ];
  dovecot.deliver(
    withFiles(
      'Files',
      ['text/csv; charset=iso-8859-1', '../orders.csv', csv],
      ['application/octet-stream', 'invoice.pdf', Buffer.from(pdf)],
      ['image/png', 'logo.png', picture],
      ['application/zip', 'large.zip', Buffer.alloc(3 << 20, 7)],
      ['application/pdf', 'broken.pdf', Buffer.from('No PDF')],
    ),
  );
  const app = await connect();
  const emailId = await idOf(app, 'Files');

  expect((await app.json('Email_readAttachment', { emailId, attachmentId: 1 })).text).toBe('Müller;1\r\n');
  expect((await app.json('Email_readAttachment', { emailId, attachmentId: '2' })).text).toBe(
    '[Page 1 of 1]\nInvoice 42\nDue: 399.00',
  );
  const { content } = await app.client.callTool({
    name: 'Email_readAttachment',
    arguments: { emailId, attachmentId: 'logo.png' },
  });
  expect(content).toContainEqual({ type: 'image', mimeType: 'image/png', data: picture.toString('base64') });
  for (const [attachmentId, cause] of [
    ['4', 'Email_saveAttachment'],
    ['5', 'damaged'],
    ['6', '2 (invoice.pdf)'],
  ]) {
    expect((await app.error('Email_readAttachment', { emailId, attachmentId })).message).toContain(cause);
  }
  const saved = await app.json<{ path: string; name: string }>('Email_saveAttachment', { emailId, attachmentId: '1' });
  expect([saved.name, readFileSync(saved.path)]).toEqual(['_orders.csv', csv]);
  expect(await app.json('Email_saveAttachment', { emailId, attachmentId: '4' })).toMatchObject({ bytes: 3 << 20 });
});

test('flags, moves and a draft are undone as one chain', async ({ salver, dovecot, connect }) => {
  dovecot.deliver(letter('Offer'), { flags: 'F' });
  const app = await connect();
  const emailId = await idOf(app, 'Offer');

  expect(await app.json('Email_setFlags', { emailId, seen: true, flagged: true })).toEqual({
    emailId,
    seen: true,
    flagged: true,
  });
  await app.json('Email_moveMessage', { emailId, folder: 'sent' });
  expect(await app.json('Email_moveMessage', { emailId, folder: 'archive' })).toEqual({ emailId, folder: 'Archive' });
  const draft = await app.json('Email_saveDraft', {
    replyToEmailId: emailId,
    body: 'Thanks',
    bcc: ['boss@example.test'],
  });
  expect(dovecot.messages('Archive')).toMatchObject([{ subject: 'Offer', flags: 'FS' }]);
  expect(dovecot.messages('Drafts')).toMatchObject([
    { subject: 'Re: Offer', flags: 'DS', text: expect.stringContaining('Bcc: <boss@') },
  ]);
  expect(draft.emailId).toBe(await idOf(app, 'Re: Offer', { folder: 'drafts' }));

  expect(await undoLastChain(salver)).toMatchObject({ code: 0 });
  expect(dovecot.messages()).toMatchObject([{ subject: 'Offer', flags: 'F' }]);
  expect(['Archive', 'Sent', 'Drafts'].flatMap((folder) => dovecot.messages(folder))).toEqual([]);
});

test('a move to Trash asks, and a message that its owner has moved since is not moved back', async ({
  salver,
  dovecot,
  connect,
}) => {
  for (const subject of ['Advert', 'Receipt']) dovecot.deliver(letter(subject));
  const app = await connect();
  const card = await approved(salver, app, 'Email_moveMessage', {
    emailId: await idOf(app, 'Advert'),
    folder: 'trash',
  });
  expect(card).toMatchObject({ state: 'applied', preview: { title: 'Move to Trash', subject: 'Advert' } });
  await app.json('Email_moveMessage', { emailId: await idOf(app, 'Receipt'), folder: 'Archive' });
  await dovecot.imap('SELECT Archive', 'MOVE 1 Junk');

  expect(await undoLastChain(salver)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('since been moved to Junk'),
  });
  expect(['Trash', 'Junk'].flatMap((folder) => dovecot.messages(folder))).toMatchObject([
    { subject: 'Advert' },
    { subject: 'Receipt' },
  ]);
});

for (const capabilities of ['IMAP4rev1 MOVE UIDPLUS', 'IMAP4rev1 UIDPLUS', 'IMAP4rev1']) {
  test(`a move spares mail that another app has marked, with ${capabilities}`, async ({ dovecot, connect }) => {
    await dovecot.start(`imap_capability = ${capabilities}`);
    dovecot.deliver(letter('Marked elsewhere'), { flags: 'T' });
    dovecot.deliver(letter('To move'));
    const app = await connect();
    const emailId = await idOf(app, 'To move');
    await app.json('Email_moveMessage', { emailId, folder: 'Archive' });

    expect(dovecot.messages().map(({ subject }) => subject)).toEqual([
      'Marked elsewhere',
      ...(capabilities.includes('UIDPLUS') ? [] : ['To move']),
    ]);
    expect((await app.json<Items>('Email_listMessages')).items).toEqual([]);
    expect(await app.json('Email_getMessage', { emailId })).toMatchObject({ folder: 'Archive' });
  });
}

test('of two copies, as Gmail has in All Mail, the one in the Inbox is moved', async ({ dovecot, connect }) => {
  const message = letter('Twice');
  for (const folder of ['INBOX', 'Archive']) dovecot.deliver(message, { folder });
  const app = await connect();
  await app.json('EmailStore_sync');
  await app.json('Email_moveMessage', { emailId: await idOf(app, 'Twice', { folder: 'archive' }), folder: 'Sent' });
  expect(['INBOX', 'Archive', 'Sent'].map((folder) => dovecot.messages(folder).length)).toEqual([0, 1, 1]);
});

test('an id follows its message, and never lands on another', async ({ dovecot, connect }) => {
  const [kept, twin] = [
    letter('Kept', 'One', { 'Message-ID': '' }),
    letter('Twin', 'Two', { 'Message-ID': '<same@x>' }),
  ];
  const files = [kept, twin, letter('Gone', 'Six', { 'Message-ID': '<same@x>' })].map((message) =>
    dovecot.deliver(message),
  );
  const app = await connect();
  const [keptId, twinId, goneId] = [await idOf(app, 'Kept'), await idOf(app, 'Twin'), await idOf(app, 'Gone')];
  await app.json('EmailStore_sync');

  // The server loses its numbers, and the same UIDs come to mean other mail.
  await dovecot.kill();
  files.forEach((file) => rmSync(file));
  for (const file of ['dovecot-uidlist', 'dovecot.index.log', 'dovecot.index.cache', 'dovecot.list.index.log'])
    rmSync(join(dovecot.maildir(), file), { force: true });
  for (const message of [letter('New 1'), letter('New 2'), twin]) dovecot.deliver(message);
  dovecot.deliver(kept, { folder: 'Archive' });
  await dovecot.start();

  expect(await app.json('Email_getMessage', { emailId: keptId })).toMatchObject({ subject: 'Kept', folder: 'Archive' });
  expect(await app.json('Email_getMessage', { emailId: twinId })).toMatchObject({ subject: 'Twin' });
  expect((await app.error('Email_moveMessage', { emailId: goneId, folder: 'Archive' })).code).toBe('not_found');
  expect(dovecot.messages()).toHaveLength(3);
  await app.json('EmailStore_sync');
  const stored = await app.json<Items>('EmailStore_searchMessages', { query: '' });
  expect(subjects(stored).sort()).toEqual(['Kept', 'New 1', 'New 2', 'Twin']);
  expect(stored.items.map(({ emailId }) => emailId)).toContain(twinId);
  expect((await app.error('Email_getMessage', { emailId: '2' })).code).toBe('not_found');
});
