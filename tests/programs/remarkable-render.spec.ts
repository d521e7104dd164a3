import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type Colour, isColoured, isDark, Pixels } from '../support/pictures.ts';
import type { Salver } from '../support/salver.ts';
import { expect, render, sample, sampleDocument, test } from '../support/tablet.ts';

interface Expected {
  files: Record<string, { live_strokes: number; typed_text: string | null; highlights: string[] }>;
}

const PIXELS_PER_POINT = 227 / 72;

async function pngOf(salver: Salver, file: string, pageNumber = 1): Promise<string> {
  return (await render(salver, file))[pageNumber - 1]?.png ?? '';
}

function expectNear(found: number[], expected: number[], slack: number) {
  expect(
    found.map((value, index) => (Math.abs(value - (expected[index] ?? NaN)) <= slack ? expected[index] : value)),
  ).toEqual(expected);
}

test('every sample has the strokes, text and highlights that another reader finds', async ({ salver }) => {
  test.slow();
  const list = sample('expected.json');
  const files = Object.entries((JSON.parse(readFileSync(list, 'utf8')) as Expected).files);
  expect(files.length).toBeGreaterThan(90);
  // That reader drops an empty first paragraph.
  const trimmed = (text?: string | null) => text?.replace(/^\n+/, '');
  for (const [path, { live_strokes, typed_text, highlights }] of files) {
    const [page] = await render(salver, join(dirname(list), path), '--width', '100');
    expect
      .soft([page?.strokes, trimmed(page?.text), page?.highlights], path)
      .toEqual([live_strokes, trimmed(typed_text), highlights]);
  }
  expect(existsSync(join(salver.home, 'run'))).toBe(false);
});

test('a highlight covers its words in the PDF, and they stay dark', async ({ salver }) => {
  const pixels = new Pixels(await pngOf(salver, sample('/multi-line-highlights.rmn')));
  const firstLines = { left: 0, top: 0, right: pixels.width, bottom: Math.round(165 * PIXELS_PER_POINT) };
  const mark = pixels.extent(isColoured, firstLines);
  const points = [mark.left, mark.right, mark.top, mark.bottom].map((side) => side / PIXELS_PER_POINT);
  expectNear(points, [83, 237, 145, 157], 2.5);
  const words = pixels.extent(isDark, mark);
  expectNear([words.left, words.right], [mark.left, mark.right], 12);
});

for (const degrees of [0, 90, 180, 270]) {
  test(`ink stays under its words on a PDF that is rotated by ${degrees}°`, async ({ salver }) => {
    const upright = new Pixels(await pngOf(salver, sampleDocument(`rotated-${degrees}`)), '-rotate', `${-degrees}`);
    const below = (top: number) => ({ left: 0, top, right: upright.width, bottom: upright.height });
    const sentence = upright.extent(isDark, { ...below(200), bottom: 275 });
    const hello = upright.extent(isDark, below(275));
    expectNear([sentence.left, sentence.right], [72, 560], 10);
    expect([hello.left > sentence.left, hello.right < sentence.right]).toEqual([true, true]);
    expectNear([hello.top - sentence.bottom, hello.bottom - hello.top], [60, 90], 40);
  });
}

test('ink that is tied to typed text keeps clear of it', async ({ salver }) => {
  /** The bands of rows that hold anything dark. */
  const bands = (png: string, ...steps: string[]) => {
    const rows = new Set(new Pixels(png, ...steps).where(isDark).map(([, y]) => y));
    const edges = (step: number) => [...rows].filter((y) => !rows.has(y + step));
    return edges(-1).map((top, index) => ({ top, bottom: edges(1)[index] ?? top }));
  };
  // A title, and the line that was drawn under it, up to the first letter that hangs below the baseline.
  const [title, line, ...rest] = bands(await pngOf(salver, sample('/rmpp-typed-text.rmn'), 3), '-crop', '900x1872+0+0');
  expect(rest).toEqual([]);
  expectNear([(line?.top ?? NaN) - (title?.bottom ?? NaN)], [20], 15);

  // Eight written lines, a typed one, and two more written ones.
  const png = await pngOf(salver, sample('/writing_tools_with_text.rm'));
  const typed = bands(png).at(-3) ?? { top: 0, bottom: 0 };
  const word = new Pixels(png).extent(isDark, { ...typed, left: 0, right: 1404 });
  expectNear([word.left, word.right - word.left, word.bottom - word.top], [236, 104, 38], 8);
});

test('on a Move, typed text starts at the line that was drawn along its edge', async ({ salver }) => {
  for (const margin of ['narrow', 'medium', 'wide']) {
    const pixels = new Pixels(await pngOf(salver, sample(`/Text-Move-${margin}.rm`)));
    const rows = (top: number, bottom: number) => pixels.extent(isDark, { left: 0, top, right: pixels.width, bottom });
    const [line, word] = [rows(480, 490), rows(260, 300)];
    const letters = pixels.extent(isDark, { ...word, left: line.right + 3 });
    expectNear([word.left, letters.left], [line.left, line.right], 10);
  }
});

for (const folder of ['a3', 'a4', 'a5', 'letter', 'rm', 'test_rm_notebook']) {
  test(`the version 5 page ${folder} matches the tablet’s own thumbnail`, async ({ salver }) => {
    const content = sampleDocument(folder);
    const theirs = new Pixels(content.replace(/\.content$/, '.thumbnails/0.jpg'));
    const ours = new Pixels(await pngOf(salver, content), '-resize', '280x374', '-extent', '280x374');
    const darkerThan = (level: number) => (colour: Colour) => colour[1] < level;
    /** The share of the marks in `from` that `to` has within a pixel. */
    const found = (from: Pixels, to: Pixels) => {
      const marks = from.where(darkerThan(140));
      const around = ([x, y]: [number, number]) => ({ left: x - 1, top: y - 1, right: x + 2, bottom: y + 2 });
      return marks.filter((mark) => to.where(darkerThan(200), around(mark)).length).length / marks.length;
    };
    expect(Math.min(found(ours, theirs), found(theirs, ours))).toBeGreaterThan(0.98);
  });
}

test('a picture is drawn from its file, and a missing one is named', async ({ salver }) => {
  const page = join(salver.scratch, 'page.rm');
  copyFileSync(sample('/Test-Images_2.rm'), page);
  expect(await render(salver, page)).toMatchObject([{ warnings: ["A picture's file is missing."] }]);

  mkdirSync(join(salver.scratch, 'page'));
  const picture = join(salver.scratch, 'page', '9ddbead1-beaa-4dea-9e42-6e7469d3e5d0.png');
  execFileSync('convert', ['-size', '100x50', 'xc:red', 'xc:black', '-append', picture]);
  const pixels = new Pixels(await pngOf(salver, page));
  const [upper, lower] = [pixels.extent(isColoured), pixels.extent(isDark)];
  expectNear([upper.left, upper.right, upper.bottom], [lower.left, lower.right, lower.top], 12);
  expect(upper.right - upper.left).toBeGreaterThan(pixels.width / 2);
});

test('Chinese is drawn in one of the system’s fonts', async ({ salver }) => {
  // The same number of bytes as "new line", so that the file's lengths still hold.
  const file = readFileSync(sample('/Bold_Heading_Bullet_Normal.rm'));
  const drawn = [];
  for (const words of ['会议  ', '一二  ']) {
    const changed = Buffer.from(file);
    changed.write(words, file.indexOf('new line'));
    writeFileSync(join(salver.scratch, 'page.rm'), changed);
    const [page] = await render(salver, 'page.rm');
    expect(page).toMatchObject({ text: expect.stringContaining(words), warnings: [] });
    drawn.push(new Pixels(page?.png ?? '').where(isDark).length);
  }
  // Boxes for missing letters would be alike.
  expect((drawn[0] ?? 0) - (drawn[1] ?? 0)).toBeGreaterThan(500);
});

test('a page that is cut short keeps its whole blocks, and what is no page is refused by name', async ({ salver }) => {
  const source = sample('/writing_tools.rm');
  const [whole, [before]] = [readFileSync(source), await render(salver, source)];
  writeFileSync(join(salver.scratch, basename(source)), whole.subarray(0, whole.length / 2));
  const [half] = await render(salver, basename(source));
  expectNear([(half?.strokes ?? 0) / (before?.strokes ?? 0)], [0.5], 0.3);
  expect(half?.warnings).toHaveLength(1);

  const wrong = {
    'empty.rm': ['', 'empty'],
    'next.rm': [whole.toString('latin1').replace('version=6', 'version=7'), 'version 7'],
    'paper.rmdoc': ['%PDF-1.7', 'is a PDF'],
  };
  for (const [name, [bytes = '', cause = '']] of Object.entries(wrong)) {
    writeFileSync(join(salver.scratch, name), bytes, 'latin1');
    const { stderr } = await salver.run(['remarkable', 'render', name, '--out', 'refused']);
    expect(stderr).toMatch(new RegExp(`${name}.*${cause}`));
  }
  expect(existsSync(join(salver.scratch, 'refused'))).toBe(false);
});
