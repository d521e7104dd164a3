// Mail is read whole, and the store finds all of it, against a real Dovecot.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PYTHON } from '../support/daemon.ts';
import {
  account,
  attached,
  expect,
  idOf,
  letter,
  multipart,
  SINCE,
  subjects,
  test,
  type Item,
  type Items,
} from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';
import { repository } from '../support/programs.ts';

interface Found extends Items {
  items: (Item & { missingWords?: string[] })[];
  withAllWords?: number;
  notFullySearched?: string[];
  searchedInstead?: Record<string, string[]>;
}

const fixture = (...path: string[]) => readFileSync(join(repository, 'tests', 'fixtures', ...path));
const saved = (name: string) => fixture('mail', `${name}.eml`);
const search = (app: Connection, query: string, more = {}) =>
  app.json<Found>('EmailStore_searchMessages', { query, ...more });

/** The server and the store must give the same. */
async function read(app: Connection, subject: string, more = {}): Promise<Item> {
  const emailId = await idOf(app, subject);
  const live = await app.json<Item>('Email_getMessage', { emailId, ...more });
  const stored = await app.json<Items>('EmailStore_findMessagesByEmailIds', { emailIds: [emailId], ...more });
  expect(stored.items).toMatchObject([{ text: live.text, from: live.from, attachments: live.attachments }]);
  return live;
}

test('attached mails and winmail.dat are opened, and their files are read, saved and found', async ({
  dovecot,
  connect,
}) => {
  for (const name of ['attached-mail', 'winmail']) dovecot.deliver(saved(name));
  const app = await connect();

  const { emailId, text, attachments } = await read(app, 'Fwd: please pay this');
  expect(text).toBe(`Can you pay this one?

[Attached mail: original.eml]
From: Lamp Works <billing@lamps.example.test>
To: me@example.test
Date: 2026-12-14T09:00:00+01:00
Subject: Invoice 4471
Attachments: invoice-4471.pdf

Your quarterly statement is enclosed.`);
  const invoice = { attachmentId: '1-1', name: 'invoice-4471.pdf', mediaType: 'application/pdf' };
  expect(attachments).toMatchObject([{ attachmentId: '1', name: 'original.eml' }, invoice]);
  expect(await app.json('Email_readAttachment', { emailId, attachmentId: 1 })).toMatchObject({
    text: expect.stringContaining('quarterly statement'),
    attachments: [invoice],
  });
  expect((await app.json('Email_readAttachment', { emailId, attachmentId: '1-1' })).text).toContain('318.40 EUR');
  const { path } = await app.json<{ path: string }>('Email_saveAttachment', { emailId, attachmentId: '1-1' });
  expect(readFileSync(path, 'latin1')).toMatch(/^%PDF-1\.4\n[^]*%%EOF\n$/);

  const prices = await read(app, 'Price list');
  expect(prices.attachments).toMatchObject([{ name: 'winmail.dat' }, { attachmentId: '1-1', name: 'prices.pdf' }]);
  const open = (attachmentId: string) => app.json('Email_readAttachment', { emailId: prices.emailId, attachmentId });
  expect(await open('1')).toMatchObject({ attachments: [{ name: 'prices.pdf' }] });
  expect((await open('prices.pdf')).text).toContain('Kettle 24.90');

  for (const [query, subject, snippet] of [
    ['quarterly', 'Fwd: please pay this', 'Your quarterly statement is enclosed.'],
    ['318.40', 'Fwd: please pay this', '[invoice-4471.pdf] Amount due 318.40 EUR'],
    ['kettles', 'Price list', '[prices.pdf] Kettle 24.90'],
  ] as const) {
    expect((await search(app, query)).items).toMatchObject([{ subject, snippet }]);
  }
});

test('the store finds the words of Word, Excel and text files, and a locked file holds up no other', async ({
  dovecot,
  connect,
}) => {
  const documents = ['locked.xlsx', 'offer.docx', 'prices.xlsx'].map((name) =>
    attached(name, fixture('documents', name)),
  );
  const list = attached('guests.csv', Buffer.from('\ufeffname\r\nZoë Quist', 'utf16le'));
  dovecot.deliver(multipart('Files', 'mixed', 'text/plain\r\n\r\nAttached.', ...documents, list));
  const app = await connect();
  for (const [query, name] of Object.entries({ retainer: 'offer.docx', '15.5': 'prices.xlsx', zoe: 'guests.csv' })) {
    expect((await search(app, query)).items).toMatchObject([{ snippet: expect.stringContaining(`[${name}] `) }]);
  }
  expect((await read(app, 'Files')).text).toBe('Attached.');
});

/** A mail whose offer comes after more than the store first copies. */
const afterPhoto = (subject: string) =>
  multipart(
    subject,
    'mixed',
    'text/plain\r\n\r\nAttached.',
    attached('shop.jpg', Buffer.alloc(2 << 20, 7)),
    attached('offer.docx', fixture('documents', 'offer.docx')),
  );

test('a file far into a large mail is found, and the copy is not complete until it is', async ({
  script,
  dovecot,
  connect,
}) => {
  dovecot.deliver(afterPhoto('Large'));
  const isWhole = (command: string) => Number(/BODY\.PEEK\[]<0\.(\d+)>/.exec(command)?.[1]) > 2 << 20;
  script.answer = (command) => (isWhole(command) ? 'NO Not now' : undefined);
  const app = await connect();
  await app.json('EmailStore_sync');
  const { cursor, items, copy } = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect(copy.complete, 'every message is listed').toBe(true);
  expect(await search(app, 'retainer')).toMatchObject({
    items: [],
    notFullySearched: [items[0]?.emailId],
    copy: { complete: false, warning: expect.stringContaining('1 messages are still being read') },
  });

  script.answer = () => undefined;
  expect(await app.json('EmailStore_sync')).toMatchObject({ copy: { complete: true } });
  const found = await search(app, 'retainer');
  expect(found.items).toMatchObject([{ snippet: expect.stringContaining('[offer.docx]'), attachmentCount: 2 }]);
  expect(found).not.toHaveProperty('notFullySearched');
  expect(await read(app, 'Large')).toMatchObject({ text: 'Attached.' });
  expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0, cursor }))).toEqual([]);
});

test("the rest of an old large mail waits for another day's downloads, and that of a new one does not", async ({
  salver,
  dovecot,
  connect,
}) => {
  salver.writeSettings(account(dovecot, 'daily_download_mb = 3'));
  dovecot.deliver(afterPhoto('Old'), { at: '2020-01-01' });
  dovecot.deliver(afterPhoto('New'));
  const app = await connect();
  expect(await app.json('EmailStore_sync')).toMatchObject({ accounts: [{ messages: 2 }], copy: { complete: false } });
  expect(subjects(await search(app, 'retainer'))).toEqual(['New']);
});

test('a long file is searched to its end, and a mail with more text than is indexed is named', async ({
  dovecot,
  connect,
}) => {
  const rows = (count: number, last: string) =>
    attached('rows.csv', Buffer.from(`${'1,tea,2\n'.repeat(count)}${last}`));
  dovecot.deliver(multipart('Long', 'mixed', rows(100_000, 'Zanzibar')));
  dovecot.deliver(multipart('Longer', 'mixed', rows(300_000, 'Zanzibar')));
  const app = await connect();
  await app.json('EmailStore_sync');
  const [found, emailId] = [await search(app, 'zanzibar'), await idOf(app, 'Longer')];
  expect([subjects(found), found.notFullySearched]).toEqual([['Long'], [emailId]]);
  expect(await app.json('EmailStore_findMessagesByEmailIds', { emailIds: [emailId] })).toMatchObject({
    items: [{ note: expect.stringContaining('lacks some of its text') }],
  });
});

test('an invitation gives its time and place, with or without a text', async ({ dovecot, connect }) => {
  for (const name of ['invitation', 'calendar-only']) dovecot.deliver(saved(name));
  const app = await connect();
  for (const subject of ['Stock count', 'FW: Stock count']) {
    expect((await read(app, subject)).text).toBe(`[Invitation]
What: Stock count
When: Tuesday 2027-01-12 14:00 to 15:00 (W. Europe Standard Time)
Where: Warehouse Northgate
Organizer: Ida Moen <ida@example.test>

Bring the scanner, please.`);
  }
  expect((await search(app, 'Northgate 2027-01-12')).items).toMatchObject([{}, {}]);
});

test('a tagged forward, flowed text, the HTML beside a stub and headers below a blank line are read', async ({
  dovecot,
  connect,
}) => {
  for (const name of ['tagged-forward', 'flowed', 'stub', 'list-footer', 'spaces-before-headers']) {
    dovecot.deliver(saved(name));
  }
  const footer = 'Harbour Hotel is registered in Norway. '.repeat(12);
  const stub = `text/plain\r\n\r\nView this mail in your browser.\r\n${footer}`;
  dovecot.deliver(multipart('Short', 'alternative', stub, 'text/html\r\n\r\n<p>Your door code is QX7781'));
  const real = 'You can pay online until Friday.';
  dovecot.deliver(multipart('Real', 'alternative', `text/plain\r\n\r\n${real}`, `text/html\r\n\r\n<b>${real}</b>`));
  const app = await connect();

  for (const [subject, words, query] of [
    ['[EXTERNAL] FW: Broken kettle', 'The kettle of order SO-5512 leaks.', 'SO-5512'],
    ['Tracking link', '/2026/12/ABCDEF123456?lang=en and tell me when it arrives.', 'ABCDEF123456'],
    ['Tracking link', 'こちらの見積書をご確認ください。', '見積書'],
    ['Your booking', 'Your reference is ZK4492.', 'ZK4492'],
    ['Short', 'Your door code is QX7781', 'QX7781'],
    ['Choir practice', 'Practice moves to the chapel on Friday.', 'chapel'],
    ['Delivery on Thursday', 'The lamps arrive on Thursday morning.', 'Thursday'],
  ] as const) {
    expect((await read(app, subject)).text).toContain(words);
    expect(subjects(await search(app, query))).toEqual([subject]);
  }
  expect((await read(app, 'Real')).text).toBe(real);
  expect((await read(app, 'Delivery on Thursday')).from).toEqual(['Ida Moen <ida@example.test>']);
});

test('text whose charset is unknown says so, and a file can be read in one that is named', async ({
  dovecot,
  connect,
}) => {
  dovecot.deliver(saved('gbk-csv'));
  const bytes = Buffer.from('Grüße aus Köln', 'latin1');
  dovecot.deliver(letter('Unknown', bytes, { 'Content-Type': 'text/plain; charset=x-house' }));
  dovecot.deliver(letter('Unnamed', bytes, { 'Content-Type': '' }));
  dovecot.deliver(letter('Harmless', 'Hello', { 'Content-Type': 'text/plain; charset=x-house' }));
  const app = await connect();

  expect((await read(app, 'Unknown')).text).toMatch(/^\[Some characters .* x-house, is unknown\.\]\n\nGr/);
  expect((await read(app, 'Unnamed')).text).toContain('names no charset, and is not UTF-8');
  expect((await read(app, 'Harmless')).text).toBe('Hello');
  const csv = { emailId: await idOf(app, 'Statement'), attachmentId: 1 };
  expect((await app.json('Email_readAttachment', csv)).note).toMatch(/is not UTF-8\. Pass charset/);
  const named = await app.json('Email_readAttachment', { ...csv, charset: 'GBK' });
  expect([named.text, named.note]).toEqual(['客户,金额\r\n林一,93.00', undefined]);
  expect((await app.error('Email_readAttachment', { ...csv, charset: 'mandarin' })).message).toContain('not a charset');
});

test('tracking links are shortened unless they are asked for', async ({ dovecot, connect }) => {
  const token = 'a1b2c3d4'.repeat(20);
  const meeting = `https://meet.example.test/join/${token}`;
  const body = `Sale: https://click.shop.test/?qs=${token}\nTea: https://shop.test/tea?utm_source=news\nJoin ${meeting}`;
  dovecot.deliver(letter('Links', body));
  const app = await connect();
  expect((await read(app, 'Links')).text).toBe(`Sale: https://click.shop.test/…
Tea: https://shop.test/tea
Join ${meeting}

[Tracking links shortened: 2. Pass fullLinks to get them whole.]`);
  expect((await read(app, 'Links', { fullLinks: true })).text).toBe(body);
  expect((await search(app, 'sale')).items).toMatchObject([{ snippet: 'Sale: https://click.shop.test/…' }]);
});

test('search forgives endings, typos and the little words of a question', async ({ dovecot, connect }) => {
  const bodies = {
    A: 'Dear all,\r\nthe retainer is expensive. Meeting on Monday.',
    B: 'Die Rechnung für die Pension. A followup on INV2026.',
    C: 'Новые задачи',
  };
  for (const [subject, body] of Object.entries(bodies)) dovecot.deliver(letter(subject, body));
  const app = await connect();
  const cases: [string, string, Found['searchedInstead']?][] = [
    ['retainers', 'A'],
    ['Rechnungen', 'B'],
    ['задачами', 'C'],
    ['follow-up', 'B'],
    ["When is Ann's meeting?", 'A'],
    ['retianer', 'A', { retianer: ['retainer'] }],
    ['meetnig', 'A', { meetnig: ['meeting'] }],
    ['exspensiv', 'A', { exspensiv: ['expensive'] }],
    ['pensi', 'B', { pensi: ['pensi*'] }],
    ['"retianer"', ''],
    ['INV2025', ''],
    ['fear', ''],
  ];
  for (const [query, expected, instead] of cases) {
    const { items, searchedInstead } = await search(app, query);
    const complete = items.filter(({ missingWords }) => !missingWords).map(({ subject }) => subject);
    expect([complete.join(), searchedInstead], query).toEqual([expected, instead]);
  }
  expect((await search(app, 'retianers')).items[0]?.snippet).toContain('the retainer is');
});

test('mail with all the words comes first, and mail with some follows, marked and within the filters', async ({
  dovecot,
  connect,
}) => {
  const bodies = ['lease renewal Bergen', 'lease Bergen', 'renewal', 'lease', 'lease', 'lease', 'other'];
  bodies.forEach((body, at) => dovecot.deliver(letter(`${at}`, body), { at: `2026-10-0${at + 1}T12:00Z` }));
  const app = await connect();
  const query = 'lease renewal Bergen';

  const found = await search(app, query);
  expect(found).toMatchObject({ total: 6, withAllWords: 1 });
  expect(found.items.map(({ subject, missingWords = [] }) => [subject, ...missingWords].join(' '))).toEqual([
    '0',
    '1 renewal',
    '2 lease Bergen',
    '5 renewal Bergen',
    '4 renewal Bergen',
    '3 renewal Bergen',
  ]);
  const pages = await Promise.all([1, 2, 3].map((page) => search(app, query, { page, limit: 4 })));
  expect(pages.map(subjects)).toEqual([['0', '1', '2', '5'], ['4', '3'], []]);
  expect(subjects(await search(app, '"renewal" lease'))).toEqual(['0', '2']);
  expect(subjects(await search(app, query, { since: '2026-10-05' }))).toEqual(['5', '4']);
  expect(await search(app, query, { from: 'bob' })).toMatchObject({ items: [], total: 0 });
});

test('mail that an earlier Salver stored is read again, and does not become news', async ({
  salver,
  dovecot,
  connect,
}) => {
  // An id covers only a message's start, so a word that changes after that stands for one that was not read before.
  const padding = `text/plain\r\n\r\n${'Padding.\r\n'.repeat(4000)}`;
  const path = dovecot.deliver(multipart('Old', 'mixed', padding, 'text/csv; name=ports.csv\r\n\r\nXXXXXXXX'));
  dovecot.deliver(letter('Unchanged'));
  const app = await connect();
  const { cursor, items } = await app.json<Items>(SINCE, { dateReceived: 0 });
  await salver.json('stop');
  writeFileSync(path, readFileSync(path, 'latin1').replace('XXXXXXXX', 'Zanzibar'), 'latin1');
  const undo = `DROP TABLE enclosures; DROP TABLE vocabulary; DROP TABLE occurrences; DROP TABLE outdated;
    DROP TABLE kinds; UPDATE schema_versions SET version = 2`;
  const script = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
  execFileSync(PYTHON, ['-c', script, join(salver.home, 'cache', 'mail.db'), undo]);

  await expect
    .poll(async () => (await search(app, 'zanzibar')).items)
    .toMatchObject([{ emailId: items[0]?.emailId, snippet: '[ports.csv] Zanzibar' }]);
  expect(subjects(await search(app, 'XXXXXXXX'))).toEqual([]);
  expect(subjects(await search(app, 'hello'))).toEqual(['Unchanged']);
  expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0, cursor }))).toEqual([]);
});
