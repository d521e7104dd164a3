// A folder in the tablet's layout, and a real Dropbear that serves it as a tablet does.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { userInfo } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { Daemon, freePort, listen, PASSWORD, passwordSetting } from './daemon.ts';
import { test as base, expect } from './mcp.ts';
import type { Salver } from './salver.ts';
import { samples } from './samples.ts';

export const SAMPLE_NOTEBOOK = '5a17e200-0000-4000-8000-000000000001';

/** The one public sample whose path ends so. */
export function sample(ending: string): string {
  const [path, ...others] = samples('remarkable', ending);
  if (!path || others.length) throw new Error(`Not exactly one sample ends in ${ending}`);
  return path;
}

/** The `.content` file in the samples' folder of this name. */
export function sampleDocument(folder: string): string {
  const path = samples('remarkable', '.content').find((each) => basename(dirname(each)) === folder);
  if (!path) throw new Error(`No sample document is in ${folder}`);
  return path;
}

export interface Rendered {
  pageNumber: number;
  png: string;
  width: number;
  height: number;
  strokes: number;
  text: string | null;
  highlights: string[];
  warnings: string[];
}

export function render(salver: Salver, file: string, ...flags: string[]): Promise<Rendered[]> {
  return salver.json('remarkable', 'render', file, '--out', 'pages', ...flags);
}

export class Library {
  readonly root: string;
  /** In seconds. Each write is later than the last, as the tablet's are. */
  #clock = Date.parse('2026-10-26T09:00:00Z') / 1000;

  constructor(root: string) {
    this.root = root;
    mkdirSync(root, { recursive: true });
  }

  /** What is not bytes or text is written as JSON. */
  write(name: string, content: unknown): this {
    const path = join(this.root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, Buffer.isBuffer(content) || typeof content === 'string' ? content : JSON.stringify(content));
    utimesSync(path, (this.#clock += 60), this.#clock);
    return this;
  }

  entry(id: string, visibleName: string, keys: object = {}): this {
    const lastModified = String((this.#clock + 60) * 1000);
    return this.write(`${id}.metadata`, { visibleName, type: 'DocumentType', parent: '', lastModified, ...keys });
  }

  folder(id: string, name: string, parent = ''): this {
    return this.entry(id, name, { type: 'CollectionType', parent });
  }

  /** Gives the page `p1`, `p2` and so on the ink of a sample. */
  page(id: string, number: number, sampleName: string): this {
    return this.write(`${id}/p${number}.rm`, readFileSync(sample(`/${sampleName}.rm`)));
  }

  /** Each page is the name of a sample, or null for a blank one. */
  notebook(id: string, name: string, pages: (string | null)[], keys: object = {}): this {
    pages.forEach((page, index) => page && this.page(id, index + 1, page));
    return this.write(`${id}.content`, { pages: pages.map((_, index) => `p${index + 1}`) }).entry(id, name, keys);
  }

  /** Copies a sample document in, and returns its id. */
  add(folder: string): string {
    const content = sampleDocument(folder);
    cpSync(dirname(content), this.root, { recursive: true });
    execFileSync('chmod', ['-R', 'u+w', this.root]);
    return basename(content, '.content');
  }

  get settings(): string {
    return `[remarkable]\nfolder = ${JSON.stringify(this.root)}\n`;
  }
}

export class Tablet {
  readonly library: Library;
  /** Of a relay in front of Dropbear, which can be cut. */
  port = 0;
  /** How much more the tablet may send, and what happens then. */
  bytesLeft = Infinity;
  afterwards: 'cut' | 'silence' = 'cut';
  readonly #folder: string;
  #daemon?: Daemon;

  constructor(folder: string) {
    this.#folder = folder;
    this.library = new Library(join(folder, 'xochitl'));
  }

  /** A private key that the tablet accepts. */
  get keyFile(): string {
    return join(this.#folder, 'id');
  }

  /** Dropbear's log. */
  get log(): string {
    return this.#daemon?.output ?? '';
  }

  /** It syncs only on request, unless `keys` says otherwise. */
  settings(keys = `${passwordSetting(this.#folder)}\nsync_minutes = 0`): string {
    const library = JSON.stringify(this.library.root);
    return `[remarkable]\nhost = "127.0.0.1"\nport = ${this.port}\nlibrary = ${library}\n${keys}\n`;
  }

  async setUp(): Promise<void> {
    const [{ uid, gid }, port, path] = [userInfo(), await freePort(), (name: string) => join(this.#folder, name)];
    this.newHostKey();
    this.#run('ssh-keygen', '-q', '-t', 'ed25519', '-N', '', '-f', this.keyFile);
    mkdirSync(path('.ssh'), { mode: 0o700 });
    cpSync(`${this.keyFile}.pub`, path('.ssh/authorized_keys'));
    // Dropbear sees these in place of the machine's own users.
    writeFileSync(
      path('passwd'),
      `root:${this.#run('openssl', 'passwd', '-6', PASSWORD)}:${uid}:${gid}::${this.#folder}:/bin/sh\n`,
    );
    writeFileSync(path('group'), `root:x:${gid}:\n`);
    const env = {
      PATH: '/usr/sbin:/usr/bin:/bin',
      LD_PRELOAD: 'libnss_wrapper.so',
      NSS_WRAPPER_PASSWD: path('passwd'),
      NSS_WRAPPER_GROUP: path('group'),
    };
    const flags = ['-F', '-E', '-j', '-k', '-r', path('hostkey'), '-P', path('pid'), '-p', `127.0.0.1:${port}`];
    this.#daemon = new Daemon(port, 'dropbear', flags, { env });
    this.port = await listen(this.#relayTo(port));
    await this.wake();
  }

  /** As a software update makes. It counts from the next `wake`. */
  newHostKey(): void {
    rmSync(join(this.#folder, 'hostkey'), { force: true });
    this.#run('dropbearkey', '-t', 'ed25519', '-f', 'hostkey');
  }

  /** As Dropbear itself gives it. */
  get fingerprint(): string {
    return /SHA256:\S+/.exec(this.#run('dropbearkey', '-y', '-f', 'hostkey'))?.[0] ?? '';
  }

  async wake(): Promise<void> {
    await this.#daemon?.start();
  }

  async sleep(): Promise<void> {
    await this.#daemon?.kill();
  }

  #relayTo(port: number) {
    return createServer((near) => {
      const far = connect(port, '127.0.0.1');
      const cut = () => [near, far].forEach((socket) => socket.destroy());
      for (const socket of [near, far]) socket.setNoDelay().on('error', cut).on('close', cut);
      far.on('data', (bytes: Buffer) => {
        if ((this.bytesLeft -= bytes.length) >= 0) near.write(bytes);
        else if (this.afterwards === 'cut') cut();
      });
      near.pipe(far);
    });
  }

  #run(program: string, ...args: string[]): string {
    return execFileSync(program, args, { cwd: this.#folder, encoding: 'utf8', stdio: 'pipe' }).trim();
  }
}

export const test = base.extend<{ library: Library; tablet: Tablet }>({
  /** Set up as the folder to read. */
  library: async ({ salver }, use) => {
    const library = new Library(join(salver.scratch, 'xochitl'));
    salver.writeSettings(library.settings);
    await use(library);
  },
  /** Awake, but not in the settings. */
  tablet: async ({ salver }, use) => {
    const tablet = new Tablet(join(salver.scratch, 'tablet'));
    await tablet.setUp();
    await use(tablet);
    await tablet.sleep();
  },
});

export { expect };
