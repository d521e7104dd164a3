// Every app's config, narrowed grants, and moving an app's own servers.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { AppConnected, AppStatus, ServersMoved } from '../../ui/src/api/types.ts';
import { Claude } from '../support/claude.ts';
import { doctor } from '../support/doctor.ts';
import { filesServer, hostedServer, moodyServer } from '../support/hosted.ts';
import { connectTo, expect, test } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';

test.skip(process.platform !== 'linux', 'The paths here are those of Linux');

const strict = (key: string) =>
  `{\n  "theme": "dark",\n  "${key}": {\n    "other": {"command": "x"}\n  },\n  "zoom": 1.50\n}\n`;
const commented = (key: string) =>
  `// Mine\n{\n\t"theme": "dark", /* at night */\n\t"${key}": {\n\t\t// "old": {},\n\t\t"other": {"command": "x"}, // 笔记\n\t},\n}`;
const TOML = '# Mine\ntheme = "dark"\n\n[mcp_servers.other] # 笔记\ncommand = \'x\'\n\n[profiles.fast]\nzoom = 1.50\n';

const APPS: [id: string, file: string, text: string][] = [
  ['claude-desktop', '.config/Claude/claude_desktop_config.json', strict('mcpServers')],
  ['claude-code', '.claude.json', strict('mcpServers')],
  ['cursor', '.cursor/mcp.json', commented('mcpServers')],
  ['vscode', '.config/Code/User/mcp.json', commented('servers')],
  ['windsurf', '.codeium/windsurf/mcp_config.json', commented('mcpServers')],
  ['zed', '.config/zed/settings.json', commented('context_servers')],
  ['codex', '.codex/config.toml', TOML],
  ['gemini', '.gemini/settings.json', commented('mcpServers')],
];

function write(file: string, text: string): () => string {
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
  return () => fs.readFileSync(file, 'utf8');
}

const status = (salver: Salver, id: string) => salver.api<AppStatus>('GET', `/apps/${id}`);

for (const [id, path, clean] of APPS) {
  test(`${id} is connected, repaired and disconnected, and keeps every other byte`, async ({ salver }) => {
    const file = join(salver.userHome, path);
    await salver.start();
    expect((await status(salver, id)).state).toBe('notFound');
    for (const text of [clean, `\ufeff${clean.replaceAll('\n', '\r\n')}`]) {
      const read = write(file, text);
      expect(await salver.json('connect', id)).toMatchObject({
        app: { state: 'connected' },
        proof: { outcome: 'passed' },
      });
      if (text.includes('\r')) expect(read()).not.toMatch(/[^\r]\n/);
      await salver.json('disconnect', id);
      expect(read()).toBe(text);

      const { changes } = await salver.json<AppConnected>('connect', id);
      expect(changes[0]?.snippet.includes('"type": "stdio"')).toBe(id === 'claude-code' || id === 'vscode');
      write(file, read().replace('dark', 'light').replace('"--client"', '"--server"'));
      expect((await status(salver, id)).state).toBe('needsRepair');
      expect(await salver.json('connect', id)).toMatchObject({ proof: { outcome: 'passed' } });
      await salver.json('disconnect', id);
      expect(read()).toBe(text.replace('dark', 'light'));
    }
  });
}

test("a project's config is connected apart from the user's, and gets no backup beside it", async ({ salver }) => {
  const [project, own] = [join(salver.scratch, 'shop'), join(salver.userHome, '.cursor', 'mcp.json')];
  const read = write(join(project, '.cursor', 'mcp.json'), commented('mcpServers'));
  expect(await salver.json('connect', 'cursor', '--project', 'shop')).toMatchObject({
    app: { state: 'connected', projects: [project] },
  });
  expect([fs.existsSync(own), fs.readdirSync(join(project, '.cursor'))]).toEqual([false, ['mcp.json']]);

  await salver.json('connect', 'cursor');
  expect(await salver.json('disconnect', 'cursor', '--project', 'shop')).toMatchObject({ revoked: false });
  expect([read(), (await status(salver, 'cursor')).state]).toEqual([commented('mcpServers'), 'connected']);
  await salver.json('connect', 'cursor', '--project', 'shop');
  expect(await salver.json('disconnect', 'cursor')).toMatchObject({ revoked: true });
  expect([read(), fs.existsSync(own)]).toEqual([commented('mcpServers'), false]);
  expect((await salver.run(['connect', 'cursor', '--project', 'none'])).stderr).toContain('There is no folder');
});

test("a client that the owner named after an app is not taken for that app's", async ({ salver }) => {
  await salver.addClient('cursor');
  expect(await status(salver, 'cursor')).toMatchObject({ state: 'notFound', client: null });
  expect((await doctor(salver)).cursor).toBeUndefined();
  expect(await salver.json('disconnect', 'cursor')).toMatchObject({ revoked: false });
});

test('a grant is narrowed to reading, or to single tools', async ({ salver, connect }) => {
  await salver.json('demo');
  const reader = await connect({ client: await salver.addClient('reader', '--read-only'), transport: 'http' });
  const { tools } = await reader.client.listTools();
  expect([tools.length > 20, tools.filter((tool) => !tool.annotations?.readOnlyHint)]).toEqual([true, []]);
  expect((await reader.error('export_orders')).code).toBe('not_granted');

  const claude = new Claude(salver);
  await salver.json('connect', 'claude-desktop', '--tool', 'get_order', '--tool', 'create_refund_ticket');
  expect(await claude.toolNames()).toEqual(['get_order', 'create_refund_ticket', 'Salver_getApprovalStatus']);
  await salver.json('connect', 'claude-desktop', '--read-only');
  await salver.json('connect', 'claude-desktop');
  expect(await claude.toolNames()).toEqual(['get_order']);
  expect((await salver.run(['connect', 'claude-desktop', '--tool', 'get_ordr'])).stderr).toContain(
    'Did you mean get_order',
  );
});

test("an app's servers move behind Salver, and back to the byte", async ({ salver }) => {
  const { command, args } = filesServer(salver);
  const mcpServers = {
    'My Files': { command, args },
    git: { ...moodyServer(salver), env: { TOKEN: 'planted-token', LEVEL: 'debug' } },
    broken: { command: 'no-such-program' },
    hidden: { command, args, disabledTools: ['write_file'] },
    prompted: { command, env: { KEY: '${input:key}' } },
  };
  const original = JSON.stringify({ mcpServers, theme: 'dark' }, null, 3);
  const claude = new Claude(salver).write(original);
  const names = () => Object.keys((JSON.parse(claude.text) as { mcpServers: object }).mcpServers);
  await salver.json('connect', 'claude-desktop');
  const connected = claude.text;

  const { stdout } = await salver.run(['server', 'move-in', 'claude-desktop', '--dry-run']);
  expect(stdout).toMatch(/My Files: .* ".*my files"\n.*hidden stays.*disabledTools.*prompted stays/s);
  expect(await salver.json('server', 'list')).toEqual([]);

  const outcome = await salver.json<ServersMoved>('server', 'move-in', 'claude-desktop');
  expect(outcome).toEqual({ moved: ['My Files', 'git'], notes: [expect.stringContaining('broken stays')] });
  expect(names()).toEqual(['broken', 'hidden', 'prompted', 'salver']);
  expect(fs.readFileSync(join(salver.home, 'salver.toml'), 'utf8')).not.toMatch(/planted-token|broken/);
  const app = await connectTo(claude.entry);
  expect(await app.json('git-2_look', { act: 'env' })).toMatchObject({ env: { TOKEN: '[secret]', LEVEL: 'debug' } });
  expect(await app.toolNames()).toContain('My_Files_write_file');
  await app.close();

  await salver.json('server', 'move-back', 'claude-desktop');
  expect([claude.text, await salver.json('server', 'list'), await salver.json('secret', 'list')]).toEqual([
    connected,
    [],
    [],
  ]);

  await salver.json('server', 'move-in', 'claude-desktop');
  await salver.run(['secret', 'set', 'git-2-TOKEN'], 'rotated-token');
  const { notes } = await salver.json<ServersMoved>('server', 'move-back', 'claude-desktop');
  expect(notes).toEqual([expect.stringContaining('that version stays there, as git-2')]);
  expect(await salver.json('secret', 'list')).toMatchObject([{ id: 'git-2-TOKEN' }]);
  await salver.json('server', 'remove', 'git-2');

  await salver.json('server', 'move-in', 'claude-desktop');
  await salver.addClient('script', '--server', 'git-2');
  claude.write(claude.text.replace('dark', 'light'));
  expect(await salver.json('disconnect', 'claude-desktop')).toMatchObject({ returned: ['My Files', 'git'] });
  expect(JSON.parse(claude.text)).toEqual({ mcpServers, theme: 'light' });
  expect([await hostedServer(salver, 'My_Files'), (await hostedServer(salver, 'git-2'))?.id]).toEqual([
    undefined,
    'git-2',
  ]);
});
