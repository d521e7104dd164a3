// How well search answers the judged questions of tests/fixtures/questions, as nDCG@5, beside plain BM25.
import { cpSync, readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { expect, test } from '../tests/support/mcp.ts';
import { modelFolder, reachesStage } from '../tests/support/meaning.ts';
import { repository } from '../tests/support/programs.ts';
import { samples } from '../tests/support/samples.ts';

const TUNING = ['tuning', 'more-tuning', 'third-tuning'];
/** Set SALVER_QUESTIONS to `tuning` while tuning, so that the other sets stay unseen. */
const SETS = process.env.SALVER_QUESTIONS === 'tuning' ? TUNING : [...TUNING, 'held-out', 'second-held-out'];
const VAULTS = ['docs-vault', 'demo-vault'];
const DEPTH = 5;

interface Question {
  vault: string;
  question: string;
  language: string;
  relevant: Record<string, number>;
}

/** Gives the paths of the notes that answer, best first. */
type Searcher = (question: Question) => Promise<string[]> | string[];

/** Each sample note's file by its path in the vault. */
function notesOf(vault: string): Map<string, string> {
  const files = samples(join('vault', 'obsidian-tasks', vault), '.md');
  return new Map(files.map((file) => [file.split(`${sep}${vault}${sep}`)[1]?.replaceAll(sep, '/') ?? '', file]));
}

/** Any word may match, in a note's path or text. It has BM25's usual constants, and no stems. */
function plainBm25(notes: Map<string, string>): (question: string) => string[] {
  const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const all = [...notes].map(([path, file]) => {
    const [words, counts] = [wordsOf(`${path.slice(0, -3)} ${readFileSync(file, 'utf8')}`), new Map<string, number>()];
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    return { path, counts, length: words.length };
  });
  const usual = all.reduce((sum, { length }) => sum + length, 0) / all.length;
  return (question) => {
    const scores = new Map<string, number>();
    for (const word of new Set(wordsOf(question))) {
      const holders = all.filter(({ counts }) => counts.has(word));
      const rarity = Math.log(1 + (all.length - holders.length + 0.5) / (holders.length + 0.5));
      for (const { path, counts, length } of holders) {
        const count = counts.get(word) ?? 0;
        scores.set(path, (scores.get(path) ?? 0) + (rarity * count) / (count + 1.2 * (0.25 + (0.75 * length) / usual)));
      }
    }
    return [...scores].sort(([, a], [, b]) => b - a).map(([path]) => path);
  };
}

function ndcg(found: string[], relevant: Record<string, number>): number {
  const gain = (grades: number[]) => grades.slice(0, DEPTH).reduce((sum, it, at) => sum + it / Math.log2(at + 2), 0);
  return gain(found.map((path) => relevant[path] ?? 0)) / gain(Object.values(relevant).sort((a, b) => b - a));
}

async function report(name: string, search: Searcher): Promise<void> {
  for (const set of SETS) {
    const file = join(repository, 'tests', 'fixtures', 'questions', `${set}.json`);
    const questions = JSON.parse(readFileSync(file, 'utf8')) as Question[];
    expect(questions).not.toHaveLength(0);
    let [sum, empty, emptyInEnglish] = [0, 0, 0];
    const began = performance.now();
    for (const question of questions) {
      const found = await search(question);
      sum += ndcg(found, question.relevant);
      empty += Number(found.length === 0);
      emptyInEnglish += Number(found.length === 0 && question.language === 'en');
    }
    const score = (sum / questions.length).toFixed(3);
    const each = ((performance.now() - began) / questions.length).toFixed(0);
    console.log(
      `${name}, ${set}: ${score}, in ${each} ms each. Of ${questions.length}, ${empty} empty, ${emptyInEnglish} of them English`,
    );
  }
}

test('judged questions', async ({ salver, connect }) => {
  const notes = new Map(VAULTS.map((vault) => [vault, notesOf(vault)]));
  for (const [vault, files] of notes) for (const [path, file] of files) cpSync(file, join(salver.scratch, vault, path));
  salver.writeSettings(`[vault]\nroots = ${JSON.stringify(VAULTS.map((vault) => join(salver.scratch, vault)))}\n`);

  const plain = new Map([...notes].map(([vault, files]) => [vault, plainBm25(files)]));
  await report('Plain BM25', ({ vault, question }) => plain.get(vault)?.(question) ?? []);

  const app = await connect();
  const salverSearch: Searcher = async ({ vault, question }) => {
    const search = { query: question, vaultRootPath: vault };
    const { items } = await app.json<{ items: { vaultSubPath: string }[] }>('Obsidian_searchNotes', search);
    return items.map(({ vaultSubPath }) => vaultSubPath);
  };
  await report('Salver', salverSearch);

  const [folder, began] = [modelFolder(), performance.now()];
  await salver.api('PUT', '/connections/meaning', { folder });
  await reachesStage(salver, { type: 'ready' }, 600_000);
  console.log(`Indexing by meaning took ${((performance.now() - began) / 1000).toFixed(0)} s`);
  await report('Salver with meaning', salverSearch);
});
