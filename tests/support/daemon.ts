// Real servers on loopback, each in a scratch folder, with certificates of their own.
import { expect } from '@playwright/test';
import { execFileSync, spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo, type Server } from 'node:net';
import { join } from 'node:path';

/** Debian's, which has its packages. */
export const PYTHON = '/usr/bin/python3';
export const PASSWORD = 'planted "pass\\word" ü';

/** It keeps no test from ending. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Ports for programs that must be told one. The system hands out none of these, and each worker has its own. */
const [FIRST_PORT, PORTS_EACH] = [20_000, 500];
let portsTaken = process.pid;

/** A port that the system chose could be handed out again before its program binds it. */
export async function freePort(): Promise<number> {
  const first = FIRST_PORT + PORTS_EACH * Number(process.env.TEST_PARALLEL_INDEX ?? 0);
  for (let tries = 0; tries < PORTS_EACH; tries++) {
    const [port, server] = [first + (portsTaken++ % PORTS_EACH), createServer()];
    const isFree = await once(server.listen(port, '127.0.0.1'), 'listening').then(Boolean, () => false);
    if (!isFree) continue;
    await once(server.close(), 'close');
    return port;
  }
  throw new Error(`No port from ${first} is free`);
}

export interface Certificates {
  /** The authority that signed `cert`. */
  ca: string;
  cert: string;
  key: string;
  /** The authority's own key, for a server that presents `ca` itself, as a mail bridge does. */
  caKey: string;
}

export function makeCertificates(folder: string): Certificates {
  const [ca, caKey, cert, key] = [
    join(folder, 'ca.pem'),
    join(folder, 'ca.key'),
    join(folder, 'cert.pem'),
    join(folder, 'cert.key'),
  ];
  const request = (...flags: string[]) =>
    execFileSync(
      'openssl',
      ['req', '-x509', '-nodes', '-days', '2', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', ...flags],
      { stdio: 'pipe' },
    );
  request('-subj', '/CN=Test authority', '-keyout', caKey, '-out', ca);
  const extensions = ['-addext', 'subjectAltName=IP:127.0.0.1', '-addext', 'basicConstraints=CA:FALSE'];
  request('-subj', '/CN=127.0.0.1', '-keyout', key, '-out', cert, '-CA', ca, '-CAkey', caKey, ...extensions);
  return { ca, cert, key, caKey };
}

/** Writes the password to a file, and returns the setting that points to it. */
export function passwordSetting(folder: string, password = PASSWORD): string {
  writeFileSync(join(folder, 'password'), `${password}\n`);
  return `password = { file = "${join(folder, 'password')}" }`;
}

export class Daemon {
  readonly #launch: () => ChildProcess;
  readonly #port: number;
  #child: ChildProcess | undefined;
  output = '';

  constructor(port: number, command: string, args: string[], options: SpawnOptions = {}) {
    this.#port = port;
    // In a group of its own, so that its workers end with it.
    this.#launch = () =>
      spawn(command, args, { env: { PATH: '/usr/sbin:/usr/bin:/bin', LANG: 'C.UTF-8' }, detached: true, ...options });
  }

  async start(): Promise<void> {
    const child = (this.#child = this.#launch());
    for (const stream of [child.stdout, child.stderr])
      stream?.on('data', (bytes: Buffer) => (this.output += bytes.toString()));
    const state = () =>
      new Promise((resolve) => {
        const socket = connect(this.#port, '127.0.0.1', () => resolve(socket.destroy() && 'listening'));
        socket.on('error', () => resolve(this.output));
      });
    await expect.poll(state, { intervals: [50] }).toBe('listening');
  }

  /** kill -9. */
  async kill(): Promise<void> {
    const child = this.#child;
    if (!child?.pid || child.exitCode !== null || child.signalCode) return;
    process.kill(-child.pid, 'SIGKILL');
    await once(child, 'exit');
  }
}
