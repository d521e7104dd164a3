import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { GalleryBook } from '../../ui/src/api/types.ts';
import { PYTHON } from '../support/daemon.ts';
import type { Connection } from '../support/mcp.ts';
import { isColoured, isDark, Pixels } from '../support/pictures.ts';
import { expect, sample, SAMPLE_NOTEBOOK, test } from '../support/tablet.ts';
import { lastCall } from '../support/vault.ts';

type Keys = Record<string, unknown>;

interface Exported {
  exported: number;
  skipped: number;
  pages: { exportId: string; path: string }[];
}

const names = async (app: Connection, filter: Keys = {}) =>
  (await app.json<{ items: { name: string }[] }>('Remarkable_listDocuments', filter)).items.map(({ name }) => name);
const pagesOf = async (app: Connection, documentId: string, filter: Keys = {}) =>
  (await app.json<{ pages: Keys[] }>('Remarkable_getDocument', { documentId, ...filter })).pages;

async function look(app: Connection, args: Keys) {
  const result = await app.client.callTool({ name: 'Remarkable_getPage', arguments: args });
  const [about, image] = result.content as [{ text: string }, { data: string; mimeType: string }];
  expect(image?.mimeType, about.text).toBe('image/png');
  return { about: JSON.parse(about.text) as Keys, pixels: new Pixels(Buffer.from(image.data, 'base64')) };
}

test('documents are found by folder, name, tag and time, and the trash stays apart', async ({ library, connect }) => {
  library.folder('work', 'Work').folder('inner', 'Meetings', 'work').folder('gone', 'Old', 'trash');
  library.folder('loop', 'Loop', 'loop').notebook('looped', 'In a loop', [null], { parent: 'loop' });
  library
    .notebook('a', 'Cafe\u0301 会议', [null], { parent: 'inner' })
    .notebook('b', 'Budget', [null], { parent: 'work' });
  library.notebook('c', 'Binned', [null], { parent: 'gone' }).notebook('d', 'Deleted', [null], { deleted: true });
  library.write('b.content', { pages: ['p1'], tags: [{ name: 'Money' }], pageTags: [{ name: 'todo', pageId: 'p1' }] });
  library.entry('b', 'Budget', { parent: 'work', lastModified: String(Date.parse('2026-11-02T10:00:00Z')) });
  library.write('broken.metadata', '{"visibleName": "Half');
  const app = await connect();

  expect(await app.json('Remarkable_listDocuments')).toMatchObject({
    total: 3,
    folders: ['Loop', 'Work', 'Work/Meetings'],
    tags: ['Money', 'todo'],
    warning: expect.stringContaining('broken.metadata'),
  });
  for (const filter of [
    { folder: 'meetings' },
    { folder: '/Work/Meetings/' },
    { query: 'CAFÉ work' },
    { query: '会议' },
  ])
    expect(await names(app, filter)).toEqual(['Cafe\u0301 会议']);
  for (const filter of [{ tag: 'money' }, { tag: '#todo' }, { modifiedSince: '2026-11-01' }])
    expect(await names(app, filter)).toEqual(['Budget']);
  expect(await names(app, { folder: 'Work' })).toHaveLength(2);
  expect(await names(app, { folder: 'Trash' })).toEqual(['Binned']);
  expect((await app.error('Remarkable_listDocuments', { folder: 'Wrok' })).message).toContain('Work');
  for (const documentId of ['d', 'work', '../xochitl/a'])
    expect((await app.error('Remarkable_getDocument', { documentId })).code).toBe('not_found');
});

test('both page lists give the pages in order, with inserted ones and without deleted ones', async ({
  library,
  connect,
}) => {
  const source = library.add('rotated-0');
  for (const id of ['old', 'new', 'book'])
    library.write(`${id}.pdf`, readFileSync(join(library.root, `${source}.pdf`))).entry(id, id);
  library.write('old.content', { fileType: 'pdf', pages: ['x', 'y'], redirectionPageMap: [-1, 0] });
  const pages = [
    { id: 'y', idx: { value: 'bb' }, redir: { value: 0 } },
    { id: 'z', idx: { value: 'b' }, deleted: { value: 1 } },
    { id: 'x', idx: { value: 'ba' } },
  ];
  library.write('new.content', { fileType: 'pdf', cPages: { pages } }).write('book.content', { fileType: 'epub' });
  const app = await connect();

  for (const documentId of ['old', 'new']) {
    expect(await pagesOf(app, documentId)).toEqual([
      { pageNumber: 1, pageId: 'x', blank: true, inserted: true },
      { pageNumber: 2, pageId: 'y', pdfPage: 1 },
    ]);
    expect((await look(app, { documentId, pageNumber: 1 })).pixels.where(isDark)).toEqual([]);
  }
  expect((await look(app, { documentId: 'book', pageNumber: 1 })).pixels.where(isDark).length).toBeGreaterThan(100);
  expect((await app.error('Remarkable_getPage', { documentId: 'old', pageNumber: 0 })).message).toContain('1 to 2');
  rmSync(join(library.root, 'book.pdf'));
  expect((await app.error('Remarkable_getDocument', { documentId: 'book' })).message).toContain('Open it once');
});

test('a page’s change time moves with its ink alone', async ({ library, connect }) => {
  library.notebook('a', 'Meetings', ['abcd.strokes', 'abcd.text']);
  const app = await connect();
  const before = await pagesOf(app, 'a');
  expect(before).toMatchObject([
    { changedAt: expect.stringContaining('2026-10-26T09:01'), handwriting: true },
    { typedText: true },
  ]);

  library.page('a', 1, 'abcd.strokes').page('a', 2, 'text_and_strokes').entry('a', 'Renamed');
  expect((await pagesOf(app, 'a'))[0]).toEqual(before[0]);
  expect(await pagesOf(app, 'a', { changedSince: '2026-10-26T09:05:00Z' })).toMatchObject([{ pageNumber: 2 }]);
});

test('a model gets a page that it need not shrink, and a long one in slices', async ({ library, connect }) => {
  library.notebook('a', 'Long', ['text_and_strokes', 'extended.stroke']);
  for (const sdk of ['v1', 'v2'] as const) {
    const app = await connect({ sdk, transport: sdk === 'v1' ? 'stdio' : 'http' });
    const { about, pixels } = await look(app, { documentId: 'a', pageNumber: 1 });
    expect(about).toMatchObject({ slices: 1, handwriting: true, typedText: expect.stringMatching(/\w/) });
    expect(pixels.width * pixels.height).toBeGreaterThan(1_000_000);
    expect(pixels.width * pixels.height).toBeLessThanOrEqual(1_150_000);
  }
  const [app, long] = [await connect(), { documentId: 'a', pageNumber: 2 }];
  const slices = Number((await look(app, long)).about.slices);
  expect(slices).toBeGreaterThan(1);
  expect((await look(app, { ...long, slice: slices })).pixels.where(isDark).length).toBeGreaterThan(100);
  expect((await app.error('Remarkable_getPage', { ...long, slice: slices + 1 })).message).toContain(`1 to ${slices}`);
});

test('annotations come in reading order, with their spaces, colours and Markdown', async ({ library, connect }) => {
  const documentId = library.add('multi-line-highlights');
  library.notebook('a', 'Typed', ['Bold_Heading_Bullet_Normal', null, 'abcd.strokes']).write('a/p2.rm', 'torn');
  const app = await connect();
  const { highlights } = await app.json<{ highlights: Keys[] }>('Remarkable_extractAnnotations', { documentId });
  expect(highlights).toEqual(
    [
      'suddenly there came a tapping,',
      'Eagerly I wished the morrow;—vainly I had sought to borrow',
      'Let my heart be still a moment and this',
      'But, with mien of lord or lady, perched above my chamber door—',
    ].map((text) => ({ pageNumber: 1, text, color: 'orange' })),
  );
  expect(await app.json('Remarkable_extractAnnotations', { documentId: 'a' })).toMatchObject({
    typedText: [{ pageNumber: 1, markdown: '### A\n\n# new line\n\n- B is a letter of the alphabet\n\nC' }],
    handwritingPages: [3],
    warnings: [expect.stringMatching(/^Page 2: .*cannot be read/)],
  });
});

test('an export reports progress, skips what is unchanged, and can be undone', async ({ salver, library, connect }) => {
  library.notebook('a', '../../CON: "a/b" 会议? Cafe\u0301 हिन्दी', ['abcd.strokes', 'Color_and_tool_v3.14.4', null]);
  const [app, reported] = [await connect(), [] as number[]];
  const onprogress = ({ progress }: { progress: number }) => reported.push(progress);
  const run = (args: Keys = {}) =>
    app.json<Exported>('Remarkable_exportPng', { documentId: 'a', ...args }, { onprogress });

  const first = await run();
  expect(reported.length).toBeGreaterThan(0);
  expect(first.pages.map(({ path }) => [dirname(dirname(path)), basename(path)])).toEqual(
    [1, 2, 3].map((number) => [join(salver.home, 'exports'), `CON a b 会议 Café हिन्दी page ${number}.png`]),
  );
  expect(new Pixels(first.pages[1]?.path ?? '').where(isColoured).length).toBeGreaterThan(1000);
  expect(await run()).toMatchObject({ exported: 0, skipped: 3, pages: first.pages });

  library.page('a', 1, 'erasers');
  rmSync(first.pages[2]?.path ?? '');
  const second = await run({ pageNumbers: [3, 1, 2, 1] });
  expect(second).toMatchObject({ exported: 2, skipped: 1 });
  await salver.json('undo', (await lastCall(salver)).id);
  expect(second.pages.map(({ path }) => existsSync(path))).toEqual([false, true, false]);
  expect(await salver.api('GET', '/gallery/books')).toMatchObject([{ coverExportId: first.pages[0]?.exportId }]);
  expect((await app.error('Remarkable_exportPng', { documentId: 'a', pageNumbers: [1, 4] })).message).toContain(
    'page 4',
  );
});

test('a page that is half written, or has lost its PDF, keeps its last export and its time', async ({
  library,
  connect,
}) => {
  const documentId = library.add('multi-line-highlights');
  library.notebook('a', 'Meetings', ['writing_tools']);
  const app = await connect();
  const run = (id: string) => app.json<Exported>('Remarkable_exportPng', { documentId: id });
  const [ink, pdf] = [readFileSync(sample('/writing_tools.rm')), readFileSync(join(library.root, `${documentId}.pdf`))];
  const [first, [before]] = [await run('a'), await pagesOf(app, 'a')];
  const kept = { exported: 0, outdated: 1, pages: [{ outdated: true, warnings: [expect.any(String)] }] };

  library.write('a/p1.rm', ink.subarray(0, 300));
  expect(await run('a')).toMatchObject(kept);
  expect(await pagesOf(app, 'a')).toMatchObject([{ changedAt: before?.changedAt, damaged: true }]);
  library.write('a/p1.rm', ink);
  expect(await run('a')).toMatchObject({ exported: 0, pages: first.pages });
  expect(await pagesOf(app, 'a')).toEqual([before]);

  // A format of the future is a change, though it cannot be drawn.
  library.write('a/p1.rm', Buffer.from(ink.toString('latin1').replace('version=6', 'version=7'), 'latin1'));
  expect(await run('a')).toMatchObject(kept);
  expect((await pagesOf(app, 'a'))[0]?.changedAt).not.toBe(before?.changedAt);

  const { exported } = await run(documentId);
  rmSync(join(library.root, `${documentId}.pdf`));
  expect(await run(documentId)).toMatchObject({ exported: 0, outdated: exported });
  expect(await app.json('Remarkable_extractAnnotations', { documentId })).toMatchObject({
    warnings: [expect.stringContaining('PDF file is missing')],
  });
  library.write(`${documentId}.pdf`, pdf);
  expect(await run(documentId)).toMatchObject({ exported: 0 });
  library.write(`${documentId}.pdf`, Buffer.from(pdf.toString('latin1').replace('%PDF-1.', '%PDF-2.'), 'latin1'));
  expect(await run(documentId)).toMatchObject({ exported });
});

test('an export is out of date when the ink differs, whatever the clocks say', async ({ salver, library, connect }) => {
  library.notebook('a', 'Meetings', ['abcd.strokes', 'abcd.strokes', 'abcd.strokes', null, null]);
  await (await connect()).json('Remarkable_exportPng', { documentId: 'a', pageNumbers: [1, 2, 3, 4] });
  library.page('a', 1, 'abcd.strokes').page('a', 2, 'erasers');
  rmSync(join(library.root, 'a/p3.rm'));
  expect(await salver.api('GET', '/gallery/documents/a')).toMatchObject({
    pages: [true, false, false, true, null].map((isExportCurrent) => ({ isExportCurrent })),
  });
});

test('a PDF that would never finish drawing gives way to blank paper', async ({ library, connect }) => {
  test.slow();
  const form = (number: number, steps: string, keys: string) =>
    `${number} 0 obj <<${keys} /Length ${steps.length}>> stream\n${steps}\nendstream endobj`;
  const uses = (number: number) => `/Resources <</XObject <</X ${number} 0 R>>>>`;
  // Each form draws the next one twice.
  const forms = Array.from({ length: 40 }, (_, at) =>
    form(5 + at, at < 39 ? '/X Do /X Do' : '', `/Subtype /Form /BBox [0 0 99 99] ${uses(6 + at)}`),
  );
  const pdf = [
    '%PDF-1.4\n1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj',
    '2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj',
    `3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 99 99] /Contents 4 0 R ${uses(5)}>> endobj`,
    form(4, '/X Do', ''),
    ...forms,
    'trailer <</Root 1 0 R>>',
  ];
  library.write('a.pdf', pdf.join('\n')).write('a.content', { fileType: 'pdf' }).entry('a', 'Endless');
  const { about } = await look(await connect(), { documentId: 'a', pageNumber: 1 });
  // On a slow machine the reader's time runs out before its count of steps.
  expect(about.warnings).toEqual([expect.stringMatching(/(too intricate|takes over).*blank paper/)]);
});

test('emphasis within a word is written so that Markdown shows it', async ({ library, connect }) => {
  const documentId = library.add('rmpp-typed-text');
  const app = await connect();
  const { typedText } = await app.json<{ typedText: Keys[] }>('Remarkable_extractAnnotations', { documentId });
  expect(typedText[0]?.markdown).toContain('- Mixed <b>bol</b><b><i>d ita</i></b><i>lic');
  expect(typedText[0]?.markdown).toContain('\n**This is bold**\n');
});

test('imports alone set the server up, and an older file does not replace a newer one', async ({ salver, connect }) => {
  const app = await connect();
  expect(await app.toolNames()).not.toContain('Remarkable_getPage');
  const { id } = await salver.json<{ id: string }>('remarkable', 'import', sample('/rmpp-typed-text.rmn'));
  expect(await app.json('Remarkable_listDocuments')).toMatchObject({ items: [{ documentId: id, folder: 'Imported' }] });

  const zip = (visibleName: string, lastModified?: string) => {
    const files = {
      'n.metadata': lastModified && JSON.stringify({ visibleName, lastModified }),
      'n.content': '{"pages": ["p"]}',
      '__MACOSX/._n.content': '',
      '../../outside': '',
    };
    const script =
      'import json, sys, zipfile\nwith zipfile.ZipFile("n.rmdoc", "w", 8) as z:\n  for f in json.loads(sys.argv[1]).items(): z.writestr(*f)';
    execFileSync(PYTHON, ['-c', script, JSON.stringify(files)], { cwd: salver.scratch });
    return salver.run(['remarkable', 'import', 'n.rmdoc']);
  };
  await zip('First', '1000');
  await zip('Third', '3000');
  expect((await zip('Second', '2000')).stderr).toContain('newer');
  expect((await zip('Undated')).stderr).toContain('has no date');
  expect(await names(app, { query: 'ir' })).toEqual(['Third']);
  expect(execFileSync('find', [salver.scratch, '-name', 'outside'], { encoding: 'utf8' })).toBe('');

  const whole = readFileSync(sample('/multi-line-highlights.rmn'));
  const wrong = { 'is empty': '', 'is a PDF': '%PDF-1.7', 'cut short': whole.subarray(0, whole.length / 2) };
  for (const [cause, bytes] of Object.entries(wrong)) {
    writeFileSync(join(salver.scratch, 'bad.rmdoc'), bytes);
    expect((await salver.run(['remarkable', 'import', 'bad.rmdoc'])).stderr).toContain(cause);
  }
  expect(await names(app)).toHaveLength(2);
});

test('a folder that has gone is not an empty library', async ({ library, connect }) => {
  library.notebook('a', 'Meetings', [null]);
  const app = await connect();
  renameSync(library.root, `${library.root}-moved`);
  expect(await app.error('Remarkable_listDocuments')).toMatchObject({ code: 'not_set_up' });
});

test('the sample notebook comes with the demo, and goes with its exports', async ({ salver, connect }) => {
  await salver.json('demo');
  const [app, documentId] = [await connect(), SAMPLE_NOTEBOOK];
  expect(await app.json('Remarkable_extractAnnotations', { documentId })).toMatchObject({
    highlights: [{ text: 'packed in the thin box', color: 'yellow' }, { color: 'green' }],
    handwritingPages: [1, 2, 3],
  });
  await app.json('Remarkable_exportPng', { documentId });
  await salver.api('DELETE', '/demo');
  expect(await salver.api<GalleryBook[]>('GET', '/gallery/books')).toEqual([]);
  expect(await app.toolNames()).not.toContain('Remarkable_getPage');
});
