// A vault is shared with editors, sync programs and drives that come and go. None of them may cost a person text.
import { mergeTests } from '@playwright/test';
import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { closeSync, mkdirSync, openSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { ApiError, Run } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { query } from '../support/database.ts';
import { DRIVES, test as withDrives } from '../support/drives.ts';
import type { Connection } from '../support/mcp.ts';
import { repository } from '../support/programs.ts';
import { expect, lastCall, type Vault } from '../support/vault.ts';

const test = mergeTests(withDrives, withAgents);
const APPEND = 'Obsidian_appendToFile';
const PROPERTIES = 'Obsidian_updateFrontmatterProperties';
/** SALVER_APPENDS=200 is the long form. */
const APPENDS = Number(process.env.SALVER_APPENDS ?? 4);

const range = (length: number) => Array.from({ length }, (_, index) => index);

/** An editor saves each of six notes so often, while Salver edits them flat out. Returns how many notes there are. */
async function expectNoSaveLost(vault: Vault, connect: () => Promise<Connection>, saves: number, looks = 0) {
  const base = 'base line\n'.repeat(50);
  const notes = ['in place', 'in pieces', 'by rename'].flatMap((way) =>
    [APPEND, PROPERTIES].map((tool) => ({ way, tool, name: `${tool} ${way}.md`, applied: 0, stale: [] as number[] })),
  );
  vault.write(Object.fromEntries(notes.map(({ name }) => [name, base])));
  const app = await connect();
  const tasks = notes.flatMap(({ way, tool, name }) => [way, tool === APPEND ? 'first' : 'last', vault.path(name)]);
  const script = join(repository, 'tests', 'support', 'editor.js');
  const editor = promisify(execFile)(process.execPath, [script, String(saves), ...tasks], {
    env: { ...process.env, EDITOR_LOOKS: String(looks) },
  });

  const edit = async (note: (typeof notes)[number]) => {
    for (let count = 0; editor.child.exitCode === null; count++) {
      const change = note.tool === APPEND ? { content: `Added ${count};\n` } : { properties: { count } };
      const { isError, text } = await app.call(note.tool, { vaultSubPath: note.name, ...change });
      if (!isError) note.applied++;
      else if ((JSON.parse(text) as ApiError).code === 'stale') note.stale.push(count);
      else throw new Error(text);
    }
  };
  const [{ stdout }] = await Promise.all([editor, ...notes.map(edit)]);

  console.log(notes.map(({ name, applied, stale }) => `${name}: ${applied} applied, ${stale.length} stale`).join('\n'));
  expect(JSON.parse(stdout), 'saves that were missing a moment later').toEqual([]);
  for (const { name, applied, stale } of notes) {
    const text = vault.text(name);
    const added = [...text.matchAll(/^Added (\d+);$/gm)].map(([, count]) => Number(count));
    expect([text.match(/^Saved \d+;$/gm)?.length, text.includes(base)], name).toEqual([saves, true]);
    expect(added, name).toEqual([...new Set(added)].filter((count) => !stale.includes(count)));
    expect(applied + stale.length, name).toBeGreaterThan(10);
  }
  expect(notes.filter(({ tool, applied }) => tool === APPEND && !applied)).toEqual([]);
  return notes.length;
}

test('900 saves of an editor are all kept, while Salver edits the same notes flat out', async ({ vault, connect }) => {
  test.skip(process.platform === 'darwin', 'macOS does not tell that a file is open for writing');
  const count = await expectNoSaveLost(vault, connect, 150);
  expect(readdirSync(vault.root)).toHaveLength(count);
});

for (const drive of DRIVES) {
  test(`on ${drive}, which cannot exchange files, no save is lost either`, async ({ vault, connect, mountDrive }) => {
    mountDrive(drive, vault.root);
    const count = await expectNoSaveLost(vault, connect, 150, 1000);
    const names = () => readdirSync(vault.root).filter((name) => !name.includes('(conflicted copy '));
    await expect.poll(names).toHaveLength(count);
  });

  test(`on ${drive}, a note is created and another moved, and all is undone`, async ({
    vault,
    salver,
    connect,
    mountDrive,
  }) => {
    mountDrive(drive, vault.root);
    vault.write({ 'Ann.md': 'Ann', 'Log.md': '[[Ann]]' });
    const app = await connect();
    await app.json(APPEND, { vaultSubPath: 'New.md', content: 'New' });
    await app.json('Obsidian_moveFile', { vaultSubPath: 'Ann', newVaultSubPath: 'Bo' });
    expect(['New.md', 'Bo.md', 'Log.md'].map((name) => vault.text(name))).toEqual(['New', 'Ann', '[[Bo]]']);
    await salver.json('undo', (await lastCall(salver)).chainId);
    await expect.poll(() => readdirSync(vault.root).sort()).toEqual(['Ann.md', 'Log.md']);
    expect(['Ann.md', 'Log.md'].map((name) => vault.text(name))).toEqual(['Ann', '[[Ann]]']);
  });
}

test('a slow save is waited for, and a note that stays open for writing is left alone', async ({ vault, connect }) => {
  test.skip(process.platform === 'darwin', 'macOS does not tell that a file is open for writing');
  const app = await connect();
  const more = { vaultSubPath: 'Note.md', content: 'More\n' };
  const slow = openSync(vault.path('Note.md'), 'w');
  writeSync(slow, 'First half, ');
  const calls = Promise.all([app.json('Obsidian_readTextFile', { vaultSubPath: 'Note.md' }), app.json(APPEND, more)]);
  await sleep(400);
  writeSync(slow, 'second half\n');
  closeSync(slow);
  expect((await calls)[0].content).toContain('second half');

  const log = openSync(vault.path('Note.md'), 'a');
  expect(await app.error(APPEND, more)).toMatchObject({
    code: 'stale',
    message: expect.stringContaining('is writing'),
  });
  writeSync(log, 'Logged\n');
  closeSync(log);
  expect(vault.text('Note.md')).toBe('First half, second half\nMore\nLogged\n');
});

test('extended attributes outlast an edit, a rewritten link and their undo', async ({ vault, salver, connect }) => {
  test.skip(process.platform !== 'linux', 'Python reaches them on Linux only');
  vault.write({ 'Note.md': '[[Old]]\n', 'Old.md': 'x' });
  const python = (code: string) =>
    execFileSync('python3', ['-c', `import os; ${code}`], { cwd: vault.root, encoding: 'utf8' }).trim();
  python("os.setxattr('Note.md', 'user.xdg.tags', b'red')");
  const app = await connect();
  await app.json(APPEND, { vaultSubPath: 'Note.md', content: 'More' });
  await app.json('Obsidian_moveFile', { vaultSubPath: 'Old.md', newVaultSubPath: 'New.md' });
  await salver.json('undo', (await lastCall(salver)).chainId);
  expect(python("print(os.getxattr('Note.md', 'user.xdg.tags').decode())")).toBe('red');
});

test('a note that cannot be read is named in every answer that may lack it', async ({ vault, connect }) => {
  vault.write({ 'Ann.md': 'x', 'Huge.md': '[[Ann]] kettle' });
  truncateSync(vault.path('Huge.md'), 65 << 20);
  const app = await connect();
  const couldNotRead = { total: 1, paths: ['Huge.md'] };
  const searches = [{ query: 'kettle' }, { query: 'ket+le', regex: true }];
  expect(await app.json('Obsidian_getLinks', { vaultSubPath: 'Ann' })).toMatchObject({ couldNotRead });
  expect(await app.json('Obsidian_findNotesByProperty', { property: 'a' })).toMatchObject({ couldNotRead });
  for (const search of searches) expect(await app.json('Obsidian_searchNotes', search)).toMatchObject({ couldNotRead });
  expect(await app.json('Obsidian_moveFile', { vaultSubPath: 'Ann', newVaultSubPath: 'Bo' })).toMatchObject({
    linksNotUpdated: ['Huge.md is larger than 64 MiB.'],
  });

  truncateSync(vault.path('Huge.md'), 14);
  await expect.poll(() => app.json('Obsidian_searchNotes', { query: 'kettle' })).toMatchObject({ total: 1 });
  expect(await app.json('Obsidian_searchNotes', { query: 'kettle' })).not.toHaveProperty('couldNotRead');
});

test('an empty folder in place of the vault is not taken for it', async ({ salver, agents, connect }) => {
  const { vault } = agents;
  const away = join(salver.scratch, 'away');
  const unmount = () => {
    renameSync(vault.root, away);
    mkdirSync(vault.root);
  };
  const news = async () => (await salver.json<Run>('agent', 'run', 'watcher', '--rehearse')).news;
  vault.write(Object.fromEntries(range(30).map((number) => [`Note ${number}.md`, 'kettle\n'])));
  agents.write('watcher', [APPEND], 'when: {note_changed: "**"}');
  expect(await news()).toEqual([]);
  const app = await connect();
  const more = { vaultSubPath: 'Note 1.md', content: 'More' };

  unmount();
  vault.write({ '.DS_Store': '' });
  const refusal = { code: 'not_set_up', message: expect.stringContaining('an empty folder stands in its place') };
  expect(await app.error('Obsidian_searchNotes', { query: 'kettle' })).toMatchObject(refusal);
  await salver.crash();
  const later = await connect();
  expect(await later.error(APPEND, more)).toMatchObject(refusal);
  expect(await later.error('Git_status')).toMatchObject(refusal);
  expect(readdirSync(vault.root)).toEqual(['.DS_Store']);

  rmSync(vault.root, { recursive: true });
  renameSync(away, vault.root);
  expect(await later.json('Obsidian_searchNotes', { query: 'kettle' })).toMatchObject({ total: 30 });
  expect([await news(), (await agents.runs()).filter(({ cause }) => cause === 'event')]).toEqual([[], []]);

  // An owner who empties the vault itself need do nothing. One who wants the new folder adds it again.
  for (const name of readdirSync(vault.root)) rmSync(vault.path(name));
  expect(await later.json('Obsidian_listFiles')).toMatchObject({ total: 0 });
  unmount();
  expect(await later.error(APPEND, more)).toMatchObject(refusal);
  await salver.api('DELETE', '/connections/vault', { id: vault.root });
  await salver.api('PUT', '/connections/vault', { path: vault.root });
  await later.json(APPEND, more);
});

test(`${APPENDS} appends to a 2 MB note are kept as differences, and undone`, async ({ vault, salver, connect }) => {
  test.setTimeout(120_000 + APPENDS * 5000);
  const words = () => range(8).map(() => randomBytes(5).toString('hex').slice(1));
  const note = range(25_000).reduce((text) => `${text}${words().join(' ')}\n`, '');
  vault.write({ 'Log.md': note });
  const homeSize = () =>
    readdirSync(salver.home, { recursive: true, encoding: 'utf8' })
      .filter((name) => !name.startsWith('cache'))
      .map((name) => statSync(join(salver.home, name), { throwIfNoEntry: false })?.size ?? 0)
      .reduce((sum, size) => sum + size);
  // The database's log has a fixed limit, so what each append adds shows in the database itself.
  const sql = 'SELECT page_count * page_size AS bytes FROM pragma_page_count, pragma_page_size';
  const recordsSize = () => query<{ bytes: number }>(salver, sql)[0]?.bytes ?? NaN;
  const app = await connect();
  const before = { home: homeSize(), records: recordsSize() };
  for (const count of range(APPENDS)) await app.json(APPEND, { vaultSubPath: 'Log.md', content: `Entry ${count}\n` });
  const { chainId } = await lastCall(salver);
  const [home, records] = [homeSize() - before.home, recordsSize() - before.records];
  console.log(`The home grew by ${home} bytes, and the database in it by ${records}.`);
  expect(home).toBeLessThan(5_000_000);
  expect(records).toBeLessThan(50_000 + APPENDS * 10_000);

  vault.write({ 'Log.md': `On top\n${vault.text('Log.md')}Below\n` });
  await salver.json('undo', chainId);
  expect(vault.text('Log.md') === `On top\n${note}Below\n`).toBe(true);
});

test('a long line of links is read, and rewritten by a move', async ({ vault, connect }) => {
  const count = 40_000;
  const line = (name: string) => `[[${name}]] #t [a](${name}.md) `.repeat(count / 2);
  vault.write({ 'ok.md': 'x', 'Line.md': line('ok'), 'Brackets.md': `${'['.repeat(count)}ok]] #u` });
  const app = await connect();
  expect(await app.json('Obsidian_getOutline', { vaultSubPath: 'Brackets' })).toMatchObject({ tags: ['u'] });
  expect(await app.json('Obsidian_getLinks', { vaultSubPath: 'Line' })).toMatchObject({ links: { total: count } });
  const moved = await app.json('Obsidian_moveFile', { vaultSubPath: 'ok', newVaultSubPath: 'fine' });
  expect([moved.linksUpdated, vault.text('Line.md') === line('fine')]).toEqual([count + 1, true]);
});
