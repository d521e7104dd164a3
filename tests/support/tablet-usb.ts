// The tablet's USB web interface on loopback, as remarkable.guide and measurements of software 3.27 describe it.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { join } from 'node:path';
import { listen, PYTHON } from './daemon.ts';
import { test as base, expect, Library } from './tablet.ts';

interface Metadata {
  visibleName: string;
  type: string;
  parent: string;
  lastModified: string;
  pinned?: boolean;
}

/** Answers a request in the tablet's place. */
export type Mishap = (response: ServerResponse) => void;

const ZIP = `import io, sys, zipfile
packed = io.BytesIO()
with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
  for name in sys.argv[1:]: archive.write(name)
sys.stdout.buffer.write(packed.getvalue())`;

/** It is UTF-8, whatever the header says. */
export function sendJson(response: ServerResponse, status: number, json: unknown): void {
  response.writeHead(status, { 'Content-Type': 'application/json; charset=ISO-8859-1' }).end(JSON.stringify(json));
}

/** The tablet gives a length and sends chunks too, which strict clients refuse. */
export function sendFile(response: ServerResponse, bytes: Buffer): void {
  const framing = { 'Content-Length': bytes.length, 'Transfer-Encoding': 'chunked' };
  response.writeHead(200, { 'Content-Type': 'application/zip', ...framing }).end(bytes);
}

export class UsbTablet {
  readonly library: Library;
  port = 0;
  /** The path of each request. */
  readonly asked: string[] = [];
  /** Requests that a reader has no business making. A test with any fails. */
  readonly forbidden: string[] = [];
  /** By path. */
  readonly mishaps = new Map<string, Mishap>();
  /** Before 3.9, a name has only its misspelt key and every download is a PDF. */
  isOld = false;
  readonly #server = createServer((request, response) => this.#answer(request, response));

  constructor(folder: string) {
    this.library = new Library(folder);
  }

  /** The ids of the documents that were asked for. */
  get downloads(): string[] {
    return this.asked.flatMap((path) => /^\/download\/(.+)\/rmdoc$/.exec(path)?.[1] ?? []);
  }

  /** It syncs only on request, unless `keys` says otherwise. */
  settings(keys = 'sync_minutes = 0'): string {
    return `[remarkable]\nweb_interface = true\nhost = "127.0.0.1"\nport = ${this.port}\n${keys}\n`;
  }

  async plugIn(): Promise<void> {
    this.port = await listen(this.#server);
  }

  unplug(): void {
    this.#server.close().closeAllConnections();
  }

  /** What is in the trash is in no folder's list. */
  listing(folder: string): object[] {
    const ids = readdirSync(this.library.root).flatMap((name) => /^(.+)\.metadata$/.exec(name)?.[1] ?? []);
    return ids.flatMap((ID) => {
      const metadata = this.#metadata(ID);
      if (metadata?.parent !== folder) return [];
      return {
        Bookmarked: metadata.pinned ?? false,
        ID,
        ModifiedClient: new Date(Number(metadata.lastModified)).toISOString(),
        Parent: folder,
        Type: metadata.type,
        VisibleName: this.isOld ? undefined : metadata.visibleName,
        VissibleName: metadata.visibleName,
        ...(metadata.type === 'DocumentType' && { CurrentPage: 0, fileType: 'notebook' }),
      };
    });
  }

  rmdoc(id: string): Buffer {
    const cwd = this.library.root;
    const isMember = (name: string) =>
      name.startsWith(`${id}/`) || ['metadata', 'content', 'pdf', 'epub'].some((kind) => name === `${id}.${kind}`);
    const members = readdirSync(cwd, { recursive: true, encoding: 'utf8' }).filter(isMember);
    return execFileSync(PYTHON, ['-c', ZIP, ...members], { cwd, maxBuffer: 1 << 28 });
  }

  #metadata(id: string): Metadata | undefined {
    const file = join(this.library.root, `${id}.metadata`);
    return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Metadata) : undefined;
  }

  #answer({ method, url = '' }: IncomingMessage, response: ServerResponse): void {
    this.asked.push(url);
    response.setHeader('Connection', 'close');
    const folder = /^\/documents\/([\w-]*)$/.exec(url)?.[1];
    const document = /^\/download\/([\w-]+)\/rmdoc$/.exec(url)?.[1];
    const [id, mishap] = [folder ?? document, this.mishaps.get(url)];
    if (method !== 'GET' || id === undefined) {
      this.forbidden.push(`${method} ${url}`);
      return sendJson(response, 500, { error: 'Unknown file' });
    }
    if (mishap) return mishap(response);
    const type = this.#metadata(id)?.type;
    // An id that is not a folder's gets the top level.
    if (folder !== undefined) return sendJson(response, 200, this.listing(type === 'CollectionType' ? id : ''));
    if (!type) return sendJson(response, 400, { error: 'No such entry' });
    if (type !== 'DocumentType') return sendJson(response, 400, { error: 'Can only download documents' });
    sendFile(response, this.isOld ? Buffer.from('%PDF-1.7\n') : this.rmdoc(id));
  }
}

export const test = base.extend<{ usb: UsbTablet }>({
  /** Plugged in, but not in the settings. */
  usb: async ({ salver }, use) => {
    const usb = new UsbTablet(join(salver.scratch, 'usb-tablet'));
    await usb.plugIn();
    await use(usb);
    usb.unplug();
    expect(usb.forbidden).toEqual([]);
  },
});

export { expect };
