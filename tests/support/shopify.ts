// A Shopify store on loopback. It validates, prices and runs each request against Shopify's own schema.
import {
  defaultFieldResolver,
  executeSync,
  getDirectiveValues,
  getOperationAST,
  getVariableValues,
  GraphQLError,
  parse,
  validate,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
} from 'graphql';
import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from './daemon.ts';
import { test as base, expect } from './mcp.ts';
import {
  connection,
  Order,
  type OrderSeed,
  type PageArguments,
  type RefundInput,
  type Transaction,
} from './shopify-order.ts';
import { loadSchema, requestedCost, VERSION } from './shopify-schema.ts';
import { parseSearch } from './shopify-search.ts';

export const CLIENT_ID = '0f3c1e5a7b9d4c2e8a6f1b3d5c7e9a0b';
export const CLIENT_SECRET = 'shpss_made+up&for=tests';

type Reply = [status: number, body: unknown, headers?: Record<string, string>];
/** A status, or what else goes wrong with a request. `silence` never answers, and `cut` closes the connection. */
type Mishap = number | 'silence' | 'cut' | 'internal';

const denied = (message: string) => new GraphQLError(message, { extensions: { code: 'ACCESS_DENIED' } });
const failed = (message: string, code: string) => ({ errors: [{ message, extensions: { code } }] });

export class Shopify {
  url = '';
  scopes = ['write_orders', 'read_all_orders'];
  isInstalled = true;
  allowsCustomerData = true;
  /** How many times a connection's nodes are paid for. This is the documented rule, and the dearest. */
  times = (first: number) => first;
  /** The rate limit. It restores fast, so that only a test that empties it waits. */
  readonly bucket = { maximumAvailable: 2000, currentlyAvailable: 2000, restoreRate: 100_000 };
  /** The tokens that are valid, with the scopes that each was issued with. */
  readonly tokens = new Map<string, string[]>();
  tokensIssued = 0;
  timesThrottled = 0;
  /** Each operation that ran. */
  readonly ran: { name?: string; variables: Record<string, unknown> }[] = [];
  /** Requests that Shopify would have found malformed or too dear. */
  readonly complaints: string[] = [];
  /** Decides what goes wrong with an operation before it runs, or after it has. */
  before: (operation?: string) => Mishap | undefined = () => undefined;
  after: (operation?: string) => Mishap | undefined = () => undefined;
  /** What the next refunds meet: a refusal, their transactions' fate, or the loss of their transactions. */
  refunding: { refusal?: string; outcome?: Partial<Transaction>; dropsTransactions?: boolean } = {};
  readonly #orders: Order[] = [];
  readonly #answersByKey = new Map<string, unknown>();
  readonly #loaded = loadSchema();
  #restoredAt = performance.now();

  add(seed: OrderSeed): Order {
    const order = new Order(seed);
    this.#orders.push(order);
    return order;
  }

  /** The next request finds no points left, and they come back at this rate a second. */
  drain(restoreRate: number): void {
    Object.assign(this.bucket, { currentlyAvailable: 0, restoreRate });
    this.#restoredAt = Infinity;
  }

  answer({ method, url, headers }: IncomingMessage, body: string): Reply | 'silence' | 'cut' {
    if (method === 'POST' && url === '/admin/oauth/access_token') return this.#grant(new URLSearchParams(body));
    if (method !== 'POST' || url !== `/admin/api/${VERSION}/graphql.json`) return [404, { errors: 'Not Found' }];
    const scopes = this.tokens.get(String(headers['x-shopify-access-token']));
    if (!scopes)
      return [401, { errors: '[API] Invalid API key or access token (unrecognized login or wrong password)' }];
    if (headers['content-type'] !== 'application/json') return [406, ''];

    const { query, variables } = JSON.parse(body) as { query: string; variables: Record<string, unknown> };
    const [{ schema }, document] = [this.#loaded, parse(query)];
    const operation = getOperationAST(document);
    const root = operation && schema.getRootType(operation.operation);
    const { coerced = {}, errors = [] } = getVariableValues(schema, operation?.variableDefinitions ?? [], variables);
    const faults = [...validate(schema, document), ...errors];
    this.complaints.push(...faults.map((it) => it.message));
    if (!root || faults.length > 0) return [200, { errors: faults }];

    const requestedQueryCost = requestedCost(document, operation.selectionSet, root, coerced, this.times);
    if (!(requestedQueryCost <= 1000)) {
      this.complaints.push(`Query cost is ${requestedQueryCost}`);
      return [200, failed('Query cost exceeds the single query max cost limit (1000).', 'MAX_COST_EXCEEDED')];
    }
    const extensions = { cost: { requestedQueryCost, throttleStatus: this.bucket } };
    if (!this.#spend(requestedQueryCost)) return [200, { ...failed('Throttled', 'THROTTLED'), extensions }];

    const name = operation.name?.value;
    const early = this.before(name);
    if (early) return suffer(early);
    this.ran.push({ name, variables });
    const [rootValue, fieldResolver] = [this.#root(scopes), this.#resolve];
    const result = executeSync({ schema, document, variableValues: variables, rootValue, fieldResolver });
    this.complaints.push(...(result.errors ?? []).filter((it) => !it.extensions.code).map((it) => it.message));
    const late = this.after(name);
    return late ? suffer(late) : [200, { ...result, extensions }];
  }

  #grant(form: URLSearchParams): Reply {
    const refused = (code: string): Reply => [400, `<!DOCTYPE html><title>400 - Oauth error ${code}</title>`];
    if (form.get('grant_type') !== 'client_credentials') return refused('invalid_request');
    if (form.get('client_id') !== CLIENT_ID) return refused('application_cannot_be_found');
    if (form.get('client_secret') !== CLIENT_SECRET) return refused('invalid_request');
    if (!this.isInstalled) return refused('app_not_installed');
    const token = `shpat_${randomUUID()}`;
    this.tokens.set(token, [...this.scopes]);
    this.tokensIssued++;
    return [200, { access_token: token, scope: this.scopes.join(), expires_in: 86_399 }];
  }

  #spend(points: number): boolean {
    const [{ bucket }, now] = [this, performance.now()];
    const restored = (Math.max(0, now - this.#restoredAt) / 1000) * bucket.restoreRate;
    bucket.currentlyAvailable = Math.min(bucket.maximumAvailable, bucket.currentlyAvailable + restored);
    this.#restoredAt = now;
    const hasRoom = points <= bucket.currentlyAvailable;
    if (hasRoom) bucket.currentlyAvailable -= points;
    else this.timesThrottled++;
    return hasRoom;
  }

  readonly #resolve: GraphQLFieldResolver<unknown, unknown> = (source, args, context, info) => {
    if (!this.allowsCustomerData && this.#loaded.protectedFields.has(`${info.parentType.name}.${info.fieldName}`)) {
      throw denied(`This app is not approved to use the ${info.fieldName} field.`);
    }
    return defaultFieldResolver(source, args, context, info);
  };

  #root(scopes: string[]) {
    const visible = () => {
      if (!scopes.some((it) => /^(read|write)_orders$/.test(it))) throw denied('Access denied for orders field.');
      return this.#orders.filter((it) => scopes.includes('read_all_orders') || (it.seed.daysOld ?? 1) <= 60);
    };
    const byId = (id: string) => visible().find((it) => it.id === id);
    return {
      shop: { name: 'Kettle Shop' },
      currentAppInstallation: { accessScopes: scopes.map((handle) => ({ handle })) },
      order: ({ id }: { id: string }) => byId(id)?.view(),
      orders: (args: PageArguments & { query: string; sortKey: string; reverse: boolean }) => {
        const found = visible().filter(parseSearch(args.query));
        if (args.sortKey === 'PROCESSED_AT') found.sort((a, b) => a.processedAt.localeCompare(b.processedAt));
        const { nodes, pageInfo } = connection(args.reverse ? found.reverse() : found, args);
        return { nodes: nodes.map((it) => it.view()), pageInfo };
      },
      refundCreate: ({ input }: { input: RefundInput }, _: unknown, info: GraphQLResolveInfo) => {
        if (!scopes.includes('write_orders')) throw denied('Access denied for refundCreate field.');
        const [directive, node] = [info.schema.getDirective('idempotent'), info.fieldNodes[0]];
        const key = directive && node && getDirectiveValues(directive, node, info.variableValues)?.key;
        if (typeof key !== 'string' || !key.trim()) throw new Error('The @idempotent directive is required.');
        if (!this.#answersByKey.has(key)) this.#answersByKey.set(key, this.#refund(byId(input.orderId), input));
        return this.#answersByKey.get(key);
      },
    };
  }

  #refund(order: Order | undefined, input: RefundInput) {
    if (!order) return { userErrors: [{ message: 'Order does not exist' }] };
    const { refusal, outcome, dropsTransactions } = this.refunding;
    const made = refusal ?? order.refund(dropsTransactions ? { ...input, transactions: [] } : input, outcome);
    return typeof made === 'string'
      ? { userErrors: [{ message: made }] }
      : { refund: order.refundView(made), userErrors: [] };
  }
}

function suffer(mishap: Mishap): Reply | 'silence' | 'cut' {
  if (mishap === 'internal')
    return [200, failed('Internal error. Looks like something went wrong.', 'INTERNAL_SERVER_ERROR')];
  return typeof mishap === 'number' ? [mishap, '<html>Error</html>', { 'retry-after': '0.5' }] : mishap;
}

export const test = base.extend<{ shopify: Shopify }>({
  shopify: async ({}, use) => {
    const shopify = new Shopify();
    const server = createServer((request, response) => {
      void text(request).then((sent) => {
        const reply = shopify.answer(request, sent);
        if (reply === 'cut') response.destroy();
        if (typeof reply === 'string') return;
        const [status, body, headers] = reply;
        response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
      });
    });
    shopify.url = `http://127.0.0.1:${await listen(server)}`;
    await use(shopify);
    server.close().closeAllConnections();
    expect(shopify.complaints).toEqual([]);
  },
});

export { expect };
