// A server that is moved behind Salver reaches no more than it did, and its keys leave the settings.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { AppServer, ServersMoved } from '../../ui/src/api/types.ts';
import { Claude } from '../support/claude.ts';
import { filesHolding, filesServer, hostedServer, moodyServer, section, serveKeyedServer } from '../support/hosted.ts';
import { expect, test } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';

test.skip(process.platform !== 'linux', 'The paths here are those of Linux');

const CONFIGS = {
  'claude-desktop': '.config/Claude/claude_desktop_config.json',
  'claude-code': '.claude.json',
  gemini: '.gemini/settings.json',
};
type App = keyof typeof CONFIGS;

function write(salver: Salver, path: string, content: object): void {
  mkdirSync(dirname(join(salver.userHome, path)), { recursive: true });
  writeFileSync(join(salver.userHome, path), JSON.stringify(content));
}

async function connectWith(salver: Salver, app: App, mcpServers: object, more = {}): Promise<void> {
  write(salver, CONFIGS[app], { mcpServers, ...more });
  await salver.json('connect', app);
}

const moveIn = (salver: Salver, app: App) => salver.json<ServersMoved>('server', 'move-in', app);

async function obstacles(salver: Salver, app: App) {
  const servers = await salver.json<AppServer[]>('server', 'move-in', app, '--dry-run');
  return Object.fromEntries(servers.map(({ id, obstacle }) => [id, obstacle]));
}

/** The official filesystem server, with these arguments. */
function files(salver: Salver, ...folders: string[]) {
  const { command, args } = filesServer(salver);
  return { command, args: [args[0] ?? '', ...folders] };
}

const served = async (salver: Salver, id: string) =>
  (await salver.run(['call', `${id}_list_allowed_directories`, '{}'])).stdout;

test("an entry that leans on the app's folder, variables or lists stays, and says why", async ({ salver }) => {
  const { root } = filesServer(salver);
  const staying: [entry: object, reason: string][] = [
    [files(salver, '.'), 'path "."'],
    [files(salver, root, './docs'), 'path "./docs"'],
    [files(salver, 'docs/../..'), 'path "docs/../.."'],
    [{ ...files(salver, '.'), cwd: 'project' }, 'path "project"'],
    [{ command: 'docker', args: ['run', '-v', '.:/work', 'files'] }, 'path "."'],
    [{ command: 'git-server', args: ['--repository=shop'] }, 'path "shop"'],
    [{ command: 'memory', env: { MEMORY_FILE_PATH: 'memory.json' } }, 'path "memory.json"'],
    [{ command: 'sh', args: ['-c', 'files "$PROJECT/"'] }, 'variables'],
    [files(salver, '${workspaceFolder}'), 'variables'],
    [files(salver, '%USERPROFILE%'), 'variables'],
    [{ ...files(salver, root), env: { ONLY: '$PWD' } }, 'variables'],
    [{ ...files(salver, root), includeTools: [] }, 'includeTools'],
  ];
  const fine = { ...files(salver, root, '~/Notes', '--port', '80'), env: { PASSWORD: 'pa$Word' }, disabledTools: [] };
  const entries = staying.map(([entry], at) => [`s${at}`, entry] as const);
  await connectWith(salver, 'claude-desktop', { ...Object.fromEntries(entries), fine });
  expect(Object.values(await obstacles(salver, 'claude-desktop'))).toEqual([
    ...staying.map(([, reason]) => expect.stringContaining(reason)),
    null,
  ]);
});

test("a moved server does not run in the user's home", async ({ salver }) => {
  const { root } = filesServer(salver);
  mkdirSync(join(salver.userHome, 'docs'));
  await connectWith(salver, 'claude-desktop', {
    bare: files(salver, 'docs'),
    placed: { ...files(salver, '.'), cwd: root },
  });
  expect((await moveIn(salver, 'claude-desktop')).moved).toContain('placed');
  expect(await served(salver, 'placed')).toContain(root);
  expect(await served(salver, 'bare')).not.toContain(salver.userHome);
});

test('a server that an earlier release moved is confined, and its key leaves the settings', async ({ salver }) => {
  const moody = moodyServer(salver);
  const keyed = { ...moody, args: [...moody.args, '--api-key=planted-key'] };
  await connectWith(salver, 'claude-desktop', { files: files(salver, salver.userHome), keyed: moody });
  await moveIn(salver, 'claude-desktop');
  await salver.json('stop');
  salver.writeSettings(section('files', files(salver, '.')) + section('keyed', keyed));
  await expect.poll(() => served(salver, 'files')).toContain(join(salver.home, 'servers', 'files'));
  await expect.poll(() => readFileSync(salver.settingsFile, 'utf8')).not.toContain('planted-key');
});

test("a server that keeps to the app's open project stays, and another keeps its timeout", async ({ salver }) => {
  const moody = moodyServer(salver);
  await connectWith(salver, 'gemini', {
    wide: files(salver, salver.userHome),
    slow: { ...moody, timeout: 900_000 },
    usual: moody,
  });
  expect(await moveIn(salver, 'gemini')).toEqual({
    moved: ['slow', 'usual'],
    notes: [expect.stringMatching(/wide stays.*which folders are open.*Add server.*\[servers\.wide]/)],
  });
  const timeout = async (id: string) => (await hostedServer(salver, id))?.settings?.timeout_seconds;
  expect([await timeout('slow'), await timeout('usual')]).toEqual([900, 600]);
  expect(await salver.json('server', 'move-back', 'gemini')).toMatchObject({ notes: [] });
});

test('a server that the app limits outside its entry stays', async ({ salver }) => {
  const entries = Object.fromEntries(['a', 'b', 'c'].map((name) => [name, moodyServer(salver)]));
  await connectWith(salver, 'gemini', entries, { mcp: { excluded: ['a'] }, tools: { exclude: ['b__touch'] } });
  write(salver, '.claude/settings.json', { permissions: { deny: ['mcp__b__touch'] } });
  await connectWith(salver, 'claude-code', entries, { projects: { [salver.scratch]: { disabledMcpServers: ['a'] } } });
  const limited = expect.stringContaining('would not hold behind Salver');
  for (const app of ['gemini', 'claude-code'] as const)
    expect(await obstacles(salver, app)).toEqual({ a: limited, b: limited, c: null });
});

test('keys in arguments leave the settings, reach the server, and are hidden in its echo', async ({ salver }) => {
  const { command, args } = moodyServer(salver);
  const keyed = [
    ...['--api-key=planted-1', '--token', 'planted-2', '-e', 'GITHUB_TOKEN=planted-3'],
    ...['--header', 'Authorization: Bearer planted-4', 'postgres://me:planted-5@db.test/shop'],
    ...['https://mcp.test/sse?key=planted-6&team=a', '--config', '{"apiKey":"planted-7","team":"a"}'],
    ...['sk-planted-8-0123456789abcdef', 'https://mcp.test/s/planted-9-0123456789abcdef/mcp'],
  ];
  const plain = ['--max-tokens', '100', '--no-auth', 'serve', '--key', command];
  await connectWith(salver, 'claude-desktop', { keyed: { command, args: [...args, ...keyed, ...plain] } });
  const connected = new Claude(salver).text;
  expect((await moveIn(salver, 'claude-desktop')).moved).toEqual(['keyed']);

  const { pid, launch } = (await hostedServer(salver, 'keyed')) ?? {};
  expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).toContain([...keyed, ...plain].join('\0'));
  expect(launch).toContain('--api-key=[secret] --token [secret] -e GITHUB_TOKEN=[secret]');
  expect(launch).toContain(plain.join(' '));
  for (const file of [salver.settingsFile, join(salver.home, 'data', 'settings.last-good.toml')])
    expect(readFileSync(file, 'utf8')).not.toContain('planted');
  const echo = [1, 2, 3, 4, 5, 6, 7].map((number) => `planted-${number}`).join(' ');
  expect((await salver.run(['call', 'keyed_look', JSON.stringify({ act: echo })])).stdout).toContain(
    echo.replaceAll(/planted-\d/g, '[secret]'),
  );

  expect(await salver.json('server', 'move-back', 'claude-desktop')).toMatchObject({ notes: [] });
  expect([new Claude(salver).text, await salver.json('secret', 'list')]).toEqual([connected, []]);
});

const KEYED_PATH = '/api/mcp/s/planted-ZDkxYmMtNGE0Yg==/mcp';

test('keys in an address leave the settings, reach the server, and come back as they were', async ({ salver }) => {
  const basic = `Basic ${btoa('me:planted@pass')}`;
  const query = '?api_key=planted-query&sig=planted-Rr81kQ92mB7&tool=a&tool=b&flag';
  const site = await serveKeyedServer(
    ({ url, headers }) => url === KEYED_PATH + query && headers.authorization === basic,
  );
  const url = `${site.replace('//', '//me:planted%40pass@')}${KEYED_PATH}${query}`;
  await connectWith(salver, 'claude-desktop', { zap: { url }, refused: { url: site + KEYED_PATH } });
  const connected = new Claude(salver).text;
  const shown = [await salver.json('server', 'move-in', 'claude-desktop', '--dry-run')];
  const outcome = await moveIn(salver, 'claude-desktop');
  expect(outcome).toEqual({ moved: ['zap'], notes: [expect.stringMatching(/refused stays.*refused its key/)] });

  expect((await hostedServer(salver, 'zap'))?.launch).toBe(`${site}/api/mcp/s/[secret]`);
  const echo = (await salver.run(['call', 'zap_look', '{}'])).stdout;
  expect(echo).toContain('/api/mcp/s/[secret] as me:[secret]');
  shown.push(outcome, await salver.json('server', 'list'), await salver.json('server', 'log', 'zap'));
  expect(JSON.stringify(shown)).not.toContain('planted');
  // The other files that hold them are the copies of the app's config, from which moving back restores it.
  const holders = await filesHolding(salver, 'planted');
  expect(holders.filter((file) => !file.includes('claude'))).toEqual(['data/secrets.json']);

  expect(await salver.json('server', 'move-back', 'claude-desktop')).toMatchObject({ notes: [] });
  expect([new Claude(salver).text, await salver.json('secret', 'list')]).toEqual([connected, []]);
});

test('a key that an earlier release left in an address goes to the secrets, and stays with its host', async ({
  salver,
}) => {
  const strays: unknown[] = [];
  const site = await serveKeyedServer(({ url }) => url === KEYED_PATH);
  const other = await serveKeyedServer(({ url }) => strays.push(url) > 0);
  const settings = () => readFileSync(salver.settingsFile, 'utf8');
  salver.writeSettings(`[servers.zap]\nurl = "${site}${KEYED_PATH}"`);
  await salver.start();
  await expect
    .poll(async () => (await hostedServer(salver, 'zap'))?.settings?.url)
    .toEqual({
      secret: 'zap-url',
      prefix: `${site}/api/mcp/s/`,
    });
  await expect.poll(async () => (await salver.run(['call', 'zap_look', '{}'])).stdout).toContain('/s/[secret]');
  const carried = { url: { secret: 'zap-url', prefix: `${other}/` } };
  await expect(salver.api('PUT', '/hosted/zap', carried)).rejects.toThrow('Type url again');
  expect(await filesHolding(salver, 'planted')).toEqual(['data/secrets.json']);

  salver.writeSettings(settings().replace('port = 0\n', '').replace(site, other));
  const refusal = (await salver.run(['server', 'restart', 'zap'])).stderr;
  expect(refusal).toContain(`not sent to ${other}`);
  expect(refusal).toContain(`all of the address after ${other}/api/mcp/s/, not only the key`);
  expect(strays).toEqual([]);
});
