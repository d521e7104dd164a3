// Search by meaning, with the real model. Salver gets it from a folder, or from a hub on loopback.
import { once } from 'node:events';
import {
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { doctor, saying } from '../support/doctor.ts';
import type { Connection } from '../support/mcp.ts';
import {
  configureMeaning,
  hubPages,
  meaningDetails,
  modelFolder,
  NETWORK,
  PEOPLE,
  reachesStage,
  VOCABULARY,
} from '../support/meaning.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite } from '../support/site.ts';
import { expect, test } from '../support/vault.ts';

interface Answer {
  items: { vaultSubPath: string; byMeaning?: true }[];
  total: number;
  meaning?: string;
}

const RECORD_BYTES = 400;
const SLOWLY = { timeout: 90_000 };

const search = (app: Connection, query: string, more = {}) =>
  app.json<Answer>('Obsidian_searchNotes', { query, ...more });
const found = async (app: Connection, query: string, more = {}) =>
  (await search(app, query, more)).items.map((item) => item.vaultSubPath);
const cached = (salver: Salver, name = '') => join(salver.home, 'cache', 'meaning', name);
const records = (salver: Salver) => statSync(cached(salver, 'vectors')).size / RECORD_BYTES;
const caughtUp = (app: Connection) =>
  expect.poll(async () => (await search(app, 'anything')).meaning, SLOWLY).toBeUndefined();

test('the switch downloads the model once, and notes are then found by meaning', async ({ salver, vault, connect }) => {
  const hub = await serveSite(hubPages());
  vault.write(PEOPLE);
  configureMeaning(salver, { hub: hub.url });
  const app = await connect();
  expect(await search(app, 'injured patient')).toEqual({ items: [], page: 1, size: 10, total: 0 });
  expect(hub.requests).toEqual([]);

  await salver.api('PUT', '/connections/meaning', {});
  await reachesStage(salver, { type: 'ready', notes: 4 });
  const { items, meaning } = await search(app, 'injured patient');
  expect(meaning).toBeUndefined();
  expect(items).toEqual([
    {
      vaultSubPath: 'People/Bob.md',
      line: 4,
      snippet: 'He broke his leg skiing, and is in hospital until March.',
      byMeaning: true,
    },
  ]);
  expect(await found(app, 'someone relocating abroad')).toEqual(['People/Cleo.md']);
  expect((await doctor(salver))['search by meaning']).toMatchObject(saying('passed', '4 notes', 'finding'));

  await salver.run(['stop']);
  await salver.start();
  await reachesStage(salver, { type: 'ready', notes: 4 });
  expect(await meaningDetails(salver), 'a start with nothing new loads no model').toMatchObject({ isLoaded: false });
  const asked = hub.requests.map(({ method, url }) => `${method} ${url}`);
  expect(asked).toEqual([`GET ${VOCABULARY}`, `GET ${NETWORK}`, 'GET /large-files/1']);

  await salver.api('DELETE', '/connections/meaning', { id: 'meaning' });
  expect(existsSync(cached(salver))).toBe(false);
  expect(await found(await connect(), 'injured patient')).toEqual([]);
});

test('meaning keeps to the scope, and leaves exact searches exact', async ({ salver, vault, connect }) => {
  vault.write({
    ...PEOPLE,
    'Archive/Eli.md': 'He is a baker, and sells loaves and pastries.',
    '.obsidian/app.json': '{"userIgnoreFilters": ["Archive/"]}',
    'Log.md': `${'Paid the rent, and ordered paper for the printer.\n'.repeat(12)}Okonkwo rang.`,
    'Nigeria.md': 'Achebe wrote novels about an Igbo village in Nigeria.',
    '会议.md': '今天的会议记录',
    'Встреча.md': 'Обсудили новый договор.',
  });
  configureMeaning(salver, { enabled: true, folder: modelFolder() });
  const app = await connect();
  await reachesStage(salver, { type: 'ready' });

  expect(await found(app, 'bread')).toEqual(['Suppliers/Dev.md']);
  expect(await found(app, 'bread', { includeExcluded: true })).toContain('Archive/Eli.md');
  expect(await found(app, 'bread', { folder: 'People' })).toEqual([]);
  expect(await found(app, 'bread', { tag: 'client' })).toEqual([]);
  expect(await found(app, 'bread', { regex: true })).toEqual([]);
  for (const query of ['"bread"', 'zxqv blorft', 'quantum chromodynamics', '天气', 'погода'])
    expect(await found(app, query), query).toEqual([]);

  const [first] = (await search(app, 'Okonkwo')).items;
  expect(first).toMatchObject({ vaultSubPath: 'Log.md', snippet: 'Okonkwo rang.' });
  expect(first).not.toHaveProperty('byMeaning');
});

test('what is closed is never found, and a moved or renamed note is found at its new place', async ({
  salver,
  vault,
  connect,
}) => {
  const baker = 'He is a baker, and sells loaves and pastries.';
  vault.write({ ...PEOPLE, '.trash/Eli.md': baker, '../outside/Fay.md': baker });
  symlinkSync(vault.path('../outside/Fay.md'), vault.path('Fay.md'));
  symlinkSync(vault.path('../outside'), vault.path('Linked'));
  configureMeaning(salver, { enabled: true, folder: modelFolder() });
  const app = await connect();
  await reachesStage(salver, { type: 'ready' });
  expect(await found(app, 'bread', { includeExcluded: true })).toEqual(['Suppliers/Dev.md']);
  const before = records(salver);

  mkdirSync(vault.path('Shops'));
  renameSync(vault.path('Suppliers/Dev.md'), vault.path('Shops/Dev.md'));
  await expect.poll(() => found(app, 'bread'), SLOWLY).toEqual(['Shops/Dev.md']);
  expect(records(salver)).toBe(before);
  renameSync(vault.path('Shops/Dev.md'), vault.path('Shops/Devi.md'));
  await expect.poll(() => found(app, 'bread'), SLOWLY).toEqual(['Shops/Devi.md']);

  vault.write({ '.obsidian/app.json': '{"userIgnoreFilters": ["Shops/"]}' });
  await expect.poll(() => found(app, 'bread'), SLOWLY).toEqual([]);
});

test('a note that the model cannot read is not put behind those that lack the words', async ({
  salver,
  vault,
  connect,
}) => {
  const call = `${'我们讨论了新的合同和明年的预算，'.repeat(3)}他想去Nigeria出差。`;
  vault.write({
    'Call one.md': call,
    'Call two.md': call,
    'Call three.md': call,
    'Lagos.md': 'Lagos and Abuja are the big cities of the most populous country in West Africa.',
  });
  configureMeaning(salver, { enabled: true, folder: modelFolder() });
  const app = await connect();
  await reachesStage(salver, { type: 'ready' });
  const { items } = await search(app, 'Nigeria');
  expect(items.map((item) => item.byMeaning ?? false)).toEqual([false, false, false, true]);
});

test('among notes that answer alike, one that the best note links to comes first', async ({
  salver,
  vault,
  connect,
}) => {
  const mention = 'We spoke about the weather and the trains, and a little about the retainer.';
  const best = (folder: string) => `The retainer is too expensive. See [the call](${folder}/Call.md).`;
  vault.write({ 'Retainer.md': best('A'), 'A/Call.md': mention, 'B/Call.md': mention });
  configureMeaning(salver, { enabled: true, folder: modelFolder() });
  const app = await connect();
  await reachesStage(salver, { type: 'ready' });
  expect(await found(app, 'expensive retainer')).toEqual(['Retainer.md', 'A/Call.md', 'B/Call.md']);

  vault.write({ 'Retainer.md': best('B') });
  await expect.poll(() => found(app, 'expensive retainer'), SLOWLY).toEqual(['Retainer.md', 'B/Call.md', 'A/Call.md']);
});

test('the switch keeps a folder from the settings, and indexes at the lowest priority', async ({ salver, vault }) => {
  const hub = await serveSite({});
  vault.write(PEOPLE);
  configureMeaning(salver, { enabled: false, folder: modelFolder(), hub: hub.url });
  await salver.start();
  await salver.api('PUT', '/connections/meaning', {});
  await reachesStage(salver, { type: 'ready', notes: 4 }, 60_000);
  expect(hub.requests).toEqual([]);

  if (process.platform !== 'linux') return;
  const { pid } = salver.address;
  const threads = readdirSync(`/proc/${pid}/task`).map(Number);
  expect(threads.filter((thread) => getPriority(thread) === 19)).toHaveLength(1);
});

test('a download that is cut off leaves nothing behind, and works when tried again', async ({ salver, vault }) => {
  const pages = hubPages();
  let isCutOff = true;
  const hub = createServer((request, response) => {
    const [status, headers, body = ''] = pages[request.url ?? ''] ?? [404, {}];
    const [bytes, part] = [Buffer.from(body), 1_000_000];
    response.writeHead(status, { ...headers, 'content-length': bytes.length, connection: 'close' });
    if (isCutOff && bytes.length > part) response.write(bytes.subarray(0, part), () => response.destroy());
    else response.end(bytes);
  });
  await once(hub.listen(0, '127.0.0.1').unref(), 'listening');
  vault.write(PEOPLE);
  configureMeaning(salver, { enabled: true, hub: `http://127.0.0.1:${(hub.address() as AddressInfo).port}` });
  await salver.start();
  await reachesStage(salver, { type: 'failed' });
  expect(await meaningDetails(salver)).toMatchObject({ stage: { problem: expect.stringContaining('broke off') } });
  expect(readdirSync(cached(salver))).toEqual(['vocab.txt']);

  isCutOff = false;
  await salver.api('PUT', '/connections/meaning', {});
  await reachesStage(salver, { type: 'ready', notes: 4 });
});

test('an edit embeds only the piece that changed', async ({ salver, vault, connect }) => {
  const section = (title: string, text: string) => `## ${title}\n\n${`${text} `.repeat(9)}\n\n`;
  const diary = (second: string) =>
    section('Monday', 'We painted the fence and the shed.') +
    section('Tuesday', second) +
    section('Friday', 'The accountant sent the tax return.');
  vault.write({ 'Diary.md': diary('The train to the coast was delayed.') });
  configureMeaning(salver, { enabled: true, folder: modelFolder() });
  const app = await connect();
  await reachesStage(salver, { type: 'ready' });
  expect(records(salver)).toBe(3);

  vault.write({ 'Diary.md': diary('Our puppy chewed through his new leash.') });
  await expect
    .poll(async () => (await search(app, 'dog biting its collar')).items, SLOWLY)
    .toMatchObject([{ line: 7, heading: 'Tuesday', byMeaning: true }]);
  expect(records(salver)).toBe(4);

  rmSync(vault.path('Diary.md'));
  await expect.poll(() => found(app, 'dog biting its collar')).toEqual([]);
});

test('it unloads when idle, forgets deleted notes, and mends a damaged cache', async ({ salver, vault, connect }) => {
  const hub = await serveSite(hubPages());
  vault.write(PEOPLE);
  configureMeaning(salver, { enabled: true, hub: hub.url, idle_seconds: 1 });
  const app = await connect();
  const unloaded = () => expect.poll(() => meaningDetails(salver), SLOWLY).toMatchObject({ isLoaded: false });
  await reachesStage(salver, { type: 'ready', notes: 4 });
  await unloaded();
  expect(await found(app, 'bread')).toEqual(['Suppliers/Dev.md']);

  const notices = { vectors: 'still indexing: 1 of 4 notes', 'model_quantized.onnx': 'starting again' };
  for (const [name, notice] of Object.entries(notices)) {
    await unloaded();
    const bytes = readFileSync(cached(salver, name));
    writeFileSync(cached(salver, name), bytes.fill(7, 500).subarray(0, -3));
    expect((await search(app, 'bread')).meaning, name).toContain(notice);
    await caughtUp(app);
    expect(await found(app, 'bread'), name).toEqual(['Suppliers/Dev.md']);
  }

  await salver.run(['stop']);
  rmSync(vault.path('People'), { recursive: true });
  await salver.start();
  await expect.poll(() => records(salver), SLOWLY).toBe(1);
});

test('a hub that sends another file is refused, and words still answer', async ({ salver, vault, connect }) => {
  const pages = hubPages();
  const hub = await serveSite(pages);
  const right = pages['/large-files/1']?.[2] as Buffer;
  pages['/large-files/1'] = [200, {}, Buffer.from(right).fill(1, 5000, 5001)];
  vault.write(PEOPLE);
  configureMeaning(salver, { enabled: true, hub: hub.url });
  const app = await connect();
  await reachesStage(salver, { type: 'failed' });

  expect(readdirSync(cached(salver))).toEqual(['vocab.txt']);
  expect((await doctor(salver))['search by meaning']).toMatchObject(saying('failed', 'not the expected', 'finding'));
  expect(await search(app, 'retainer')).toMatchObject({ total: 1, meaning: expect.stringContaining('does not work') });
});

test('a folder must hold the model, and a slip in the settings closes no vault', async ({ salver, vault, connect }) => {
  vault.write(PEOPLE);
  configureMeaning(salver, { enable: true });
  const app = await connect();
  expect(await search(app, 'retainer')).toMatchObject({ total: 1, meaning: expect.stringContaining('does not work') });
  await expect(salver.api('GET', '/connections/meaning')).rejects.toThrow(/vault.meaning.*unknown field `enable`/);

  const folder = join(salver.scratch, 'model');
  const tryFolder = () => salver.api('POST', '/connections/meaning/test', { folder: `"${folder}"` });
  await expect(tryFolder()).rejects.toThrow(/model_quantized.onnx .* is missing/);
  cpSync(join(modelFolder(), 'model_quantized.onnx'), join(folder, 'onnx', 'model_quantized.onnx'));
  const vocabulary = readFileSync(join(modelFolder(), 'vocab.txt'), 'utf8');
  writeFileSync(join(folder, 'vocab.txt'), vocabulary.replace('bread', 'broad'));
  await expect(tryFolder()).rejects.toThrow(/vocab.txt is damaged/);
  writeFileSync(join(folder, 'vocab.txt'), vocabulary.replaceAll('\n', '\r\n'));
  expect(await tryFolder()).toMatchObject([{ message: 'The folder holds the model.' }]);
});
