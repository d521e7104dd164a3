// Importing 1,000,000 orders, and searching them through the official client over stdio.
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '../tests/support/mcp.ts';
import type { Salver } from '../tests/support/salver.ts';
import { compare, figure, scaled, timed, timedAnswer } from './measure.ts';
import { residentMiB } from './processes.ts';

const ORDERS = scaled(1_000_000);
const [TARGET_MS, TARGET_MIB] = [20, 300];
/** With their details, more than these would pass the largest file that can be imported. */
const WHOLE_ORDERS_PER_FILE = 250_000;
const NAMES = ['Ann Smith', 'Bo Jones', '张伟', 'Zoë Müller', 'Cy Brown', 'Di Evans', 'Ed Khan'];
const PRODUCTS = ['Kettle', 'Mug', 'Teapot', 'Chair', 'Cushion', 'Towel', 'Lamp', 'Rug', 'Vase', 'Clock'];
const [FIRST, APART] = [Date.UTC(2024, 0, 1), 60_000];

const placed = (order: number) => new Date(FIRST + order * APART).toISOString().slice(0, 16);
const digits = (order: number) => String(order).padStart(7, '0');
const isSmith = (order: number) => order % NAMES.length === 0;
const isShipped = (order: number) => order % 4 === 0;

const HEADER = 'Order No,Customer,Status,Amount,Date';
function row(order: number): string {
  const status = isShipped(order) ? 'SHIPPED' : 'PAID';
  return [`N${digits(order)}`, NAMES[order % NAMES.length], status, '19.90', placed(order)].join();
}

const WHOLE_HEADER = `${HEADER},Email,Phone,Address,Product,SKU,Quantity`;
function wholeRow(order: number): string {
  const [product, address] = [order % PRODUCTS.length, `${order % 200} High St Leeds LS${order % 29} ${order % 9}AB`];
  const contact = [`buyer${order}@example.com`, `+44 770 ${digits(order)}`, address];
  return [row(order), ...contact, PRODUCTS[product], `SKU-${product}`, 1].join();
}

async function importOrders(salver: Salver, header: string, line: typeof row, first: number, count: number) {
  const file = join(salver.scratch, 'orders.csv');
  writeFileSync(file, [header, ...Array.from({ length: count }, (_, index) => line(first + index))].join('\n'));
  const ms = await timed(async () =>
    expect(await salver.json('orders', 'import', file)).toMatchObject({ added: count }),
  );
  const peak = residentMiB(salver.address.pid, 'VmHWM');
  console.log(`${count} orders, ${figure(statSync(file).size / 1e6)} MB: imported in ${figure(ms / 1000)} s`);
  console.log(`  the host peaked at ${figure(peak)} MiB: the target of ${TARGET_MIB} is ${verdict(peak < TARGET_MIB)}`);
}

const verdict = (isMet: boolean) => (isMet ? 'met' : 'MISSED');

test('orders, imported from one file', { tag: '@long' }, async ({ salver }) => {
  await salver.start();
  await importOrders(salver, HEADER, row, 0, ORDERS);
});

test('orders, searched with their details', { tag: '@long' }, async ({ salver, connect }) => {
  await salver.start();
  for (let first = 0; first < ORDERS; first += WHOLE_ORDERS_PER_FILE) {
    await importOrders(salver, WHOLE_HEADER, wholeRow, first, Math.min(WHOLE_ORDERS_PER_FILE, ORDERS - first));
  }

  let app = await connect();
  const ask = (args: Record<string, unknown>, matches: (order: number) => boolean) => {
    const all = Array.from({ length: ORDERS }, (_, order) => order).filter(matches);
    const expected = { total: all.length, newest: `N${digits(all.at(-1) ?? NaN)}` };
    const check = (answer: unknown) => {
      const { total, items } = answer as { total: number; items: { orderNo: string }[] };
      expect({ total, newest: items[0]?.orderNo }).toEqual(expected);
    };
    return async () => {
      await sleep(50);
      return timedAnswer(() => app.call('search_orders', args), check);
    };
  };
  const one = Math.floor(ORDERS / 3);
  const isTheOne = (order: number) => order === one;
  const byMail = ask({ query: `buyer${one}@example.com` }, isTheOne);
  const first = await byMail();
  await app.close();
  await salver.run(['stop']);
  await salver.start();
  app = await connect();
  const firstAfterStart = await byMail();
  console.log(
    `The first search took ${figure(first)} ms after the import, and ${figure(firstAfterStart)} after a start`,
  );

  const medians = await compare(
    {
      'a mail address': byMail,
      'a number': ask({ query: `#N${digits(one)}` }, isTheOne),
      'a phone number': ask({ query: `0770 ${digits(one)}` }, isTheOne),
      'a name and a product': ask(
        { query: 'smith kettle' },
        (order) => isSmith(order) && order % PRODUCTS.length === 0,
      ),
      'a customer and a status': ask({ customer: 'smith', status: 'SHIPPED' }, (it) => isSmith(it) && isShipped(it)),
      'a word that every order has': ask({ query: 'example' }, () => true),
      'three words that every order has': ask({ query: 'leeds example sku' }, () => true),
      'a part of every mail address': ask({ query: 'buyer' }, () => true),
      'one letter': ask({ query: 'e' }, () => true),
      'a status': ask({ status: 'PAID' }, (order) => !isShipped(order)),
      'a period': ask({ since: placed(one) }, (order) => order >= one),
      'no filter': ask({}, () => true),
    },
    { rounds: 31, unit: 'ms' },
  );
  const slowest = Math.max(first, firstAfterStart, ...Object.values(medians));
  console.log(`  the target of ${TARGET_MS} ms is ${verdict(slowest <= TARGET_MS)}`);
  const index = statSync(join(salver.home, 'cache', 'orders.index')).size / 1e6;
  console.log(`The host then holds ${figure(residentMiB(salver.address.pid))} MiB. The index is ${figure(index)} MB`);

  for (const groupBy of ['month', 'product', 'customer']) {
    let summary: unknown;
    const ms = await timed(async () => (summary = await app.json('summarize_orders', { groupBy })));
    expect(summary).toMatchObject({ currencies: [{ sales: { count: ORDERS } }] });
    console.log(`Adding all of them up by ${groupBy} took ${figure(ms / 1000)} s`);
  }
  await importOrders(salver, WHOLE_HEADER, wholeRow, ORDERS, 10);
});
