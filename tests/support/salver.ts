// A Salver of its own for each test: a scratch home, the built program and the control API.
import { test as base, expect } from '@playwright/test';
import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Approval, IssuedClient } from '../../ui/src/api/types.ts';
import { built } from './programs.ts';

export interface Finished {
  code: number | null;
  stdout: string;
  stderr: string;
}

interface Address {
  url: string;
  pid: number;
  ownerToken: string;
}

export class Salver {
  readonly scratch = mkdtempSync(join(tmpdir(), 'salver-'));
  /** SALVER_HOME. */
  readonly home = join(this.scratch, 'home');
  /** HOME, where other apps' configs live. */
  readonly userHome = join(this.scratch, 'user');
  /** Built up from nothing, so that no key, proxy, display or session bus leaks in. */
  readonly env: Record<string, string> = {
    PATH: process.env.PATH ?? '',
    HOME: this.userHome,
    USER: 'tester',
    TZ: 'UTC',
    // Otherwise the user's own session bus, and keychain, would be found at their usual address.
    XDG_RUNTIME_DIR: this.scratch,
    SALVER_HOME: this.home,
  };

  constructor() {
    mkdirSync(this.home, { mode: 0o700 });
    mkdirSync(this.userHome);
    this.writeSettings('');
  }

  get settingsFile(): string {
    return join(this.home, 'salver.toml');
  }

  /**
   * Replaces salver.toml, as its owner did a minute ago, so a host that starts takes it at once. One that is running sees
   * it change: what is stricter holds at once, and the rest after five seconds. The host always takes a free port.
   */
  writeSettings(toml: string): void {
    writeFileSync(this.settingsFile, `port = 0\n${toml}`);
    const earlier = new Date(Date.now() - 60_000);
    utimesSync(this.settingsFile, earlier, earlier);
  }

  spawn(args: string[]): ChildProcessWithoutNullStreams {
    return spawn(built('salver'), args, { env: this.env, cwd: this.scratch });
  }

  async run(args: string[], input: string | Buffer = ''): Promise<Finished> {
    const child = this.spawn(args);
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text: string) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text: string) => (output.stderr += text));
    // A command that reads no input may be gone before it is written.
    child.stdin.on('error', () => undefined).end(input);
    const [code] = (await once(child, 'close')) as [number | null];
    return { code, ...output };
  }

  /** Runs a command that must succeed, with --json. The host starts if the command needs it. */
  async json<T = unknown>(...args: string[]): Promise<T> {
    const { code, stdout, stderr } = await this.run([...args, '--json']);
    expect(code, `salver ${args.join(' ')}: ${stderr}`).toBe(0);
    return JSON.parse(stdout) as T;
  }

  async start(): Promise<void> {
    await this.json('tools');
  }

  /** Of the running host. */
  get address(): Address {
    return JSON.parse(readFileSync(join(this.home, 'run', 'host.json'), 'utf8')) as Address;
  }

  /** Calls the control API as the owner, and expects success. */
  async api<T = unknown>(method: string, path: string, body?: unknown): Promise<T> {
    const { url, ownerToken } = this.address;
    const response = await fetch(`${url}/api${path}`, {
      method,
      headers: { authorization: `Bearer ${ownerToken}`, 'content-type': 'application/json' },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.ok, `${method} ${path}: ${text}`).toBe(true);
    return JSON.parse(text) as T;
  }

  addClient(name: string, ...flags: string[]): Promise<IssuedClient> {
    return this.json('client', 'add', name, ...flags);
  }

  /** Waits until exactly this many requests are pending, and returns them, oldest first. */
  async pending(count: number): Promise<Approval[]> {
    const list = () => this.api<Approval[]>('GET', '/approvals');
    await expect.poll(async () => (await list()).length).toBe(count);
    return list();
  }

  /** Waits for the one pending request. */
  async onePending(): Promise<Approval> {
    return (await this.pending(1))[0] as Approval;
  }

  /** kill -9. */
  async crash(): Promise<void> {
    process.kill(this.address.pid, 'SIGKILL');
    await expect.poll(async () => (await this.run(['status'])).stderr).toContain('not running');
  }

  async dispose(): Promise<void> {
    if (existsSync(join(this.home, 'run'))) await this.run(['stop']);
    rmSync(this.scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

export const test = base.extend<{ salver: Salver }>({
  salver: async ({}, use) => {
    const salver = new Salver();
    await use(salver);
    await salver.dispose();
  },
});

export { expect };
