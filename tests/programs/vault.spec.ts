import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Approval, UndoReport } from '../../ui/src/api/types.ts';
import type { Connection } from '../support/mcp.ts';
import { expect, lastCall, test, Vault } from '../support/vault.ts';

interface Read {
  content: string;
  version: string;
  nextStartLine?: number;
}

const read = (app: Connection, vaultSubPath: string, more = {}) =>
  app.json<Read>('Obsidian_readTextFile', { vaultSubPath, ...more });

async function paths(app: Connection, tool: string, args: Record<string, unknown>): Promise<string[]> {
  const { items } = await app.json<{ items: { vaultSubPath: string }[] }>(`Obsidian_${tool}`, args);
  return items.map(({ vaultSubPath }) => vaultSubPath);
}

test('a note is found by any spelling of its name, and a miss suggests the nearest', async ({ vault, connect }) => {
  vault.write({ 'People/Cafe\u0301.md': 'old\n', 'broken.md': '---\na: [\n---\ntext' });
  const app = await connect();
  await app.json('Obsidian_appendToFile', { vaultSubPath: '/people/Café', content: 'Şğı' });
  expect(readdirSync(vault.path('People'))).toEqual(['Cafe\u0301.md']);
  expect((await read(app, 'People\\Café.md')).content).toBe('old\nŞğı');
  expect(await paths(app, 'readTextFile', { vaultSubPath: '' })).toEqual(['People', 'broken.md']);
  expect((await app.error('Obsidian_readTextFile', { vaultSubPath: 'Cafe.md' })).message).toContain('People/Cafe');

  expect((await read(app, 'broken.md')).content).toContain('text');
  expect((await app.error('Obsidian_readFrontmatterProperties', { vaultSubPath: 'broken' })).message).toContain('YAML');
  expect((await app.error('Obsidian_writeTextFile', { vaultSubPath: '10:30', content: '' })).message).toContain('link');
});

test('every edit leaves the other bytes, and the mode, as they were', async ({ vault, connect }) => {
  const note = '\ufeff---\r\nzip: 01234 # why\r\na: 1\r\n---\r\n# A\r\n\r\none\n\r\n## B\r\ntwo';
  vault.write({ 'n.md': note }, 0o640);
  const app = await connect();
  const edit = (tool: string, args: object) => app.json(`Obsidian_${tool}`, { vaultSubPath: 'n.md', ...args });

  await edit('writeTextFile', { content: (await read(app, 'n.md')).content.replaceAll('\r', '') });
  for (let round = 0; round < 3; round++) {
    await edit('editSection', {
      heading: 'A',
      mode: 'replace',
      content: (await read(app, 'n', { heading: 'A' })).content,
    });
  }
  expect(vault.text('n.md')).toBe(note);

  await edit('updateFrontmatterProperties', { properties: { a: 2 } });
  await edit('replaceText', { oldText: 'one', newText: '$1' });
  await edit('editSection', { heading: 'A > B', mode: 'prepend', content: 'x\ny' });
  expect(vault.text('n.md')).toBe(note.replace('a: 1', 'a: 2').replace('one', '$$1').replace('two', 'x\r\ny\r\ntwo'));
  expect(await edit('readFrontmatterProperties', {})).toMatchObject({ properties: { zip: '01234', a: 2 } });
  expect(await edit('getOutline', {})).toMatchObject({ headings: [{ line: 5 }, { heading: 'B', level: 2 }] });
  if (process.platform !== 'win32') expect(statSync(vault.path('n.md')).mode & 0o777).toBe(0o640);
});

test('an overwrite needs the whole, current note to have been read', async ({ vault, salver, connect }) => {
  const long = 'a line of a long note\n'.repeat(2000);
  vault.write({ 'long.md': long, 'n.md': '# A\na\n# B\nb\n' });
  const app = await connect();
  const write = (vaultSubPath: string, more = {}) =>
    ['Obsidian_writeTextFile', { vaultSubPath, content: 'new', ...more }] as const;

  const first = await read(app, 'long.md');
  const { approvalId = '' } = await app.error(...write('long.md', { content: 'cut short', ifVersion: first.version }));
  expect((await salver.json<Approval>('approvals', 'deny', approvalId)).asksBecause).toContain('not read the whole');
  const rest = await read(app, 'long.md', { startLine: first.nextStartLine });
  expect([first.content + rest.content, rest.nextStartLine]).toEqual([long, undefined]);
  await app.json('Obsidian_appendToFile', { vaultSubPath: 'long.md', content: 'its own edit' });
  await app.json(...write('long.md'));
  expect(vault.text('long.md')).toBe('new');

  const { version } = await read(app, 'n.md');
  vault.write({ 'n.md': '# A\na, by hand\n# B\nb\n' });
  const replacing = (heading: string) => ({ vaultSubPath: 'n.md', heading, mode: 'replace', content: 'x' });
  expect((await app.error(...write('n.md'))).code).toBe('stale');
  expect((await (await connect()).error(...write('n.md', { ifVersion: version }))).code).toBe('stale');
  await read(app, 'n.md', { heading: 'B' });
  expect((await app.error('Obsidian_editSection', replacing('A'))).code).toBe('stale');
  await app.json('Obsidian_editSection', replacing('B'));
  expect(vault.text('n.md')).toBe('# A\na, by hand\n# B\nx\n');
  expect((await (await connect()).error(...write('n.md'))).code).toBe('pending_approval');
});

test('twenty appends at once all land', async ({ vault, connect }) => {
  const app = await connect();
  const append = () => app.json('Obsidian_appendToFile', { vaultSubPath: 'new/log.md', content: 'same' });
  await Promise.all(Array.from({ length: 20 }, append));
  expect(vault.text('new/log.md').split('\n')).toHaveLength(20);
});

test("search sees Salver's own edits at once, and follows outside ones", async ({ vault, connect }) => {
  vault.write({
    'People/Zoë.md': '---\nstatus: Lead\nage: 42\nfirm: "[[Firms/Acme|A]]"\ntags: [crm]\n---\n今天的会议记录',
    'Log.md': `${'padding '.repeat(50)}met ZOE\n- [ ] call`,
    '.trash/Zoe.md': 'zoe',
    'a.pdf': '',
  });
  const app = await connect();
  const search = (query: string, more = {}) => paths(app, 'searchNotes', { query, ...more });
  expect(await app.json('Obsidian_searchNotes', { query: 'zoe' })).toMatchObject({
    items: [{ vaultSubPath: 'People/Zoë.md' }, { line: 1, snippet: expect.stringMatching(/^….*met ZOE$/) }],
    total: 2,
  });
  const onlyZoe = [
    search('会议'),
    search('', { tag: '#CRM' }),
    search('zoe', { folder: 'people' }),
    ...[['Status', 'lead'], ['age', 42], ['firm', 'Acme'], ['tags']].map(([property, value]) =>
      paths(app, 'findNotesByProperty', { property, value }),
    ),
    paths(app, 'listFiles', { glob: 'z*.MD', modifiedSince: 1_700_000_000 }),
  ];
  for (const found of onlyZoe) expect(await found).toEqual(['People/Zoë.md']);
  expect(await search('^- \\[ \\]', { regex: true })).toEqual(['Log.md']);
  expect(await paths(app, 'listFiles', {})).toEqual(['Log.md', 'People/Zoë.md', 'a.pdf']);

  await app.json('Obsidian_replaceText', { vaultSubPath: 'Log.md', oldText: 'call', newText: 'quokka' });
  expect([await search('quokka'), await search('call')]).toEqual([['Log.md'], []]);
  vault.write({ 'New/Deep/N.md': 'quokka quokka' });
  rmSync(vault.path('Log.md'));
  await expect.poll(() => search('quokka')).toEqual(['New/Deep/N.md']);
  renameSync(vault.path('New'), vault.path('Old'));
  await expect.poll(() => search('quokka')).toEqual(['Old/Deep/N.md']);
  vault.write({ 'Old/Deep/N.md': 'wombat wombat' });
  await expect.poll(() => search('wombat')).toEqual(['Old/Deep/N.md']);
});

test('a delete asks, names the links that will break, and goes to the trash', async ({ vault, salver, connect }) => {
  vault.write({ 'A.md': 'mine [[Gone]]', 'B.md': 'see [[A]]', '.trash/A.md': 'earlier' });
  const app = await connect();
  expect(await app.json('Obsidian_getLinks', { vaultSubPath: 'A' })).toMatchObject({
    links: { items: [{ link: 'Gone', vaultSubPath: null }] },
    backlinks: { items: [{ vaultSubPath: 'B.md', snippet: 'see [[A]]' }] },
  });
  expect((await app.error('Obsidian_moveFile', { vaultSubPath: 'A.md', newVaultSubPath: 'b.md' })).code).toBe(
    'conflict',
  );

  const { approvalId = '' } = await app.error('Obsidian_deleteFile', { vaultSubPath: 'A.md' });
  const { preview, callId } = await salver.json<Approval>('approvals', 'approve', approvalId);
  expect(preview.blocks).toContainEqual({ type: 'warning', text: 'Links to it will break, in B.md.' });
  expect([existsSync(vault.path('A.md')), vault.text('.trash/A 2.md')]).toEqual([false, 'mine [[Gone]]']);
  await salver.json('undo', callId);
  expect([vault.text('A.md'), readdirSync(vault.path('.trash'))]).toEqual(['mine [[Gone]]', ['A.md']]);
});

test('undo keeps what a person wrote since, and on a conflict changes nothing', async ({ vault, salver, connect }) => {
  vault.write({ 'A.md': 'one\ntwo\n', 'B.md': 'three\n' });
  const app = await connect();
  await app.json('Obsidian_replaceText', { vaultSubPath: 'A.md', oldText: 'two', newText: 'TWO' });
  await app.json('Obsidian_appendToFile', { vaultSubPath: 'B.md', content: 'four\n' });
  const { chainId } = await lastCall(salver);

  vault.write({ 'A.md': 'one\nmy two\n' });
  const refused = await salver.run(['undo', chainId]);
  expect([refused.code, vault.text('B.md')]).toEqual([1, 'three\nfour\n']);
  expect(refused.stdout).toMatch(/Conflict.*A\.md has been edited since.*\+my two/s);

  vault.write({ 'A.md': 'mine\none\nTWO\n' });
  await salver.crash();
  const { steps } = await salver.json<UndoReport>('undo', chainId);
  expect(steps.map(({ tool, state }) => `${tool} ${state}`)).toEqual([
    'Obsidian_appendToFile undone',
    'Obsidian_replaceText undone',
  ]);
  expect([vault.text('A.md'), vault.text('B.md')]).toEqual(['mine\none\ntwo\n', 'three\n']);
  expect(await lastCall(salver)).toMatchObject({ kind: 'undo', status: 'ok' });
});

test('an export goes into the vault and out again, for a caller who may have it', async ({
  vault,
  salver,
  connect,
}) => {
  const picture = Buffer.from([0x89, 0x50, 0xff, 0x00]);
  vault.write({ 'p.png': picture });
  const app = await connect();
  const made = await app.json<{ exportId: string; path: string }>('Obsidian_exportFile', { vaultSubPath: 'p.png' });
  const attaching = { exportId: made.exportId, vaultSubPath: 'Files/' };
  expect(await app.json('Obsidian_attachExport', attaching)).toMatchObject({ embed: '![[Files/p.png]]' });
  expect(readFileSync(vault.path('Files/p.png'))).toEqual(picture);
  expect((await app.error('Obsidian_attachExport', attaching)).code).toBe('conflict');
  await salver.json('undo', (await lastCall(salver)).chainId);
  expect([existsSync(made.path), readdirSync(vault.root)]).toEqual([false, ['p.png']]);

  const { exportId } = await app.json('export_orders');
  const narrow = await connect({ client: await salver.addClient('notes', '--server', 'obsidian') });
  expect((await narrow.error('Obsidian_attachExport', { ...attaching, exportId })).code).toBe('not_found');
});

test('what would give a caller new powers cannot be written, in any letter case', async ({ salver, connect }) => {
  const vault = new Vault(salver, '.').write({ 'n.md': 'x' });
  vault.git('init');
  vault.git('config', 'core.hooksPath', 'tools/hooks');
  const app = await connect();
  const guarded = [
    '.git/config',
    '.GIT/x',
    'tools/Hooks/pre-commit',
    '.Obsidian/app.json',
    'home/salver.toml',
    'HOME/agents/a.md',
  ];
  for (const path of guarded) {
    const writing = await app.error('Obsidian_writeTextFile', { vaultSubPath: path, content: 'x' });
    const moving = await app.error('Obsidian_moveFile', { vaultSubPath: 'n.md', newVaultSubPath: path });
    expect([writing.code, moving.code], path).toEqual(['denied_by_policy', 'denied_by_policy']);
  }
  expect((await app.error('Obsidian_readTextFile', { vaultSubPath: 'home/run/host.json' })).code).toBe(
    'denied_by_policy',
  );
  expect((await app.call('Git_diff')).text).not.toContain('ownerToken');
  expect((await app.error('Obsidian_listFiles', { vaultRootPath: salver.userHome })).message).toContain(
    'must be one of',
  );
});

test('the demo adds a vault under git, and removing it loses no edit', async ({ salver, connect }) => {
  const folder = join(salver.home, 'sample-vault');
  const app = await connect();
  expect(await app.toolNames()).not.toContain('Git_log');
  await salver.json('demo');
  await salver.json('demo', '--remove');
  expect(existsSync(folder)).toBe(false);

  await salver.json('demo');
  expect(await paths(app, 'findNotesByProperty', { property: 'status', value: 'waiting' })).toEqual([
    'Customers/张伟.md',
  ]);
  await app.json('Obsidian_appendToFile', { vaultSubPath: 'Start here', content: 'Mine' });
  await app.json('Git_commit', { message: 'Add a line', paths: ['.'] });
  expect(await app.json('Git_log')).toMatchObject({ total: 2 });
  await salver.json('demo', '--remove');
  expect(readFileSync(join(folder, 'Start here.md'), 'utf8')).toContain('Mine');
  expect(await app.toolNames()).not.toContain('Git_log');
});
