// A strict, scripted stand-in for Chat Completions, on loopback. It takes the scripts of the Messages API's fake.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { test as base, expect } from './agents.ts';
import { chatRefusals, partsOf, type ChatBody, type ChatMessage } from './chat-rules.ts';
import type { Block } from './model-rules.ts';
import { call, KEY, PROBE_TOOL, say, type Refusal, type Reply } from './model.ts';

/** A token is four characters. */
const tokensOf = (value: unknown) => JSON.stringify(value ?? '').length >> 2;
const pieces = (whole = '') => whole.match(/.{1,7}/gsu) ?? [];

/** A stream as some server sends it. An object is a chunk, and a string is sent as it is. */
export interface Verbatim {
  stream: (object | string)[];
}

export class FakeChat {
  readonly requests: ChatBody[] = [];
  /** The requests of the form's Test. */
  readonly probes: ChatBody[] = [];
  /** Every key that it was sent, on any path. */
  readonly keys = new Set<string>();
  /** The rules that any request broke. */
  readonly refused: string[] = [];
  /** Once the script is used up. */
  otherwise: (body: ChatBody) => Reply = () => ({ blocks: [say('Done.')] });
  /** What this server refuses beyond the protocol's rules. */
  objects: (body: ChatBody) => Refusal | undefined = () => undefined;
  /** Like OpenRouter's, the list needs no key. Without one, its path is a 404. */
  models?: object[] = [{ id: 'small', object: 'model' }];
  /** The answers of the server's own API, by path. */
  native: Record<string, () => object> = {};
  /** The fields that it takes beyond OpenAI's. */
  extras: string[] = [];
  /** What it calls a model's thinking. `reasoning` comes with OpenRouter's signed details. */
  thinksIn: 'reasoning_content' | 'reasoning' = 'reasoning_content';
  callsTools = true;
  countsTokens = true;
  /** Past it, the server refuses as OpenAI does, or drops the oldest messages in silence as Ollama does. */
  window?: { tokens: number; overflow: 'refuses' | 'drops' };
  readonly #script: (Reply | Verbatim)[] = [];
  readonly #server = createServer((request, response) => void this.#serve(request, response));

  async start(): Promise<this> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    return this;
  }

  get origin(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  get url(): string {
    return `${this.origin}/v1`;
  }

  /** Adds replies to the script. A list of blocks is a plain reply. */
  will(...replies: (Reply | Verbatim | Block[])[]): void {
    this.#script.push(...replies.map((reply) => (Array.isArray(reply) ? { blocks: reply } : reply)));
  }

  /** The text that follows the model's last message in a request. By default, in the latest request. */
  told(index = -1): string {
    const messages = this.requests.at(index)?.messages ?? [];
    const latest = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    return latest.flatMap((message) => partsOf(message).map(({ text }) => text)).join('\n');
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const answer = (status: number, body: object, headers = {}) =>
      void response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
    const fail = ({ status, headers, ...error }: Refusal) =>
      answer(status, { error: { message: error.type, param: null, code: null, ...error } }, headers);
    // As a proxy it answers for the reserved name model.test, whose key it supplies.
    const { host, pathname, search } = new URL(request.url ?? '', this.origin);
    const key = host === 'model.test' ? `Bearer ${KEY}` : request.headers.authorization;
    for (const sent of [request.headers.authorization, request.headers['x-api-key']])
      if (sent) this.keys.add(String(sent));
    if (pathname === '/v1/models' && !search && this.models) return answer(200, { object: 'list', data: this.models });
    const native = this.native[pathname];
    if (native) return answer(200, native());
    if (pathname !== '/v1/chat/completions') return fail({ status: 404, type: 'invalid_request_error' });
    if (key !== `Bearer ${KEY}`) {
      return fail({ status: 401, type: 'invalid_request_error', message: `Incorrect API key provided: ${key}` });
    }

    const body = (await json(request)) as ChatBody;
    const isProbe = body.tools?.[0]?.function.name === PROBE_TOOL;
    (isProbe ? this.probes : this.requests).push(body);
    const broken = chatRefusals(body, this.extras);
    if (Object.keys(request.headers).some((name) => /^(anthropic-|x-api-key)/.test(name)))
      broken.push('no such header');
    this.refused.push(...broken);
    if (broken.length) return fail({ status: 400, type: 'invalid_request_error', message: broken.join('; ') });
    const objection = this.objects(body);
    if (objection) return fail(objection);

    const prompt = this.#read(body);
    if (this.window && prompt > this.window.tokens) {
      const message = `This model's maximum context length is ${this.window.tokens} tokens. However, your messages resulted in ${prompt} tokens.`;
      return fail({ status: 400, type: 'invalid_request_error', code: 'context_length_exceeded', message });
    }
    const probed = [this.callsTools ? call(PROBE_TOOL, { word: 'lemon' }) : say('The word is lemon.')];
    const reply: Reply | Verbatim = isProbe ? { blocks: probed } : (this.#script.shift() ?? this.otherwise(body));
    if ('stream' in reply) return this.#send(reply, response);
    return reply.error ? fail(reply.error) : this.#stream(body, reply, prompt, response);
  }

  /** The tokens that the model gets. A server that drops messages keeps the system's and the last. */
  #read({ tools, messages }: ChatBody): number {
    const count = (kept: ChatMessage[]) => tokensOf(tools) + tokensOf(kept);
    if (this.window?.overflow !== 'drops') return count(messages);
    const kept = [...messages];
    while (kept.length > 2 && count(kept) > this.window.tokens) kept.splice(1, 1);
    return Math.min(count(kept), this.window.tokens);
  }

  /** Sends five bytes at a time, which cuts lines and characters. */
  async #send({ stream }: Verbatim, response: ServerResponse): Promise<void> {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const events = stream.map((it) => (typeof it === 'string' ? it : `data:${JSON.stringify(it)}\r\n\r\n`));
    const bytes = Buffer.from(events.join(''));
    for (let at = 0; at < bytes.length; at += 5) {
      await new Promise((sent) => response.write(bytes.subarray(at, at + 5), sent));
    }
    response.end();
  }

  async #stream(body: ChatBody, { blocks = [], ...reply }: Reply, prompt: number, response: ServerResponse) {
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8' });
    const write = (text: string) => new Promise((sent) => response.write(`${text}\n\n`, sent));
    const head = { id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1, model: body.model };
    const chunk = (fields: object) => write(`data: ${JSON.stringify({ ...head, usage: null, ...fields })}`);
    const send = (delta: object, reason: string | null = null) =>
      chunk({ choices: [{ index: 0, delta, finish_reason: reason }] });
    await write(': processing');
    await send({ role: 'assistant', content: '', refusal: null });
    const calls = blocks.filter(({ type }) => type === 'tool_use');
    for (const block of blocks) {
      for (const delta of this.#deltas(block, calls.indexOf(block))) await send(delta);
      if (block === blocks[0]) await reply.until;
    }
    if (reply.breaks === 'socket') return void response.destroy();
    if (reply.breaks === 'overloaded') {
      const choices = [{ index: 0, delta: { content: '' }, finish_reason: 'error' }];
      await chunk({ error: { code: 'server_error', message: 'Overloaded' }, choices });
    }
    if (!reply.breaks) {
      await send({}, reply.stop ?? (calls.length ? 'tool_calls' : 'stop'));
      const usage = { prompt_tokens: prompt, completion_tokens: 100, ...reply.usage };
      const total_tokens = usage.prompt_tokens + usage.completion_tokens;
      if (body.stream_options?.include_usage && this.countsTokens)
        await chunk({ choices: [], usage: { ...usage, total_tokens } });
      await write('data: [DONE]');
    }
    response.end();
  }

  #deltas(block: Block, index: number): object[] {
    if (block.type === 'text') return pieces(block.text).map((content) => ({ content }));
    if (block.type === 'refusal') return pieces(block.text).map((refusal) => ({ refusal }));
    if (block.type === 'tool_use') {
      // Text stands for arguments that the model got wrong.
      const whole = typeof block.input === 'string' ? block.input : JSON.stringify(block.input);
      const opening = { id: block.id, type: 'function', function: { name: block.name, arguments: '' } };
      const rest = pieces(whole).map((piece) => ({ function: { arguments: piece } }));
      return [opening, ...rest].map((piece) => ({ tool_calls: [{ index, ...piece }] }));
    }
    if (this.thinksIn === 'reasoning_content') return pieces(block.thinking).map((it) => ({ reasoning_content: it }));
    const detail = (fields: object) => [{ type: 'reasoning.text', index: 0, format: 'anthropic-claude-v1', ...fields }];
    const texts = pieces(block.thinking).map((text) => ({ reasoning: text, reasoning_details: detail({ text }) }));
    return [...texts, { reasoning_details: detail({ signature: 'signed' }) }];
  }
}

/** Agents whose default model is `small` on this fake, and `model` remains as the main provider. */
export const test = base.extend<{ chat: FakeChat }>({
  chat: async ({ agents }, use) => {
    const chat = await new FakeChat().start();
    agents.configure(`default_provider = "chat"\n${chatSettings(chat)}`);
    await use(chat);
    chat.close();
    expect(chat.refused).toEqual([]);
  },
});

export const chatSettings = ({ url }: FakeChat) =>
  `[model.providers.chat]\napi = "openai"\nbase_url = "${url}"\ndefault = "small"\napi_key = { env = "MODEL_KEY" }\n`;

export { expect };
