// Searching a vault: what is found, how it is shown, and the index that outlasts a stop.
import { mergeTests } from '@playwright/test';
import { createHash } from 'node:crypto';
import {
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { query } from '../support/database.ts';
import type { Connection } from '../support/mcp.ts';
import { call, say } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';
import { expect, test as withVault } from '../support/vault.ts';

const test = mergeTests(withVault, withAgents);
const SEARCH = 'Obsidian_searchNotes';

interface Answer {
  items: { vaultSubPath: string }[];
}

async function paths(app: Connection, query: string, more = {}): Promise<string[]> {
  return (await app.json<Answer>(SEARCH, { query, ...more })).items.map(({ vaultSubPath }) => vaultSubPath);
}

function savedFiles(salver: Salver): string[] {
  const folder = join(salver.home, 'cache', 'vault-index');
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names.map((name) => join(folder, name)).filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

test('endings and typos are forgiven, and notes that lack a word come last', async ({ vault, connect }) => {
  vault.write({
    'Acme.md': '# Acme\n\n## Calls\n\nThe retainer is too expensive.\n\n## Terms\nOne retainer a month.\n',
    'Retainers.md': 'Our usual terms.',
    'Other.md': 'The kettle is here.',
  });
  const app = await connect();
  const items = [
    { vaultSubPath: 'Acme.md', line: 5, heading: 'Calls', snippet: 'The retainer is too expensive.', matches: 3 },
    { vaultSubPath: 'Retainers.md', snippet: 'Our usual terms.', matches: 0, missingWords: ['expensive'] },
  ];
  const answer = { items, page: 1, size: 10, total: 2, withAllWords: 1 };
  for (const query of ['retainers expensive', 'Is the retainer expensive?'])
    expect(await app.json(SEARCH, { query })).toEqual(answer);
  expect(await app.json(SEARCH, { query: 'retianer expensive' })).toEqual({
    ...answer,
    searchedInstead: { retianer: ['retainer'] },
  });
  expect(await paths(app, 'retainer')).toEqual(['Retainers.md', 'Acme.md']);
  expect(await paths(app, 'terms "too expensive"')).toEqual(['Acme.md']);
});

for (const [kind, save] of Object.entries({
  plain: (text: string) => text,
  'BOM and CRLF': (text: string) => `\ufeff${text.replaceAll('\n', '\r\n')}`,
}))
  test(`a pattern shows the lines that match, in a note saved as ${kind}`, async ({ vault, connect }) => {
    const long = `${'Ask Ann about the long overdue invoice '.repeat(4)}by Friday`;
    vault.write({
      'Tasks.md': save(`- [ ] First\n# Week\n\n\n- [ ] ${long}\n- [x] Done\n  * [ ] Last`),
      'No.md': '[ ]',
    });
    const app = await connect();
    const first = { line: 1, snippet: '- [ ] First' };
    const second = { line: 5, heading: 'Week', snippet: `- [ ] ${long}` };
    const lines = [first, second, { line: 7, heading: 'Week', snippet: '* [ ] Last' }];
    const search = async (query: string, more = {}) => (await app.json(SEARCH, { query, regex: true, ...more })).items;
    expect(await search('^\\s*[-*] \\[ \\]', { allMatches: true })).toEqual([
      { vaultSubPath: 'Tasks.md', ...first, matches: 3, lines },
    ]);
    expect(await search('fri(day)?$')).toEqual([{ vaultSubPath: 'Tasks.md', ...second, matches: 1 }]);
    expect(await app.json(SEARCH, { query: 'first last', allMatches: true })).toMatchObject({
      items: [{ lines: [lines[0], lines[2]] }],
    });
  });

test("Obsidian's Excluded files are left out unless asked for", async ({ vault, connect }) => {
  const names = ['Clients/Ida Moen.md', 'Old/Keep/a.md', 'Old/b.md', 'Templates/Client.md'];
  vault.write(Object.fromEntries(names.map((name) => [name, '- [ ] Send the welcome pack'])));
  const exclude = (...userIgnoreFilters: string[]) =>
    vault.write({ '.obsidian/app.json': JSON.stringify({ userIgnoreFilters }) });
  exclude('templates/', '/^old\\/(?!keep\\/)/', '/(/', ' ');
  const app = await connect();
  const found = async (more = {}) => (await paths(app, 'welcome pack', more)).sort();
  expect(await app.json(SEARCH, { query: 'welcome pack' })).toMatchObject({ total: 2, inExcludedFiles: 2 });
  expect([await found(), await found({ regex: true })]).toEqual([names.slice(0, 2), names.slice(0, 2)]);
  expect(await found({ includeExcluded: true })).toEqual(names);
  expect(await found({ folder: 'Templates' })).toEqual(['Templates/Client.md']);
  exclude();
  expect(await found()).toEqual(names);
});

test('after a restart, answers show what was changed while Salver was stopped', async ({ vault, salver, connect }) => {
  const filler = Array.from({ length: 40 }, (_, number) => [`Filler/${number}.md`, 'filler']);
  vault.write({ ...Object.fromEntries(filler), 'Same.md': 'kettle', 'Gone.md': 'kettle', 'A/Moved.md': 'kettle' });
  const keepTime = () => utimesSync(vault.path('Same.md'), 1_700_000_000, 1_700_000_000);
  keepTime();
  expect(await paths(await connect(), 'kettle')).toHaveLength(3);
  await salver.json('stop');
  const [saved = ''] = savedFiles(salver);
  expect(statSync(saved).mode & 0o777).toBe(0o600);

  vault.write({ 'Same.md': 'teapot', 'New.md': '---\nstatus: lead\n---\nteapot' });
  keepTime();
  rmSync(vault.path('Gone.md'));
  renameSync(vault.path('A'), vault.path('B'));
  const sound = readFileSync(saved);
  for (const bytes of [sound, sound.subarray(0, sound.length - 9), Buffer.from(sound).fill(0, sound.length >> 1)]) {
    writeFileSync(saved, bytes);
    const app = await connect();
    expect(await paths(app, 'teapot')).toEqual(['Same.md', 'New.md']);
    expect(await paths(app, 'ket+le', { regex: true })).toEqual(['B/Moved.md']);
    expect(await app.json('Obsidian_findNotesByProperty', { property: 'status' })).toMatchObject({ total: 1 });
    await salver.json('stop');
  }

  await salver.start();
  expect(savedFiles(salver)).toEqual([saved]);
  salver.writeSettings('[vault]\nroots = []\n');
  await expect.poll(() => savedFiles(salver), { timeout: 20_000 }).toEqual([]);
});

/** A PDF with one line on each page. */
function pdf(...pages: string[]): string {
  const font = '<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>';
  const kids = pages.map((_, at) => `${3 + 2 * at} 0 R`).join(' ');
  const objects = ['<</Type/Catalog/Pages 2 0 R>>', `<</Type/Pages/Kids[${kids}]/Count ${pages.length}>>`];
  for (const line of pages) {
    const drawn = `BT /F 12 Tf 72 700 Td (${line}) Tj ET`;
    const page = `/Parent 2 0 R/MediaBox[0 0 612 792]/Resources${font}/Contents ${objects.length + 2} 0 R`;
    objects.push(`<</Type/Page${page}>>`, `<</Length ${drawn.length}>>\nstream\n${drawn}\nendstream`);
  }
  let [file, table] = ['%PDF-1.4\n', '0000000000 65535 f \n'];
  for (const [at, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
  }
  const size = objects.length + 1;
  return `${file}xref\n0 ${size}\n${table}trailer\n<</Size ${size}/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`;
}

test("a document's text is searched, and one that has none is named", async ({ vault, salver, connect }) => {
  vault.write({ 'Lease.pdf': pdf('The parties', 'Notice is ninety days'), 'Scan.pdf': pdf(''), 'Broken.docx': 'PK' });
  const app = await connect();
  const answer = {
    items: [{ vaultSubPath: 'Lease.pdf', part: 'Page 2 of 2', snippet: 'Notice is ninety days' }],
    couldNotRead: { total: 2, paths: ['Broken.docx', 'Scan.pdf'] },
  };
  await expect.poll(() => app.json(SEARCH, { query: 'notices' })).toMatchObject(answer);
  for (const search of [{ query: '"ninety days"' }, { query: 'nine\\w+', regex: true }])
    expect(await app.json(SEARCH, search)).toMatchObject(answer);
  expect(await paths(app, 'scan')).toEqual(['Scan.pdf']);
  expect(await app.json('Obsidian_findNotesByProperty', { property: 'a' })).not.toHaveProperty('couldNotRead');

  const kept = () => savedFiles(salver).filter((path) => readFileSync(path).includes('Notice is ninety'));
  expect(kept()).toHaveLength(1);
  rmSync(join(salver.home, 'cache', 'vault-index'), { recursive: true });
  await expect.poll(() => app.json(SEARCH, { query: '"ninety days"' })).toMatchObject(answer);
  vault.write({ 'Lease.pdf': pdf('Notice is thirty days') });
  await expect.poll(() => paths(app, 'thirty')).toEqual(['Lease.pdf']);
  expect([await paths(app, 'ninety'), kept()]).toEqual([[], []]);
});

test("a canvas's cards and labels are searched, and not its layout", async ({ vault, connect }) => {
  const nodes = [
    { id: 'a', type: 'text', text: 'Goals', width: 250 },
    { id: 'b', type: 'text', text: '# Risks\nThe "retainer" is too expensive', width: 250 },
    { id: 'c', type: 'group', label: 'Autumn', width: 900 },
  ];
  const edges = [{ id: 'd', fromNode: 'a', toNode: 'b', label: 'blocks' }];
  vault.write({ 'Plan.canvas': `\ufeff${JSON.stringify({ nodes, edges }, null, '\t')}` });
  const app = await connect();
  const hit = { vaultSubPath: 'Plan.canvas', part: 'Card 2', snippet: 'The "retainer" is too expensive', matches: 1 };
  for (const search of [{ query: 'retainers' }, { query: '"too expensive"' }, { query: '^the "ret', regex: true }])
    expect((await app.json(SEARCH, search)).items).toEqual([hit]);
  for (const query of ['autumn', 'blocks', 'plan']) expect(await paths(app, query)).toEqual(['Plan.canvas']);
  expect(await paths(app, 'width')).toEqual([]);
});

test('a long note that has the words of a question far apart says so', async ({ vault, connect }) => {
  vault.write({ 'Log.md': `kettle\n${'lorem ipsum\n'.repeat(900)}descale vinegar`, 'Descale kettle.md': '' });
  const app = await connect();
  expect(await paths(app, 'descale kettle vinegar')).toEqual(['Log.md', 'Descale kettle.md']);
  expect((await app.json(SEARCH, { query: 'can I descale a kettle with vinegar?' })).items).toMatchObject([
    { vaultSubPath: 'Descale kettle.md', missingWords: ['vinegar'] },
    { vaultSubPath: 'Log.md', wordsFarApart: true },
  ]);
});

test('a rehearsal searches the notes that it has planned', async ({ agents, model }) => {
  agents.vault.write({ 'Old.md': 'kettle' });
  agents.write('clerk', ['Obsidian_writeTextFile', SEARCH]);
  const write = (vaultSubPath: string, content: string) => [call('Obsidian_writeTextFile', { vaultSubPath, content })];
  model.will(write('New.md', 'Two kettles'), [call(SEARCH, { query: 'kettle' })], [say('Done.')]);
  await agents.run('clerk', '--rehearse');
  expect(JSON.stringify(model.requests.at(-1)?.messages.at(-1))).toMatch(/Old\.md.*New\.md.*Two kettles/);
  expect(existsSync(agents.vault.path('New.md'))).toBe(false);
});

test('among thousands of notes, an agent is told of just those that changed', async ({ salver, agents }) => {
  const { vault } = agents;
  const notes = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => `N/${from + at}.md`);
  vault.write(Object.fromEntries(notes(0, 2700).map((name) => [name, 'old'])));
  agents.write('watcher', [], 'enabled: false\nwhen: {note_changed: "**"}');
  const changes = ({ news }: Run) =>
    news.flatMap(({ items }) => items.map((item) => `${String(item.change)} ${String(item.vaultSubPath)}`)).sort();
  const waiting = async () => changes(await salver.json<Run>('agent', 'run', 'watcher', '--rehearse'));
  expect(changes(await agents.run('watcher'))).toEqual([]);

  vault.write({ 'N/1.md': 'old', 'N/2.md': 'new', 'New.md': 'new' });
  await expect.poll(waiting).toEqual(['edited N/2.md', 'new New.md']);
  expect(changes(await agents.run('watcher'))).toHaveLength(2);
  // So many changes move into a second snapshot.
  for (const name of notes(2100, 2700)) rmSync(vault.path(name));
  vault.write({ 'N/3.md': 'new' });
  await expect.poll(waiting).toEqual(['edited N/3.md']);
  await agents.run('watcher');
  expect(changes(await agents.run('watcher'))).toEqual([]);

  await salver.json('stop');
  rmSync(join(salver.home, 'cache'), { recursive: true });
  vault.write({ 'N/2.md': 'old', 'N/3.md': 'new', 'N/2100.md': 'old' });
  expect(await waiting()).toEqual(['edited N/2.md', 'new N/2100.md']);
});

test('what is stored for an agent goes with the agent, or with its pattern', async ({ salver, agents }) => {
  agents.vault.write(Object.fromEntries(Array.from({ length: 600 }, (_, number) => [`N/${number}.md`, 'old'])));
  const owners = () => query<{ owner: string }>(salver, 'SELECT owner FROM note_snapshots ORDER BY 1');
  async function watch(id: string, pattern: string): Promise<void> {
    agents.write(id, [], `enabled: false\nwhen: {note_changed: "${pattern}"}`);
    // The first run lists the notes in its cursor, and the second moves them into a snapshot.
    for (let run = 0; run < 2; run++) await agents.run(id);
  }
  await watch('clerk', '**');
  await watch('clerk-2', '**');
  expect(owners()).toEqual([{ owner: 'agent:clerk **' }, { owner: 'agent:clerk-2 **' }]);
  await salver.api('DELETE', '/agents/clerk');
  expect(owners()).toEqual([{ owner: 'agent:clerk-2 **' }]);
  await watch('clerk-2', 'N/**');
  await expect.poll(owners).toEqual([{ owner: 'agent:clerk-2 N/**' }]);
});

test('a cursor that lists every note, as earlier releases stored it, keeps its place', async ({ salver, agents }) => {
  const names = Array.from({ length: 600 }, (_, number) => `${number}.md`);
  agents.vault.write(Object.fromEntries(names.map((name) => [name, 'old'])));
  agents.write('watcher', [], 'enabled: false\nwhen: {note_changed: "**"}');
  const told = async () => (await agents.run('watcher')).news.flatMap(({ items }) => items);
  await told();
  await salver.json('stop');
  const known = {
    stamp: [3, 1_700_000_000_000],
    version: createHash('sha256').update('old').digest('hex').slice(0, 16),
  };
  const cursor = { root: realpathSync(agents.vault.root), notes: Object.fromEntries(names.map((it) => [it, known])) };
  query(salver, `UPDATE agent_cursors SET cursor_json = '${JSON.stringify(cursor)}'`, 'rw');
  query(salver, 'DELETE FROM note_snapshots', 'rw');

  agents.vault.write({ '7.md': 'new' });
  expect(await told()).toMatchObject([{ vaultSubPath: '7.md', change: 'edited' }]);
  expect(await told()).toEqual([]);
  const [stored] = query<{ bytes: number }>(salver, 'SELECT length(cursor_json) AS bytes FROM agent_cursors');
  expect(stored?.bytes).toBeLessThan(500);
});
