import { chmodSync, cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { doctor, saying } from '../support/doctor.ts';
import { SessionBus } from '../support/keyring.ts';
import { test as base, expect, Salver } from '../support/salver.ts';

const test = base.extend<{ bus: SessionBus; second: Salver }>({
  bus: async ({}, use) => {
    const bus = new SessionBus();
    await bus.start();
    await use(bus);
    await bus.dispose();
  },
  second: async ({}, use) => {
    const second = new Salver();
    await use(second);
    await second.dispose();
  },
});

test.skip(process.platform !== 'linux', "Elsewhere there is no keychain but the user's own");

const VALUE = 'correct horse 马';
const USES_MAIL = '[contacts]\npassword = { secret = "mail" }\n';
const UNREACHABLE = { code: 1, stderr: expect.stringContaining('keychain cannot be reached') };

const set = (salver: Salver, name = 'mail', value: string | Buffer = `${VALUE}\n`) =>
  salver.run(['secret', 'set', name], value);
const mailCheck = async (salver: Salver) => (await doctor(salver))['contacts.password'];

function filesWithValue({ home }: Salver): string[] {
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((file) => join(file.parentPath, file.name));
  return paths.filter((path) => readFileSync(path).includes(VALUE)).map((path) => relative(home, path));
}

test('with no keychain a secret goes to an owner-only file, and the user is told', async ({ salver }) => {
  const file = join(salver.home, 'data', 'secrets.json');
  expect(await set(salver, 'mail', 'old')).toMatchObject({ code: 0, stderr: expect.stringContaining(file) });
  chmodSync(file, 0o644);
  const stored = await set(salver, 'mail', `\ufeff${VALUE}\r\n`);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({ mail: { value: VALUE } });
  expect([filesWithValue(salver), statSync(file).mode & 0o777]).toEqual([['data/secrets.json'], 0o600]);
  expect(await salver.json('secret', 'list')).toEqual([{ id: 'mail', store: 'file', setAt: expect.any(Number) }]);
  const checks = await doctor(salver);
  expect(checks.secrets).toMatchObject(saying('warning', 'keychain'));
  expect(JSON.stringify([stored, checks])).not.toContain(VALUE);

  const refusals: [string, string | Buffer, string][] = [
    ['mail', '\n', 'empty'],
    ['mail', Buffer.from([0xff, 0xfe]), 'UTF-8'],
    ['mail', 'x'.repeat(70_000), '64 KiB'],
    ['my mail', 'x', "A secret's name"],
  ];
  for (const [name, value, cause] of refusals) expect((await set(salver, name, value)).stderr).toContain(cause);
  expect((await salver.run(['secret', 'remove', 'mial'])).stderr).toContain('Did you mean mail');
  expect(filesWithValue(salver)).toHaveLength(1);

  await salver.json('secret', 'remove', 'mail');
  expect([filesWithValue(salver), await salver.json('secret', 'list')]).toEqual([[], []]);

  const damaged = `{"mail": "${VALUE}"}`;
  writeFileSync(file, damaged);
  const { stderr } = await set(salver);
  expect([stderr.includes('damaged'), stderr.includes(VALUE)]).toEqual([true, false]);
  expect(readFileSync(file, 'utf8')).toBe(damaged);
});

test('a reference is read from where it points, and from nowhere else', async ({ salver }) => {
  Object.assign(salver.env, { THE_KEY: VALUE, absent: VALUE });
  writeFileSync(join(salver.userHome, 'key'), `${VALUE}\n`);
  writeFileSync(join(salver.home, 'blank'), '\n');
  salver.writeSettings(`[[accounts]]
    stored = { secret = "mail" }
    variable = { env = "THE_KEY" }
    path = { file = "~/key" }
    [bad]
    stored = { secret = "absent" }
    variable = { env = "mail" }
    path = { file = "nowhere" }
    blank = { file = "blank" }`);
  await set(salver);
  expect(await doctor(salver)).toMatchObject({
    'accounts[0].stored': { status: 'passed' },
    'accounts[0].variable': { status: 'passed' },
    'accounts[0].path': { status: 'passed' },
    'bad.stored': saying('failed', 'salver secret set absent'),
    'bad.variable': saying('failed', 'variable mail was not set'),
    'bad.path': saying('failed', join(salver.home, 'nowhere')),
    'bad.blank': saying('failed', 'is empty'),
  });
});

test('secrets move into a keychain, where each home has entries of its own', async ({ bus, salver, second }) => {
  for (const each of [salver, second]) {
    each.env.DBUS_SESSION_BUS_ADDRESS = bus.address;
    each.writeSettings(USES_MAIL);
  }
  expect((await set(salver)).stdout).toContain('owner-only file');
  await bus.startKeyring();
  expect((await doctor(salver)).secrets).toMatchObject(saying('warning', 'There is a keychain now'));
  expect(await set(salver)).toMatchObject({ stdout: expect.stringContaining('system keychain'), stderr: '' });
  expect([bus.entries(), filesWithValue(salver)]).toEqual([1, []]);

  expect(await mailCheck(second)).toMatchObject(saying('failed', 'no secret named mail'));
  await set(second);
  expect(bus.entries()).toBe(2);
  await second.json('secret', 'remove', 'mail');

  cpSync(join(salver.home, 'data', 'secrets.json'), join(second.home, 'data', 'secrets.json'));
  expect(await mailCheck(second), 'a copied home reads it').toMatchObject({ status: 'passed' });
  await second.json('secret', 'remove', 'mail');
  expect([bus.entries(), (await mailCheck(salver))?.status]).toEqual([1, 'passed']);
});

test('a key that is typed again takes the place of its entry in the keychain', async ({ bus, salver }) => {
  await bus.startKeyring();
  salver.env.DBUS_SESSION_BUS_ADDRESS = bus.address;
  await set(salver, 'anthropic');
  for (const key of ['one', 'two', 'three']) {
    await salver.api('PUT', '/connections/model', { baseUrl: 'http://127.0.0.1:1', model: 'mine', key });
    expect([bus.entries(), await salver.api('GET', '/secret-uses')]).toMatchObject([1, [{ problem: null }]]);
  }
  await set(salver, 'anthropic');
  expect(bus.entries()).toBe(1);
  await salver.json('secret', 'remove', 'anthropic');
  expect(bus.entries()).toBe(0);
});

test('a keychain that is unreachable is an error, never a switch to the file', async ({ bus, salver }) => {
  salver.writeSettings(USES_MAIL);
  salver.env.DBUS_SESSION_BUS_ADDRESS = `${bus.address}-dead`;
  expect(await set(salver), 'a dead bus').toMatchObject(UNREACHABLE);
  await salver.json('stop');

  await bus.startKeyring();
  delete salver.env.DBUS_SESSION_BUS_ADDRESS;
  await salver.start();
  salver.env.DBUS_SESSION_BUS_ADDRESS = bus.address;
  expect(await set(salver), 'a host with a stripped environment').toMatchObject(UNREACHABLE);
  await salver.json('stop');

  expect((await set(salver)).code).toBe(0);
  bus.lockKeyring();
  expect(await set(salver, 'other'), 'locked').toMatchObject(UNREACHABLE);
  await bus.stopKeyring();
  expect(await set(salver, 'other'), 'stopped').toMatchObject(UNREACHABLE);
  expect(await salver.run(['secret', 'remove', 'mail'])).toMatchObject(UNREACHABLE);
  expect(await mailCheck(salver)).toMatchObject(saying('failed', 'keychain cannot be reached'));
  expect(filesWithValue(salver)).toEqual([]);

  await bus.startKeyring();
  expect(await mailCheck(salver), 'back, with no restart').toMatchObject({ status: 'passed' });

  salver.writeSettings('[secrets]\nstore = "file"');
  await expect.poll(() => salver.api('GET', '/secret-storage')).toMatchObject({ state: 'file' });
  await set(salver, 'other');
  expect(filesWithValue(salver)).toEqual(['data/secrets.json']);
});
