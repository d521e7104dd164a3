// Planted secrets of every kind, and the modes of what Salver makes in its home.
import { chmodSync, existsSync, lstatSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { ApiError, CallSummary, ConnectionKind, Status } from '../../ui/src/api/types.ts';
import { Agents } from '../support/agents.ts';
import { listen, PASSWORD } from '../support/daemon.ts';
import { DavScript, vcard } from '../support/dav.ts';
import { moodyServer, section } from '../support/hosted.ts';
import { account, endpoint, expect, letter, NO_HOLD, test as base } from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';
import { FakeModel, KEY } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';
import { serveScript } from '../support/service.ts';
import { sample, SAMPLE_NOTEBOOK, Tablet } from '../support/tablet.ts';

/** Every value starts with it, so that no escaping, URL-encoding or cut hides one. */
const MARK = 'planted';
const SECRETS = {
  model: KEY,
  mail: PASSWORD,
  sendgrid: `${MARK}-sendgrid+/=`,
  contacts: PASSWORD,
  tablet: PASSWORD,
  variable: `${MARK} "variable" ü`,
  header: `${MARK}-header+/=`,
  api: `${MARK}-api+/=`,
  inbound: `${MARK}-inbound`,
};
const secret = (name: keyof typeof SECRETS, more = '') => `{ secret = "${name}"${more} }`;
const bearer = (name: keyof typeof SECRETS) => `headers = { Authorization = ${secret(name, ', prefix = "Bearer "')} }`;

/** In base64, a text has one form for each of the three places at which it can start. */
function formsOf(value: string): string[] {
  const base64 = [0, 1, 2].map((shift) => {
    const bytes = Buffer.from(' '.repeat(shift) + value);
    return bytes.toString('base64').slice(Math.ceil((shift * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
  // The search index holds lower case.
  return [value, encodeURIComponent(value), ...base64].map((form) => form.toLowerCase());
}

/** All that Salver has said or stored, by where. */
class Evidence {
  readonly #texts: [place: string, text: string][] = [];
  readonly #salver: Salver;

  constructor(salver: Salver) {
    this.#salver = salver;
  }

  /** Keeps what a command prints, and returns its exit code. */
  async run(...args: string[]): Promise<number | null> {
    const { code, stdout, stderr } = await this.#salver.run(args);
    this.#texts.push([`salver ${args.join(' ')}`, stdout + stderr]);
    return code;
  }

  async fetch(path: string, init?: RequestInit): Promise<number> {
    const { url, ownerToken } = this.#salver.address;
    const response = await fetch(url + path, { headers: { authorization: `Bearer ${ownerToken}` }, ...init });
    this.#texts.push([path, await response.text()]);
    return response.status;
  }

  /** Approves it if it asks. Returns whether it succeeded. */
  async call(app: Connection, tool: string, args: Record<string, unknown> = {}): Promise<boolean> {
    const { isError, text } = await app.call(tool, args);
    this.#texts.push([tool, text]);
    const error = isError ? (JSON.parse(text) as ApiError) : undefined;
    if (error?.code !== 'pending_approval') return !isError;
    const code = await this.run('approvals', 'approve', error.approvalId ?? '');
    await this.run('approvals', 'show', error.approvalId ?? '');
    await this.call(app, 'Salver_getApprovalStatus', { approvalId: error.approvalId });
    return code === 0;
  }

  /** Adds what the owner can look at, and the files while the host runs and once it has stopped. */
  async collect(): Promise<void> {
    for (const command of ['status', 'doctor', 'log', 'server list', 'secret list', 'client list', 'agent runs'])
      await this.run(...command.split(' '), '--json');
    const lists = ['calls.csv', 'chains', 'approvals?shelf=decided', 'servers', 'hosted', 'settings', 'agent-settings'];
    const calls = await this.#salver.api<CallSummary[]>('GET', '/calls');
    const kinds = await this.#salver.api<ConnectionKind[]>('GET', '/connections');
    for (const path of [
      ...lists,
      ...kinds.map(({ id }) => `connections/${id}`),
      'secret-uses',
      ...calls.map(({ id }) => `calls/${id}`),
    ])
      expect(await this.fetch(`/api/${path}`), path).toBe(200);
    this.#readHome();
    await this.run('stop');
    this.#readHome();
  }

  /** Each place that holds one of these, with the text around it. */
  sightings(...values: string[]): Record<string, string> {
    const forms = values.flatMap(formsOf);
    const found = this.#texts.flatMap(([place, text]) => {
      const lower = text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
      const at = forms.map((form) => lower.indexOf(form)).find((index) => index >= 0);
      return at === undefined
        ? []
        : [[place, text.slice(Math.max(0, at - 100), at + 40).replace(/[^ -~]/g, '.')] as const];
    });
    return Object.fromEntries(found);
  }

  #readHome(): void {
    for (const name of readdirSync(this.#salver.home, { recursive: true, encoding: 'utf8' })) {
      const path = join(this.#salver.home, name);
      if (lstatSync(path, { throwIfNoEntry: false })?.isFile()) this.#texts.push([name, readFileSync(path, 'latin1')]);
    }
  }
}

const test = base.extend<{ evidence: Evidence; tablet: Tablet; model: FakeModel }>({
  evidence: ({ salver }, use) => use(new Evidence(salver)),
  tablet: async ({ salver }, use) => {
    const tablet = new Tablet(join(salver.scratch, 'tablet'));
    await tablet.setUp();
    tablet.library.folder('work', 'Work').write('a/p1.rm', 'Ink').notebook('a', 'Meetings', [null]);
    await use(tablet);
    await tablet.sleep();
  },
  model: async ({}, use) => {
    const model = await new FakeModel().start();
    await use(model);
    model.close();
  },
});

async function store(salver: Salver, secrets: Record<string, string>): Promise<void> {
  for (const [name, value] of Object.entries(secrets))
    expect((await salver.run(['secret', 'set', name], value)).code).toBe(0);
}

/** Settings for everything that is reached over HTTP. */
function webSettings(salver: Salver, urls: { model: string; contacts: string; hosted: string; api: string }): string {
  const document = join(salver.scratch, 'api.json');
  const paths = { '/me': { get: { operationId: 'me', responses: {} } } };
  writeFileSync(document, JSON.stringify({ openapi: '3.1.0', info: { title: 'API', version: '1' }, paths }));
  return `${NO_HOLD}
    [model]\nbase_url = "${urls.model}"\napi_key = ${secret('model')}
    [contacts]\nurl = "${urls.contacts}/cards"\nusername = "me"\npassword = ${secret('contacts')}
    [servers.remote]\nurl = "${urls.hosted}"\n${bearer('header')}
    [servers.api]\nopenapi = "${document}"\nbase_url = "${urls.api}"\n${bearer('api')}\n`;
}

/** An MCP server whose one tool says who called it. */
function serveWhoAmI(): Promise<string> {
  return serveScript(({ method, headers }, body) => {
    if (method !== 'POST') return [405, {}];
    const request = JSON.parse(body) as { id?: number; method: string };
    if (request.id === undefined) return [202, {}];
    const results: Record<string, object> = {
      initialize: {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {} },
        serverInfo: { name: 'a', version: '1' },
      },
      'tools/list': { tools: [{ name: 'me', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }] },
      'tools/call': { content: [{ type: 'text', text: `You are ${headers.authorization}` }] },
    };
    const result = results[request.method];
    const answer = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
    return [200, { 'content-type': 'application/json' }, JSON.stringify({ jsonrpc: '2.0', id: request.id, ...answer })];
  });
}

const mail = (name: string) => ({ to: [`${name}@example.test`], subject: 'Tea', body: 'Tea?' });

test('secrets that are accepted, or refused, are only where they were stored', async ({
  salver,
  evidence,
  dovecot,
  smtp,
  tablet,
  model,
  connect,
}) => {
  new Agents(salver, model.url).write('greeter');
  delete salver.env.MODEL_KEY;
  const dav = await new DavScript().start();
  dav.files.set('ann.vcf', vcard('UID:cy', 'FN:Cy'));
  dovecot.deliver(letter('Tea'));
  const api = await serveScript(({ headers }) => [
    200,
    { 'content-type': 'application/json' },
    JSON.stringify(headers),
  ]);
  salver.writeSettings(
    webSettings(salver, { model: model.url, contacts: dav.url, hosted: await serveWhoAmI(), api }) +
      section('moody', moodyServer(salver), `env = { TOKEN = ${secret('variable')} }`) +
      tablet.settings(`password = ${secret('tablet')}\nsync_minutes = 0`) +
      `[mail.inbound]\nsecret = ${secret('inbound')}\n` +
      account(dovecot, smtp.setting, `password = ${secret('mail')}`),
  );
  await store(salver, SECRETS);
  await salver.json('stop');
  const client = await salver.addClient('app');
  const { ownerToken } = salver.address;

  const use = async (recipient: string) => {
    const app = await connect({ transport: 'http', client });
    const body = new FormData();
    body.append('email', letter('Posted').toString());
    const headers = { authorization: `Basic ${btoa(`any:${SECRETS.inbound}`)}` };
    for (const tool of ['api_me', 'remote_me', 'moody_look'])
      expect(await evidence.call(app, tool, tool === 'moody_look' ? { act: 'env' } : {}), tool).toBe(true);
    return {
      model: (await evidence.run('agent', 'run', 'greeter', '--json')) === 0,
      imap: await evidence.call(app, 'Email_listMessages'),
      smtp: await evidence.call(app, 'Email_sendMessage', mail(recipient)),
      contacts: await evidence.call(app, 'Contacts_createContact', { fullName: recipient }),
      tablet: await evidence.call(app, 'Remarkable_sync'),
      inbound: (await evidence.fetch('/inbound/sendgrid', { method: 'POST', body, headers })) === 200,
    };
  };
  const all = (works: boolean) => ({
    model: works,
    imap: works,
    smtp: works,
    contacts: works,
    tablet: works,
    inbound: works,
  });
  expect(await use('ann')).toEqual(all(true));
  await store(salver, Object.fromEntries(Object.keys(SECRETS).map((name) => [name, `${MARK}-wrong-${name}`])));
  await evidence.collect();
  await salver.start();
  expect(await use('bob')).toEqual(all(false));
  for (const path of ['/mcp', '/api/status'])
    expect(await evidence.fetch(path, { headers: { authorization: `Bearer ${client.token}x` } })).toBe(401);
  await evidence.collect();

  expect(evidence.sightings(MARK)).toEqual({ 'data/secrets.json': expect.any(String) });
  expect(evidence.sightings(client.token)).toEqual({});
  expect(evidence.sightings(ownerToken)).toEqual({ 'run/host.json': expect.any(String) });
});

/** A mail server that refuses every sign-in, and quotes it. */
function serveQuotingMail(greeting: string, answer: (line: string) => string): Promise<number> {
  return listen(
    createServer((socket) => {
      socket.on('error', () => undefined).write(`${greeting}\r\n`);
      createInterface(socket)
        .on('line', (line) => socket.write(`${answer(line)}\r\n`))
        .on('error', () => undefined);
    }),
  );
}

test('a secret that a server quotes in its refusal goes no further', async ({ salver, evidence, dovecot, connect }) => {
  const quoted = new Set<string>();
  const url = await serveScript(({ url = '', headers }) => {
    const message = `Refused: ${String(headers.authorization ?? headers['x-api-key'])}`;
    quoted.add(url.split('/')[1] ?? '');
    const body = { type: 'error', error: { type: 'invalid_request_error', message }, errors: [{ message }] };
    return [400, { 'content-type': 'application/json' }, JSON.stringify(body)];
  });
  const imap = await serveQuotingMail('* OK [CAPABILITY IMAP4rev1] Ready', (line) => {
    const [tag, command = ''] = line.split(' ');
    if (command !== 'LOGIN') return `* CAPABILITY IMAP4rev1\r\n${tag} OK Done`;
    return quoted.add('imap') && `${tag} BAD Cannot parse ${line}`;
  });
  const smtp = await serveQuotingMail('220 Ready', (line) =>
    line.startsWith('AUTH') ? quoted.add('smtp') && `535 Refused: ${line}` : '250-Hello\r\n250 AUTH PLAIN',
  );
  const urls = { model: `${url}/model`, contacts: `${url}/contacts`, hosted: `${url}/hosted`, api: `${url}/api` };
  const accounts = {
    imap: [`password = ${secret('mail')}`, `imap = ${endpoint(imap, 'none')}`],
    smtp: [`smtp = ${endpoint(smtp, 'none')}`],
    sendgrid: [`sendgrid = { api_key = ${secret('sendgrid')}, base_url = "${url}/sendgrid" }`],
  };
  new Agents(salver, urls.model).write('greeter');
  delete salver.env.MODEL_KEY;
  await store(salver, { ...SECRETS, mail: `${MARK} "mail"` });
  await salver.json('stop');
  const tables = Object.entries(accounts).map(([name, lines]) =>
    account(dovecot, `name = "${name}"`, `address = "${name}@example.test"`, ...lines),
  );
  salver.writeSettings(webSettings(salver, urls) + tables.join(''));

  const app = await connect();
  const worked = [
    await evidence.call(app, 'Email_listMessages', { account: 'imap' }),
    await evidence.call(app, 'Email_sendMessage', { account: 'smtp', ...mail('ann') }),
    await evidence.call(app, 'Email_sendMessage', { account: 'sendgrid', ...mail('bob') }),
    await evidence.call(app, 'Contacts_searchContacts', { query: 'Ann' }),
    await evidence.call(app, 'api_me'),
    (await evidence.run('agent', 'run', 'greeter', '--json')) === 0,
  ];
  expect(worked).not.toContain(true);
  await expect
    .poll(() => [...quoted])
    .toEqual(expect.arrayContaining([...Object.keys(urls), ...Object.keys(accounts)]));
  expect(await evidence.fetch('/api/hosted/remote/log')).toBe(200);
  await evidence.collect();
  expect(evidence.sightings(MARK)).toEqual({ 'data/secrets.json': expect.any(String) });
});

test('a password that is typed into the settings is not repeated in the complaint', async ({ salver, evidence }) => {
  await salver.start();
  const problems = async () => (await salver.api<Status>('GET', '/status')).problems.join();
  salver.writeSettings(`[contacts]\nurl = "http://127.0.0.1:9"\nusername = "me"\npassword = ${MARK}-bare\n`);
  await expect.poll(problems).toContain('line 5');
  await evidence.collect();
  expect(evidence.sightings(MARK)).toEqual({ 'salver.toml': expect.any(String) });
});

test('all that Salver makes in its home is for the owner alone', async ({
  salver,
  dovecot,
  tablet,
  model,
  connect,
}) => {
  // Programs inherit it. Under a stricter one, this would pass whatever Salver did.
  const umask = process.umask(0o022);
  try {
    const dav = await new DavScript().start();
    const site = await serveScript(() => [200, { 'content-type': 'text/plain' }, 'A long page. '.repeat(20_000)]);
    salver.env.MODEL_KEY = KEY;
    salver.writeSettings(
      `[model]\nbase_url = "${model.url}"\napi_key = { env = "MODEL_KEY" }
      [contacts]\nurl = "${dav.url}/cards"\nusername = "me"\npassword = ${secret('contacts')}
      [http]\nallow = ["${new URL(site).host}"]\n` +
        section('moody', moodyServer(salver)) +
        tablet.settings() +
        account(dovecot),
    );
    // The test made this one.
    chmodSync(join(salver.home, 'salver.toml'), 0o600);

    await store(salver, { contacts: PASSWORD });
    dovecot.deliver(letter('Tea'));
    await salver.json('demo');
    await salver.json('connect', 'claude-desktop');
    await salver.json('remarkable', 'import', sample('/rmpp-typed-text.rmn'));
    for (const source of ['mail', 'contacts', 'remarkable']) await salver.json('sync', source);
    await salver.api('POST', '/agents', { id: 'notes', template: 'remarkable-notes' });
    await salver.json('agent', 'run', 'notes');
    const app = await connect();
    await app.json('export_orders');
    await app.json('moody_look');
    await app.json('Remarkable_exportPng', { documentId: SAMPLE_NOTEBOOK });
    await app.json('Obsidian_appendToFile', { vaultSubPath: 'New/Note.md', content: 'More' });
    expect((await app.call('Http_get', { url: site })).text).toContain('captureId');
  } finally {
    process.umask(umask);
  }

  for (const folder of ['agents', 'bin', 'cache', 'data', 'exports', 'run', 'runbooks'])
    expect(existsSync(join(salver.home, folder)), folder).toBe(true);
  // In a repository or a vault, files follow the umask as they do anywhere. Their folder keeps others out.
  const names = readdirSync(salver.home, { recursive: true, encoding: 'utf8' });
  const open = names
    .filter((name) => !/(\.git|^sample-vault)\//.test(name))
    .filter((name) => (lstatSync(join(salver.home, name), { throwIfNoEntry: false })?.mode ?? 0) & 0o077);
  expect(open).toEqual([]);
});
