// Changes to many files at once, and notes from templates: under rules, after outside text, rehearsed and cut short.
import { mergeTests } from '@playwright/test';
import { existsSync, readdirSync } from 'node:fs';
import type { Approval, Rehearsal } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { query } from '../support/database.ts';
import type { Connection } from '../support/mcp.ts';
import type { Steps } from '../support/model.ts';
import { expect, lastCall, test as withVault } from '../support/vault.ts';

const test = mergeTests(withAgents, withVault);
const [DAILY, MOVE, DELETE] = ['Obsidian_appendToDailyNote', 'Obsidian_moveFile', 'Obsidian_deleteFile'];
const [RETAG, WRITE] = ['Obsidian_renameTag', 'Obsidian_writeTextFile'];
const SETTINGS = { '.obsidian/daily-notes.json': '{"folder": "Days", "template": "Templates/Day"}' };
const ASKS = 'pending_approval';

const move = (vaultSubPath: string, newVaultSubPath: string) => ({ vaultSubPath, newVaultSubPath });
const code = async (app: Connection, tool: string, args: Record<string, unknown>) =>
  (JSON.parse((await app.call(tool, args)).text) as { code?: string }).code ?? 'ok';

test('a folder is deleted with one card, which names the notes and canvases that link into it', async ({
  vault,
  salver,
  connect,
}) => {
  const canvas = { nodes: [{ file: 'Old/p.png' }, { text: 'First\nAsk [[a]]' }] };
  vault.write({ 'Old/a.md': '![[p.png]]', 'Old/p.png': 'x', 'Home.md': '[[a]]', 'Map.canvas': JSON.stringify(canvas) });
  const app = await connect();
  expect(await app.json('Obsidian_getLinks', { vaultSubPath: 'Old/a' })).toMatchObject({
    backlinks: { items: [{ vaultSubPath: 'Home.md' }, { vaultSubPath: 'Map.canvas', snippet: 'Ask [[a]]' }] },
  });
  expect(await app.json('Obsidian_getLinks', { vaultSubPath: 'Map.canvas' })).toMatchObject({
    links: { items: [{ vaultSubPath: 'Old/p.png' }, { vaultSubPath: 'Old/a.md' }] },
  });

  const { approvalId = '' } = await app.error(DELETE, { vaultSubPath: 'Old' });
  const { preview, callId } = await salver.json<Approval>('approvals', 'approve', approvalId);
  expect(preview).toMatchObject({
    title: 'Delete a folder',
    blocks: [
      { from: 'Old', to: '.trash/Old' },
      { label: '2 files', value: 'a.md, p.png' },
      { text: 'Links to it will break, in Home.md, Map.canvas.' },
    ],
  });
  expect([existsSync(vault.path('Old')), vault.text('.trash/Old/p.png')]).toEqual([false, 'x']);
  await salver.json('undo', callId);
  expect(readdirSync(vault.root).sort()).toEqual(['Home.md', 'Map.canvas', 'Old']);
});

test('rules see every file of a folder, and every note with a tag', async ({ vault, salver, connect }) => {
  vault.write({ 'CRM/A/a.md': '#lead #mine', 'CRM/B/Private/b.md': '', 'CRM/C/.env': '', 'Diary.md': '#mine' });
  const rule = (words: string) => salver.json('rule', 'add', ...words.split(' '));
  await rule('allow --client stdio --server obsidian --under CRM/ --otherwise deny');
  await rule(`deny --tool ${MOVE} --under CRM/B/Private/`);
  const app = await connect();
  const outcomes = [
    await code(app, MOVE, move('CRM/A', 'CRM/Z')),
    await code(app, RETAG, { tag: 'lead', newTag: 'client' }),
    await code(app, MOVE, move('CRM/C', 'CRM/Y')),
    await code(app, MOVE, move('CRM/Z', 'Z')),
    await code(app, MOVE, move('CRM/B', 'CRM/X')),
    await code(app, RETAG, { tag: 'mine', newTag: 'ours' }),
    await code(app, DAILY, { content: 'x' }),
  ];
  expect(outcomes).toEqual(['ok', 'ok', ASKS, ...Array<string>(4).fill('denied_by_policy')]);
  expect(vault.text('CRM/Z/a.md')).toBe('#client #mine');
});

test('after outside text, upkeep and the vault’s templates need no card, but what they are given does', async ({
  vault,
  salver,
  connect,
}) => {
  const live = '![](https://sky.test/{{date}}.png)\n```dataviewjs\ndv.pages("{{date}} {{title}}")\n```\n';
  const notes = Array.from({ length: 30 }, (_, number) => [`N/${number}.md`, '**#lead** [[N/0]]'] as const);
  vault.write({ ...SETTINGS, ...Object.fromEntries(notes), 'Templates/Day.md': live });
  vault.write({ 'Templates/Plain.md': '# {{title}}\n', 'Odd.md': '![](htt{{date:[ps]}}{{date:[:]}}//far.test/a)' });
  await salver.json('demo');
  const app = await connect();
  await app.json('search_orders', { customer: '' });
  const from = (template: string, vaultSubPath: string) => code(app, WRITE, { vaultSubPath, template });
  const quiet = [
    await code(app, RETAG, { tag: 'lead', newTag: 'client' }),
    await code(app, MOVE, move('N', 'M')),
    await code(app, DAILY, { content: '- Called Ann' }),
    await from('Day', 'Ann Lee'),
  ];
  expect([quiet, vault.text('M/7.md')]).toEqual([Array(4).fill('ok'), '**#client** [[M/0]]']);
  const asking = [
    await code(app, DAILY, { content: '![](https://far.test/secret)', date: 'tomorrow' }),
    await from('Plain', '`$=go()`'),
    await from('Odd', 'Assembled'),
  ];
  expect(asking).toEqual(Array(3).fill(ASKS));
});

test('a rehearsal sees the moved folder, and is applied later although its template tells the time', async ({
  salver,
  agents,
  model,
}) => {
  const { vault } = agents;
  vault.write({ ...SETTINGS, 'Templates/Day.md': 'At {{time:x}}\n', 'In/Sub/a.md': '#lead [[In/b]]', 'In/b.md': '' });
  agents.write('clerk', [MOVE, RETAG, DAILY, 'Obsidian_readTextFile']);
  const seen: string[] = [];
  function* steps(): Steps {
    yield [MOVE, move('In', 'Out')];
    yield [MOVE, move('Out/Sub', 'In')];
    yield [RETAG, { tag: 'lead', newTag: 'client' }];
    yield [DAILY, { content: 'Moved.', date: '2026-10-27' }];
    for (const vaultSubPath of ['In', 'In/a']) seen.push(yield ['Obsidian_readTextFile', { vaultSubPath }]);
  }
  model.follow(steps());
  const { id } = (await agents.run('clerk', '--rehearse')) as Rehearsal;
  expect(seen.map((text) => JSON.parse(text) as unknown)).toMatchObject([
    { items: [{ vaultSubPath: 'In/a.md' }] },
    { content: '#client [[Out/b]]' },
  ]);
  expect(readdirSync(vault.root).sort()).toEqual(['.obsidian', 'In', 'Templates']);

  const { effects } = await salver.json<Rehearsal>('rehearsal', 'apply', id);
  expect(effects.map(({ state }) => state)).toEqual(Array(4).fill('applied'));
  expect(vault.text('In/a.md')).toBe('#client [[Out/b]]');
  expect(vault.text('Days/2026-10-27.md')).toMatch(/^At \d{13}\nMoved\.$/);
});

for (const [tool, args, paths, text] of [
  [MOVE, move('A', 'B'), ['B/a.md', 'z.md'], '#t [[B/a]]'],
  [RETAG, { tag: 't', newTag: 'u' }, ['A/a.md', 'z.md'], '#u [[A/a]]'],
] as const) {
  test(`${tool} is finished after a crash before its last note, and undone`, async ({ vault, salver, connect }) => {
    const before = '#t [[A/a]]';
    vault.write({ 'A/a.md': before, 'z.md': before });
    const app = await connect();
    await app.json(tool, args);
    const { chainId } = await lastCall(salver);
    await app.close();
    await salver.json('stop');
    vault.write({ 'z.md': before });
    query(salver, "UPDATE requests SET state = 'applying', finished_at = NULL, output_json = NULL", 'rw');

    await salver.start();
    await expect.poll(() => query(salver, 'SELECT state FROM requests')).toEqual([{ state: 'applied' }]);
    expect(paths.map((path) => vault.text(path))).toEqual([text, text]);
    await salver.json('undo', chainId);
    expect([vault.text('A/a.md'), vault.text('z.md')]).toEqual([before, before]);

    // An undo that was cut short after its last step is known to have run.
    await salver.json('stop');
    const last = 'WHERE seq = (SELECT max(seq) FROM requests)';
    query(salver, `UPDATE requests SET state = 'applying', finished_at = NULL, output_json = NULL ${last}`, 'rw');
    await salver.start();
    await expect.poll(() => query(salver, `SELECT state FROM requests ${last}`)).toEqual([{ state: 'applied' }]);
  });
}

test('the advice to start a repository works whatever git’s defaults are', async ({ vault, connect }) => {
  vault.git('config', '--global', 'init.defaultRefFormat', 'reftable');
  vault.git('config', '--global', 'init.defaultObjectFormat', 'sha256');
  const app = await connect();
  const [, advice = ''] = /`git (.*)`/.exec((await app.error('Git_status')).message) ?? [];
  vault.git(...advice.split(' '));
  expect(await app.json('Git_log')).toMatchObject({ total: 0 });
});
