// A mail account for a test's Salver: real Dovecot and real aiosmtpd.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Account, Approval, CallSummary, MailDetails, MailForm } from '../../ui/src/api/types.ts';
import { Daemon, freePort, PASSWORD, passwordSetting, PYTHON } from './daemon.ts';
import { Dovecot } from './dovecot.ts';
import { ImapScript } from './imap-script.ts';
import { test as base, expect, type Connection } from './mcp.ts';
import { repository } from './programs.ts';
import type { Salver } from './salver.ts';

export const ME = 'me@example.test';
export const SINCE = 'EmailStore_findAllMessageMetadataSinceDateReceived';

export interface Item {
  emailId: string;
  account: string;
  folder: string;
  subject: string;
  from: string[];
  to: string[];
  text: string;
  nextOffset?: number;
  snippet: string;
  attachments: { attachmentId: string; name: string; mediaType: string }[];
}

export interface Items {
  items: Item[];
  total: number;
  remaining: number;
  cursor: string;
  notFound?: string[];
  copy: { complete: boolean; syncedAt: string | null; warning?: string };
}

export const subjects = ({ items }: Items) => items.map(({ subject }) => subject);

/** An empty header is left out. */
export function letter(
  subject: string,
  body: string | Buffer = 'Hello.',
  headers: Record<string, string> = {},
): Buffer {
  const usual = {
    From: 'Ann Lee <ann@example.test>',
    To: ME,
    Subject: subject,
    'Message-ID': `<${randomUUID()}@example.test>`,
  };
  const all = Object.entries({ ...usual, 'Content-Type': 'text/plain; charset=utf-8', ...headers });
  const head = all.flatMap(([name, value]) => (value ? `${name}: ${value}\r\n` : [])).join('');
  return Buffer.concat([Buffer.from(`${head}\r\n`), Buffer.from(body)]);
}

/** Each of `parts` starts with its media type. */
export function multipart(subject: string, kind: string, ...parts: string[]): Buffer {
  const body = `${parts.map((part) => `--b\r\nContent-Type: ${part}\r\n`).join('')}--b--\r\n`;
  return letter(subject, body, { 'Content-Type': `multipart/${kind}; boundary=b` });
}

/** A file, as a part for `multipart`. */
export function attached(name: string, bytes: Buffer, type = 'application/octet-stream'): string {
  const headers = `${type}\r\nContent-Disposition: attachment; filename="${name}"\r\nContent-Transfer-Encoding: base64`;
  return `${headers}\r\n\r\n${bytes.toString('base64').replace(/.{76}/g, '$&\r\n')}`;
}

export async function undoLastChain(salver: Salver) {
  const [last] = await salver.json<CallSummary[]>('log');
  return salver.run(['undo', last?.chainId ?? '']);
}

/** The inbox's message of that subject, as the live server lists it. */
export async function idOf(app: Connection, subject: string, more: object = {}): Promise<string> {
  const { items } = await app.json<Items>('Email_listMessages', { ...more });
  expect(items.map((item) => item.subject)).toContain(subject);
  return items.find((item) => item.subject === subject)?.emailId ?? '';
}

/** Makes a call that asks, approves it, and returns its card as it ends. */
export async function approved(
  salver: Salver,
  app: Connection,
  tool: string,
  args: Record<string, unknown>,
): Promise<Approval> {
  const { code, message, approvalId } = await app.error(tool, args);
  expect(code, message).toBe('pending_approval');
  await salver.run(['approvals', 'approve', approvalId ?? '']);
  return salver.api('GET', `/approvals/${approvalId}`);
}

export interface Accepted {
  from: string;
  recipients: string[];
  raw: string;
  headers: Record<string, string>;
  bodies: { plain?: string; html?: string };
  /** In hex. */
  files: Record<string, string>;
}

export class Smtp {
  tlsPort = 0;
  starttlsPort = 0;
  daemon: Daemon | undefined;
  #record = '';

  async start({ folder, certificates: { cert, key } }: Dovecot): Promise<this> {
    [this.tlsPort, this.starttlsPort, this.#record] = [
      await freePort(),
      await freePort(),
      join(folder, 'accepted.jsonl'),
    ];
    const script = join(repository, 'tests', 'python', 'smtp_server.py');
    this.daemon = new Daemon(this.tlsPort, PYTHON, [
      script,
      cert,
      key,
      PASSWORD,
      this.#record,
      `${this.tlsPort}`,
      `${this.starttlsPort}`,
    ]);
    await this.daemon.start();
    return this;
  }

  get setting(): string {
    return `smtp = ${endpoint(this.starttlsPort, 'starttls')}`;
  }

  get accepted(): Accepted[] {
    const lines = existsSync(this.#record) ? readFileSync(this.#record, 'utf8').trim().split('\n') : [];
    return lines.map((line) => JSON.parse(line) as Accepted);
  }
}

export function endpoint(port: number, security: string): string {
  return `{ host = "127.0.0.1", port = ${port}, security = "${security}" }`;
}

/** An account's table. Each of `lines` takes the place of the usual one for its key; a bare key removes that. */
export function account(dovecot: Dovecot, ...lines: string[]): string {
  const usual = [
    'name = "work"',
    `address = "${ME}"`,
    'username = "me"',
    passwordSetting(dovecot.folder),
    `imap = ${endpoint(dovecot.tlsPort, 'tls')}`,
    `ca_file = "${dovecot.certificates.ca}"`,
  ];
  const byKey = new Map([...usual, ...lines].map((line) => [line.split(' ')[0], line]));
  return `[[mail.accounts]]\n${[...byKey.values()].filter((line) => line.includes('=')).join('\n')}\n`;
}

export const NO_HOLD = '[approvals]\nhold_seconds = 0\n';

/** `dovecot` is already the account `work`. With `script`, that account reaches it through the script. */
export const test = base.extend<{ dovecot: Dovecot; script: ImapScript; smtp: Smtp }>({
  dovecot: async ({ salver }, use) => {
    const dovecot = await new Dovecot().start();
    salver.writeSettings(NO_HOLD + account(dovecot));
    await use(dovecot);
    await dovecot.dispose();
  },
  script: async ({ salver, dovecot }, use) => {
    const script = await new ImapScript().start(dovecot);
    salver.writeSettings(NO_HOLD + account(dovecot, script.setting));
    await use(script);
  },
  smtp: async ({ salver, dovecot }, use) => {
    const smtp = await new Smtp().start(dovecot);
    salver.writeSettings(NO_HOLD + account(dovecot, smtp.setting));
    await use(smtp);
    await smtp.daemon?.kill();
  },
});

export { expect };

export type MailAccount = Account<MailForm, MailDetails>;
