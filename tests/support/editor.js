// A person's editor, as a process of its own: node editor.js SAVES WAY PLACE FILE [WAY PLACE FILE]...
// It adds a line to each note again and again, and prints the lines that it later found missing.
import { open, readFile, rename, writeFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

/** @type {Record<string, (file: string, text: string) => Promise<void>>} */
const WAYS = {
  'in place': (file, text) => writeFile(file, text),
  'in pieces': async (file, text) => {
    const handle = await open(file, 'w');
    for (const piece of [text.slice(0, 100), text.slice(100)]) {
      await sleep(Math.random() * 10);
      await handle.write(piece);
    }
    await handle.close();
  },
  'by rename': async (file, text) => {
    await writeFile(`${file}.saving`, text);
    await rename(`${file}.saving`, file);
  },
};

/**
 * Looks again, up to EDITOR_LOOKS times, while the file is missing or empty, as a real editor keeps its text then.
 * @param {string} file
 */
async function load(file) {
  for (let look = 0; look < Number(process.env.EDITOR_LOOKS ?? 0); look++) {
    const text = await readFile(file, 'utf8').catch(() => '');
    if (text) return text;
    await sleep(5);
  }
  return readFile(file, 'utf8');
}

/** @param {string[]} note */
async function edit([way = '', place, file = '']) {
  const lost = [];
  for (let save = 0; save < Number(saves); save++) {
    const [text, line] = [await load(file), `Saved ${save};\n`];
    await WAYS[way]?.(file, place === 'first' ? line + text : text + line);
    await sleep(40 + Math.random() * 30);
    if (!(await load(file)).includes(line)) lost.push(`${file}: ${line}`);
  }
  return lost;
}

const [saves, ...rest] = process.argv.slice(2);
const notes = Array.from({ length: rest.length / 3 }, (_, index) => rest.slice(3 * index, 3 * index + 3));
console.log(JSON.stringify((await Promise.all(notes.map(edit))).flat()));
