// Address books for a test's Salver: real Radicale, and a scripted WebDAV server for other servers' ways.
import { createHash } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Daemon, freePort, makeCertificates, PASSWORD, passwordSetting, PYTHON } from './daemon.ts';
import { NO_HOLD } from './mail.ts';
import { test as base, expect } from './mcp.ts';
import type { Salver } from './salver.ts';
import { serveScript } from './service.ts';
import type { Page } from './site.ts';

const authorization = `Basic ${Buffer.from(`me:${PASSWORD}`).toString('base64')}`;

export function vcard(...lines: string[]): string {
  return ['BEGIN:VCARD', 'VERSION:3.0', ...lines, 'END:VCARD', ''].join('\r\n');
}

export function useContacts(salver: Salver, url: string, more = ''): void {
  salver.writeSettings(
    `${NO_HOLD}[contacts]\nurl = "${url}"\nusername = "me"\n${passwordSetting(salver.scratch)}\n${more}`,
  );
}

export class Radicale {
  readonly folder = mkdtempSync(join(tmpdir(), 'radicale-'));
  url = '';
  daemon: Daemon | undefined;

  /** With the address books Family and, as the default, People. */
  async start(): Promise<this> {
    await this.#launch('http');
    for (const [path, name] of [
      ['a-family', 'Family'],
      ['contacts', 'People'],
    ]) {
      const kind = '<resourcetype><collection/><addressbook xmlns="urn:ietf:params:xml:ns:carddav"/></resourcetype>';
      await this.send(
        'MKCOL',
        `${path}/`,
        `<mkcol xmlns="DAV:"><set><prop>${kind}<displayname>${name}</displayname></prop></set></mkcol>`,
      );
    }
    return this;
  }

  /** Starts again behind TLS, and returns its authority's file. */
  async secure(): Promise<string> {
    const { ca, cert, key } = makeCertificates(this.folder);
    await this.#launch('https', '--ssl', '--certificate', cert, '--key', key);
    return ca;
  }

  /** Acts as another app. */
  async send(method: string, path: string, body?: string): Promise<string> {
    const response = await fetch(`${this.url}/me/${path}`, { method, body, headers: { authorization } });
    expect(response.ok, `${method} ${path}: ${response.status}`).toBe(true);
    return response.text();
  }

  /** The files that it keeps. */
  cards(book = 'contacts'): string[] {
    const folder = join(this.folder, 'data', 'collection-root', 'me', book);
    return readdirSync(folder).flatMap((name) =>
      name.startsWith('.') ? [] : readFileSync(join(folder, name), 'utf8'),
    );
  }

  async #launch(scheme: string, ...flags: string[]): Promise<void> {
    await this.daemon?.kill();
    const [port, users] = [await freePort(), join(this.folder, 'users')];
    writeFileSync(users, `me:${PASSWORD}\n`);
    const auth = [
      '--auth-type',
      'htpasswd',
      '--auth-htpasswd-filename',
      users,
      '--auth-htpasswd-encryption',
      'plain',
      '--auth-delay',
      '0',
    ];
    const storage = ['--storage-filesystem-folder', join(this.folder, 'data')];
    this.daemon = new Daemon(port, PYTHON, [
      '-m',
      'radicale',
      '--config',
      '',
      '--server-hosts',
      `127.0.0.1:${port}`,
      ...auth,
      ...storage,
      ...flags,
    ]);
    this.url = `${scheme}://127.0.0.1:${port}`;
    await this.daemon.start();
  }
}

export function multistatus(...entries: [href: string, properties: string][]): Page {
  const response = ([href, properties]: [string, string]) =>
    `<x:response><x:href>${href}</x:href><x:propstat><x:prop>${properties}</x:prop><x:status>HTTP/1.1 200 OK</x:status></x:propstat></x:response>`;
  return [
    207,
    {},
    `<x:multistatus xmlns:x="DAV:" xmlns:v="urn:ietf:params:xml:ns:carddav">${entries.map(response).join('')}</x:multistatus>`,
  ];
}

/** One folder, `/cards/`. It keeps the bytes that it is given, and takes no write without its precondition. */
export class DavScript {
  url = '';
  readonly files = new Map<string, string>();
  /** As an address book, it takes only well-formed cards, as Nextcloud does. */
  isAddressBook = false;
  quote = '"';
  sendsEtagHeader = true;
  /** Asked first. */
  answer: (request: IncomingMessage, body: string) => Page | 'hang up' | undefined = () => undefined;
  /** The answer to a request that is not signed in. */
  refusal: (request: IncomingMessage) => Page | undefined = ({ headers }) =>
    headers.authorization === authorization ? undefined : [401, {}];

  async start(): Promise<this> {
    this.url = await serveScript((request, body) => {
      const page = this.refusal(request) ?? this.answer(request, body) ?? this.#serve(request, body);
      return page === 'hang up' ? undefined : page;
    });
    return this;
  }

  #etag(name: string): string | undefined {
    const text = this.files.get(name);
    return text && this.quote + createHash('md5').update(text).digest('hex') + this.quote;
  }

  #serve({ method, url = '', headers }: IncomingMessage, body: string): Page {
    const name = decodeURIComponent(url.replace(/^\/cards\/?/, ''));
    const entry = (name: string): [string, string] => [
      `/cards/${encodeURIComponent(name)}`,
      `<x:getetag>${this.#etag(name)}</x:getetag>`,
    ];
    const etag = this.#etag(name);
    if (!url.startsWith('/cards') || (name && !etag && method !== 'PUT')) return [404, {}];
    if (method === 'GET') return [200, this.sendsEtagHeader ? { etag } : {}, this.files.get(name)];
    if (method === 'PROPFIND') {
      const kind = `<x:resourcetype><x:collection/>${this.isAddressBook ? '<v:addressbook/>' : ''}</x:resourcetype>`;
      return name
        ? multistatus(entry(name))
        : multistatus(['/cards/', kind], ...(headers.depth === '1' ? [...this.files.keys()].map(entry) : []));
    }
    if (method !== 'PUT' && method !== 'DELETE') return [405, {}];
    if (etag ? headers['if-match'] !== etag : headers['if-none-match'] !== '*') return [412, {}];
    if (method === 'DELETE') return [204, {}, void this.files.delete(name)];
    const isOnce = (name: string) => body.split(`\r\n${name}:`).length === 2;
    const isWellFormed =
      isOnce('VERSION') &&
      isOnce('UID') &&
      !/[^\r]\n/.test(body) &&
      body.split('\r\n').every((line) => Buffer.byteLength(line) <= 75);
    if (this.isAddressBook && !isWellFormed) return [415, {}];
    this.files.set(name, body);
    return [201, {}];
  }
}

/** Each is already the account. Radicale's address is bare. */
export const test = base.extend<{ radicale: Radicale; dav: DavScript }>({
  radicale: async ({ salver }, use) => {
    const radicale = await new Radicale().start();
    useContacts(salver, radicale.url);
    await use(radicale);
    await radicale.daemon?.kill();
    rmSync(radicale.folder, { recursive: true, force: true });
  },
  dav: async ({ salver }, use) => {
    const dav = await new DavScript().start();
    useContacts(salver, `${dav.url}/cards`);
    await use(dav);
  },
});

export { expect };
