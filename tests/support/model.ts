// A strict, scripted stand-in for the Messages API, on loopback.
import { once } from 'node:events';
import {
  createServer,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type Server,
  type ServerResponse,
} from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { listed, PromptCache, refusals, signature, type Block, type Body, type Listed } from './model-rules.ts';

export const KEY = 'planted-key-0123456789';

/** The tool that the form's Test asks the model to call. */
export const PROBE_TOOL = 'Salver_confirmTest';

export interface Refusal {
  status: number;
  type: string;
  message?: string;
  headers?: OutgoingHttpHeaders;
  details?: object;
  code?: string;
}

export interface Reply {
  blocks?: Block[];
  /** By default `tool_use` when there is a call, and otherwise `end_turn`. */
  stop?: string;
  details?: object;
  /** In place of what the cache would give. */
  usage?: object;
  /** Awaited after the first block. */
  until?: Promise<unknown>;
  /** How it breaks off after its blocks. */
  breaks?: 'socket' | 'end' | 'overloaded';
  /** In place of a stream. */
  error?: Refusal;
}

/** Yields calls, and is given each one's result. */
export type Steps = Generator<[tool: string, input: object], void, string>;

let lastCall = 0;
export const say = (text: string): Block => ({ type: 'text', text });
export const think = (thinking: string): Block => ({ type: 'thinking', thinking });
export const call = (name: string, input: object = {}): Block => ({
  type: 'tool_use',
  id: `toolu_${++lastCall}`,
  name,
  input,
});
export const never = new Promise(() => undefined);

export class FakeModel {
  readonly requests: Body[] = [];
  /** The rules that any request broke. */
  readonly refused: string[] = [];
  /** Once the script is used up. */
  otherwise: (body: Body) => Reply = () => ({ blocks: [say('Done.')] });
  /** The requests of the form's Test. */
  readonly probes: Body[] = [];
  /** What this server refuses beyond the API's rules, as a gateway may. */
  objects: (body: Body) => Refusal | undefined = () => undefined;
  models: Listed[] = [listed('claude-sonnet-5-6'), listed('claude-haiku-5-5')];
  /** Some gateways take the key only as a bearer token. */
  keyIn: 'x-api-key' | 'authorization' = 'x-api-key';
  /** Set for a key that is not tied to one workspace. */
  workspace?: string;
  /** Awaited before any answer, as a slow model reads its prompt. */
  readsUntil?: Promise<unknown>;
  readonly #script: Reply[] = [];
  readonly #cache = new PromptCache();
  readonly #server = createServer((request, response) => void this.#serve(request, response));
  #lastStop = '';
  #proxy?: Server;

  async start(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Starts an HTTP proxy, on loopback too, that answers for `host` as this model and adds the key. Gives its URL. */
  async proxyAs(host: string): Promise<string> {
    this.#proxy = createServer((request, response) => {
      const target = new URL(request.url ?? '', 'http://unproxied.invalid');
      if (target.host !== host) {
        this.refused.push(`the proxy was asked for ${target.href}`);
        return void response.writeHead(502).end();
      }
      request.url = target.pathname;
      request.headers['x-api-key'] = KEY;
      void this.#serve(request, response);
    });
    await once(this.#proxy.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.#proxy.address() as AddressInfo).port}`;
  }

  /** Adds replies to the script. A list of blocks is a plain reply. */
  will(...replies: (Reply | Block[])[]): void {
    this.#script.push(...replies.map((reply) => (Array.isArray(reply) ? { blocks: reply } : reply)));
  }

  /** Takes these steps once the script is used up. */
  follow(steps: Steps): void {
    this.otherwise = () => {
      const step = steps.next(this.told());
      return { blocks: [step.done ? say('Done.') : call(...step.value)] };
    };
  }

  /** The text of a request's last message, results included. By default, of the latest request. */
  told(index = -1): string {
    const blocks = this.requests.at(index)?.messages.at(-1)?.content ?? [];
    return blocks
      .flatMap((block) => block.content ?? block)
      .map(({ text }) => text)
      .join('\n');
  }

  close(): void {
    this.#server.close().closeAllConnections();
    this.#proxy?.close().closeAllConnections();
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const fail = ({ status, headers, ...error }: Refusal) =>
      void response
        .writeHead(status, headers)
        .end(JSON.stringify({ type: 'error', error: { message: error.type, ...error } }));
    const key = request.headers[this.keyIn];
    if (key !== (this.keyIn === 'x-api-key' ? KEY : `Bearer ${KEY}`))
      return fail({ status: 401, type: 'authentication_error', message: `invalid ${this.keyIn} ${String(key)}` });
    if (request.headers['x-api-key'] && request.headers.authorization) this.refused.push('the key goes in one header');
    if (request.headers['anthropic-workspace-id'] !== this.workspace)
      return fail({ status: 400, type: 'invalid_request_error', message: 'anthropic-workspace-id is required' });
    if (request.url?.startsWith('/v1/models')) return void response.end(JSON.stringify({ data: this.models }));
    if (request.url !== '/v1/messages') return fail({ status: 404, type: 'not_found_error' });

    const body = (await json(request)) as Body;
    const isProbe = body.tools[0]?.name === PROBE_TOOL;
    (isProbe ? this.probes : this.requests).push(body);
    const model = this.models.find(({ id }) => id === body.model);
    const broken = refusals(body, this.#lastStop === 'pause_turn', model);
    if (request.headers['anthropic-version'] !== '2026-10-21') broken.push('anthropic-version is required');
    this.refused.push(...broken);
    if (broken.length) return fail({ status: 400, type: 'invalid_request_error', message: broken.join('; ') });
    const objection = this.objects(body);
    if (objection) return fail(objection);
    await this.readsUntil;
    if (isProbe) return this.#stream(body, { blocks: [call(PROBE_TOOL, { word: 'lemon' })] }, response);
    const reply = this.#script.shift() ?? this.otherwise(body);
    return reply.error ? fail(reply.error) : this.#stream(body, reply, response);
  }

  async #stream(body: Body, { blocks = [], ...reply }: Reply, response: ServerResponse): Promise<void> {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const send = (type: string, fields: object = {}) =>
      new Promise((sent) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`, sent));
    await send('message_start', {
      message: { role: 'assistant', content: [], usage: reply.usage ?? this.#cache.usage(body) },
    });
    await send('ping');
    await send('some_future_event');
    for (const [index, block] of blocks.entries()) {
      const { start, deltas } = pieces(block, body);
      await send('content_block_start', { index, content_block: start });
      for (const delta of deltas) await send('content_block_delta', { index, delta });
      await send('content_block_stop', { index });
      if (!index) await reply.until;
    }
    if (reply.breaks === 'socket') return void response.destroy();
    if (reply.breaks === 'overloaded')
      await send('error', { error: { type: 'overloaded_error', message: 'Overloaded' } });
    if (!reply.breaks) {
      this.#lastStop = reply.stop ?? (blocks.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn');
      const delta = { stop_reason: this.#lastStop, stop_details: reply.details };
      await send('message_delta', { delta, usage: { output_tokens: 100, cache_read_input_tokens: null } });
      await send('message_stop');
    }
    response.end();
  }
}

function pieces(block: Block, body: Body): { start: object; deltas: object[] } {
  const split = (type: string, field: string, whole = '') =>
    (whole.match(/.{1,7}/gsu) ?? []).map((piece) => ({ type: `${type}_delta`, [field]: piece }));
  switch (block.type) {
    case 'text':
      return { start: { ...block, text: '' }, deltas: split('text', 'text', block.text) };
    case 'tool_use':
      return {
        start: { ...block, input: {} },
        deltas: split('input_json', 'partial_json', JSON.stringify(block.input).replace(/^{}$/, '')),
      };
    case 'thinking': {
      // Current models withhold the text unless they are asked for it.
      const shown = body.thinking?.display === 'summarized' ? block.thinking : '';
      const signed = { type: 'signature_delta', signature: signature(body, body.messages, shown) };
      return {
        start: { ...block, thinking: '', signature: '' },
        deltas: [...split('thinking', 'thinking', shown), signed],
      };
    }
    default:
      return { start: block, deltas: [] };
  }
}
