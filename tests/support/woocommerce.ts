// A strict stand-in for a WooCommerce site on loopback, written from its REST API's docs and controllers.
import type { IncomingMessage } from 'node:http';
import { test as base, expect } from './mcp.ts';
import { RestShop, type Answer } from './rest-shop.ts';

export const CONSUMER_KEY = 'ck_0123456789abcdef';
export const CONSUMER_SECRET = 'cs_planted9876543210';
/** WordPress is in a folder, and its clock is nine hours ahead of UTC. */
export const FOLDER = '/store';
const OFFSET = 9 * 3600_000;

type Fields = Record<string, unknown>;
type Line = Fields & { id: number; total: number; total_tax: number };
type Order = Fields & { id: number; total: number; created: number; modified: number; line_items: Line[] };
type Booked = { id: number; quantity?: number; refund_total: number; refund_tax?: { refund_total: number }[] };
type Sent = { amount?: string; api_refund?: boolean; line_items?: Booked[]; meta_data?: Fields[]; reason?: string };
type Refund = Fields & { id: number; order: number; amount: number; created: number; sent: Sent };

const [NUMBER, TIME, ANY] = [/^[1-9]\d*$/, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d$/, /./];
const PAGING = { page: NUMBER, per_page: /^([1-9]\d?|100)$/, _fields: /^[\w,]+$/ };
const DATES = { after: TIME, before: TIME, modified_after: TIME, dates_are_gmt: /^(true|false)$/ };
const PARAMETERS: Record<string, Record<string, RegExp>> = {
  orders: { ...PAGING, ...DATES, dp: NUMBER, search: ANY, include: /^[\d,]+$/, product: NUMBER },
  'orders/ID/refunds': { ...PAGING, dp: NUMBER },
  products: { ...PAGING, sku: ANY },
  payment_gateways: { _fields: PAGING._fields },
};
const BODY = { amount: 'string', reason: 'string', api_refund: 'boolean', api_restock: 'boolean' };
const SUMS = /^(amount|total|total_tax|subtotal|shipping_total|shipping_tax|discount_total)$/;

export const wpError = (status: number, code: string, message: string): Answer => [
  status,
  { code, message, data: { status } },
];
export const cannotRefund = (message: string) => wpError(500, 'woocommerce_rest_cannot_create_order_refund', message);

/** A line with one rate of tax. */
export function line(id: number, name: string, quantity: number, subtotal: number, total = subtotal, tax = 0): Line {
  const taxes = tax ? [{ id: 7, total: String(tax) }] : [];
  return { id, name, quantity, subtotal, total, total_tax: tax, taxes, sku: `SKU-${id}`, product_id: id + 500 };
}

export class WooCommerce extends RestShop {
  readonly orders: Order[] = [];
  readonly refunds: Refund[] = [];
  readonly gateways = [
    { id: 'stripe', method_supports: ['products', 'refunds'] },
    { id: 'invoice', method_supports: ['products'] },
  ];
  dropsAuthorization = false;
  /** Laid over each new refund. */
  outcome: Fields = {};

  sell(id: number, total: number, fields: Fields = {}): void {
    const created = Number(fields.created ?? Date.parse('2026-05-01T00:00:00Z') + this.orders.length * 3600_000);
    this.orders.push({
      id,
      number: String(id),
      status: 'processing',
      currency: 'EUR',
      total,
      created,
      modified: created,
      date_paid_gmt: written(created),
      payment_method: 'stripe',
      payment_method_title: 'Card',
      billing: { first_name: 'Some', last_name: 'One', email: '' },
      line_items: [],
      ...fields,
    });
  }

  addRefund(order: Order, sent: Sent, fields: Fields = {}): Refund {
    const [id, amount, created] = [9001 + this.refunds.length, Number(sent.amount ?? 0), Date.now()];
    const refund = { id, order: order.id, amount, created, sent, refunded_payment: sent.api_refund ?? true, ...fields };
    this.refunds.push(refund);
    order.modified = refund.created;
    if (this.#left(order) <= 0) order.status = 'refunded';
    return refund;
  }

  protected answer({ method, headers }: IncomingMessage, url: URL, body: string): Answer {
    const [root, path = ''] = url.pathname.split('/wp-json/wc/v3/');
    const known = PARAMETERS[path.replace(/\d+/, 'ID')];
    if (root !== FOLDER) return [404, '<html><h1>Not Found</h1></html>'];
    if (!known) return this.#malformed(`No route ${path}`);
    const pair = this.dropsAuthorization ? '' : atob(headers.authorization?.replace(/^Basic /, '') ?? '');
    if (!pair.startsWith(`${CONSUMER_KEY}:`))
      return wpError(401, 'woocommerce_rest_cannot_view', 'Sorry, you cannot list resources.');
    if (pair !== `${CONSUMER_KEY}:${CONSUMER_SECRET}`)
      return wpError(401, 'woocommerce_rest_authentication_error', 'Consumer secret is invalid.');
    const query = Object.fromEntries(url.searchParams);
    const wrong = Object.entries(query).find(([name, value]) => !known[name]?.test(value));
    if (wrong) return this.#malformed(`Invalid parameter ${wrong.join('=')}`);
    if (path === 'payment_gateways') return [200, this.gateways];
    if (path === 'orders') return paged(this.#orders(query), query);
    if (path === 'products') {
      const sold = this.orders.flatMap((order) => order.line_items).find(({ sku }) => sku === query.sku);
      return paged(sold ? [{ id: sold.product_id, parent_id: 0 }] : [], query);
    }
    const order = this.orders.find(({ id }) => path === `orders/${id}/refunds`);
    if (!order) return wpError(404, 'woocommerce_rest_invalid_order_id', 'Invalid order ID.');
    if (method === 'GET') return paged(this.#refundsOf(order).map(shownRefund), query);
    if (headers['content-type'] !== 'application/json') return this.#malformed('Not JSON');
    return this.#refund(order, JSON.parse(body) as Sent, query);
  }

  #malformed(message: string): Answer {
    this.violations.push(message);
    return wpError(400, 'rest_invalid_param', message);
  }

  #refundsOf(order: Order): Refund[] {
    return this.refunds.filter((refund) => refund.order === order.id).reverse();
  }

  #left(order: Order): number {
    return Number(
      this.#refundsOf(order)
        .reduce((left, refund) => left - refund.amount, order.total)
        .toFixed(6),
    );
  }

  #orders(query: Record<string, string | undefined>): Fields[] {
    const time = (text?: string) => Date.parse(`${text}Z`) - (query.dates_are_gmt === 'true' ? 0 : OFFSET);
    const [after, before, modified] = [time(query.after), time(query.before), time(query.modified_after)];
    // The search covers the id, the addresses and the items' names: neither SKUs nor a plugin's numbers.
    const words = (order: Order) =>
      [order.id, ...Object.values(order.billing as Fields), ...order.line_items.map(({ name }) => name)].join(' ');
    const fits = (order: Order) =>
      !(order.created <= after || order.created >= before || order.modified <= modified) &&
      (query.include?.split(',').includes(String(order.id)) ?? true) &&
      (!query.product || order.line_items.some((it) => it.product_id === Number(query.product))) &&
      words(order)
        .toLowerCase()
        .includes(query.search?.toLowerCase() ?? '');
    const shown = ({ created, ...order }: Order) => ({
      ...order,
      date_created: written(created + OFFSET),
      date_created_gmt: written(created),
      refunds: this.#refundsOf({ created, ...order }).map(({ id, amount }) => ({ id, reason: '', total: -amount })),
    });
    return this.orders
      .filter(fits)
      .sort((a, b) => b.created - a.created)
      .map(shown);
  }

  #refund(order: Order, sent: Sent, query: Record<string, string | undefined>): Answer {
    const types: Fields = { ...BODY, line_items: 'object', meta_data: 'object' };
    const wrong = Object.entries(sent).find(([name, value]) => typeof value !== types[name]);
    if (wrong) return this.#malformed(`Invalid parameter ${wrong[0]}`);
    const parts = (sent.line_items ?? []).flatMap((booked) => [booked, ...(booked.refund_tax ?? [])]);
    if (parts.reduce((sum, part) => sum + part.refund_total, 0) > Number(sent.amount) + 1e-9)
      return this.#malformed('The lines come to more than the amount');
    if (Number(sent.amount) > this.#left(order)) return cannotRefund('Invalid refund amount.');
    const gateway = this.gateways.find(({ id }) => id === order.payment_method);
    if (sent.api_refund !== false && !gateway?.method_supports.includes('refunds'))
      return cannotRefund('The payment gateway for this order does not support automatic refunds.');
    // The answer is in the context "edit", which has no `refunded_payment`.
    const made = { ...shownRefund(this.addRefund(order, sent, this.outcome)), refunded_payment: undefined };
    return [201, formatted(made, query)];
  }
}

const written = (time: number) => new Date(time).toISOString().slice(0, 19);

function shownRefund({ created, sent, ...refund }: Refund): Fields {
  const line_items = (sent.line_items ?? [])
    .filter(({ quantity }) => quantity)
    .map(({ id, quantity = 0 }) => ({
      quantity: -quantity,
      meta_data: [{ key: '_refunded_item_id', value: `${id}` }],
    }));
  return { date_created_gmt: written(created), reason: sent.reason, meta_data: sent.meta_data, line_items, ...refund };
}

/** Sums are texts, with the two decimals that the site displays unless `dp` asks for others. */
function formatted(thing: unknown, query: Record<string, string | undefined>): unknown {
  const format = (name: string, value: unknown) =>
    SUMS.test(name) && typeof value === 'number' ? value.toFixed(Number(query.dp ?? 2)) : value;
  return JSON.parse(JSON.stringify(thing, format));
}

function paged(all: Fields[], query: Record<string, string | undefined>): Answer {
  const [size, page, fields] = [Number(query.per_page ?? 10), Number(query.page ?? 1), query._fields?.split(',')];
  const chosen = (thing: Fields) => (fields ? Object.fromEntries(fields.map((name) => [name, thing[name]])) : thing);
  const headers = { 'X-WP-Total': all.length, 'X-WP-TotalPages': Math.ceil(all.length / size) };
  return [200, formatted(all.slice((page - 1) * size, page * size).map(chosen), query), headers];
}

export const test = base.extend<{ woo: WooCommerce }>({
  woo: async ({}, use) => {
    const woo = await new WooCommerce().start();
    await use(woo);
    expect(woo.violations).toEqual([]);
  },
});

export { expect };
