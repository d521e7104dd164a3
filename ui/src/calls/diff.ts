import type { Hunk } from '../api/types.ts';

export interface DiffLine {
  /** `gap` stands for the unchanged lines between two hunks. */
  kind: 'same' | 'added' | 'removed' | 'gap';
  oldNumber?: number;
  newNumber?: number;
  /** What is before the edit, the edit itself, and what is after it. */
  parts: [string, string, string];
}

const WORDS =
  /[\p{Script=Latin}\p{M}\d]+|\p{Extended_Pictographic}[\p{Extended_Pictographic}\p{Emoji_Component}]*|./gsu;

export function diffLines(hunks: Hunk[]): DiffLine[] {
  return hunks.flatMap(({ oldStart, newStart, lines }, index) => {
    const numbered = lines.map((line): DiffLine => {
      const kind = line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'same';
      const oldNumber = kind === 'added' ? undefined : oldStart++;
      const newNumber = kind === 'removed' ? undefined : newStart++;
      return { kind, oldNumber, newNumber, parts: [line.slice(1), '', ''] };
    });
    // Where some lines give way to as many others, each is compared with its counterpart.
    const signs = lines.map((line) => line.charAt(0)).join('');
    for (const { index: start, 1: removed = '', 2: added = '' } of signs.matchAll(/(-+)(\+*)/g)) {
      if (removed.length !== added.length) continue;
      for (let at = start; at < start + removed.length; at++) markEdit(numbered[at], numbered[at + removed.length]);
    }
    return index ? [{ kind: 'gap', parts: ['', '', ''] }, ...numbered] : numbered;
  });
}

function markEdit(old?: DiffLine, fresh?: DiffLine): void {
  if (!old || !fresh) return;
  const wordsOf = (line: DiffLine): string[] => line.parts[0].match(WORDS) ?? [];
  const [before, after] = [wordsOf(old), wordsOf(fresh)];
  const shortest = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shortest && before[head] === after[head]) head++;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  if (head + tail === 0) return;
  const cut = (words: string[]): DiffLine['parts'] => {
    const end = words.length - tail;
    return [words.slice(0, head).join(''), words.slice(head, end).join(''), words.slice(end).join('')];
  };
  [old.parts, fresh.parts] = [cut(before), cut(after)];
}
