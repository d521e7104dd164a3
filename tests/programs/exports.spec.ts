// Which exports stay, and those of a rehearsal.
import { mergeTests } from '@playwright/test';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallSummary, Export, GalleryBook, Rehearsal } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { WallClock } from '../support/clock.ts';
import { query } from '../support/database.ts';
import { thaw } from '../support/frozen.ts';
import { expect, test as withClients } from '../support/mcp.ts';
import type { Steps } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite } from '../support/site.ts';
import { SAMPLE_NOTEBOOK } from '../support/tablet.ts';

const test = mergeTests(withAgents, withClients);
const PAGE = { documentId: SAMPLE_NOTEBOOK, pageNumbers: [1] };

/** With the same size, so that only its content tells. */
function edit(path: string): void {
  const bytes = readFileSync(path);
  writeFileSync(path, bytes.fill(0x21, 0, 4));
}

/** Three years pass, with the host running. */
async function growOld(salver: Salver): Promise<void> {
  await salver.json('stop');
  query(salver, `UPDATE clock_spans SET last_at = last_at + ${1100 * 86_400_000}`, 'rw');
  new WallClock(salver).set('+1100d');
  await salver.start();
  await salver.api('POST', '/tidy');
}

test("the Gallery's exports and edited ones outlast both limits, and count towards neither", async ({
  salver,
  agents,
  connect,
}) => {
  agents.configure('[exports]\nmax_megabytes = 1');
  agents.vault.write({ 'a.bin': Buffer.alloc(600_000) });
  await salver.json('demo');
  const app = await connect();
  const { pages } = await app.json<{ pages: { path: string }[] }>('Remarkable_exportPng', PAGE);
  const exportIt = async () => (await app.json<Export>('Obsidian_exportFile', { vaultSubPath: 'a.bin' })).path;
  const paths = [pages[0]?.path ?? '', await exportIt(), await exportIt(), await exportIt(), await exportIt()];
  for (const index of [1, 3]) edit(paths[index] ?? '');
  await salver.api('POST', '/tidy');
  expect(paths.map((path) => existsSync(path))).toEqual([true, true, false, true, true]);

  const [edited, untouched] = [(await app.json<Export>('export_orders')).path, paths[4] ?? ''];
  edit(edited);
  await app.close();
  await growOld(salver);
  expect([...paths, edited].filter((path) => !existsSync(path))).toEqual([paths[2], untouched]);
  expect(await salver.api<GalleryBook[]>('GET', '/gallery/books')).toHaveLength(1);
});

for (const isEdited of [true, false])
  test(`an export of an earlier release ${isEdited ? 'stays if it was edited' : 'goes by age'}`, async ({ salver }) => {
    thaw(salver, '2');
    salver.writeSettings('');
    await salver.start();
    const [exporting] = await salver.json<CallSummary[]>('log', '--search', 'export_orders');
    const [{ path }] = await salver.api<[Export]>('GET', `/calls/${exporting?.id}/exports`);
    if (isEdited) edit(path);
    await growOld(salver);
    expect(existsSync(path)).toBe(isEdited);
  });

test('a rehearsal lists its fetches, and leaves no export until it is applied', async ({ salver, agents, model }) => {
  const site = await serveSite({ '/logo.png?size=2': [200, { 'content-type': 'image/png' }, 'not really a picture'] });
  agents.configure(`[http]\nallow = ["${site.host}"]`);
  agents.write('clerk', ['export_orders', 'Http_get', 'Remarkable_exportPng', 'Obsidian_attachExport']);
  await salver.json('demo');
  let told = '';
  function* steps(): Steps {
    const orders = yield ['export_orders', {}];
    told = (JSON.parse(orders) as Export).path;
    const made = [
      orders,
      yield ['Http_get', { url: `${site.url}/logo.png?size=2` }],
      yield ['Remarkable_exportPng', PAGE],
    ];
    for (const [index, answer] of made.entries())
      yield ['Obsidian_attachExport', { exportId: /exp_\w+/.exec(answer)?.[0], vaultSubPath: `Files/${index}` }];
  }
  const rehearse = async () => {
    model.follow(steps());
    return (await agents.run('clerk', '--rehearse')) as Rehearsal;
  };
  const count = (folder: string) => (existsSync(folder) ? readdirSync(folder).length : 0);
  const world = async () => ({
    exports: count(join(salver.home, 'exports')),
    drafts: count(join(salver.home, 'cache', 'rehearsed-exports')),
    books: (await salver.api<GalleryBook[]>('GET', '/gallery/books')).length,
  });

  const dropped = await rehearse();
  expect(await world()).toEqual({ exports: 0, drafts: 3, books: 0 });
  expect((await salver.run(['rehearsal', 'show', dropped.id])).stdout).toMatch(/Really sent: Fetch from.*size=2/s);
  await salver.json('rehearsal', 'drop', dropped.id);
  expect(await world()).toEqual({ exports: 0, drafts: 0, books: 0 });

  const { id, effects, fetches } = await rehearse();
  expect([effects.length, fetches.length]).toEqual([6, 1]);
  const refused = await salver.run(['rehearsal', 'apply', id, '--without', effects[0]?.id ?? '']);
  expect(refused.stderr).toContain('It builds on “Export orders');
  await salver.crash();
  const applied = await salver.json<Rehearsal>('rehearsal', 'apply', id);
  expect(await world()).toEqual({ exports: 3, drafts: 0, books: 1 });
  expect(readdirSync(agents.vault.path('Files')).sort()).toEqual(['0.csv', '1.png', '2.png']);
  expect(agents.vault.text('Files/0.csv')).toBe(readFileSync(told, 'utf8'));
  expect(site.requests).toHaveLength(2);

  await salver.json('undo', applied.effects[0]?.appliedIn ?? '');
  expect(await world()).toEqual({ exports: 0, drafts: 0, books: 0 });
});
