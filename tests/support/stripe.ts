// A strict stand-in for Stripe on loopback, written from its OpenAPI document and its docs on search, paging and refunds.
import type { IncomingMessage } from 'node:http';
import { test as base, expect } from './mcp.ts';
import { RestShop, type Answer } from './rest-shop.ts';
import { faultsOf, FORM, formIn, stripeDocument, type Form } from './stripe-document.ts';

export const STRIPE_KEY = 'rk_test_planted51Hx9QeKq';

type Fields = Record<string, unknown>;
type Thing = Fields & { id: string };
type Refund = Thing & { charge: string; amount: number; status: string };

/** The permission that a restricted key needs for each kind of object. */
export type Resource = 'charges' | 'refunds' | 'customers' | 'checkout' | 'invoices' | 'payment_intents';

const SEARCHABLE: Record<string, RegExp> = {
  charges: /^metadata\["\w+"\]:$/,
  payment_intents: /^metadata\["\w+"\]:$/,
  customers: /^(email|name|phone)[:~]$/,
};

class Refusal extends Error {
  readonly answer: Answer;

  constructor(status: number, message: string, code?: string) {
    super(message);
    this.answer = stripeError(status, message, code);
  }
}

export const stripeError = (status: number, message: string, code?: string): Answer => [
  status,
  { error: { type: status < 500 ? 'invalid_request_error' : 'api_error', message, code } },
];

export const seconds = (time: string): number => Date.parse(time) / 1000;

export class Stripe extends RestShop {
  /** Oldest first, as are the other lists. */
  readonly charges: Thing[] = [];
  readonly refunds: Refund[] = [];
  readonly customers: Thing[] = [];
  readonly sessions: (Thing & { lines: Fields[] })[] = [];
  readonly invoices: (Thing & { lines: Fields[] })[] = [];
  readonly intents: Thing[] = [];
  denied: Resource[] = [];
  /** Laid over each new refund. */
  outcome: Fields = {};
  readonly #byKey = new Map<string, Answer>();

  /** Adds the charge ch_NAME of the payment pi_NAME. */
  pay(name: string, amount: number, fields: Fields = {}): void {
    this.charges.push({
      id: `ch_${name}`,
      object: 'charge',
      payment_intent: `pi_${name}`,
      amount,
      amount_captured: amount,
      currency: 'eur',
      created: seconds('2026-05-01T00:00:00Z') + this.charges.length * 3600,
      status: 'succeeded',
      captured: true,
      disputed: false,
      livemode: false,
      customer: null,
      invoice: null,
      shipping: null,
      metadata: {},
      billing_details: { name: null, email: null, phone: null, address: null },
      payment_method_details: { type: 'card', card: { brand: 'visa', last4: '4242' } },
      ...fields,
    });
  }

  addRefund(charge: string, amount: number, fields: Fields = {}): Refund {
    const [id, created] = [`re_${this.refunds.length + 1}`, Math.floor(Date.now() / 1000)];
    const refund = { id, object: 'refund', charge, amount, created, status: 'succeeded', metadata: {}, ...fields };
    this.refunds.push(refund);
    return refund;
  }

  protected answer(request: IncomingMessage, url: URL, body: string): Answer {
    const { method = '', headers } = request;
    if (headers.authorization !== `Bearer ${STRIPE_KEY}`)
      return stripeError(401, `Invalid API Key provided: ${headers.authorization?.slice('Bearer '.length)}`);
    const form = formIn(method === 'GET' ? url.searchParams : new URLSearchParams(body));
    const faults = faultsOf(method, url.pathname, form);
    if (headers['stripe-version'] !== stripeDocument().info.version) faults.push('Not the version of the document');
    if (method === 'POST' && headers['content-type'] !== FORM) faults.push('Not a form');
    if (method === 'POST' && !headers['idempotency-key']) faults.push('No idempotency key');
    try {
      if (faults.length > 0) throw this.#malformed(faults.join('. '));
      const path = url.pathname.split('/').slice(2);
      const expand = (form.expand ?? []) as string[];
      const needed = [path[0], ...(expand.some((it) => it.endsWith('customer')) ? ['customers'] : [])];
      if (this.denied.some((resource) => needed.includes(resource)))
        throw new Refusal(403, 'The provided key does not have the required permissions for this endpoint.');
      if (method === 'POST') return this.#refund(form, String(headers['idempotency-key']));
      const found = structuredClone(this.#read(path, form));
      for (const place of expand) this.#expand(found, place.split('.'));
      return [200, found];
    } catch (error) {
      if (error instanceof Refusal) return error.answer;
      throw error;
    }
  }

  #malformed(message: string): Refusal {
    this.violations.push(message);
    return new Refusal(400, message);
  }

  #read(path: string[], form: Form): Fields {
    const [kind = '', id, part] = path[0] === 'checkout' ? path.slice(1) : path;
    const { refunds, customers, sessions, invoices, intents } = this;
    const charges = this.charges.map((charge) => this.#charge(charge.id));
    const lists: Record<string, Thing[]> = {
      charges,
      refunds,
      customers,
      sessions,
      invoices,
      payment_intents: intents,
    };
    const all = (lists[kind] ?? []).slice().reverse();
    if (id === undefined) return this.#list(all.filter(fitting(form)), form);
    if (id === 'search') return { ...this.#list(all.filter(this.#query(kind, form)), form), object: 'search_result' };
    const found = all.find((thing) => thing.id === id);
    if (!found) throw new Refusal(404, `No such object: '${id}'`, 'resource_missing');
    const lines = ((found.lines ?? []) as Fields[]).map((line, index) => ({ id: `li_${index}`, ...line }));
    if (part) return this.#list(lines, form);
    return { object: kind, ...found, lines: kind === 'invoices' ? this.#list(lines, {}) : undefined };
  }

  #list(things: Thing[], form: Form): Fields {
    const limit = Number(form.limit ?? 10);
    if (limit < 1 || limit > 100) throw this.#malformed('A limit is between 1 and 100');
    const rest = things.slice(things.findIndex(({ id }) => id === form.starting_after) + 1);
    const data = rest.slice(0, limit).map((thing) => ({ ...thing, lines: undefined }));
    return { object: 'list', data, has_more: rest.length > limit };
  }

  #query(kind: string, form: Form): (thing: Thing) => boolean {
    const query = form.query as string;
    const clauses = [...query.matchAll(/(\w+(?:\["(\w+)"\])?[:~])"((?:[^"\\]|\\.)*)"(?: OR |$)/gy)];
    const tests = clauses.map(([, field = '', key, escaped = '']) => {
      const value = escaped.replace(/\\(.)/g, '$1').toLowerCase();
      if (!SEARCHABLE[kind]?.test(field) || (field.endsWith('~') && value.length < 3))
        throw this.#malformed(`${kind} cannot be searched with ${field}${value}`);
      return (thing: Thing) => {
        const own = (key ? (thing.metadata as Fields)[key] : thing[field.slice(0, -1)]) as string | undefined;
        return field.endsWith('~') ? own?.toLowerCase().includes(value) : own?.toLowerCase() === value;
      };
    });
    if (clauses.map(([whole]) => whole).join('') !== query || clauses.length > 10)
      throw this.#malformed(`This query cannot be parsed: ${query}`);
    return (thing) => tests.some((passes) => passes(thing));
  }

  #charge(id: unknown): Thing & { amount_refunded: number } {
    const charge = this.charges.find((it) => it.id === id);
    if (!charge) throw new Refusal(404, `No such charge: '${String(id)}'`, 'resource_missing');
    const standing = this.refunds.filter((it) => it.charge === id && !['failed', 'canceled'].includes(it.status));
    const amount_refunded = standing.reduce((sum, refund) => sum + refund.amount, 0);
    return { ...charge, amount_refunded, refunded: amount_refunded === charge.amount };
  }

  #expand(thing: Fields, [field, ...rest]: string[]): void {
    if (field === 'data') return (thing.data as Fields[]).forEach((item) => this.#expand(item, rest));
    if (field === 'refunds')
      thing.refunds = this.#list(this.refunds.filter(({ charge }) => charge === thing.id).reverse(), {});
    if (field === 'customer') thing.customer = this.customers.find(({ id }) => id === thing.customer) ?? null;
    if (field !== 'charge') return;
    if (typeof thing.charge === 'string') thing.charge = this.#charge(thing.charge);
    this.#expand(thing.charge as Fields, rest);
  }

  #refund(form: Form, key: string): Answer {
    const replayed = this.#byKey.get(key);
    if (replayed) return replayed;
    const charge = this.#charge(form.charge);
    const left = Number(charge.amount) - charge.amount_refunded;
    const amount = Number(form.amount ?? left);
    const step = { kwd: 10, isk: 100 }[String(charge.currency)] ?? 1;
    if (amount < 1 || amount % step !== 0) throw this.#malformed(`Invalid amount: ${amount}`);
    if (Object.values((form.metadata ?? {}) as Record<string, string>).some((value) => [...value].length > 500))
      throw this.#malformed('Metadata values can have up to 500 characters');
    if (amount > left) throw this.#malformed('Refund amount is greater than unrefunded amount on charge');
    const { metadata = {}, reason = null } = form;
    const answer: Answer = [200, this.addRefund(charge.id, amount, { metadata, reason, ...this.outcome })];
    this.#byKey.set(key, answer);
    return answer;
  }
}

/** The filters of Stripe's lists. */
function fitting(form: Form): (thing: Thing) => boolean {
  const { gte = -Infinity, lt = Infinity } = (form.created ?? {}) as Form;
  const email = (form.customer_details as Form | undefined)?.email;
  return (thing) =>
    ['charge', 'customer', 'payment_intent'].every((name) => form[name] === undefined || form[name] === thing[name]) &&
    (email === undefined || email === (thing.customer_details as Fields | undefined)?.email) &&
    !(Number(thing.created) < Number(gte) || Number(thing.created) >= Number(lt));
}

export const test = base.extend<{ stripe: Stripe }>({
  stripe: async ({}, use) => {
    // The document takes seconds to read, which must not happen while a request waits.
    stripeDocument();
    const stripe = await new Stripe().start();
    await use(stripe);
    expect(stripe.violations).toEqual([]);
  },
});

export { expect };
