// Telegram's Bot API on loopback, with the phones of the people who talk to the bot.
//
// Parameters, limits and the life of an update follow https://core.telegram.org/bots/api. That page does not list the
// wording of errors, which is as users report it. Beyond what Telegram refuses, this also refuses markup, link previews
// and buttons that open an address: each is a `violation`, and fails the test.
import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { listen } from './daemon.ts';
import { test as base, expect, type Salver } from './salver.ts';

export interface User {
  id: number;
  first_name: string;
  last_name?: string;
  username?: string;
}

export interface Button {
  text: string;
  callback_data: string;
}

interface Entity {
  type: string;
  offset: number;
  length: number;
}

/** One of the bot's messages, as it stands on a phone. Edits change it in place. */
export interface Message {
  id: number;
  chatId: number;
  text: string;
  entities: Entity[];
  buttons: Button[];
}

export interface Tap {
  id: string;
  /** What the phone shows once the bot has answered. */
  answer?: string;
  /** Telegram takes an answer only for a short while. */
  isTooOld?: boolean;
}

type Params = Record<string, unknown>;
/** `hang` takes effect and never answers, `stall` does neither, and `cut` takes effect and drops the connection. */
type Mishap = 'hang' | 'stall' | 'cut' | Refusal;

export class Refusal extends Error {
  readonly code: number;
  readonly retryAfter?: number;

  constructor(code: number, description: string, retryAfter?: number) {
    super(description);
    [this.code, this.retryAfter] = [code, retryAfter];
  }
}

/** Ids have up to 52 bits. */
export const ANN: User = { id: 7_000_000_001, first_name: 'Ann', last_name: 'Lee', username: 'annlee' };
export const BOB: User = { id: 1002, first_name: 'Bob' };
/** Anyone can take anyone's name. */
export const STRANGER: User = { id: 666, first_name: 'Ann', last_name: 'Lee' };

const CONTENT = ['text', 'entities', 'link_preview_options', 'reply_markup'];
const PARAMETERS: Record<string, string[]> = {
  getMe: [],
  getWebhookInfo: [],
  getUpdates: ['offset', 'limit', 'timeout', 'allowed_updates'],
  sendMessage: ['chat_id', 'disable_notification', 'protect_content', ...CONTENT],
  editMessageText: ['chat_id', 'message_id', ...CONTENT],
  editMessageReplyMarkup: ['chat_id', 'message_id', 'reply_markup'],
  answerCallbackQuery: ['callback_query_id', 'text', 'show_alert'],
};
const now = () => Math.floor(Date.now() / 1000);

export class FakeTelegram {
  url = '';
  token = '8100200300:AAF-planted_bot-token-0123456789abcd';
  /** While one is set, getUpdates is refused. */
  webhook = '';
  readonly calls: { method: string; params: Params }[] = [];
  readonly violations: string[] = [];
  /** The ids of those who have blocked the bot. */
  readonly blockedBy = new Set<number>();

  readonly #server = createServer((request, response) => void this.#serve(request, response));
  readonly #news = new EventEmitter();
  readonly #messages: Message[] = [];
  readonly #taps = new Map<string, Tap>();
  readonly #chats = new Set<number>();
  readonly #mishaps = new Map<string, Mishap[]>();
  #updates: ({ update_id: number } & Params)[] = [];
  #nextId = 500;

  async start(): Promise<void> {
    this.url = `http://127.0.0.1:${await listen(this.#server)}`;
  }

  stop(): void {
    this.#news.emit('news');
    this.#server.close().closeAllConnections();
  }

  /** The section of salver.toml that points here. It puts the token in the environment, so call it before the start. */
  settings(salver: Salver, more = ''): string {
    salver.env.BOT_TOKEN = this.token;
    return `[telegram]\ntoken = { env = "BOT_TOKEN" }\nbase_url = "${this.url}"\n${more}\n`;
  }

  /** Pairs a person as the owner would, from the command line. */
  async pair(salver: Salver, user: User = ANN): Promise<void> {
    const { code } = await salver.json<{ code: string }>('telegram', 'pair');
    const earlier = this.messagesTo(user).length;
    this.say(user, `/start ${code}`);
    await expect.poll(() => JSON.stringify(this.messagesTo(user).slice(earlier))).toContain('You are paired');
  }

  messagesTo({ id }: { id: number }): Message[] {
    return this.#messages.filter(({ chatId }) => chatId === id);
  }

  /** The messages that have buttons now. */
  cardsOf(user: User): Message[] {
    return this.messagesTo(user).filter(({ buttons }) => buttons.length > 0);
  }

  /** Waits until this person has exactly one message with buttons. */
  async card(user: User = ANN): Promise<Message> {
    await expect.poll(() => this.cardsOf(user).length).toBe(1);
    return this.cardsOf(user)[0] as Message;
  }

  /** Writes to the bot, in private unless a group's (negative) id is given. */
  say(user: User, text: string, chatId = user.id): void {
    this.#chats.add(chatId);
    const from = { ...user, is_bot: false };
    this.#push({ message: { message_id: this.#nextId++, date: now(), from, chat: chatOf(chatId), text } });
  }

  /** Taps a button by its label. For one that the message has lost since, give a `structuredClone` from before. */
  tap(user: User, message: Message, label: string): Tap {
    const data = message.buttons.find(({ text }) => text === label)?.callback_data;
    if (data === undefined) throw new Error(`There is no button ${label} under: ${message.text}`);
    const tap = { id: String(this.#nextId++) };
    this.#taps.set(tap.id, tap);
    const from = { ...user, is_bot: false };
    this.#push({ callback_query: { id: tap.id, from, message: this.#wire(message), chat_instance: '1', data } });
    return tap;
  }

  /** Waits for the bot's answer to a tap. */
  async answerTo(tap: Tap): Promise<string> {
    await expect.poll(() => tap.answer).toBeDefined();
    return tap.answer ?? '';
  }

  /** Waits until the bot has confirmed every update. */
  async settled(): Promise<void> {
    await expect.poll(() => this.#updates.length).toBe(0);
  }

  /** The next calls of a method go wrong, one for each mishap. */
  next(method: string, ...mishaps: Mishap[]): void {
    this.#mishaps.set(method, mishaps);
    this.#news.emit('news');
  }

  count(method: string): number {
    return this.calls.filter((call) => call.method === method).length;
  }

  #push(update: Params): void {
    this.#updates.push({ update_id: this.#nextId++, ...update });
    this.#news.emit('news');
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const answer = (status: number, body: object) =>
      void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    try {
      const [, token, method = ''] = /^\/bot([^/]+)\/(\w+)$/.exec(request.url ?? '') ?? [];
      const body = await readText(request);
      if (token === undefined) throw new Refusal(404, 'Not Found');
      if (token !== this.token) throw new Refusal(401, 'Unauthorized');
      this.#require(request.method === 'POST' && request.headers['content-type'] === 'application/json', 'not JSON');
      const params = JSON.parse(body) as Params;
      this.calls.push({ method, params });
      this.#require(method in PARAMETERS, `unknown method ${method}`);
      for (const [name, value] of Object.entries(params))
        this.#require(PARAMETERS[method]?.includes(name) && value !== null, `${method} has ${name}`);
      const mishap = this.#mishaps.get(method)?.shift();
      if (mishap instanceof Refusal) throw mishap;
      if (mishap === 'stall') return;
      const result = await this.#run(method, params);
      if (mishap === 'cut') response.destroy();
      else if (!mishap) answer(200, { ok: true, result });
    } catch (failure) {
      const { code, message, retryAfter } = failure instanceof Refusal ? failure : new Refusal(400, String(failure));
      const parameters = retryAfter === undefined ? undefined : { retry_after: retryAfter };
      answer(code, { ok: false, error_code: code, description: message, parameters });
    }
  }

  #run(method: string, params: Params): unknown {
    if (method === 'getMe') return this.#bot();
    if (method === 'getWebhookInfo')
      return { url: this.webhook, has_custom_certificate: false, pending_update_count: this.#updates.length };
    if (method === 'getUpdates') return this.#poll(params);
    if (method === 'answerCallbackQuery') return this.#answer(params);
    const chatId = params.chat_id as number;
    if (!this.#chats.has(chatId)) throw new Refusal(400, 'Bad Request: chat not found');
    if (this.blockedBy.has(chatId)) throw new Refusal(403, 'Forbidden: bot was blocked by the user');
    if (method === 'sendMessage') {
      const message = { id: this.#nextId++, chatId, ...this.#text(params), buttons: this.#buttons(params) };
      this.#messages.push(message);
      return this.#wire(message);
    }
    const message = this.#messages.find(({ id, chatId: chat }) => id === params.message_id && chat === chatId);
    if (!message) throw new Refusal(400, 'Bad Request: message to edit not found');
    // An edit without a keyboard takes the keyboard away.
    const edited = { ...message, ...(method === 'editMessageText' && this.#text(params)) };
    edited.buttons = this.#buttons(params);
    if (JSON.stringify(edited) === JSON.stringify(message))
      throw new Refusal(400, 'Bad Request: message is not modified');
    return this.#wire(Object.assign(message, edited));
  }

  /** An update comes again and again, until a poll names a higher offset. A new poll ends the one before it. */
  async #poll({ offset = 0, limit = 100, timeout = 0 }: Params): Promise<unknown[]> {
    if (this.webhook) throw new Refusal(409, "Conflict: can't use getUpdates method while webhook is active");
    this.#require([offset, limit, timeout].every(Number.isInteger), 'getUpdates takes integers');
    this.#updates = this.#updates.filter(({ update_id }) => update_id >= Number(offset));
    this.#news.emit('news', 'rival');
    if (this.#updates.length === 0 && timeout) {
      const signal = AbortSignal.timeout(Number(timeout) * 1000);
      const [cause] = (await once(this.#news, 'news', { signal }).catch(() => [])) as unknown[];
      if (cause === 'rival') throw new Refusal(409, 'Conflict: terminated by other getUpdates request');
    }
    return this.#updates.slice(0, Number(limit));
  }

  #answer({ callback_query_id: id, text = '' }: Params): true {
    const tap = this.#taps.get(id as string);
    this.#require(typeof text === 'string' && text.length <= 200, 'an answer is at most 200 characters');
    if (!tap || tap.isTooOld || tap.answer !== undefined)
      throw new Refusal(400, 'Bad Request: query is too old and response timeout expired or query ID is invalid');
    tap.answer = text as string;
    return true;
  }

  /** Lengths and offsets count UTF-16 code units. */
  #text(params: Params): Pick<Message, 'text' | 'entities'> {
    const { text, entities = [] } = params as { text: string; entities?: Entity[] };
    this.#require(typeof text === 'string' && text.trim() !== '', 'message text is empty');
    this.#require(text.length <= 4096, 'message is too long');
    this.#require((params.link_preview_options as Params | undefined)?.is_disabled === true, 'link previews are on');
    this.#require(entities.length <= 100, 'too many entities');
    for (const { type, offset, length } of entities) {
      this.#require(['code', 'pre'].includes(type), `an entity of type ${type}`);
      this.#require(offset >= 0 && length > 0 && offset + length <= text.length, 'an entity is outside the text');
    }
    return { text, entities };
  }

  #buttons({ reply_markup: markup = { inline_keyboard: [] } }: Params): Button[] {
    const rows = (markup as { inline_keyboard?: Button[][] }).inline_keyboard;
    this.#require(Array.isArray(rows) && rows.every(Array.isArray), 'the keyboard is not a list of rows');
    const buttons = rows?.flat() ?? [];
    for (const button of buttons) {
      this.#require(Object.keys(button).sort().join() === 'callback_data,text', 'a button is not a callback button');
      const bytes = Buffer.byteLength(button.callback_data);
      this.#require(button.text !== '' && bytes >= 1 && bytes <= 64, 'BUTTON_DATA_INVALID');
    }
    return buttons;
  }

  #require(holds: boolean | undefined, violation: string): void {
    if (holds) return;
    this.violations.push(violation);
    throw new Refusal(400, `Bad Request: ${violation}`);
  }

  #bot() {
    return { id: Number.parseInt(this.token), is_bot: true, first_name: 'Shop', username: 'tea_house_bot' };
  }

  #wire({ id, chatId, text, buttons }: Message) {
    const reply_markup = buttons.length > 0 ? { inline_keyboard: [buttons] } : undefined;
    return { message_id: id, date: now(), from: this.#bot(), chat: chatOf(chatId), text, reply_markup };
  }
}

const chatOf = (id: number) => ({ id, type: id < 0 ? 'group' : 'private' });

export const test = base.extend<{ telegram: FakeTelegram }>({
  telegram: async ({}, use) => {
    const telegram = new FakeTelegram();
    await telegram.start();
    await use(telegram);
    telegram.stop();
    expect(telegram.violations, 'what the Bot API was sent').toEqual([]);
  },
});
