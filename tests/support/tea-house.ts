// A shop's API on loopback that has items, takes forms and pages by headers. order-backend-items.toml describes it.
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type OutgoingHttpHeaders } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { listen } from './daemon.ts';
import { test as base, expect } from './mcp.ts';
import { repository } from './programs.ts';
import type { Finished, Salver } from './salver.ts';

export const TEA_KEY = 'planted-tea-key';
export type Edit = (description: string) => string;
type Answer = [status: number, body: unknown, headers?: OutgoingHttpHeaders];
type Order = ReturnType<typeof orderAt>;

/** Order T1 is the newest, at noon on 1 June in Tokyo, and each further one is an hour older. */
function orderAt(index: number) {
  return {
    number: `T${index + 1}`,
    buyer: { name: `Buyer ${index % 2 ? 'Even' : 'Odd'}`, email: `b${index + 1}@tea.test`, phone: '+81 3 5550 1234' },
    ship_to: { street: '1 Leaf Lane', postcode: '100-0001', city: 'Tokyo' },
    parcels: [{ code: 'JP1' }, { code: 'JP2' }],
    state: 'paid',
    currency: 'eur',
    total: 5450,
    shipping: 500,
    tax: 450,
    discount: -500,
    placed: new Date(Date.UTC(2026, 5, 1, 12 - index)).toISOString().slice(0, 19),
    lines: [
      { id: 71, title: 'Cup', sku: 'CUP', count: 3, price: 1000, net: 2700, tax: 270, returned: 0 },
      { id: 72, title: 'Pot', sku: 'POT', count: 1, price: 2000, net: 1800, tax: 180, returned: 0 },
    ],
    refunds: [] as { id: string; amount: number }[] | undefined,
  };
}

export class TeaHouse {
  url = '';
  orders: Order[] = [];
  /** The queries of the lists that were asked for. */
  lists: URLSearchParams[] = [];
  /** The forms of the refunds that were asked for. */
  forms: Record<string, string>[] = [];
  /** What a refund is answered with, in place of being made. */
  refundAnswer: Answer | undefined;
  /** Headers that take the place of a list's own. */
  listHeaders: OutgoingHttpHeaders = {};
  readonly #salver: Salver;

  constructor(salver: Salver) {
    this.#salver = salver;
    this.stock(7);
  }

  stock(count: number): void {
    this.orders = Array.from({ length: count }, (_, index) => orderAt(index));
  }

  change(number: string, fields: object): void {
    Object.assign(this.orders.find((order) => order.number === number) ?? {}, fields);
  }

  /** Tries to put the manual's example in force, pointed here. */
  async offer(edit: Edit = (same) => same): Promise<Finished> {
    const example = readFileSync(join(repository, 'docs', 'examples', 'order-backend-items.toml'), 'utf8');
    const file = join(this.#salver.scratch, 'tea.toml');
    writeFileSync(file, edit(example.replace('https://tea.example.com', this.url)));
    return this.#salver.run(['orders', 'backend', file]);
  }

  /** Returns what the test of the description found. */
  async use(edit?: Edit): Promise<string> {
    const { code, stdout, stderr } = await this.offer(edit);
    expect(code, stderr).toBe(0);
    this.lists = [];
    return stdout;
  }

  answer(url: URL, type: string | undefined, body: string): Answer {
    if (url.searchParams.getAll('key').join() !== TEA_KEY) return [401, { message: 'Give the key once' }];
    if (url.pathname === '/api/orders') return this.#list(url);
    const [, number, refunds] = /^\/api\/orders\/([^/]+)(\/refunds)?$/.exec(url.pathname) ?? [];
    const order = this.orders.find((it) => it.number === number);
    if (!order) return [404, { message: 'No such order' }];
    if (!refunds) return [200, order];
    if (type !== 'application/x-www-form-urlencoded') return [415, { message: 'Send a form' }];
    return this.#refund(order, Object.fromEntries(new URLSearchParams(body)));
  }

  #list(url: URL): Answer {
    const query = new URLSearchParams(url.search);
    this.lists.push(query);
    const [search, after, before] = [query.get('search') ?? '', query.get('after'), query.get('before')];
    const found = this.orders.filter(({ buyer, lines, placed }) => {
      const time = Date.parse(`${placed}+09:00`);
      const isOutside = time <= Date.parse(after ?? '') || time >= Date.parse(before ?? '');
      return !isOutside && JSON.stringify([buyer, lines]).includes(search);
    });
    const [page, limit] = [Number(query.get('page') ?? 1), Number(query.get('limit') ?? 20)];
    const last = query.get('starting_after');
    const start = last ? found.findIndex(({ number }) => number === last) + 1 : (page - 1) * limit;
    url.searchParams.set('page', `${page + 1}`);
    const next = { link: `<${this.url}/api/orders>; rel="first", <${url.href}>; rel="next"`, 'x-next-page': page + 1 };
    const headers = { 'x-total-count': found.length, ...(start + limit < found.length && next), ...this.listHeaders };
    return [200, found.slice(start, start + limit), headers];
  }

  #refund(order: Order, form: Record<string, string>): Answer {
    this.forms.push(form);
    if (this.refundAnswer) return this.refundAnswer;
    const refund = { id: `re_${this.forms.length}`, amount: Number(form.amount ?? order.total) };
    order.refunds?.push(refund);
    order.state = 'partially_refunded';
    for (let index = 0; `lines[${index}][id]` in form; index++) {
      const line = order.lines.find(({ id }) => `${id}` === form[`lines[${index}][id]`]);
      if (line) line.returned += Number(form[`lines[${index}][count]`]);
    }
    return [200, { ...refund, state: 'succeeded' }];
  }
}

export const test = base.extend<{ tea: TeaHouse }>({
  tea: async ({ salver }, use) => {
    const tea = new TeaHouse(salver);
    const server = createServer((request, response) => {
      void text(request).then((sent) => {
        const url = new URL(request.url ?? '', tea.url);
        const [status, body, headers] = tea.answer(url, request.headers['content-type'], sent);
        response.writeHead(status, { ...headers, connection: 'close' }).end(JSON.stringify(body));
      });
    });
    tea.url = `http://127.0.0.1:${await listen(server)}`;
    expect((await salver.run(['secret', 'set', 'shop'], TEA_KEY)).code).toBe(0);
    await use(tea);
    server.close();
  },
});

export { expect };
