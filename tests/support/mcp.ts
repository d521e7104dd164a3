// The official TypeScript clients, connected to a Salver over either transport.
import { Client as ClientV2, StreamableHTTPClientTransport as HttpV2 } from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { randomUUID } from 'node:crypto';
import type { ApiError, Approval } from '../../ui/src/api/types.ts';
import { built } from './programs.ts';
import { test as base, expect, type Salver } from './salver.ts';
import { Wire } from './wire.ts';

export const transports = ['stdio', 'http'] as const;
export type Transport = (typeof transports)[number];

/** A program to launch, as in an app's config, or an address with its token. */
export type Target = { command: string; args: string[]; env?: Record<string, string> } | { url: string; token: string };

export interface Way {
  /** stdio by default. */
  transport?: Transport;
  /** v1 shakes hands on 2025-11-25 and is the default; v2 speaks the stateless 2026-07-28. */
  sdk?: 'v1' | 'v2';
  /** A client that was issued. By default stdio is the built-in client, and HTTP gets a new one. */
  client?: { name: string; token: string };
  /** Narrows the connection to one server. */
  server?: string;
}

export interface CallOptions {
  signal?: AbortSignal;
  onprogress?: (progress: { progress: number; total?: number; message?: string }) => void;
  meta?: Record<string, unknown>;
}

type Arguments = Record<string, unknown>;

export class Connection {
  readonly client: ClientV1 | ClientV2;

  constructor(client: ClientV1 | ClientV2) {
    this.client = client;
  }

  async toolNames(): Promise<string[]> {
    return (await this.client.listTools()).tools.map((tool) => tool.name);
  }

  /** The result's text, whether or not it is an error. */
  async call(name: string, args: Arguments = {}, { meta, ...options }: CallOptions = {}) {
    const params = { name, arguments: args, _meta: meta };
    const result =
      this.client instanceof ClientV1
        ? await this.client.callTool(params, undefined, options)
        : await this.client.callTool(params, options);
    const parts = result.content as { text?: string }[];
    return { isError: result.isError === true, text: parts.map((part) => part.text ?? '').join('\n') };
  }

  /** A call that must succeed. */
  async json<T = Record<string, unknown>>(name: string, args?: Arguments, options?: CallOptions): Promise<T> {
    const { isError, text } = await this.call(name, args, options);
    expect(isError, text).toBe(false);
    return JSON.parse(text) as T;
  }

  /** A call that must fail. */
  async error(name: string, args?: Arguments, options?: CallOptions): Promise<ApiError> {
    const { isError, text } = await this.call(name, args, options);
    expect(isError, text).toBe(true);
    return JSON.parse(text) as ApiError;
  }

  close(): Promise<void> {
    return this.client.close();
  }
}

export async function targetOf(salver: Salver, { transport = 'stdio', client, server }: Way = {}): Promise<Target> {
  if (transport === 'stdio') {
    const flags = [...(client ? ['--client', client.name] : []), ...(server ? ['--server', server] : [])];
    return { command: built('salver'), args: ['stdio', ...flags], env: salver.env };
  }
  const { token } = client ?? (await salver.addClient(`app-${randomUUID()}`));
  return { url: `${salver.address.url}/mcp${server ? `/${server}` : ''}`, token };
}

/** The caller closes it. */
export async function connectTo(target: Target, sdk: Way['sdk'] = 'v1'): Promise<Connection> {
  const info = { name: 'test', version: '1' };
  const headers = 'url' in target ? { authorization: `Bearer ${target.token}` } : undefined;
  if (sdk === 'v1') {
    const client = new ClientV1(info);
    await client.connect(
      'url' in target ? new HttpV1(new URL(target.url), { requestInit: { headers } }) : new StdioV1(target),
    );
    return new Connection(client);
  }
  const client = new ClientV2(info, { versionNegotiation: { mode: 'auto' } });
  await client.connect(
    'url' in target ? new HttpV2(new URL(target.url), { requestInit: { headers } }) : new StdioV2(target),
  );
  return new Connection(client);
}

/** The arguments of a call that must be approved, once the sample orders are there. */
export const refund = { orderNo: 'SO20261027001', reason: 'The kettle arrived cracked' };

/** Waits until a request is withdrawn. */
export async function withdrawn(salver: Salver, { id }: Approval): Promise<void> {
  await expect.poll(async () => (await salver.api<Approval>('GET', `/approvals/${id}`)).state).toBe('withdrawn');
}

interface Fixtures {
  connect: (way?: Way) => Promise<Connection>;
  /** Launches `salver stdio` with these flags. */
  relay: (...flags: string[]) => Wire;
}

/** Adds `connect` and `relay`, whose connections are closed before the test's Salver is. */
export const test = base.extend<Fixtures>({
  relay: async ({ salver }, use) => {
    const launched: Wire[] = [];
    await use((...flags) => {
      const wire = new Wire(salver.spawn(['stdio', ...flags]));
      launched.push(wire);
      return wire;
    });
    launched.forEach((wire) => wire.child.kill());
    await Promise.all(launched.map((wire) => wire.ended));
  },
  connect: async ({ salver }, use) => {
    const opened: Connection[] = [];
    await use(async (way = {}) => {
      const connection = await connectTo(await targetOf(salver, way), way.sdk);
      opened.push(connection);
      return connection;
    });
    await Promise.all(opened.map((connection) => connection.close()));
  },
});

export { expect };
