// No answer of the vault or of git is larger than the AI apps take, and what does not fit can be read on.
import type { Connection } from '../support/mcp.ts';
import { expect, test } from '../support/vault.ts';

const MOST_BYTES = 40_000;
/** Each character takes several bytes in JSON. */
const HEAVY = '会议"\\🙂';

async function fitting<Answer>(app: Connection, tool: string, input: Record<string, unknown>): Promise<Answer> {
  const answer = await app.json<Answer>(tool, input);
  expect(Buffer.byteLength(JSON.stringify(answer)), tool).toBeLessThan(MOST_BYTES);
  return answer;
}

const numbered = <Item>(length: number, make: (at: number) => Item) => Array.from({ length }, (_, at) => make(at));

test('the parts of a long note, of one long line and of an old version add up', async ({ vault, connect }) => {
  const text = `${`${HEAVY}\n`.repeat(5000)}${HEAVY.repeat(6000)}\nThe end`;
  vault.write({ 'Long.md': text }).initGit();
  const app = await connect();
  let read = '';
  for (let next: object | undefined = {}; next;) {
    type Part = { content: string; nextStartLine?: number; note?: string };
    const part: Part = await fitting<Part>(app, 'Obsidian_readTextFile', { vaultSubPath: 'Long.md', ...next });
    const [, line, offset] = /startLine (\d+) and offset (\d+)/.exec(part.note ?? '') ?? [];
    read += part.content;
    if (line) next = { startLine: Number(line), offset: Number(offset) };
    else next = part.nextStartLine ? { startLine: part.nextStartLine } : undefined;
  }
  expect(read).toBe(text);

  let shown = '';
  for (let offset: number | undefined = 0; offset !== undefined;) {
    type Part = { content: string; nextOffset?: number };
    const part: Part = await fitting<Part>(app, 'Git_show', { revision: 'HEAD', path: 'Long.md', offset });
    [shown, offset] = [shown + part.content, part.nextOffset];
  }
  expect(shown).toBe(text);
  await app.json('Obsidian_writeTextFile', { vaultSubPath: 'Long.md', content: text.replace('The end', 'An end') });
});

test('allMatches lists every line once, over as many pages as that takes', async ({ vault, connect }) => {
  const counts = [900, 300, ...numbered(12, () => 2)];
  vault.write(Object.fromEntries(counts.map((count, at) => [`${at}.md`, `kettle ${HEAVY.repeat(5)}\n`.repeat(count)])));
  const [app, found] = [await connect(), [] as string[]];
  for (let page: number | undefined = 1; page;) {
    type Page = { items: { vaultSubPath: string; lines: { line: number }[] }[]; nextPage?: number };
    const answer: Page = await fitting<Page>(app, 'Obsidian_searchNotes', { query: 'kettle', allMatches: true, page });
    for (const { vaultSubPath, lines } of answer.items) found.push(...lines.map((it) => `${vaultSubPath} ${it.line}`));
    page = answer.nextPage;
  }
  const all = counts.flatMap((count, at) => numbered(count, (line) => `${at}.md ${line + 1}`));
  expect(found.sort()).toEqual(all.sort());
});

test('every other answer fits, however wordy the vault', async ({ vault, connect }) => {
  const [folder, long] = [`${'长'.repeat(80)}/${'夹'.repeat(80)}`, '会'.repeat(600)];
  const note = (at: number) =>
    `---\nstage: ${at}${long}\n---\n# ${long}\n- [ ] ${long} [[Hub]] [[${at}${long}]] #t${at}${long}\n`;
  vault.write(Object.fromEntries(numbered(110, (at) => [`${folder}/${at}.md`, note(at)])));
  vault.write({
    'Hub.md': numbered(210, (at) => `# ${at}${long}\n[[${at}${long.repeat(3)}]] #h${at}${long}\n`).join(''),
    'Wide.md': `---\n${numbered(30, (at) => `p${at}: ${long}\n`).join('')}---\n`,
  });
  vault.initGit().write({ 'Hub.md': `${long}\n${vault.text('Hub.md').replaceAll('#h', '#g')}` });
  const app = await connect();
  const calls: [string, Record<string, unknown>][] = [
    ['Obsidian_readTextFile', { vaultSubPath: folder }],
    ['Obsidian_listFiles', {}],
    ['Obsidian_searchNotes', { query: '会会' }],
    ['Obsidian_findNotesByProperty', { property: 'stage' }],
    ['Obsidian_queryNotes', { folder, groupBy: 'stage' }],
    ['Obsidian_listTasks', {}],
    ['Obsidian_listTags', {}],
    ['Obsidian_findBrokenLinks', {}],
    ['Obsidian_getLinks', { vaultSubPath: 'Hub' }],
    ['Git_status', {}],
    ['Git_log', {}],
    ['Git_diff', {}],
    ['Git_show', { revision: 'HEAD' }],
  ];
  for (const [tool, input] of calls) await fitting(app, tool, input);
  expect(await fitting(app, 'Obsidian_getOutline', { vaultSubPath: 'Hub' })).toMatchObject({ nextPage: 2 });
  const tooWide = await app.error('Obsidian_readFrontmatterProperties', { vaultSubPath: 'Wide' });
  const missing = await app.error('Obsidian_readTextFile', { vaultSubPath: 'Hub', heading: 'None' });
  expect([tooWide.code, missing.code]).toEqual(['too_large', 'not_found']);
  expect(Buffer.byteLength(missing.message)).toBeLessThan(MOST_BYTES);
});
