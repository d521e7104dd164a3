// Signing in, and the ways of providers, against scripts in front of a real Dovecot.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AccountFinding, MailFields } from '../../ui/src/api/types.ts';
import { freePort, PASSWORD } from '../support/daemon.ts';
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
} from '../support/mail.ts';
import { OAuthProvider } from '../support/oauth.ts';

const test = base.extend({
  script: async ({ script, dovecot }, use) => {
    dovecot.deliver(letter('发票', '这是您的发票'));
    await use(script);
  },
});

test('iCloud gives no body for RFC822, and no list for an empty search', async ({ script, connect }) => {
  script.answer = (command) => (/FETCH/.test(command) && /RFC822[ )]|BODY\[/.test(command) ? 'OK done' : undefined);
  script.rewrite = (line) => (/^\* SEARCH\r/.test(line) ? '' : line);
  const app = await connect();
  expect((await app.json('Email_getMessage', { emailId: await idOf(app, '发票') })).text).toBe('这是您的发票');
  expect(await app.json('Email_searchMessages', { query: 'absent' })).toMatchObject({ items: [], total: 0 });
  expect(script.commands.filter((command) => command.startsWith('SELECT'))).toEqual([]);
});

test('163 opens no folder before ID, and refuses in its own language', async ({ script, connect }) => {
  const hasNamedItself = (earlier: string[]) =>
    earlier.some((command) => /^ID \("name" "\w+" "version" "[\d.]+"\)$/.test(command));
  script.answer = (command, { earlier }) => {
    if (command.includes('Archive')) return 'NO 系统繁忙';
    return /^(SELECT|EXAMINE)/.test(command) && !hasNamedItself(earlier) ? 'NO SELECT Unsafe Login' : undefined;
  };
  const app = await connect();
  await idOf(app, '发票');
  expect((await app.error('Email_listMessages', { folder: 'Archive' })).message).toContain('系统繁忙');
});

for (const goAhead of ['+ go ahead', '+']) {
  test(`a Chinese search is a counted literal, sent after "${goAhead}"`, async ({ script, connect }) => {
    script.goAhead = goAhead;
    expect(subjects(await (await connect()).json<Items>('Email_searchMessages', { query: '发票' }))).toEqual(['发票']);
    expect(script.commands).toContain('UID SEARCH CHARSET UTF-8 UNDELETED TEXT {6}\r\n发票');
  });
}

test('Outlook refuses a UTF-8 search, which Salver then does itself', async ({ script, connect }) => {
  script.answer = (command) => (command.includes('CHARSET') ? 'NO [BADCHARSET (US-ASCII)] Not supported.' : undefined);
  const app = await connect();
  expect(subjects(await app.json<Items>('Email_searchMessages', { query: '您的' }))).toEqual(['发票']);
  expect(subjects(await app.json<Items>('Email_searchMessages', { query: '会议' }))).toEqual([]);
  expect((await app.json<Items>('Email_searchMessages', { from: 'ann' })).total).toBe(1);
});

for (const refused of ['LIST', 'EXAMINE', 'UID SEARCH', 'UID FETCH']) {
  test(`a refused ${refused} is an error, and the store keeps its mail and its place`, async ({
    script,
    dovecot,
    connect,
  }) => {
    const app = await connect();
    const { cursor } = await app.json<Items>(SINCE, { dateReceived: 0 });
    script.answer = (command) => (command.startsWith(refused) ? 'NO [UNAVAILABLE] Try later' : undefined);
    dovecot.deliver(letter('Meanwhile'));

    expect(await app.error('Email_listMessages', { folder: 'inbox' })).toMatchObject({
      code: 'unavailable',
      retryable: true,
    });
    expect((await app.error('EmailStore_sync')).message).toContain('Try later');
    const during = await app.json<Items>(SINCE, { dateReceived: 0 });
    expect([subjects(during), during.copy.complete, during.copy.warning]).toEqual([
      ['发票'],
      false,
      expect.stringContaining('Try later'),
    ]);
    script.answer = () => undefined;
    expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0, cursor }))).toEqual(['Meanwhile']);
  });
}

test('too many connections is no wrong password, and another mailbox with the same numbers is copied anew', async ({
  salver,
  script,
  dovecot,
  connect,
}) => {
  script.rewrite = (line) => line.replace(/UIDVALIDITY \d+/, 'UIDVALIDITY 1');
  script.answer = (command) =>
    command.startsWith('LOGIN') ? 'NO [ALERT] Too many simultaneous connections.' : undefined;
  const app = await connect();
  expect(await app.error('Email_listMessages')).toMatchObject({ code: 'unavailable', retryable: true });
  script.answer = () => undefined;
  const stored = async () => subjects(await app.json<Items>(SINCE, { dateReceived: 0 }));
  expect(await stored()).toEqual(['发票']);

  dovecot.deliver(letter('Elsewhere'), { user: 'other' });
  salver.writeSettings(account(dovecot, script.setting, 'username = "other"'));
  await expect.poll(stored).toEqual(['Elsewhere']);
});

test('a move whose answer is lost is unknown, and is not tried again', async ({ script, connect }) => {
  script.answer = (command, talk) => (command.startsWith('UID MOVE') ? talk.hangUp() : undefined);
  const app = await connect();
  const move = { emailId: await idOf(app, '发票'), folder: 'Archive' };
  expect((await app.error('Email_moveMessage', move)).code).toBe('outcome_unknown');
  expect((await app.error('Email_moveMessage', { ...move, folder: 'Sent' })).code).toBe('blocked');
  expect(script.commands.filter((command) => command.startsWith('UID MOVE'))).toHaveLength(1);
});

test('a server that files its own copy of sent mail ends with exactly one', async ({
  salver,
  script,
  dovecot,
  smtp,
  connect,
}) => {
  salver.writeSettings(NO_HOLD + account(dovecot, script.setting, smtp.setting));
  const app = await connect();
  const filed = expect
    .poll(() => smtp.accepted, { intervals: [20] })
    .toHaveLength(1)
    .then(() => dovecot.deliver(smtp.accepted[0]?.raw ?? '', { folder: 'Sent' }));
  // However slow this test is, the copy is there when Salver looks.
  script.answer = async (command) => void (command.includes('HEADER Message-ID') && (await filed));
  await approved(salver, app, 'Email_sendMessage', { to: ['ann@example.test'], subject: 'Hello', body: 'Hello' });
  expect(dovecot.messages('Sent')).toHaveLength(1);
  expect(script.commands.filter((command) => command.startsWith('APPEND'))).toEqual([]);
});

test('Test tells a wrong password, OAuth, a certificate and no answer apart', async ({
  salver,
  script,
  dovecot,
  smtp,
}) => {
  salver.writeSettings('');
  await salver.start();
  const at = (port: number, security: 'tls' | 'starttls' | 'none') => ({ host: '127.0.0.1', port, security });
  const usual = { name: 'work', address: ME, username: 'me', usesSendgrid: false, caFile: dovecot.certificates.ca };
  const faults = async (fields: Partial<MailFields>, password = PASSWORD) => {
    const servers = { imap: at(dovecot.tlsPort, 'tls'), smtp: at(smtp.tlsPort, 'tls') };
    const findings = await salver.api<AccountFinding[]>('POST', '/connections/mail/test', {
      fields: { ...usual, ...servers, ...fields },
      password,
    });
    return findings.map(({ fault }) => fault);
  };
  const closed = at(await freePort(), 'tls');
  script.answer = (command) => (command.startsWith('LOGIN') ? 'NO Basic authentication is disabled.' : undefined);

  expect(await faults({})).toEqual([null, null]);
  expect(await faults({ imap: at(dovecot.port, 'starttls'), smtp: at(smtp.starttlsPort, 'starttls') })).toEqual([
    null,
    null,
  ]);
  expect(await faults({}, 'guess')).toEqual(['wrongPassword', 'wrongPassword']);
  expect(await faults({ caFile: undefined })).toEqual(['certificate', 'certificate']);
  expect(await faults({ imap: closed, smtp: closed })).toEqual(['unreachable', 'unreachable']);
  expect(await faults({ imap: at(dovecot.port, 'tls'), smtp: at(smtp.starttlsPort, 'tls') })).toEqual([
    'settings',
    'settings',
  ]);
  expect(await faults({ imap: at(script.port, 'none') })).toEqual(['oauthNeeded', null]);
  expect(script.commands.filter((command) => command.startsWith('LOGIN'))).toHaveLength(1);

  script.answer = (command) => (command === 'STARTTLS' ? 'BAD Unknown' : undefined);
  expect(await faults({ imap: at(script.port, 'starttls') })).toEqual(['settings', null]);
  expect(script.commands.at(-1)).toBe('STARTTLS');
  const { ca, caKey } = dovecot.certificates;
  await dovecot.start(`ssl_cert = <${ca}\nssl_key = <${caKey}`);
  expect(await faults({}), 'a bridge presents its authority').toEqual([null, null]);
  expect(smtp.accepted).toEqual([]);
});

test('a password in the clear, or typed into the settings, is refused before any connection', async ({
  salver,
  dovecot,
}) => {
  const cases = [
    ['imap = { host = "imap.example.invalid", security = "none" }', 'in the clear'],
    ['password = "hunter2"', 'salver secret set'],
    ['imapp = 1', 'imapp'],
  ];
  for (const [line = '', cause] of cases) {
    salver.writeSettings(account(dovecot, line));
    expect((await salver.run(['sync', 'mail'])).stderr).toContain(cause);
    await salver.json('stop');
  }
});

test('OAuth: sign-in through the browser, refresh after a restart and a revocation, and no token on show', async ({
  salver,
  script,
  dovecot,
  smtp,
  connect,
}) => {
  const provider = await new OAuthProvider().start();
  provider.guard(script);
  salver.writeSettings(NO_HOLD + account(dovecot, script.setting, smtp.setting, provider.setting, 'password'));
  const app = await connect();
  expect((await app.error('Email_listMessages')).message).toContain('salver sign-in work');

  const { url } = await salver.json<{ url: string }>('sign-in', 'work', '--print-url');
  expect((await fetch(`${salver.address.url}/oauth/callback?code=the-code&state=guess`)).status).toBe(400);
  const page = await fetch(url);
  expect(await page.text()).toContain(`signed in to ${ME}`);
  expect((await fetch(page.url)).status, 'the way back works once').toBe(400);
  await idOf(app, '发票');
  expect(provider.issued).toBe(1);

  await salver.json('stop');
  await idOf(app, '发票');
  expect(provider.issued).toBe(2);
  await approved(salver, app, 'Email_sendMessage', { to: ['ann@example.test'], subject: 'Hello', body: 'Hello' });
  expect(smtp.accepted).toHaveLength(1);

  provider.accessIsRevoked = true;
  await dovecot.start();
  await idOf(app, '发票');
  provider.accessIsRevoked = provider.refreshIsRevoked = true;
  await dovecot.start();
  expect(await app.error('Email_listMessages')).toMatchObject({
    code: 'not_set_up',
    message: expect.stringContaining('invalid_grant'),
  });
  const shown = [
    await salver.api('GET', '/connections/mail'),
    await salver.json('log'),
    readFileSync(join(salver.home, 'run', 'host.log'), 'utf8'),
  ];
  expect(JSON.stringify(shown)).not.toMatch(/planted|good-\d/);
});
