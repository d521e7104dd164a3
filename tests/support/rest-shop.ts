// What the fakes of Stripe and WooCommerce share: a loopback server that can misbehave, and the owner's side of a refund.
import { appendFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import { text } from 'node:stream/consumers';
import type { ApiError, Approval } from '../../ui/src/api/types.ts';
import { listen } from './daemon.ts';
import type { Connection } from './mcp.ts';
import { expect, type Salver } from './salver.ts';

/** A body that is not a string is sent as JSON. */
export type Answer = [status: number, body: unknown, headers?: OutgoingHttpHeaders];

export abstract class RestShop {
  url = '';
  /** Each as "GET /path?query", decoded. */
  readonly requests: string[] = [];
  /** Requests that the real service would call malformed. A test fails if there is one. */
  readonly violations: string[] = [];
  /** These answer the next requests, in the shop's place. */
  readonly next: Answer[] = [];
  /** This answers the next POST, in the shop's place. */
  nextPost: Answer | undefined;
  /** What becomes of the answer to a POST that has taken effect. With `outage`, it is cut and the shop goes down. */
  mishap: 'silence' | 'outage' | undefined;
  isDown = false;

  protected abstract answer(request: IncomingMessage, url: URL, body: string): Answer;

  async start(): Promise<this> {
    const server = createServer((request, response) => {
      void text(request).then((sent) => {
        const [url, isPost] = [new URL(request.url ?? '', this.url), request.method === 'POST'];
        this.requests.push(`${request.method} ${decodeURIComponent(url.pathname + url.search)}`);
        const scripted: Answer | undefined = this.isDown ? [503, '<h1>Down</h1>'] : this.next.shift();
        const [status, body, headers] = scripted ?? (isPost ? this.nextPost : null) ?? this.answer(request, url, sent);
        if (isPost) this.nextPost = undefined;
        if (isPost && this.mishap === 'silence') return;
        if (isPost && this.mishap === 'outage') {
          this.isDown = true;
          response.destroy();
          return;
        }
        const type = typeof body === 'string' ? 'text/html' : 'application/json';
        response.writeHead(status, { 'content-type': type, connection: 'close', ...headers });
        response.end(typeof body === 'string' ? body : JSON.stringify(body));
      });
    });
    this.url = `http://127.0.0.1:${await listen(server)}`;
    return this;
  }
}

export interface ShopForm {
  kind: string;
  url: string;
  id?: string;
  key: string;
}

/** Saves the form, and returns the text of the answer, whether or not that is an error. */
export async function saveShop(salver: Salver, form: ShopForm): Promise<string> {
  await salver.start();
  const { url, ownerToken } = salver.address;
  const headers = { authorization: `Bearer ${ownerToken}`, 'content-type': 'application/json' };
  return (await fetch(`${url}/api/connections/shop`, { method: 'PUT', headers, body: JSON.stringify(form) })).text();
}

/** `[shop]` is the last table of the settings once it has been saved. */
export async function shortenTimeout(salver: Salver): Promise<void> {
  await salver.run(['stop']);
  appendFileSync(salver.settingsFile, 'timeout_seconds = 4\n');
  await salver.start();
}

type Wanted = Record<string, unknown>;

/** Asks for a refund and approves it. Returns the card's preview as text, and the ticket or the error. */
export async function refundThrough(salver: Salver, app: Connection, wanted: Wanted) {
  const asking = app.call('create_refund_ticket', { reason: 'Broken', ...wanted });
  const { id, preview } = await Promise.race([
    salver.onePending(),
    asking.then(({ text }): Approval => {
      throw new Error(`There was no card: ${text}`);
    }),
  ]);
  await salver.run(['approvals', 'approve', id]);
  return { id, title: preview.title, card: JSON.stringify(preview), answer: JSON.parse((await asking).text) as Wanted };
}

/** A refund that must be refused before there is a card. */
export function refusal(app: Connection, wanted: Wanted): Promise<ApiError> {
  return app.error('create_refund_ticket', { reason: 'Once more', ...wanted });
}

/** Approves a refund, and kills the host once the shop has taken it. Returns the request's id. */
async function crashMidRefund(salver: Salver, app: Connection, shop: RestShop, wanted: Wanted): Promise<string> {
  shop.mishap = 'silence';
  const asking = app.call('create_refund_ticket', { reason: 'Broken', ...wanted }).catch(() => undefined);
  const { id } = await salver.onePending();
  const approving = salver.run(['approvals', 'approve', id]);
  await expect.poll(() => shop.requests.some((request) => request.startsWith('POST'))).toBe(true);
  await app.close();
  await salver.crash();
  await Promise.all([asking, approving]);
  shop.mishap = undefined;
  expect(await salver.json('approvals', 'show', id)).toMatchObject({ state: 'unknown' });
  return id;
}

export const evidenceFor = (salver: Salver, id: string) => salver.api('GET', `/approvals/${id}/evidence`);

/** Kills the host in a refund, which must block the order until the owner takes the shop's word that it happened. */
export async function recoverFromCrash(
  salver: Salver,
  connect: () => Promise<Connection>,
  shop: RestShop,
  wanted: Wanted,
  otherNumber = wanted.orderNo,
) {
  const id = await crashMidRefund(salver, await connect(), shop, wanted);
  const app = await connect();
  expect((await refusal(app, { orderNo: otherNumber })).code).toBe('blocked');
  expect(await evidenceFor(salver, id)).toMatchObject({ happened: true });
  await salver.json('approvals', 'resolve', id, '--happened', 'yes');
  return app.json('get_order', { orderNo: wanted.orderNo });
}

/** Loses the answers to refunds of 1 and of 2, the second in an outage. Returns what the shop then says of that one. */
export async function loseTwoAnswers(salver: Salver, app: Connection, shop: RestShop, orderNo: string) {
  shop.mishap = 'silence';
  expect((await refundThrough(salver, app, { orderNo, amount: 1 })).answer).toMatchObject({ status: 'CLOSED' });

  shop.mishap = 'outage';
  const lost = await refundThrough(salver, app, { orderNo, amount: 2 });
  expect(lost.answer.code).toBe('outcome_unknown');
  [shop.mishap, shop.isDown] = [undefined, false];
  const evidence = await evidenceFor(salver, lost.id);
  await salver.json('approvals', 'resolve', lost.id, '--happened', 'yes');
  return evidence;
}

export interface Found {
  items: { orderNo: string }[];
  total: number;
  note?: string;
}

export async function numbersFound(app: Connection, filter: Wanted): Promise<string[]> {
  return (await app.json<Found>('search_orders', filter)).items.map((order) => order.orderNo);
}
