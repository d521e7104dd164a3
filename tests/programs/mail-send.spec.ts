// Sending through a real SMTP server and a strict stand-in for SendGrid, and receiving from Inbound Parse.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createConnection, createServer } from 'node:net';
import { join } from 'node:path';
import type { AccountFinding } from '../../ui/src/api/types.ts';
import { listen } from '../support/daemon.ts';
import {
  account,
  approved,
  endpoint,
  expect,
  idOf,
  letter,
  ME,
  NO_HOLD,
  SINCE,
  subjects,
  test,
  type Items,
  type MailAccount,
} from '../support/mail.ts';
import { serveScript } from '../support/service.ts';
import type { Page } from '../support/site.ts';

const SEND = 'Email_sendMessage';

test('a mail goes once, as its card shows it, with Bcc only in the envelope and in the one copy in Sent', async ({
  salver,
  dovecot,
  smtp,
  connect,
}) => {
  salver.writeSettings(
    NO_HOLD + account(dovecot, `smtp = ${endpoint(smtp.tlsPort, 'tls')}`, 'display_name = "Shop, Inc."'),
  );
  await salver.json('demo');
  const app = await connect();
  const file = await app.json<{ exportId: string; name: string; path: string }>('export_orders');
  const body = `张伟您好，\n.\n.a dot\n${'long '.repeat(400)}end`;
  const mail = {
    to: ['张伟 <zw@example.test>'],
    cc: ['ZW@example.test', 'ann@example.test'],
    bcc: ['boss@example.test'],
    subject: '退款\r\nBcc: thief@example.test',
    body,
    html: '<p>您好</p>',
    attachmentExportIds: [file.exportId],
  };
  const { approvalId = '' } = await app.error(SEND, mail);
  expect((await salver.run(['approvals', 'show', approvalId])).stdout).toMatch(/Bcc +boss@example.test[^]*\| 张伟您好/);
  expect(smtp.accepted).toEqual([]);
  const card = await approved(salver, app, SEND, mail);
  expect(card.preview.blocks).toMatchObject([
    {
      type: 'mail',
      to: mail.to,
      cc: ['ann@example.test'],
      bcc: mail.bcc,
      text: body,
      attachments: [{ name: file.name }],
    },
  ]);
  expect(await app.json(SEND, mail), 'a repeat gets the recorded outcome').toBeTruthy();

  const [sent, ...more] = smtp.accepted;
  expect(more).toEqual([]);
  expect(sent).toMatchObject({
    from: ME,
    recipients: ['zw@example.test', 'ann@example.test', 'boss@example.test'],
    headers: { from: `"Shop, Inc." <${ME}>`, to: mail.to[0], subject: '退款 Bcc: thief@example.test' },
    bodies: { plain: body, html: mail.html },
    files: { [file.name]: readFileSync(file.path).toString('hex') },
  });
  expect(sent?.raw).not.toMatch(/boss@|^Bcc/im);
  expect(dovecot.messages('Sent')).toMatchObject([
    { flags: 'S', text: expect.stringContaining(sent?.headers['message-id'] ?? '?') },
  ]);
  expect(dovecot.messages('Sent')[0]?.text).toMatch(/^Bcc: <boss@example.test>/m);
});

test('a reply threads, and goes to the right people', async ({ salver, dovecot, smtp, connect }) => {
  const everyone = { To: `${ME}, bob@example.test`, Cc: 'cy@example.test' };
  dovecot.deliver(letter('RE: Re: Tea', 'Tea?', { 'Message-ID': '<b@x>', References: '<a@x>', ...everyone }));
  dovecot.deliver(letter('My own', 'Cake?', { From: ME, To: 'bob@example.test' }), { folder: 'Sent' });
  dovecot.deliver(letter('Redirected', 'Pay', { 'Reply-To': 'elsewhere@example.test' }), { folder: 'Archive' });
  const app = await connect();
  const reply = async (subject: string, folder: string, more = {}) => {
    const card = await approved(salver, app, SEND, {
      replyToEmailId: await idOf(app, subject, { folder }),
      body: 'Yes',
      ...more,
    });
    return { ...smtp.accepted.at(-1), card };
  };

  expect(await reply('RE: Re: Tea', 'inbox')).toMatchObject({
    recipients: ['ann@example.test'],
    headers: { subject: 'Re: Tea', 'in-reply-to': '<b@x>', references: '<a@x> <b@x>' },
  });
  expect(dovecot.messages()).toMatchObject([{ flags: 'R' }]);
  expect((await reply('RE: Re: Tea', 'inbox', { replyAll: true })).recipients).toEqual(
    ['ann', 'bob', 'cy'].map((name) => `${name}@example.test`),
  );
  expect((await reply('My own', 'sent')).recipients).toEqual(['bob@example.test']);
  const { recipients, card } = await reply('Redirected', 'archive');
  expect(recipients).toEqual(['elsewhere@example.test']);
  expect(card.preview.blocks).toContainEqual({ type: 'warning', text: expect.stringContaining('another address') });
  await app.json('EmailStore_sync');
  expect(subjects(await app.json<Items>('EmailStore_getThread', { emailId: await idOf(app, 'RE: Re: Tea') }))).toEqual([
    'RE: Re: Tea',
    'Re: Tea',
    'Re: Tea',
  ]);
});

test('what arrives is what the card showed, for odd text and an attached mail too', async ({
  salver,
  dovecot,
  smtp,
  connect,
}) => {
  const inner = letter('Inner');
  dovecot.deliver(letter('Outer', inner, { 'Content-Type': 'message/rfc822' }));
  const app = await connect();
  const { exportId } = await app.json('Email_saveAttachment', { emailId: await idOf(app, 'Outer'), attachmentId: '1' });
  const attached = { emailId: await idOf(app, 'Outer'), attachmentId: '1' };
  expect((await app.json('Email_readAttachment', attached)).text).toMatch(/Subject: Inner\n\nHello/);
  const mail = {
    to: ['bob@example.test'],
    subject: '=?utf-8?q?hidden?=',
    body: 'a\r.\r\nb',
    attachmentExportIds: [exportId],
  };
  const [subject, text] = ['= ?utf-8?q?hidden?=', 'a\n.\nb'];
  expect((await approved(salver, app, SEND, mail)).preview.blocks).toMatchObject([{ subject, text }]);
  expect(smtp.accepted).toMatchObject([
    { headers: { subject }, bodies: { plain: text }, files: { 'attachment-1.eml': inner.toString('hex') } },
  ]);
});

test('an answer that is damaged under TLS leaves the outcome unknown', async ({ salver, dovecot, smtp, connect }) => {
  const relay = createServer((client) => {
    const server = createConnection(smtp.tlsPort, '127.0.0.1');
    for (const socket of [client, server]) socket.unref().on('error', () => undefined);
    client.pipe(server).on('data', (bytes: Buffer) => client.write(smtp.accepted.length ? bytes.fill(0, 5) : bytes));
  });
  salver.writeSettings(NO_HOLD + account(dovecot, `smtp = ${endpoint(await listen(relay), 'tls')}`));
  const card = await approved(salver, await connect(), SEND, { to: ['bob@example.test'], subject: 'Hi', body: 'Hi' });
  expect([card.state, smtp.accepted.length]).toEqual(['unknown', 1]);
});

test('what cannot be sent is refused before the owner is asked, and a changed attachment is stale', async ({
  salver,
  smtp,
  connect,
}) => {
  await salver.json('demo');
  const app = await connect();
  const mail = { to: ['ann@example.test'], subject: 'Hi', body: 'Hi' };
  const faults: [object, string][] = [
    [{ to: ['Ann'] }, 'not a mail address'],
    [{ cc: ['a@example.test\r\nBcc: b@example.test'] }, 'not a mail address'],
    [{ to: [] }, 'no recipient'],
    [{ subject: ' ' }, 'needs a subject'],
    [{ attachmentExportIds: ['exp_none'] }, 'no export'],
    [{ replyToEmailId: 'em_none' }, 'no message'],
  ];
  for (const [change, cause] of faults)
    expect((await app.error(SEND, { ...mail, ...change })).message).toContain(cause);
  await salver.pending(0);

  const { exportId, path } = await app.json<{ exportId: string; path: string }>('export_orders');
  const { approvalId = '' } = await app.error(SEND, { ...mail, attachmentExportIds: [exportId] });
  writeFileSync(path, 'Something else');
  expect((await salver.run(['approvals', 'approve', approvalId])).stderr).toContain('it is stale');
  expect(smtp.accepted).toEqual([]);
});

test('a refusal sends to nobody, a lost answer is unknown, and a failure to file is still "sent"', async ({
  salver,
  dovecot,
  smtp,
  connect,
}) => {
  const app = await connect();
  const send = (...names: string[]) =>
    approved(salver, app, SEND, { to: names.map((name) => `${name}@example.test`), subject: 'Hi', body: 'Hi' });

  expect(await send('ann', 'nobody')).toMatchObject({
    state: 'failed',
    error: { message: expect.stringMatching(/nobody@example.test.*No such user/) },
  });
  expect(await send('spam')).toMatchObject({
    state: 'failed',
    error: { message: expect.stringContaining('Looks like spam') },
  });
  expect([smtp.accepted, dovecot.messages('Sent')]).toEqual([[], []]);

  expect((await send('hangup')).state).toBe('unknown');
  await salver.crash();
  for (const [body, code] of [
    ['Hi', 'outcome_unknown'],
    ['Hi again', 'blocked'],
  ]) {
    expect((await app.error(SEND, { to: ['hangup@example.test'], subject: 'Hi', body })).code).toBe(code);
  }
  expect(smtp.accepted).toHaveLength(1);

  await dovecot.kill();
  const unfiled = await send('bob');
  expect([unfiled.state, JSON.stringify(unfiled.output)]).toEqual([
    'applied',
    expect.stringContaining('do not send it again'),
  ]);
  await smtp.daemon?.kill();
  expect(await send('cy')).toMatchObject({ state: 'failed', error: { code: 'unavailable', retryable: true } });
});

interface Posted {
  personalizations: Record<string, { email: string; name?: string }[]>[];
  subject: string;
  content: { type: string; value: string }[];
  headers: Record<string, string>;
  attachments?: object[];
}

/** SendGrid's own rules. */
function sendgridRefusal({ personalizations, subject, content, headers }: Posted): string | undefined {
  const lists = personalizations.flatMap((one) => Object.values(one));
  const addresses = lists.flat().map(({ email }) => email.toLowerCase());
  if (!personalizations[0]?.to || lists.some((list) => !list.length)) return 'An empty list';
  if (lists.flat().some(({ name = '' }) => /[,;]/.test(name))) return 'A name has a comma or a semicolon';
  if (new Set(addresses).size < addresses.length) return 'An address occurs twice';
  if (!subject || content[0]?.type !== 'text/plain' || content.some(({ value }) => !value)) return 'Bad content';
  return Object.keys(headers).find((name) => /^(to|from|cc|bcc|subject|reply-to|content-.*)$/i.test(name));
}

test('SendGrid gets each address once, and a lost answer is unknown', async ({ salver, dovecot, connect }) => {
  const posted: Posted[] = [];
  const refuse = (status: number, message: string): Page => [status, {}, JSON.stringify({ errors: [{ message }] })];
  const url = await serveScript((request, body) => {
    if (request.headers.authorization !== 'Bearer planted-key') return refuse(401, 'Bad key');
    if (request.url === '/v3/scopes') return [200, {}, '{"scopes":["mail.send"]}'];
    const mail = JSON.parse(body) as Posted;
    const refusal = request.url === '/v3/mail/send' ? sendgridRefusal(mail) : 'No such route';
    if (refusal || mail.subject === 'Unverified')
      return refuse(refusal ? 400 : 403, refusal ?? 'The from address is not verified');
    return posted.push(mail) && mail.subject === 'Lost' ? undefined : [202, {}];
  });
  salver.env.KEY = 'planted-key';
  salver.writeSettings(NO_HOLD + account(dovecot, `sendgrid = { api_key = { env = "KEY" }, base_url = "${url}" }`));
  dovecot.deliver(letter('Tea', 'Tea?', { 'Message-ID': '<b@x>', References: '<a@x>' }));
  const app = await connect();

  await salver.json('demo');
  const file = await app.json<{ exportId: string; name: string; path: string }>('export_orders');
  const reply = {
    attachmentExportIds: [file.exportId],
    replyToEmailId: await idOf(app, 'Tea'),
    cc: ['ANN@example.test'],
    body: '<p>Yes</p>',
    html: true,
  };
  expect((await approved(salver, app, SEND, reply)).state).toBe('applied');
  expect(posted).toMatchObject([
    {
      content: [{ value: 'Yes' }, { value: '<p>Yes</p>' }],
      headers: { 'In-Reply-To': '<b@x>', References: '<a@x> <b@x>' },
    },
  ]);
  expect(posted[0]?.attachments).toEqual([
    { content: readFileSync(file.path, 'base64'), filename: file.name, type: 'text/csv', disposition: 'attachment' },
  ]);
  expect(posted[0]?.personalizations).toEqual([{ to: [{ email: 'ann@example.test', name: 'Ann Lee' }] }]);
  const send = (subject: string) =>
    approved(salver, app, SEND, { to: ['"Lee, Bob" <bob@example.test>'], subject, body: 'Hi' });
  expect(await send('Unverified')).toMatchObject({
    state: 'failed',
    error: { message: expect.stringContaining('not verified') },
  });
  expect((await send('Lost')).state).toBe('unknown');
  expect([posted.length, dovecot.messages('Sent').length]).toEqual([2, 1]);

  const [{ form }] = await salver.api<[MailAccount]>('GET', '/connections/mail');
  const faults = async (sendgridKey?: string) =>
    (await salver.api<AccountFinding[]>('POST', '/connections/mail/test', { ...form, sendgridKey })).map(
      ({ fault }) => fault,
    );
  expect([await faults(), await faults('guess')]).toEqual([
    [null, null],
    [null, 'wrongPassword'],
  ]);
});

test('Inbound Parse is off until it has a secret, and feeds the store in both of its forms', async ({
  salver,
  connect,
}) => {
  const post = async (fields: Record<string, string | Blob>, authorization = `Basic ${btoa('any:planted')}`) => {
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) body.append(name, value);
    return (await fetch(`${salver.address.url}/inbound/sendgrid`, { method: 'POST', body, headers: { authorization } }))
      .status;
  };
  const raw = { email: letter('Raw', '会议记录').toString() };
  const parsed = {
    headers:
      'From: Bob <bob@example.test>\nContent-Type: multipart/mixed;\n boundary=gone\nSubject: =?utf-8?Q?Caf=C3=A9?=\n',
    text: new Blob([Buffer.from('Grüße', 'latin1')]),
    charsets: '{"text":"iso-8859-1"}',
    'attachment-info': '{"attachment1":{"filename":"订单.csv"}}',
    attachment1: new Blob(['a;b'], { type: 'text/csv' }),
  };
  salver.env.INBOUND = 'planted';
  const { token } = await salver.addClient('app');
  expect(await post(raw)).toBe(404);
  salver.writeSettings('[mail.inbound]\nsecret = { env = "INBOUND" }');
  await expect.poll(() => post(raw, 'Bearer guess')).toBe(401);
  expect([await post(raw, `Bearer ${token}`), await post(raw, ''), await post({ other: 'x' })]).toEqual([
    401, 401, 400,
  ]);
  expect([await post(raw), await post(raw, 'Bearer planted'), await post(parsed), await post(parsed)]).toEqual([
    200, 200, 200, 200,
  ]);

  const app = await connect();
  const before = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect(subjects(before)).toEqual(['Raw', 'Café']);
  await salver.json('stop');
  rmSync(join(salver.home, 'cache'), { recursive: true });
  expect((await app.json<Items>(SINCE, { dateReceived: 0 })).items).toEqual(before.items);
  expect(subjects(await app.json<Items>('EmailStore_searchMessages', { query: '会议' }))).toEqual(['Raw']);
  const emailId = before.items[1]?.emailId;
  expect(await app.json('Email_getMessage', { emailId })).toMatchObject({
    text: 'Grüße',
    attachments: [{ name: '订单.csv' }],
  });
  expect((await app.json('Email_readAttachment', { emailId, attachmentId: '1' })).text).toBe('a;b');
});
