// A FastAPI service, called through the OpenAPI document that it generates.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { freePort } from '../support/daemon.ts';
import { filesHolding, hostedServer } from '../support/hosted.ts';
import type { Salver } from '../support/salver.ts';
import { expect, SHOP_KEY, test, type Shop } from '../support/shop.ts';

async function add(salver: Salver, shop: Shop, more = '', document = `${shop.url}/openapi.json`): Promise<void> {
  const headers = 'headers = { Authorization = { secret = "shop", prefix = "Bearer " } }';
  salver.writeSettings(`[servers.shop]\nopenapi = "${document}"\nbase_url = "${shop.url}"\n${headers}\n${more}`);
  await shop.storeKey();
}

test('GET reads, the rest asks with the request as its preview, and the key stays with Salver', async ({
  salver,
  connect,
  shop,
}) => {
  await add(salver, shop);
  const app = await connect();
  expect(await app.json('shop_getOrder', { number: 'SO1000' })).toMatchObject({ status: 200, body: { cents: 39900 } });
  expect(await app.json('shop_listOrders', { q: '张', state: 'paid', size: 1 })).toMatchObject({ body: { total: 75 } });
  expect(await app.json('shop_whoAmI')).toMatchObject({ body: { authorization: 'Bearer [secret]' } });
  expect(await app.json('shop_getLabel', { number: 'SO1000' })).toHaveProperty('exportId');
  expect((await app.error('shop_getOrder', { number: 'SO1' })).code).toBe('not_found');

  const tool = (await app.client.listTools()).tools.find(({ name }) => name === 'shop_createRefund');
  expect(tool?.description).toContain('Pays an order back. Sends POST /v1/orders/{number}/refunds.');
  expect(tool?.inputSchema).toMatchObject({
    required: ['number', 'body'],
    properties: { body: { properties: { cents: { type: 'integer' }, lines: { items: { type: 'object' } } } } },
  });
  expect(JSON.stringify(tool)).not.toMatch(/\$ref|anyOf/);

  const body = { reason: 'Cracked', cents: null };
  const refunding = app.json('shop_createRefund', { number: 'SO1000', body });
  const { id, preview } = await salver.onePending();
  expect(preview.blocks).toMatchObject([
    { label: 'Request', value: `POST ${shop.url}/v1/orders/SO1000/refunds` },
    { label: 'Body', value: JSON.stringify(body, null, 2) },
  ]);
  expect((await shop.steer()).refunds).toEqual([]);
  await salver.json('approvals', 'approve', id);
  expect(await refunding).toMatchObject({ status: 201, body: { id: 're_1' } });
  expect((await shop.steer()).refunds).toMatchObject([body]);

  await shop.storeKey('another-planted-key');
  expect(await app.error('shop_whoAmI')).toMatchObject({
    code: 'not_set_up',
    message: expect.stringContaining('Unknown key [secret]'),
  });
  await shop.storeKey();
  expect(await filesHolding(salver, SHOP_KEY)).toEqual(['data/secrets.json']);
});

test('only the picked operations exist, and no argument reaches another', async ({ salver, connect, shop }) => {
  await add(salver, shop, 'operations = ["getOrder", "get /v1/orders", "listOrder"]');
  const app = await connect({ server: 'shop' });
  expect(await app.toolNames()).toEqual(['shop_listOrders', 'shop_getOrder', 'shop_readResponse']);
  expect((await hostedServer(salver, 'shop'))?.notes).toEqual([expect.stringContaining('Did you mean listOrders')]);

  for (const number of ['SO1000/label', '../whoami', '..', '', 'SO1000%2Flabel', 'SO1000\\label']) {
    expect((await app.error('shop_getOrder', { number })).code, number).toBe('invalid_arguments');
  }
  expect((await app.error('shop_getOrder', { number: 'SO1000?x=#' })).code).toBe('not_found');
  expect((await shop.steer()).requests).toHaveLength(1);
});

test('a long answer is cut and read on, by this server alone', async ({ salver, connect, shop }) => {
  await add(salver, shop);
  const app = await connect();
  type Part = { body: string; captureId: string; nextOffset?: number };
  const { body, captureId, nextOffset } = await app.json<Part>('shop_listOrders', { size: 250 });
  const rest = await app.json<Part>('shop_readResponse', { captureId, offset: nextOffset });
  expect([rest.nextOffset, (JSON.parse(body + rest.body) as { items: unknown[] }).items.length]).toEqual([
    undefined,
    250,
  ]);
  expect((await app.error('Http_readResponse', { captureId })).code).toBe('not_found');
});

test('a change that gets no answer is unknown, and one that was never sent is not', async ({
  salver,
  connect,
  shop,
}) => {
  await add(salver, shop, 'timeout_seconds = 2');
  const app = await connect();
  await app.toolNames();
  // The shop's first refusal is outside text, after which a mere policy would ask.
  await salver.json('rule', 'add', 'allow', '--tool', 'shop_createRefund', '--despite-outside-text');
  const refund = (number: string) => app.error('shop_createRefund', { number, body: { reason: 'Late' } });
  expect(await refund('SO1002')).toMatchObject({
    code: 'conflict',
    message: expect.stringContaining('The order is done'),
  });
  await shop.steer({ delay: 30 });
  expect([(await refund('SO1000')).code, (await shop.steer()).refunds.length]).toEqual(['outcome_unknown', 1]);
  await shop.kill();
  expect((await refund('SO1001')).code).toBe('unavailable');
});

test('a document is read as JSON or YAML however it was saved, and a changed one is held', async ({
  salver,
  connect,
  shop,
}) => {
  const file = join(salver.scratch, 'shop.yaml');
  const yaml = (path: string) => `\ufeffopenapi: 3.0.3\r\npaths:\r\n  ${path}:\r\n    get: {operationId: look}\r\n`;
  writeFileSync(file, yaml('/v1/orders/{number}'));
  await add(salver, shop, '', file);
  const app = await connect();
  expect(await app.json('shop_look', { number: 'SO1001' })).toMatchObject({ body: { state: 'shipped' } });

  writeFileSync(file, yaml('/v1/orders/{number}/label'));
  await salver.json('server', 'restart', 'shop');
  expect((await app.error('shop_look', { number: 'SO1001' })).code).toBe('held');

  const refusals: [string, string][] = [
    ['{"swagger": "2.0"}', 'is Swagger 2'],
    ['<!DOCTYPE html>', 'it is a web page'],
    ['{"openapi": "3.1.0",\n}', 'line 2'],
  ];
  for (const [index, [text, cause]] of refusals.entries()) {
    writeFileSync(file, text);
    const added = await salver.api('POST', `/hosted/bad${index}`, { openapi: file });
    expect(added).toMatchObject({ state: 'failed', problem: expect.stringContaining(cause) });
  }
  expect((await salver.run(['server', 'restart', 'shop'])).stderr).toContain('stay as they were last read');
});

test("a host that only holds the document does not get the API's key", async ({ salver, connect, shop }) => {
  const keys: unknown[] = [];
  const paths = { '/v1/orders/{number}': { get: { operationId: 'look' } } };
  const holder = createServer((request, response) => {
    keys.push(request.headers.authorization);
    response.end(JSON.stringify({ openapi: '3.1.0', servers: [{ url: shop.url }], paths }));
  });
  const port = await freePort();
  await once(holder.listen(port, '127.0.0.1').unref(), 'listening');
  const key = 'headers.Authorization = { secret = "shop", prefix = "Bearer " }';
  salver.writeSettings(`[servers.shop]\nopenapi = "http://127.0.0.1:${port}/openapi.json"\n${key}`);
  await shop.storeKey();
  const app = await connect();
  await expect.poll(() => app.toolNames()).toContain('shop_look');
  expect(await app.json('shop_look', { number: 'SO1001' })).toMatchObject({ status: 200 });
  expect(keys).toEqual([undefined]);
  holder.close();
});
