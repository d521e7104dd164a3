import { once } from 'node:events';
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import type { AppConnected, AppPreview, AppStatus } from '../../ui/src/api/types.ts';
import { Claude, USED_CONFIG } from '../support/claude.ts';
import { built } from '../support/programs.ts';
import { expect, test, type Salver } from '../support/salver.ts';

test.skip(process.platform === 'win32', 'No variable moves the folders in which Windows keeps configs');

const READY_MADE = ['order-admin', 'system', 'http', 'scheduler'];

const connect = (salver: Salver, ...flags: string[]) =>
  salver.json<AppConnected>('connect', 'claude-desktop', ...flags);
const disconnect = (salver: Salver) => salver.json('disconnect', 'claude-desktop');
const status = (salver: Salver) => salver.api<AppStatus>('GET', '/apps/claude-desktop');

test('connecting adds one working entry, twice changes nothing, and disconnecting gives the bytes back', async ({
  salver,
}) => {
  const claude = new Claude(salver).write(USED_CONFIG);

  const preview = await salver.json<AppPreview>('connect', 'claude-desktop', '--dry-run');
  expect(preview.changes).toMatchObject([{ file: claude.file, action: 'add' }]);
  expect(JSON.stringify(preview)).not.toContain('their-key');
  expect([claude.text, fs.readdirSync(salver.home)]).toEqual([USED_CONFIG, ['salver.toml']]);

  const { app, changes, proof } = await connect(salver);
  expect(claude.entry).toEqual(preview.changes[0]?.entry);
  expect(claude.entry).toEqual({
    command: join(salver.home, 'bin', 'salver'),
    args: ['stdio', '--client', 'claude-desktop'],
    env: { SALVER_HOME: salver.home },
  });
  expect(claude.text.replace(/,\n {8}"salver": \{.*?\n {8}\}/s, '')).toBe(USED_CONFIG);
  const backup = changes[0]?.backup ?? '';
  expect([fs.readFileSync(backup, 'utf8'), fs.statSync(backup).mode & 0o777]).toEqual([USED_CONFIG, 0o600]);
  expect(app).toMatchObject({ state: 'connected', client: { servers: READY_MADE, lastSeenAt: null } });

  const traces = () => [fs.statSync(claude.file).mtimeMs, fs.statSync(claude.entry.command).ino];
  const before = [traces(), fs.readdirSync(claude.folder)];
  const again = await salver.run(['connect', 'claude-desktop']);
  expect(again.stdout).toMatch(/Salver is already in .*Now restart Claude Desktop/s);
  expect([traces(), fs.readdirSync(claude.folder)]).toEqual(before);
  expect((await status(salver)).client).toEqual(app.client);

  await salver.json('stop');
  const tools = await claude.toolNames();
  expect(tools).toContain('create_refund_ticket');
  expect(proof).toEqual({ outcome: 'passed', tools: tools.length });
  expect((await status(salver)).client?.lastSeenAt).not.toBeNull();

  expect(await disconnect(salver)).toEqual({ files: [claude.file], revoked: true });
  expect([claude.text, await salver.json('client', 'list')]).toEqual([USED_CONFIG, []]);
  expect(await disconnect(salver)).toEqual({ files: [], revoked: false });
});

test('a config is used however it was saved, through a link, and keeps its mode', async ({ salver }) => {
  const claude = new Claude(salver);
  await connect(salver);
  expect(claude.entry.args).toContain('stdio');
  await disconnect(salver);
  expect(fs.existsSync(claude.folder)).toBe(false);

  const real = join(salver.scratch, 'dotfiles.json');
  fs.renameSync(claude.write('').file, real);
  fs.chmodSync(real, 0o640);
  fs.symlinkSync(real, claude.file);
  for (const saved of ['', '{}', '{"a":[1,2]}', `\ufeff${USED_CONFIG.replaceAll('\n', '\r\n')}`]) {
    claude.write(saved);
    await connect(salver);
    expect(claude.entry.args).toContain('stdio');
    if (saved.includes('\r')) expect(claude.text).not.toMatch(/[^\r]\n/);
    await disconnect(salver);
    expect(claude.text).toBe(saved);
  }
  expect([fs.readlinkSync(claude.file), fs.statSync(real).mode & 0o777]).toEqual([real, 0o640]);
});

test('a config that Claude could not read is refused and left alone', async ({ salver }) => {
  const cases: [string | Buffer, string][] = [
    ['{\n  "mcpServers": {', 'line 2: Unterminated object'],
    ['{\n  "a": 1,\n}', 'line 2: Trailing commas are not allowed'],
    ['{\n  // mine\n}', 'line 2: Comments are not allowed'],
    ['{"mcpServers": []}', 'mcpServers must be an object'],
    [Buffer.from('\ufeff{}', 'utf16le'), 'Save it as UTF-8'],
  ];
  const claude = new Claude(salver);
  for (const [content, cause] of cases) {
    claude.write(content);
    const { code, stderr } = await salver.run(['connect', 'claude-desktop']);
    expect([code, stderr]).toEqual([1, expect.stringContaining(cause)]);
    expect(stderr).toContain(claude.file);
    expect(fs.readFileSync(claude.file)).toEqual(Buffer.from(content));
  }

  claude.write('{}');
  expect((await salver.run(['connect', 'claude-desktop', '--server', 'orders'])).stderr).toContain('order-admin');
  expect((await salver.run(['connect', 'claud-desktop'])).stderr).toContain('Did you mean claude-desktop');
  fs.chmodSync(claude.file, 0o444);
  expect((await salver.run(['connect', 'claude-desktop'])).stderr).toContain('is read-only');
  expect([claude.text, fs.readdirSync(claude.folder).length]).toEqual(['{}', 1]);
  expect(await salver.json('client', 'list')).toEqual([]);
});

test('whatever breaks the entry is named, and connecting repairs it with the same grant', async ({ salver }) => {
  const claude = new Claude(salver).write(USED_CONFIG);
  const { client } = (await connect(salver)).app;
  const edit = (from: string, to: string) => () => claude.write(claude.text.replace(from, to));
  const mishaps: [() => unknown, string][] = [
    [() => claude.write('{"theme": "dark"}'), 'entry is gone'],
    [() => fs.rmSync(join(salver.home, 'bin', 'salver')), 'program that Claude Desktop launches is gone'],
    [edit('"stdio"', '"serve"'), 'has been changed'],
    [edit(`"${salver.home}"`, `"${salver.scratch}"`), 'another Salver home'],
  ];
  for (const [mishap, problem] of mishaps) {
    mishap();
    expect(await status(salver)).toMatchObject({ state: 'needsRepair', problem: expect.stringContaining(problem) });
    expect(await connect(salver)).toMatchObject({ app: { state: 'connected', client }, proof: { outcome: 'passed' } });
  }

  edit('"dark"', '"light"')();
  await disconnect(salver);
  expect(claude.text).toBe('{"theme": "light"}');
});

test('a running Claude is asked to quit, in the config folder that the command sees', async ({ salver }) => {
  test.skip(process.platform !== 'linux');
  await salver.start();
  salver.env.XDG_CONFIG_HOME = join(salver.scratch, 'configs');
  const folder = join(salver.env.XDG_CONFIG_HOME, 'Claude');
  fs.mkdirSync(folder, { recursive: true });
  fs.symlinkSync(`computer-${process.pid}`, join(folder, 'SingletonLock'));

  const { code, stderr } = await salver.run(['connect', 'claude-desktop']);
  expect([code, stderr]).toEqual([0, expect.stringContaining('Quit it first')]);
  expect(await status(salver)).toMatchObject({
    state: 'connected',
    files: [join(folder, 'claude_desktop_config.json')],
  });
});

test('a new server is offered and not granted, and --server sets the grant', async ({ salver }) => {
  const claude = new Claude(salver);
  await connect(salver);
  await salver.json('stop');
  await once(spawn(built('salver-fixture-host'), { env: salver.env }).stdout, 'data');

  expect((await connect(salver)).app).toMatchObject({ offered: ['fixture'], client: { servers: READY_MADE } });
  expect(await claude.toolNames()).not.toContain('test_simple_text');

  const { app } = await connect(salver, '--server', 'fixture');
  expect(app).toMatchObject({ offered: [], client: { servers: ['fixture'] } });
  const tools = await claude.toolNames();
  expect([tools.includes('test_simple_text'), tools.includes('get_order')]).toEqual([true, false]);
});
