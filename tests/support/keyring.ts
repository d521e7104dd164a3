// A private session bus, with a real GNOME Keyring on it when asked.
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from './salver.ts';

export class SessionBus {
  readonly #folder = mkdtempSync(join(tmpdir(), 'salver-bus-'));
  readonly address = `unix:path=${join(this.#folder, 'bus')}`;
  readonly #env = {
    PATH: process.env.PATH,
    HOME: this.#folder,
    XDG_RUNTIME_DIR: this.#folder,
    DBUS_SESSION_BUS_ADDRESS: this.address,
  };
  #bus?: ChildProcess;
  #keyring?: ChildProcess;

  /** Its config names no services, so that nothing starts by itself. */
  async start(): Promise<void> {
    const config = join(this.#folder, 'bus.conf');
    const allowed = '<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>';
    writeFileSync(
      config,
      `<busconfig><listen>${this.address}</listen><policy context="default">${allowed}</policy></busconfig>`,
    );
    const bus = spawn('dbus-daemon', [`--config-file=${config}`, '--print-address'], { env: this.#env });
    this.#bus = bus;
    await once(bus.stdout, 'data');
  }

  async startKeyring(): Promise<void> {
    const flags = ['--foreground', '--unlock', '--components=secrets'];
    this.#keyring = spawn('gnome-keyring-daemon', flags, { env: this.#env, stdio: ['pipe', 'ignore', 'ignore'] });
    this.#keyring.stdin?.end('login password');
    await expect(() => expect(this.#ask('ReadAlias', 'string:default')).toContain('login')).toPass();
  }

  /** How many entries the keyring holds for Salver. */
  entries(): number {
    return this.#ask('SearchItems', 'dict:string:string:service,salver').split('object path').length - 1;
  }

  lockKeyring(): void {
    this.#ask('Lock', 'array:objpath:/org/freedesktop/secrets/collection/login');
  }

  stopKeyring(): Promise<void> {
    return end(this.#keyring);
  }

  async dispose(): Promise<void> {
    await this.stopKeyring();
    await end(this.#bus);
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #ask(method: string, argument: string): string {
    const target = ['--dest=org.freedesktop.secrets', '/org/freedesktop/secrets'];
    const args = ['--print-reply', ...target, `org.freedesktop.Secret.Service.${method}`, argument];
    return execFileSync('dbus-send', args, { env: this.#env, encoding: 'utf8', stdio: 'pipe' });
  }
}

async function end(child?: ChildProcess): Promise<void> {
  if (child?.kill()) await once(child, 'exit');
}
