// A salver.toml or a database that is half saved, emptied or gone loosens nothing.
import { appendFileSync, closeSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AgentPreferences, Preferences, Status } from '../../ui/src/api/types.ts';
import { doctor, saying } from '../support/doctor.ts';
import { moodyServer, section } from '../support/hosted.ts';
import { expect, test, type Connection } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';

const DENY = '[policy]\nlist_refund_tickets = "deny"\n';

const status = (salver: Salver) => salver.api<Status>('GET', '/status');
const problems = async (salver: Salver) => (await status(salver)).problems.join();
const list = async (app: Connection) => (await app.call('list_refund_tickets')).text;

async function restart(salver: Salver): Promise<void> {
  await salver.json('stop');
  await salver.start();
}

test('a file that is saved in two steps lets no denied call through, and loses no half', async ({
  salver,
  connect,
}) => {
  const app = await connect();
  salver.writeSettings(DENY);
  await expect.poll(() => list(app)).toContain('denied_by_policy');

  const file = openSync(salver.settingsFile, 'w');
  writeSync(file, 'port = 0\n');
  const saving = salver.api('PATCH', '/settings', { theme: 'dark' });
  for (const until = Date.now() + 2000; Date.now() < until; await sleep(20))
    expect(await list(app)).toContain('denied_by_policy');
  writeSync(file, DENY);
  closeSync(file);
  await saving;
  expect(readFileSync(salver.settingsFile, 'utf8')).toMatch(/"deny".*"dark"/s);

  await salver.api('PUT', '/tools/list_refund_tickets/policy', { policy: 'allow' });
  await app.json('list_refund_tickets');
});

test('of one hand edit, what is stricter holds at once and the rest when the file has been still', async ({
  salver,
}) => {
  const inForce = async () => ({
    ...(await salver.api<Preferences>('GET', '/settings')),
    budget: (await salver.api<AgentPreferences>('GET', '/agent-settings')).dailyBudgetUsd,
    hosts: await salver.api('GET', '/allowed-hosts'),
    servers: (await salver.api<{ id: string }[]>('GET', '/hosted')).map(({ id }) => id),
  });
  const server = (id: string) => section(id, moodyServer(salver));
  salver.writeSettings(`paused = true\n[http]\nallow = ["a.test", "b.test"]\n${server('old')}`);
  await salver.start();

  const edited = Date.now();
  salver.writeSettings(`[http]\nallow = ["b.test", "c.test"]\n[agents]\ndaily_budget_usd = 1
    [approvals]\ndistrust_minutes = 0\nexpire_hours = 1\n[journal]\nkeep_days = 3\n${server('new')}`);
  const stricter = { budget: '1', expireHours: 1 };
  await expect
    .poll(inForce)
    .toMatchObject({ ...stricter, hosts: ['b.test'], servers: [], paused: true, distrustMinutes: 30, keepDays: 365 });
  await expect.poll(inForce, { intervals: [200] }).toMatchObject({
    ...stricter,
    hosts: ['b.test', 'c.test'],
    servers: ['new'],
    paused: false,
    distrustMinutes: 0,
    keepDays: 3,
  });
  expect(Date.now() - edited).toBeGreaterThanOrEqual(5000);
});

test('a host that starts in the middle of a save does not take the first half', async ({ salver, connect }) => {
  salver.writeSettings(DENY);
  await salver.start();
  await salver.json('stop');
  writeFileSync(salver.settingsFile, 'port = 0\n');
  const starting = salver.start();
  await sleep(1500);
  appendFileSync(salver.settingsFile, DENY);
  await starting;
  expect(await list(await connect())).toContain('denied_by_policy');
});

for (const [word, lose] of [
  ['empty', (file: string) => writeFileSync(file, '')],
  ['missing', (file: string) => rmSync(file)],
] as const) {
  test(`a salver.toml that is ${word} is a broken one, after a restart too`, async ({ salver, connect }) => {
    salver.writeSettings(DENY);
    const app = await connect();
    lose(salver.settingsFile);
    await expect.poll(() => problems(salver)).toContain(`salver.toml is ${word}`);
    await expect(salver.api('PATCH', '/settings', { theme: 'dark' })).rejects.toThrow(word);
    await restart(salver);
    expect(await list(app)).toContain('denied_by_policy');
    expect(await salver.api('GET', '/settings')).toMatchObject({ port: 0 });
    expect((await doctor(salver)).settings).toMatchObject(saying('failed', 'settings.last-good.toml', 'finding'));

    writeFileSync(salver.settingsFile, readFileSync(join(salver.home, 'data', 'settings.last-good.toml')));
    await expect.poll(() => problems(salver)).toBe('');
  });

  test(`a database that is ${word} is refused, until a backup takes its place`, async ({ salver, connect }) => {
    await salver.json('rule', 'add', 'deny', '--tool', 'export_orders');
    await salver.json('backup', 'safe.zip');
    await salver.json('stop');
    lose(join(salver.home, 'data', 'salver.db'));
    const refusal = expect.stringMatching(`salver.db is ${word}.*salver restore FILE`);
    expect(await salver.run(['tools'])).toMatchObject({ code: 1, stderr: refusal });
    expect((await doctor(salver)).database).toMatchObject({ status: 'failed', advice: refusal });

    expect(await salver.json('restore', 'safe.zip')).toMatchObject({
      warnings: [expect.stringContaining('after the backup may be lost')],
    });
    expect((await (await connect()).error('export_orders')).code).toBe('denied_by_policy');
  });
}

test('a pause works while the file is broken, and outlasts a restart and the mending', async ({ salver, connect }) => {
  const app = await connect();
  const pause = (paused: boolean) => salver.api('PATCH', '/settings', { paused });
  salver.writeSettings('[oops');
  await pause(true);
  expect(await list(app)).toContain('"paused"');
  await pause(false);
  await app.json('list_refund_tickets');

  await pause(true);
  await salver.api('PATCH', '/agent-settings', { paused: true });
  await restart(salver);
  expect(await list(app)).toContain('"paused"');
  salver.writeSettings('');
  await expect.poll(() => readFileSync(salver.settingsFile, 'utf8')).toMatch(/paused = true.*paused = true/s);
  expect(await status(salver)).toMatchObject({ paused: true, problems: [] });
  await pause(false);
  await app.json('list_refund_tickets');
  expect(await salver.api('GET', '/agent-settings')).toMatchObject({ paused: true });
});
