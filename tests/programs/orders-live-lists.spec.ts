// Lists from an API that a file describes: paging, filters, and the notes of a list that may be cut short.
import { readFileSync } from 'node:fs';
import { serveSite } from '../support/site.ts';
import { expect, test, type Edit } from '../support/tea-house.ts';

type Found = { items: { orderNo: string }[]; total: number; note?: string };
const numbers = ({ items }: Found) => items.map(({ orderNo }) => orderNo);
const withoutTotal: Edit = (text) => text.replace(/^total = .*/m, '');
const paged = (keys: string, edit: Edit = withoutTotal): Edit => {
  return (text) => edit(text).replace(/^paging = .*/m, `paging = { ${keys} }`);
};

test('a link, a header and the last order each lead to the next page', async ({ connect, tea }) => {
  tea.stock(45);
  const app = await connect();
  const ways = [
    'link = true',
    'cursor = "page", next = { header = "X-Next-Page" }',
    'cursor = "starting_after", next = "last.number"',
  ];
  for (const way of ways) {
    await tea.use(paged(way));
    const found = await app.json<Found>('search_orders', { page: 5 });
    expect([found.total, found.note, numbers(found)]).toEqual([45, undefined, ['T41', 'T42', 'T43', 'T44', 'T45']]);
    const { path } = await app.json<{ path: string }>('export_orders');
    expect(readFileSync(path, 'utf8').trim().split('\n')).toHaveLength(46);
  }
});

test('the first page of a large shop takes few requests, and a search that gives up says so', async ({
  connect,
  tea,
}) => {
  tea.stock(1000);
  const app = await connect();
  await tea.use();
  const counted = await app.json<Found>('search_orders');
  expect([counted.total, counted.note, tea.lists.length]).toEqual([1000, undefined, 1]);

  await tea.use(paged('link = true'));
  expect((await app.json<Found>('search_orders')).note).toContain('at least 80');
  expect(tea.lists).toHaveLength(4);
  const searched = await app.json<Found>('search_orders', { status: 'shipped' });
  expect([searched.total, searched.note]).toEqual([0, expect.stringContaining('first 600 orders were searched')]);
});

test('a list that may be cut short says so', async ({ connect, tea }) => {
  const app = await connect();
  const note = async (edit: Edit) => {
    await tea.use(edit);
    return (await app.json<Found>('search_orders', { status: 'shipped' })).note;
  };
  expect(await note(paged(''))).toBeUndefined();
  tea.stock(20);
  expect(await note(paged(''))).toContain('gave 20 orders and may have more');
  expect(await note(paged('none = true'))).toBeUndefined();
  tea.stock(45);
  expect(await note(paged('', (same) => same))).toContain('says that it has 45 orders, but gave 20');
  expect((await app.error('export_orders')).message).toContain('would lack orders');
  expect(await note(paged('page = "pag"'))).toContain('the same page twice');
  const misspelt = 'cursor = "page", next = { header = "X-Next" }, size = "limit", per_page = 7';
  expect(await note(paged(misspelt))).toContain('gave 7 orders and may have more');

  const elsewhere = await serveSite({});
  for (const address of [`${elsewhere.url}/api/orders`, '/other/orders']) {
    tea.listHeaders = { link: `<${address}>; rel="next"` };
    expect(await note(paged('link = true'))).toContain('leads out of the API');
  }
  expect(elsewhere.requests).toEqual([]);
});

test('text and times find the same orders, whether or not the API filters by them', async ({ connect, tea }) => {
  tea.stock(30);
  tea.change('T9', { lines: [{ id: 1, title: 'Whisk', count: 1 }] });
  const app = await connect();
  const find = async (filter: Record<string, unknown>) => numbers(await app.json<Found>('search_orders', filter));
  const period = { since: '2026-06-01T00:00:00Z', before: '2026-06-01T02:00:00Z' };
  const byNameOnly: Edit = (text) => text.replace(/^text = .*\nsince = .*\nbefore = .*/m, 'customer = "search"');
  for (const [edit, sent] of [[undefined, 'b12@tea.test'] as const, [byNameOnly, null] as const]) {
    await tea.use(edit);
    expect(await find({ query: 'b12@tea.test' })).toEqual(['T12']);
    expect(tea.lists[0]?.get('search')).toBe(sent);
    expect(await find({ query: 'Whisk' })).toEqual(['T9']);
    expect(await find({ query: '#t30' })).toEqual(['T30']);
    expect(await find({ query: 'T30', customer: 'Odd' })).toEqual([]);
    expect(await find(period)).toEqual(['T3', 'T4']);
    expect(await find({ ...period, customer: 'Even' })).toEqual(['T4']);
  }

  const formats = {
    iso: ['2026-05-31T23:59:59Z', '2026-06-01T02:00:01Z'],
    local: ['2026-06-01T07:59:59', '2026-06-01T12:00:01'],
    date: ['2026-05-31', '2026-06-02'],
    seconds: ['1780271999', '1780279201'],
    milliseconds: ['1780271999000', '1780279201000'],
  };
  for (const [format, limits] of Object.entries(formats)) {
    await tea.use((text) => text.replace('since =', `time_format = "${format}"\nsince =`));
    await find(period);
    expect([tea.lists[0]?.get('after'), tea.lists[0]?.get('before')]).toEqual(limits);
  }

  await tea.use(byNameOnly);
  tea.change('T9', { lines: undefined });
  expect((await app.json<Found>('search_orders', { query: 'Whisk' })).note).toContain('without their items');
});
