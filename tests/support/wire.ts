// MCP as plain JSON-RPC, for what the official clients hide or refuse to send.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';

export const handshakeRevisions = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'];
export const statelessRevision = '2026-07-28';

type Params = Record<string, unknown>;

export interface Message {
  jsonrpc: '2.0';
  id?: number | string | null;
  method?: string;
  params?: Params;
  result?: Params & { tools?: { name: string }[]; content?: { text: string }[] };
  error?: { code: number; message: string; data?: unknown };
}

export function message(method: string, params?: Params, id?: Message['id']): Message {
  return { jsonrpc: '2.0', id, method, params };
}

/** The parameters of `initialize`. */
export function greeting(protocolVersion = '2025-11-25'): Params {
  return { protocolVersion, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
}

/** Adds what every stateless request carries in place of a handshake. */
export function stateless(params: Params = {}, revision = statelessRevision): Params {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': revision,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  return { ...params, _meta };
}

/** The JSON in a tool's answer. */
export function toolJson(answer: Message | undefined): unknown {
  return JSON.parse(answer?.result?.content?.[0]?.text ?? 'null');
}

/** A stdio server, spoken to line by line. A line on its standard output that is not JSON fails the test. */
export class Wire {
  readonly child: ChildProcessWithoutNullStreams;
  readonly received: Message[] = [];
  /** The exit code. */
  readonly ended: Promise<number | null>;
  stderr = '';
  readonly #answers = new EventEmitter().setMaxListeners(0);
  #lastId = 0;

  constructor(child: ChildProcessWithoutNullStreams) {
    this.child = child;
    this.ended = once(child, 'close').then(([code]) => code as number | null);
    child.stderr.setEncoding('utf8').on('data', (text: string) => (this.stderr += text));
    // A server that has ended shows in `request`.
    child.stdin.on('error', () => undefined);
    createInterface(child.stdout).on('line', (line) => {
      const received = JSON.parse(line) as Message;
      this.received.push(received);
      this.#answers.emit(String(received.id), received);
    });
  }

  send(sent: Message): void {
    this.child.stdin.write(`${JSON.stringify(sent)}\n`);
  }

  async request(method: string, params?: Params): Promise<Message> {
    const id = ++this.#lastId;
    const answered = once(this.#answers, String(id)).then(([answer]) => answer as Message);
    this.send(message(method, params, id));
    const answer = await Promise.race([answered, this.ended.then(() => undefined)]);
    if (!answer) throw new Error(`The server ended before it answered ${method}: ${this.stderr}`);
    return answer;
  }

  async shakeHands(revision?: string): Promise<Message> {
    const answer = await this.request('initialize', greeting(revision));
    this.send(message('notifications/initialized'));
    return answer;
  }

  /** How many notifications of this kind have come. */
  heard(method: string): number {
    return this.received.filter((received) => received.method === method).length;
  }

  /** Ends its input, and waits for the exit code. */
  end(): Promise<number | null> {
    this.child.stdin.end();
    return this.ended;
  }
}

/** One client's requests to an HTTP endpoint. */
export class Endpoint {
  readonly url: string;
  readonly headers: Record<string, string>;

  constructor({ url, token }: { url: string; token: string }, headers: Record<string, string> = {}) {
    this.url = url;
    this.headers = {
      ...headers,
      authorization: `Bearer ${token}`,
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    };
  }

  /** Without a session, the request is sent as a stateless one. */
  post(sent: Message, signal?: AbortSignal): Promise<Response> {
    const name = sent.params?.name;
    const routing = this.headers['mcp-session-id'] || sent.method === 'initialize' ? {} : routingOf(sent, name);
    return fetch(this.url, {
      method: 'POST',
      headers: { ...routing, ...this.headers },
      body: JSON.stringify(sent),
      signal,
    });
  }

  async request(method: string, params?: Params): Promise<Message> {
    return answerIn(await (await this.post(message(method, params, 1))).text());
  }

  async shakeHands(revision = '2025-11-25'): Promise<Message> {
    const response = await this.post(message('initialize', greeting(revision), 0));
    this.headers['mcp-session-id'] = response.headers.get('mcp-session-id') ?? '';
    // The header came with 2025-06-18.
    if (revision >= '2025-06-18') this.headers['mcp-protocol-version'] = revision;
    const answer = answerIn(await response.text());
    await this.post(message('notifications/initialized'));
    return answer;
  }
}

function routingOf({ method = '' }: Message, name: unknown): Record<string, string> {
  const headers = { 'mcp-protocol-version': statelessRevision, 'mcp-method': method };
  return typeof name === 'string' ? { ...headers, 'mcp-name': name } : headers;
}

/** The last message of a body, which is JSON or an event stream. */
export function answerIn(body: string): Message {
  return JSON.parse([...body.matchAll(/^data: ?(.+)$/gm)].at(-1)?.[1] ?? body) as Message;
}
