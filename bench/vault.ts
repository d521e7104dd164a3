// A made-up vault of linked notes. It is the same on every run.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

const VOCABULARY = 60_000;
const NOTE_BYTES = 4000;
const SYLLABLES = [...'bcdfghklmnprstvw'].flatMap((first) => [...'aeiou'].map((second) => first + second));

export const RARE = 'zyxquokka';
/** In nearly every note. */
export const COMMON = 'the meeting';

function word(rank: number): string {
  if (rank < 3) return COMMON.split(' ')[rank - 1] ?? '';
  let spelled = '';
  for (let rest = rank; rest > 0; rest = Math.floor(rest / SYLLABLES.length))
    spelled += SYLLABLES[rest % SYLLABLES.length];
  return spelled + 'nrs'.charAt(rank % 4);
}

/** Numbers and words that are the same on every run. Word frequencies follow Zipf's law. */
export function madeUp() {
  let state = 7258;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const words = (count: number) =>
    Array.from({ length: count }, () => word(Math.floor(VOCABULARY ** random()))).join(' ');
  return { random, words };
}

/** One note in a thousand has the rare word. Gives the total bytes. */
export function writeVault(root: string, notes: number, noteBytes = NOTE_BYTES): number {
  const { random, words } = madeUp();
  let total = 0;
  const name = (number: number) => `Note ${word(number + 3)} ${number}`;
  const link = () => `[[${name(Math.floor(random() * notes))}]]`;
  for (let number = 0; number < notes; number++) {
    let text = `---\nstatus: ${word(3 + (number % 5))}\nowner: "${link()}"\ntags:\n  - ${word(3 + (number % 40))}\n---\n`;
    if (number % 1000 === 500) text += `${RARE}\n`;
    while (text.length < noteBytes - 200) text += `\n## ${words(2)}\n\n${words(50)} ${link()}.\n\n- ${words(12)}\n`;
    const file = join(root, `Folder ${number % 100}`, `${name(number)}.md`);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    total += text.length;
  }
  return total;
}
