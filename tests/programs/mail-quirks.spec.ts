// Servers that throttle, ignore a search or leave something out, scripted in front of a real Dovecot.
import { readFileSync } from 'node:fs';
import { createServer } from 'node:tls';
import type { AccountFinding } from '../../ui/src/api/types.ts';
import { WallClock } from '../support/clock.ts';
import { listen } from '../support/daemon.ts';
import {
  account,
  approved,
  expect,
  idOf,
  letter,
  ME,
  NO_HOLD,
  SINCE,
  subjects,
  test as base,
  type Items,
  type MailAccount,
} from '../support/mail.ts';
import { OAuthProvider } from '../support/oauth.ts';

const test = base.extend({
  script: async ({ script, dovecot }, use) => {
    dovecot.deliver(letter('Tea'));
    await use(script);
  },
});

const BY_TEXT = /^\S+ UID SEARCH .*\b(FROM|TO|SUBJECT|TEXT|HEADER) [^]*/;

test('Microsoft 365 is left alone for as long as it asks', async ({ salver, script, dovecot, connect }) => {
  const clock = new WallClock(salver);
  for (let number = 0; number < 40; number++) dovecot.deliver(letter(`${number}`));
  script.answer = (command) =>
    command.startsWith('UID FETCH')
      ? 'BAD Request is throttled. Suggested Backoff Time: 1799961 milliseconds'
      : undefined;
  const app = await connect();
  for (const tool of ['EmailStore_sync', 'Email_listMessages', 'EmailStore_sync'])
    expect(await app.error(tool)).toMatchObject({ retryable: true, message: expect.stringMatching(/for \d\d min/) });
  expect(script.commands.filter((command) => /^(LOGIN|UID FETCH)/.test(command))).toHaveLength(2);

  script.answer = () => undefined;
  clock.set('+1h');
  expect(await app.json('EmailStore_sync')).toMatchObject({ accounts: [{ messages: 41 }], copy: { complete: true } });
});

test('Exchange sends nothing for a message that it lists, which is named until it comes', async ({
  script,
  connect,
}) => {
  script.answer = (command) => (command.includes('BODY.PEEK') ? 'OK FETCH completed.' : undefined);
  const app = await connect();
  const { copy, cursor } = await app.json<Items>(SINCE, { dateReceived: 0 });
  expect(copy).toMatchObject({ complete: false, warning: expect.stringContaining('UID 1') });
  expect((await app.error('Email_listMessages')).message).toContain('sends nothing for it');
  script.answer = () => undefined;
  expect(await app.json(SINCE, { dateReceived: 0, cursor })).toMatchObject({
    items: [{ subject: 'Tea' }],
    copy: { complete: true },
  });
});

for (const [provider, instead] of [
  ['QQ finds everything', 'ALL'],
  ['163 finds nothing', 'NOT ALL'],
]) {
  test(`${provider}, so Salver searches by itself, in the copy and in other folders`, async ({
    script,
    dovecot,
    connect,
  }) => {
    script.translate = (command) =>
      command.replace(BY_TEXT, (whole) => `${whole.split(' ')[0]} UID SEARCH ${instead}\r\n`);
    for (const folder of ['INBOX', 'Junk']) {
      const headers = { From: 'Bob <bob@acme.test>', Cc: 'cy@acme.test' };
      dovecot.deliver(letter('Coffee', '这是您的发票, with a Late Fee.', headers), { folder, at: '2026-10-01' });
      dovecot.deliver(letter('Cocoa', 'The fee is late.'), { folder, at: '2026-10-09' });
    }
    const app = await connect();
    await app.json('EmailStore_sync');
    const cases: [object, string[]][] = [
      [{ from: 'BOB' }, ['Coffee']],
      [{ to: 'cy@' }, ['Coffee']],
      [{ subject: 'co' }, ['Cocoa', 'Coffee']],
      [{ subject: 'co', since: '2026-10-05' }, ['Cocoa']],
      [{ query: 'late fee' }, ['Cocoa', 'Coffee']],
      [{ query: '"late fee" 发票' }, ['Coffee']],
      [{ query: 'fee', from: 'eve' }, []],
    ];
    for (const folder of ['inbox', 'Junk'])
      for (const [args, expected] of cases)
        expect(
          subjects(await app.json<Items>('Email_searchMessages', { ...args, folder })),
          JSON.stringify(args),
        ).toEqual(expected);

    script.commands.length = 0;
    await app.json('Email_searchMessages', { query: 'absent' });
    expect(
      script.commands.filter((command) => command.includes('<0.1048576>')),
      'what is copied is not downloaded',
    ).toEqual([]);
  });
}

test('QQ finds everything, which is not taken for a copy in Sent', async ({
  salver,
  script,
  dovecot,
  smtp,
  connect,
}) => {
  salver.writeSettings(NO_HOLD + account(dovecot, script.setting, smtp.setting));
  script.translate = (command) => command.replace(BY_TEXT, (whole) => `${whole.split(' ')[0]} UID SEARCH ALL\r\n`);
  dovecot.deliver(letter('Earlier'), { folder: 'Sent' });
  const app = await connect();
  await approved(salver, app, 'Email_sendMessage', { to: ['ann@example.test'], subject: 'Hello', body: 'Hello' });
  expect(dovecot.messages('Sent')).toHaveLength(2);
});

test('163 finds nothing, so moved mail is found by its size', async ({ script, dovecot, connect }) => {
  const app = await connect();
  script.answer = (command) => (BY_TEXT.test(`A ${command}`) ? 'OK SEARCH completed' : undefined);
  const emailId = await idOf(app, 'Tea');
  await dovecot.imap('SELECT INBOX', 'MOVE 1 Junk');
  expect(await app.json('Email_getMessage', { emailId })).toMatchObject({ folder: 'Junk' });
});

test('iCloud finds a Message-ID only with its brackets', async ({ script, dovecot, connect }) => {
  script.answer = (command) => (/SEARCH (HEADER Message-ID "[^<]|LARGER)/.test(command) ? 'OK done' : undefined);
  const app = await connect();
  const emailId = await idOf(app, 'Tea');
  await dovecot.imap('SELECT INBOX', 'MOVE 1 Junk');
  expect(await app.json('Email_getMessage', { emailId })).toMatchObject({ folder: 'Junk' });
});

test('no command is longer than Yahoo takes', async ({ salver, script, dovecot }) => {
  for (let number = 0; number < 699; number++) dovecot.deliver(letter(`${number}`));
  const odd = Array.from({ length: 350 }, (_, number) => 2 * number + 1);
  await dovecot.imap('SELECT INBOX', `UID MOVE ${odd.join()} Trash`);
  script.answer = (command) => (command.length > 990 ? 'BAD Command line too large' : undefined);
  expect(await salver.json('sync', 'mail')).toMatchObject([{ items: 350, problem: null }]);
  expect(script.commands.filter((command) => command.length > 990)).toEqual([]);
});

test('a message with no time of arrival is stored and listed', async ({ script, connect }) => {
  script.rewrite = (line) => line.replace(/INTERNALDATE ".*?"/, 'INTERNALDATE NIL');
  const app = await connect();
  expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0 }))).toEqual(['Tea']);
  await idOf(app, 'Tea');
});

test('a server with only old ciphers is not blamed on its port', async ({ salver, dovecot }) => {
  const [cert, key] = [readFileSync(dovecot.certificates.cert), readFileSync(dovecot.certificates.key)];
  const port = await listen(createServer({ cert, key, maxVersion: 'TLSv1.2', ciphers: 'DHE-RSA-AES256-GCM-SHA384' }));
  salver.writeSettings(account(dovecot, `imap = { host = "127.0.0.1", port = ${port}, security = "tls" }`));
  const { stderr } = await salver.run(['sync', 'mail']);
  expect(stderr).toContain('TLS 1.2 with ECDHE');
  expect(stderr).not.toContain('Check the port');
});

test('a Microsoft app of one organisation is told its remedy, and signs in at its tenant', async ({ salver }) => {
  // It reads no mail and is never signed in, so nothing goes to the provider.
  const fields = { name: 'work', address: ME, smtp: { host: '127.0.0.1', port: 1 }, usesSendgrid: false };
  const save = (more: object, replaces?: string) =>
    salver.api('PUT', '/connections/mail', {
      replaces,
      fields: { ...fields, clientId: 'my-app', provider: 'microsoft', ...more },
    });
  const address = async () => new URL((await salver.json<{ url: string }>('sign-in', 'work', '--print-url')).url);
  await salver.start();
  await save({});
  const { pathname, searchParams } = await address();
  expect(pathname).toBe('/common/oauth2/v2.0/authorize');
  const refusal = new URLSearchParams({
    state: searchParams.get('state') ?? '',
    error: 'invalid_request',
    error_description: "AADSTS50194: Application 'my-app' is not configured as a multi-tenant application.",
  });
  const page = await fetch(`${salver.address.url}/oauth/callback?${refusal.toString()}`);
  expect(await page.text()).toContain('Directory (tenant) ID');

  await expect(save({ tenant: '../elsewhere' }, 'work')).rejects.toThrow('tenant');
  await save({ tenant: 'contoso.example' }, 'work');
  expect((await address()).pathname).toBe('/contoso.example/oauth2/v2.0/authorize');
  expect(await salver.api('GET', '/connections/mail')).toMatchObject([
    { form: { fields: { tenant: 'contoso.example' } } },
  ]);
});

test("Microsoft 365's SMTP switch is named, and a new sign-in is not advised", async ({
  salver,
  script,
  dovecot,
  smtp,
}) => {
  const provider = await new OAuthProvider().start();
  provider.guard(script);
  const off = smtp.setting.replace(' }', ', username = "switched-off" }');
  salver.writeSettings(account(dovecot, script.setting, off, provider.setting, 'password'));
  await fetch((await salver.json<{ url: string }>('sign-in', 'work', '--print-url')).url);
  const [{ form }] = await salver.api<[MailAccount]>('GET', '/connections/mail');
  expect(await salver.api<AccountFinding[]>('POST', '/connections/mail/test', form)).toMatchObject([
    { fault: null },
    { fault: 'settings', message: expect.stringContaining('tick Authenticated SMTP') },
  ]);
});
