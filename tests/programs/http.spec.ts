// Only loopback servers of the test's own are contacted. Requests for other hosts are never approved.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Approval, CallSummary, Export } from '../../ui/src/api/types.ts';
import { expect, test } from '../support/mcp.ts';
import { addRule } from '../support/rules.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite, type Page } from '../support/site.ts';

const typed = (type: string, body: string | Buffer): Page => [200, { 'content-type': type }, body];
const redirect = (location: string): Page => [302, { location }];

function allow(salver: Salver, ...hosts: string[]): void {
  salver.writeSettings(`[approvals]\nhold_seconds = 0\n[http]\nallow = ${JSON.stringify(hosts)}\n`);
}

test('each kind of body comes back in its own form', async ({ salver, connect }) => {
  const [long, picture] = ['会议🙂'.repeat(9000), Buffer.from([0x89, 0xff, 0x00])];
  const html = `<style>p:nth-child(99999999999999){display:none}</style><script>run()</script><h1>Café</h1><p style="display:none">secret</p><p hidden>secret</p>
    <p>Read <a href="/more">more</a></p>`;
  const site = await serveSite({
    '/page': typed('text/html; charset=ISO-8859-1', Buffer.from(html, 'latin1')),
    '/data': [200, { 'content-type': 'application/json', 'content-encoding': 'gzip' }, gzipSync('{"amount":399.00}')],
    '/table': typed('text/html', '<table><tr><th>Item<th>Price<th>Stock<tr><td>Kettle<td><td>3</table>'),
    '/odd': typed('text/html', `<ol start=9223372036854775807><li>one<li>two</ol>${'<div>'.repeat(30_000)}`),
    '/long': typed('text/plain', long),
    '/logo': typed('image/png', picture),
  });
  allow(salver, site.host);
  const app = await connect();
  const get = (path: string, headers?: object) => app.json('Http_get', { url: site.url + path, headers });

  const page = await get('/page', { 'X-Key': 'k' });
  expect(page).toMatchObject({ status: 200, headers: { 'content-type': 'text/html; charset=ISO-8859-1' } });
  expect(page.body).toMatch(/^# Café\s+Read \[more\]\[1\]\s+\[1\]: \/more\s*$/);
  expect(site.requests[0]?.headers['x-key']).toBe('k');
  expect((await app.call('Http_get', { url: `${site.url}/data` })).text).toContain('"body":{"amount":399.00}');
  expect((await get('/table')).body).toBe('Item | Price | Stock\nKettle |  | 3\n');
  expect((await get('/odd')).body).toContain('two');
  expect(await get('/none')).toMatchObject({ status: 404, body: 'No such page' });

  const { body, captureId, nextOffset } = await get('/long');
  const rest = await app.json('Http_readResponse', { captureId, offset: nextOffset });
  expect([`${String(body)}${String(rest.body)}`, rest.nextOffset]).toEqual([long, undefined]);
  expect((await app.error('Http_readResponse', { captureId: '../../salver.toml' })).code).toBe('not_found');

  const saved = await salver.api<Export>('GET', `/exports/${String((await get('/logo')).exportId)}`);
  expect([saved.name, readFileSync(saved.path)]).toEqual(['logo.png', picture]);
});

test('a private address is reached only by its own entry, on every redirect', async ({ salver, connect }) => {
  const [closed, other] = [await serveSite({}), await serveSite({ '/': typed('text/plain', 'there') })];
  const site = await serveSite({
    '/closed': redirect(closed.url),
    '/other': redirect(other.url),
    '/away': redirect('https://unlisted.invalid/?data'),
    '/file': redirect('file:///notes'),
    '/loop': redirect('/loop'),
    '/bomb': [200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(30 << 20))],
  });
  allow(salver, site.host, other.host);
  const app = await connect();
  const refusal = async (url: string, headers?: object) => (await app.error('Http_get', { url, headers })).message;

  for (const url of [closed.url, closed.url.replace('127.0.0.1', 'localhost'), `${site.url}/closed`]) {
    expect(await refusal(url)).toContain(`add ${closed.host} to the allowed hosts`);
  }
  expect(closed.requests).toEqual([]);
  expect(await app.json('Http_get', { url: `${site.url}/other`, headers: { 'X-Key': 'k' } })).toMatchObject({
    body: 'there',
  });
  expect(other.requests[0]?.headers['x-key']).toBeUndefined();
  expect(await app.json('Http_get', { url: `${site.url}/away` })).toMatchObject({
    status: 302,
    note: expect.stringContaining('not allowed'),
  });
  expect(await refusal(`${site.url}/file`)).toContain('starts with file:');
  expect(await refusal(`${site.url}/loop`)).toContain('more than 5 times');
  expect(await refusal(`${site.url}/bomb`)).toContain('larger than 20 MiB');
  expect(await refusal(site.url, { 'X-Key': 'a\r\nHost: b' })).toContain('header');
});

test('rules hold on every redirect', async ({ salver, connect }) => {
  const target = await serveSite({ '/': typed('text/plain', 'there') });
  const named = target.host.replace('127.0.0.1', 'localhost');
  const site = await serveSite({ '/': redirect('/next'), '/next': redirect(`http://${named}/`) });
  allow(salver, site.host, named);
  const app = await connect();
  const get = { url: site.url };
  const denied = ['deny --host localhost', 'allow --host 127.0.0.1 --calls-per-day 9 --otherwise deny'];
  for (const words of denied) {
    const rule = await addRule(salver, `${words} --tool Http_get`);
    expect(await app.error('Http_get', get)).toMatchObject({
      code: 'denied_by_policy',
      message: expect.stringContaining(`redirects to ${named}`),
    });
    await expect.poll(async () => (await salver.json<CallSummary[]>('log'))[0]?.rule?.id).toBe(rule.id);
    await salver.json('rule', 'remove', rule.id);
  }

  const asking = await addRule(salver, 'ask --tool Http_get --host localhost');
  expect(await app.json('Http_get', get)).toMatchObject({ status: 302, note: expect.stringContaining(named) });
  expect(target.requests).toEqual([]);

  // The owner's approval is of the first host, and lifts no rule about another.
  await salver.json('rule', 'edit', asking.id, '--without', 'host');
  const denying = await addRule(salver, 'deny --tool Http_get --host localhost');
  const approve = async (url: string) =>
    salver.run(['approvals', 'approve', (await app.error('Http_get', { url })).approvalId ?? '']);
  expect((await approve(site.url)).stdout).toContain('does not allow');
  expect(target.requests).toEqual([]);
  await salver.json('rule', 'off', denying.id);
  await approve(`${site.url}/next`);
  expect(target.requests).toHaveLength(1);
});

test('a host that is not allowed asks, and shows what would be sent', async ({ salver, connect }) => {
  allow(salver);
  await (await connect()).error('Http_get', { url: 'https://unlisted.invalid/find?q=%E5%BC%A0%E4%BC%9F' });
  expect(await salver.onePending()).toMatchObject({
    facts: [{ type: 'host', host: 'unlisted.invalid' }],
    preview: { blocks: expect.arrayContaining([{ type: 'text', label: 'Sends', value: 'q = 张伟' }]) },
  });
});

test('approving can allow the host for good', async ({ salver, connect }) => {
  const site = await serveSite({ '/': typed('text/plain', 'hello') });
  // The bare address may be reached, but its name is not allowed yet.
  allow(salver, site.host);
  const [app, url] = [await connect(), site.url.replace('127.0.0.1', 'localhost')];
  const { approvalId = '' } = await app.error('Http_get', { url });
  expect(site.requests).toEqual([]);
  const { output } = await salver.json<Approval>('approvals', 'approve', approvalId, '--always-allow-host');
  expect(JSON.stringify(output)).toContain('hello');
  expect(readFileSync(join(salver.home, 'salver.toml'), 'utf8')).toContain(`"${url.replace('http://', '')}"`);
  expect(await app.json('Http_get', { url: `${url}/next` })).toMatchObject({ status: 404 });
});
