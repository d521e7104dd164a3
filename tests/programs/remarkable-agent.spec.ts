// From a tablet, through the starter agent, to a note with the page's picture.
import { mergeTests } from '@playwright/test';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as withAgents } from '../support/agents.ts';
import type { Steps } from '../support/model.ts';
import { isDark, Pixels } from '../support/pictures.ts';
import { repository } from '../support/programs.ts';
import { expect, test as withTablet } from '../support/tablet.ts';

const test = mergeTests(withAgents, withTablet);
const NOTE = 'reMarkable/Meetings.md';

/** What the starter's prompt asks of a model. */
function* steps(): Steps {
  const { items } = JSON.parse(yield ['Remarkable_listDocuments', {}]) as { items: { documentId: string }[] };
  const documentId = items[0]?.documentId;
  const note = yield ['Obsidian_readTextFile', { vaultSubPath: NOTE }];
  const { pages } = JSON.parse(yield ['Remarkable_getDocument', { documentId }]) as {
    pages: { pageNumber: number; pageId: string; changedEpoch?: number }[];
  };
  for (const { pageNumber, pageId, changedEpoch } of pages) {
    const mark = `%%${pageId} ${changedEpoch}%%`;
    if (!changedEpoch || note.includes(mark)) continue;
    yield ['Remarkable_getPage', { documentId, pageNumber }];
    const made = JSON.parse(yield ['Remarkable_exportPng', { documentId, pageNumbers: [pageNumber] }]) as {
      pages: { exportId: string }[];
    };
    const vaultSubPath = `reMarkable/Pages/${pageId} ${changedEpoch}.png`;
    const { embed } = JSON.parse(
      yield ['Obsidian_attachExport', { exportId: made.pages[0]?.exportId, vaultSubPath }],
    ) as {
      embed: string;
    };
    yield ['Obsidian_appendToFile', { vaultSubPath: NOTE, content: `## Page ${pageNumber}\n${embed}\n${mark}\n` }];
  }
}

test('pages reach a note with their pictures, and later runs add only what changed', async ({
  salver,
  agents,
  model,
  tablet,
}) => {
  tablet.library.notebook('a', 'Meetings', ['abcd.strokes', null, 'text_and_strokes']);
  agents.configure(tablet.settings());
  agents.save('notes.md', readFileSync(join(repository, 'agents', 'remarkable-notes.md')));
  const pictures = () => readdirSync(agents.vault.path('reMarkable/Pages')).sort();
  const run = async () => {
    await salver.json('sync', 'remarkable');
    model.follow(steps());
    expect((await agents.run('remarkable-notes')).status).toBe('succeeded');
    return agents.vault.text(NOTE);
  };

  const first = await run();
  expect(JSON.stringify(model.requests.at(-1)).match(/"media_type":"image\/png"/g)).toHaveLength(2);
  expect(pictures()).toHaveLength(2);
  for (const name of pictures()) {
    expect(first).toContain(`${name}]]`);
    expect(new Pixels(agents.vault.path(`reMarkable/Pages/${name}`)).where(isDark).length).toBeGreaterThan(500);
  }

  // The tablet saves a page again when it is merely opened.
  tablet.library.page('a', 1, 'abcd.strokes').entry('a', 'Meetings');
  expect([await run(), pictures().length]).toEqual([first, 2]);

  tablet.library.page('a', 3, 'erasers');
  expect((await run()).match(/## Page \d/g)).toEqual(['## Page 1', '## Page 3', '## Page 3']);
  expect(pictures()).toHaveLength(3);
});
