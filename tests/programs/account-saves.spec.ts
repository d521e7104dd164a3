// Saving an account is whole or nothing, and a password goes only to the server that it was typed for.
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MailAccount, StoredSecret } from '../../ui/src/api/types.ts';
import { moodyServer } from '../support/hosted.ts';
import type { Salver } from '../support/salver.ts';
import { expect, SHOP_KEY, test } from '../support/shop.ts';
import { serveSite, type Site } from '../support/site.ts';

const stored = (salver: Salver) => readFileSync(join(salver.home, 'data', 'secrets.json'), 'utf8');
const names = async (salver: Salver) => (await salver.api<StoredSecret[]>('GET', '/secrets')).map(({ id }) => id);
const portOf = (site: Site) => Number(new URL(site.url).port);

function mailForm(name: string, site: Site, password?: string) {
  const smtp = { host: '127.0.0.1', port: portOf(site), security: 'none' };
  return { password, fields: { name, address: `${name}@example.test`, smtp, usesSendgrid: false } };
}

type Request = [method: string, path: string, body: object];

/** The request that saves each kind, and `isNew` for the first time. */
const FORMS: Record<string, (site: Site, password: string, isNew: boolean) => Request> = {
  contacts: ({ url }, password) => ['PUT', '/contacts', { url, username: 'ann', password }],
  mail: (site, password, isNew) => [
    'POST',
    '/mail/accounts',
    { ...mailForm('work', site, password), replaces: isNew ? undefined : 'work' },
  ],
  tablet: (site, password) => ['PUT', '/remarkable', { host: '127.0.0.1', port: portOf(site), password }],
  model: ({ url }, key) => ['PUT', '/model', { baseUrl: url, model: 'mine', key }],
  server: ({ url }, typed, isNew) => [isNew ? 'POST' : 'PUT', '/hosted/web', { url, headers: { Key: { typed } } }],
};

for (const [kind, form] of Object.entries(FORMS)) {
  test(`a failed save of the ${kind} changes no secret, and one that works leaves only the new one`, async ({
    salver,
  }) => {
    const [a, b] = [await serveSite({}), await serveSite({})];
    await salver.start();
    await salver.api(...form(a, 'password-for-a', true));
    const [settings, secrets] = [readFileSync(salver.settingsFile), stored(salver)];

    appendFileSync(salver.settingsFile, '[oops');
    await expect(salver.api(...form(b, 'password-for-b', false))).rejects.toThrow('salver.toml, line');
    expect(stored(salver)).toBe(secrets);

    writeFileSync(salver.settingsFile, settings);
    await salver.api(...form(b, 'password-for-b', false));
    expect(stored(salver).match(/password-for-./g)).toEqual(['password-for-b']);
    expect(await salver.api('GET', '/secret-uses')).toMatchObject([{ problem: null }]);
  });
}

test('a password does not follow an address that is edited by hand', async ({ salver }) => {
  const [a, b] = [await serveSite({}), await serveSite({})];
  await salver.start();
  await salver.api('PUT', '/contacts', { url: a.url, username: 'ann', password: 'password-for-a' });
  await salver.api('PUT', '/model', { baseUrl: a.url, model: 'mine', key: 'key-for-a' });
  await salver.api('POST', '/hosted/web', { url: a.url, headers: { Key: { typed: 'key-for-a' } } });
  await salver.api('POST', '/mail/accounts', mailForm('work', a, 'password-for-a'));
  const carried = { url: b.url, headers: { Key: { secret: 'web-Key' } } };
  await expect(salver.api('PUT', '/hosted/web', carried)).rejects.toThrow('Type Key again');

  await salver.json('stop');
  const text = readFileSync(salver.settingsFile, 'utf8').replace('port = 0\n', '');
  salver.writeSettings(text.replaceAll(a.url, b.url).replace('host = "127.0.0.1"', 'host = "localhost"'));
  const refusal = `typed for ${a.url}, so it is not sent to ${b.url}`;
  expect((await salver.run(['sync', 'contacts'])).stderr).toContain(refusal);
  expect((await salver.run(['server', 'restart', 'web'])).stderr).toContain(refusal);
  await expect(salver.api('POST', '/model/test', { baseUrl: b.url, model: 'mine' })).rejects.toThrow(refusal);
  const [account] = await salver.api<MailAccount[]>('GET', '/mail/accounts');
  expect(await salver.api('POST', '/mail/test', { replaces: 'work', fields: account?.fields })).toMatchObject([
    { message: expect.stringContaining('not sent to localhost') },
  ]);
  expect(b.requests).toEqual([]);

  await salver.run(['secret', 'set', 'web-Key'], 'key-for-b');
  await salver.run(['server', 'restart', 'web']);
  expect(b.requests[0]?.headers.key).toBe('key-for-b');
});

test("a server neither replaces nor removes the owner's secret of the same name", async ({ salver }) => {
  await salver.run(['secret', 'set', 'shop-TOKEN'], 'the-owners');
  const env = { TOKEN: { typed: 'the-servers' }, OTHER: { secret: 'shop-TOKEN' } };
  await salver.api('POST', '/hosted/shop', { ...moodyServer(salver), env });
  expect(stored(salver).match(/the-\w+/g)).toEqual(['the-owners', 'the-servers']);
  await salver.json('server', 'remove', 'shop');
  expect(stored(salver).match(/the-\w+/g)).toEqual(['the-owners']);
});

test('an order system keeps its key when another is refused', async ({ salver, shop }) => {
  const text = readFileSync(shop.description(), 'utf8');
  const connect = (key: string) => salver.api('PUT', '/order-backend', { text, keys: { shop: key } });
  await salver.start();
  await connect(SHOP_KEY);
  const secrets = stored(salver);
  await expect(connect('mistyped')).rejects.toThrow('The key was refused');
  expect(stored(salver)).toBe(secrets);
  await connect(SHOP_KEY);
  expect(await salver.api('POST', '/order-backend/test')).toContain('answers');
  expect(await names(salver)).toHaveLength(1);
});

test('accounts that are added or removed at once are the right ones', async ({ salver }) => {
  const site = await serveSite({});
  const all = [...'abcdef'];
  await salver.start();
  await Promise.all(all.map((name) => salver.api('POST', '/mail/accounts', mailForm(name, site, `for-${name}`))));
  await Promise.all([...'abde'].map((name) => salver.api('DELETE', `/mail/accounts/${name}`)));
  const left = await salver.api<MailAccount[]>('GET', '/mail/accounts');
  expect(left.map(({ id }) => id).sort()).toEqual(['c', 'f']);
  expect(stored(salver).match(/for-./g)?.sort()).toEqual(['for-c', 'for-f']);
});
