// Pages as sites really send them.
import { expect, test as base } from '../support/mcp.ts';
import { serveSite, type Page } from '../support/site.ts';

type Read = (html: string | Buffer, type?: string) => Promise<{ body: string; note?: string }>;

const test = base.extend<{ read: Read }>({
  read: async ({ salver, connect }, use) => {
    const pages: Record<string, Page> = {};
    const site = await serveSite(pages);
    salver.writeSettings(`[http]\nallow = ["${site.host}"]\n`);
    const app = await connect();
    await use((html, type = 'text/html') => {
      const path = `/${site.requests.length}`;
      pages[path] = [200, { 'content-type': type }, html];
      return app.json('Http_get', { url: site.url + path });
    });
  },
});

const bytes = (start: string, hex: string) => Buffer.concat([Buffer.from(start), Buffer.from(hex, 'hex')]);

test("a page's own charset is used, unless its header or a byte order mark names one", async ({ read }) => {
  const hours = '967b93fa82cd8cdf8ce3985a8e9e82dc82c589638bc682b582dc82b78142';
  const cases: [Buffer, string, string?][] = [
    [
      bytes('<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS"><p>', hours),
      '本日は午後六時まで営業します。',
    ],
    [bytes(`<!-- <meta charset=koi8-r> ${'.'.repeat(2000)}--><META CHARSET='gb2312'>`, 'd6d0cec4'), '中文'],
    [bytes('<meta charset="windows-1251"/><p>', 'c4e0'), 'Да', 'application/xhtml+xml'],
    [Buffer.from('<meta charset=gbk>Café'), 'Café', 'text/html; charset=utf-8'],
    [Buffer.from('<meta charset=utf-16>Café'), 'Café'],
    [Buffer.from('\uFEFF<meta charset=gbk>Café'), 'Café'],
    [Buffer.from('<meta charset=gbk>Café'), '<meta charset=gbk>Café', 'text/plain'],
  ];
  for (const [html, text, type] of cases) {
    const { body, note } = await read(html, type);
    expect([body.trim(), note]).toEqual([text, undefined]);
  }
  expect((await read(bytes('<p>', hours))).note).toContain('not all valid UTF-8');
});

test('a streamed page reads as it does once it has loaded', async ({ read }) => {
  const pending = (id: string, standIn: string) => `<!--$?--><template id="${id}"></template>${standIn}<!--/$-->`;
  const { body, note } = await read(
    `<!DOCTYPE html><nav>Lamp Works</nav>${pending('B:0', `<!--$--><p>Loading...</p><!--/$--><p>Wait</p>`)}
    <table><tbody>${pending('shopB:a', '<tr><td>Loading</td></tr>')}</tbody></table><footer>Imprint</footer>
    <div hidden id="S:0"><h1>Returns</h1><template id="P:1"></template></div>
    <div hidden id="S:1"><p>You can return a lamp within 45 days.</p></div>
    <table hidden><tbody id="shopS:a"><tr><td>Fee</td><td>5</td></tr></tbody></table>
    <div hidden id="S:2"><p>Unplaced<template id="B:2"></template></p></div><p hidden>Secret</p>
    <script>$RS("S:1","P:1");$RC("B:0","S:0");$RC("shopB:a","shopS:a")</script>`,
  );
  expect([body.split('\n').filter(Boolean), note]).toEqual([
    ['Lamp Works', '# Returns', 'You can return a lamp within 45 days.', 'Fee | 5', 'Imprint'],
    undefined,
  ]);
});

test('an empty shell says that it needs a browser, and a short page does not', async ({ read }) => {
  const head = `<title>Lamps &amp; more</title><meta name="description" content="Return a lamp within 45 days">
    <script defer src="/app.js"></script>`;
  const shells = [
    '<div id="root"></div>',
    '<app-root></app-root>',
    '<nav>Lamp Works</nav><div id="app"> </div>',
    '<noscript>You need to enable JavaScript to run this app.</noscript>',
    '<main><p>Loading…</p></main>',
  ];
  for (const shell of shells)
    expect(await read(head + shell), shell).toMatchObject({
      body: expect.stringMatching(/^Lamps & more\nReturn a lamp within 45 days\n/),
      note: expect.stringContaining('needs a browser'),
    });
  expect((await read('<script src="/app.js"></script>')).note).toContain('needs a browser');
  for (const page of [`${head}<div id="root"><p>Closed today</p></div>`, '<p>Loading bay 4</p>'])
    expect((await read(page)).note, page).toBeUndefined();
});

test('an old price is marked however it is struck through', async ({ read }) => {
  const ways = [
    '<del>30</del>',
    '<s>30</s>',
    '<strike>30</strike>',
    '<span style="text-decoration: line-through">30</span>',
    '<span style="color:red; TEXT-DECORATION-LINE:line-through"><span>3</span><s>0</s></span>',
    '<span class="text-sm line-through">30</span>',
  ];
  const old = '3\u03360\u0336';
  for (const way of ways) expect((await read(`<p>Pot: ${way} 25</p>`)).body, way).toBe(`Pot: ${old} 25\n`);
  const table = '<table><tr style="text-decoration:line-through"> <td>30<td>30<tr><td>25<td>25</table>';
  expect((await read(table)).body).toBe(`${old} | ${old}\n25 | 25\n`);
});
