// Saving an account is whole or nothing, and a password goes only to the server that it was typed for.
import { appendFileSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { StoredSecret } from '../../ui/src/api/types.ts';
import { moodyServer } from '../support/hosted.ts';
import type { MailAccount } from '../support/mail.ts';
import { repository } from '../support/programs.ts';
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
  contacts: ({ url }, password) => ['PUT', '/connections/contacts', { url, username: 'ann', password }],
  mail: (site, password, isNew) => [
    'PUT',
    '/connections/mail',
    { ...mailForm('work', site, password), replaces: isNew ? undefined : 'work' },
  ],
  tablet: (site, password) => ['PUT', '/connections/remarkable', { host: '127.0.0.1', port: portOf(site), password }],
  model: ({ url }, key) => ['PUT', '/connections/model', { baseUrl: url, model: 'mine', key }],
  server: ({ url }, typed, isNew) => [isNew ? 'POST' : 'PUT', '/hosted/web', { url, headers: { Key: { typed } } }],
};

for (const [kind, form] of Object.entries(FORMS)) {
  test(`a failed save of the ${kind} changes no secret, and one that works keeps the secret's name`, async ({
    salver,
  }) => {
    const [a, b] = [await serveSite({}), await serveSite({})];
    await salver.start();
    await salver.api(...form(a, 'password-for-a', true));
    const [settings, secrets, named] = [readFileSync(salver.settingsFile), stored(salver), await names(salver)];

    appendFileSync(salver.settingsFile, '[oops');
    await expect(salver.api(...form(b, 'password-for-b', false))).rejects.toThrow('salver.toml, line');
    expect(stored(salver)).toBe(secrets);

    writeFileSync(salver.settingsFile, settings);
    await salver.api(...form(b, 'password-for-b', false));
    expect(stored(salver).match(/password-for-./g)).toEqual(['password-for-b']);
    expect(await names(salver)).toEqual(named);
    expect(await salver.api('GET', '/secret-uses')).toMatchObject([{ problem: null }]);
  });
}

const saveModel = (salver: Salver, { url }: Site, key: string) =>
  salver.api('PUT', '/connections/model', { baseUrl: url, model: 'mine', key });

/** The key that the model's server is sent. */
async function keySentTo(salver: Salver, site: Site) {
  await salver.api('POST', '/connections/model/test', { baseUrl: site.url, model: 'mine' }).catch(() => undefined);
  return site.requests.at(-1)?.headers['x-api-key'];
}

test('a key that was typed again can be changed by its name, and one that is shared is left alone', async ({
  salver,
}) => {
  const site = await serveSite({});
  await salver.run(['secret', 'set', 'anthropic'], 'by-name');
  for (const key of ['typed', 'typed-again']) await saveModel(salver, site, key);
  expect(await keySentTo(salver, site)).toBe('typed-again');
  await salver.run(['secret', 'set', 'anthropic'], 'rotated');
  expect(await keySentTo(salver, site)).toBe('rotated');

  await salver.api('POST', '/hosted/other', { ...moodyServer(salver), env: { KEY: { secret: 'anthropic' } } });
  for (const key of ['its-own', 'its-own-again']) await saveModel(salver, site, key);
  expect(JSON.parse(stored(salver))).toMatchObject({ anthropic: { value: 'rotated' } });
  expect([await keySentTo(salver, site), await names(salver)]).toEqual(['its-own-again', ['anthropic', 'anthropic.2']]);
});

test("the model's key goes when its address changes and no key is typed", async ({ salver }) => {
  const [a, b] = [await serveSite({}), await serveSite({})];
  await salver.start();
  await saveModel(salver, a, 'key-for-a');
  await salver.api('PUT', '/connections/model', { baseUrl: a.url, model: 'another' });
  expect(await keySentTo(salver, a)).toBe('key-for-a');
  await salver.api('PUT', '/connections/model', { baseUrl: b.url, model: 'mine' });
  expect(await names(salver)).toEqual([]);
});

for (const [moment, folder, file] of [
  ['before', 'data', 'secrets.next-'],
  ['after', '.', 'salver.toml'],
] as const) {
  test(`a kill just ${moment} the settings are switched leaves each address with its own key`, async ({ salver }) => {
    const [a, b] = [await serveSite({}), await serveSite({})];
    await salver.start();
    await saveModel(salver, a, 'key-for-a');
    const killed = new Promise((resolve) => {
      const watcher = watch(join(salver.home, folder), (_, name) => {
        if (!name?.startsWith(file)) return;
        watcher.close();
        resolve(salver.crash());
      });
    });
    await Promise.all([saveModel(salver, b, 'key-for-b').catch(() => undefined), killed]);

    await salver.start();
    const [site, key] = readFileSync(salver.settingsFile, 'utf8').includes(b.url) ? [b, 'key-for-b'] : [a, 'key-for-a'];
    expect([await keySentTo(salver, site), stored(salver).match(/key-for-./g)]).toEqual([key, [key]]);
    expect(readdirSync(join(salver.home, 'data')).filter((name) => name.startsWith('secrets'))).toEqual([
      'secrets.json',
    ]);
  });
}

test("an earlier release's secrets are all bound at the first start, before any is used", async ({ salver }) => {
  const [a, b] = [await serveSite({}), await serveSite({})];
  const secret = (name: string) => `{ secret = "${name}" }`;
  const settings = ({ url }: Site) => `disabled_servers = ["web"]
    [model]\nbase_url = "${url}"\napi_key = ${secret('anthropic')}
    [contacts]\nurl = "${url}/cards"\nusername = "ann"\npassword = ${secret('shared')}
    [remarkable]\nhost = "127.0.0.1"\nport = ${portOf(a)}\nsync_minutes = 0\npassword = ${secret('tablet')}
    [servers.web]\nurl = "${url}/mcp"\nheaders.Key = ${secret('web')}
    [[mail.accounts]]\nname = "a"\naddress = "a@example.test"\npassword = ${secret('shared')}
    smtp = { host = "localhost", port = ${portOf(a)} }
    [[mail.accounts]]\nname = "b"\naddress = "b@example.test"
    sendgrid = { api_key = ${secret('sendgrid')}, base_url = "${url}" }
    [mail.accounts.oauth]\nclient_id = "c"\nclient_secret = ${secret('client')}\nscope = "mail"
    authorize_url = "${url}/authorize"\ntoken_url = "${url}/token"`;
  const servers = {
    anthropic: [a.url],
    client: [a.url],
    sendgrid: [a.url],
    shared: [a.url, 'localhost'],
    shop: [a.url],
    tablet: ['127.0.0.1'],
    unused: [],
    web: [a.url],
  };
  const record = (name: string) => [name, { setAt: 1, store: 'file', value: `old-${name}` }];
  const shop = readFileSync(join(repository, 'docs', 'examples', 'order-backend.toml'), 'utf8');
  await salver.start();
  await salver.json('stop');
  writeFileSync(
    join(salver.home, 'data', 'secrets.json'),
    JSON.stringify(Object.fromEntries(Object.keys(servers).map(record))),
  );
  writeFileSync(join(salver.home, 'order-backend.toml'), shop.replace('https://shop.example.com', a.url));
  salver.writeSettings(settings(a));
  await salver.start();
  await salver.json('stop');
  const records = Object.entries(JSON.parse(stored(salver)) as Record<string, { servers: string[] }>);
  expect(Object.fromEntries(records.map(([name, { servers }]) => [name, servers]))).toEqual(servers);
  expect(a.requests).toEqual([]);

  salver.writeSettings(settings(b));
  await salver.start();
  expect((await salver.run(['sync', 'contacts'])).stderr).toContain(`not sent to ${b.url}`);
  await keySentTo(salver, b);
  expect(b.requests).toEqual([]);
});

for (const first of ['the secret', 'the setting']) {
  test(`a secret that is stored by name stays with its first address, when ${first} comes first`, async ({
    salver,
  }) => {
    const [a, b] = [await serveSite({}), await serveSite({})];
    const pointAt = async ({ url }: Site) => {
      await salver.json('stop');
      salver.writeSettings(`[model]\nbase_url = "${url}"\napi_key = { secret = "mine" }`);
      await salver.start();
    };
    const steps = [() => salver.run(['secret', 'set', 'mine'], 'key-for-a'), () => pointAt(a)];
    await salver.start();
    for (const step of first === 'the secret' ? steps : steps.reverse()) await step();
    await pointAt(b);
    await expect(salver.api('POST', '/connections/model/test', { baseUrl: b.url, model: 'mine' })).rejects.toThrow(
      'not sent to',
    );
    expect(b.requests).toEqual([]);
    await salver.run(['secret', 'set', 'mine'], 'key-for-b');
    expect(await keySentTo(salver, b)).toBe('key-for-b');
  });
}

test('a secret that is stored just after its address was edited is for the new address', async ({ salver }) => {
  const [a, b] = [await serveSite({}), await serveSite({})];
  await salver.start();
  await saveModel(salver, a, 'key-for-a');
  writeFileSync(salver.settingsFile, readFileSync(salver.settingsFile, 'utf8').replace(a.url, b.url));
  await salver.run(['secret', 'set', 'anthropic'], 'key-for-b');
  expect(await keySentTo(salver, b)).toBe('key-for-b');
});

test('a password does not follow an address that is edited by hand', async ({ salver }) => {
  const [a, b] = [await serveSite({}), await serveSite({})];
  await salver.start();
  await salver.api('PUT', '/connections/contacts', { url: a.url, username: 'ann', password: 'password-for-a' });
  await salver.api('PUT', '/connections/model', { baseUrl: a.url, model: 'mine', key: 'key-for-a' });
  await salver.api('POST', '/hosted/web', { url: a.url, headers: { Key: { typed: 'key-for-a' } } });
  await salver.api('PUT', '/connections/mail', mailForm('work', a, 'password-for-a'));
  const carried = { url: b.url, headers: { Key: { secret: 'web-Key' } } };
  await expect(salver.api('PUT', '/hosted/web', carried)).rejects.toThrow('Type Key again');

  await salver.json('stop');
  const text = readFileSync(salver.settingsFile, 'utf8').replace('port = 0\n', '');
  salver.writeSettings(text.replaceAll(a.url, b.url).replace('host = "127.0.0.1"', 'host = "localhost"'));
  const refusal = `typed for ${a.url}, so it is not sent to ${b.url}`;
  expect((await salver.run(['sync', 'contacts'])).stderr).toContain(refusal);
  expect((await salver.run(['server', 'restart', 'web'])).stderr).toContain(refusal);
  await expect(salver.api('POST', '/connections/model/test', { baseUrl: b.url, model: 'mine' })).rejects.toThrow(
    refusal,
  );
  const [account] = await salver.api<MailAccount[]>('GET', '/connections/mail');
  expect(await salver.api('POST', '/connections/mail/test', account?.form)).toMatchObject([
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
  const connect = (key: string) => salver.api('PUT', '/connections/order-system', { text, keys: { shop: key } });
  await salver.start();
  await connect(SHOP_KEY);
  const secrets = stored(salver);
  await expect(connect('mistyped')).rejects.toThrow('The key was refused');
  expect(stored(salver)).toBe(secrets);
  await connect(SHOP_KEY);
  expect(await salver.json('orders', 'backend')).toEqual({ findings: expect.stringContaining('answers') });
  expect(await names(salver)).toEqual(['shop']);
  await salver.json('orders', 'backend', '--remove');
  expect(await names(salver)).toEqual([]);
});

test('accounts that are added or removed at once are the right ones', async ({ salver }) => {
  const site = await serveSite({});
  const all = [...'abcdef'];
  await salver.start();
  await Promise.all(all.map((name) => salver.api('PUT', '/connections/mail', mailForm(name, site, `for-${name}`))));
  await Promise.all([...'abde'].map((name) => salver.api('DELETE', '/connections/mail', { id: name })));
  const left = await salver.api<MailAccount[]>('GET', '/connections/mail');
  expect(left.map(({ id }) => id).sort()).toEqual(['c', 'f']);
  expect(stored(salver).match(/for-./g)?.sort()).toEqual(['for-c', 'for-f']);
});
