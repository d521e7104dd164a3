// Every setting and form here names a loopback address: the default is that of a real tablet's cable.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AccountFinding } from '../../ui/src/api/types.ts';
import { freePort, PASSWORD, passwordSetting, PYTHON } from '../support/daemon.ts';
import type { Connection } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { expect, sendFile, sendJson, test, type Mishap } from '../support/tablet-usb.ts';

test.skip(process.platform !== 'linux', 'The tablet packs with Debian’s Python, and Dropbear runs with nss_wrapper');

const sync = (app: Connection) => app.json('Remarkable_sync');
const refusal = async (app: Connection) => (await app.error('Remarkable_sync')).message;
const list = (app: Connection) =>
  app.json<{ items: { name: string }[]; copy: Record<string, string> }>('Remarkable_listDocuments');
const names = async (app: Connection) => (await list(app)).items.map(({ name }) => name);
const copy = (salver: Salver, name = '') => join(salver.home, 'cache/remarkable/library', name);
const snapshot = (root: string) =>
  readdirSync(root, { recursive: true, encoding: 'utf8' }).map((name) => [name, statSync(join(root, name)).ctimeMs]);
const answering =
  (status: number, json: unknown): Mishap =>
  (response) =>
    sendJson(response, status, json);
const sending =
  (bytes: Buffer): Mishap =>
  (response) =>
    sendFile(response, bytes);

test('a sync fetches the documents that changed, and they serve once the cable is out', async ({
  salver,
  usb,
  connect,
}) => {
  const { library } = usb;
  library.folder('work', 'Work').folder('zurich', 'Zürich', 'work').notebook('b', 'Doomed', ['dot.stroke']);
  library.notebook('a', 'Réunions 会议', ['abcd.strokes', 'abcd.text', null], { parent: 'zurich' });
  library.write('a/p3.rm', '').notebook('c', 'Binned', [null], { parent: 'trash' });
  salver.writeSettings(usb.settings());
  const app = await connect();

  expect(await sync(app)).toMatchObject({ copiedFiles: 2, documents: 2, complete: true });
  expect((await list(app)).items).toMatchObject([{ name: 'Réunions 会议', folder: 'Work/Zürich' }, { name: 'Doomed' }]);
  expect(await sync(app)).toMatchObject({ copiedFiles: 0, copiedBytes: 0, removedFiles: 0 });
  expect(usb.downloads).toEqual(['a', 'b']);
  // A browser's upload goes to the folder that was listed last.
  expect(usb.asked.at(-1)).toBe('/documents/');
  expect(await app.json('Remarkable_checkConnection')).toMatchObject({ connected: true, documents: 2 });
  // An empty file is a blank page.
  const document = JSON.stringify(await app.json('Remarkable_getDocument', { documentId: 'a' }));
  expect(document).not.toContain('damaged');
  const untouched = statSync(copy(salver, 'a/p2.rm')).ctimeMs;

  library.page('a', 1, 'erasers').entry('a', 'Meetings', { parent: 'work' }).folder('work', 'Office');
  library.entry('b', 'Doomed', { parent: 'trash' });
  expect(await sync(app)).toMatchObject({ copiedFiles: 1, removedFiles: 3, documents: 1 });
  expect(readFileSync(copy(salver, 'a/p1.rm'))).toEqual(readFileSync(join(library.root, 'a/p1.rm')));
  expect(statSync(copy(salver, 'a/p2.rm')).ctimeMs).toBe(untouched);

  usb.unplug();
  expect(await app.error('Remarkable_sync')).toMatchObject({
    retryable: true,
    message: expect.stringMatching(/Plug in its cable.*USB web interface under Settings, Storage/),
  });
  expect(await app.json('Remarkable_checkConnection')).toMatchObject({ connected: false, cause: 'unreachable' });
  expect(await list(app)).toMatchObject({
    items: [{ name: 'Meetings', folder: 'Office' }],
    copy: { source: 'tablet', warning: expect.stringContaining('since the last sync') },
  });
  expect(await app.json('Remarkable_exportPng', { documentId: 'a', pageNumbers: [1, 2] })).toMatchObject({
    exported: 2,
  });
});

test('a tablet that lists only part of itself removes nothing from the copy', async ({ salver, usb, connect }) => {
  usb.library.folder('work', 'Work').notebook('a', 'Meetings', ['dot.stroke'], { parent: 'work' });
  usb.library.notebook('b', 'Sketches', ['dot.stroke']);
  salver.writeSettings(usb.settings('sync_minutes = 0\ntimeout_seconds = 3'));
  const app = await connect();
  await sync(app);
  const before = snapshot(copy(salver));

  const crowd = Array.from({ length: 100_001 }, (_, at) => ({ ID: `d${at}`, Type: 'DocumentType' }));
  const mishaps: [string, Mishap, string][] = [
    ['', answering(200, []), 'the copy is kept'],
    ['', (response) => response.end('<html>Sign in to this network</html>'), 'no list of documents'],
    ['', (response) => response.writeHead(302, { location: '/elsewhere' }).end(), '302'],
    ['work', answering(500, { error: 'Unknown file' }), 'did not list all of "Work"'],
    ['work', answering(200, usb.listing('')), 'moved or deleted meanwhile'],
    ['work', answering(200, [{ ID: '../../upload', Type: 'DocumentType' }]), 'cannot be used'],
    ['work', (response) => response.end('[{"ID": "a", '), 'no list of documents'],
    ['work', (response) => response.end(`[${' '.repeat(16 << 20)}]`), 'over 16 MiB'],
    ['work', answering(200, crowd), 'over 100000 documents and folders'],
    ['work', (response) => response.destroy(), 'broke'],
    ['work', (response) => response.write('['), 'timed out'],
  ];
  for (const [folder, mishap, cause] of mishaps) {
    usb.mishaps.set(`/documents/${folder}`, mishap);
    expect(await refusal(app)).toContain(cause);
    expect(snapshot(copy(salver)), cause).toEqual(before);
    usb.mishaps.clear();
  }

  // As when a document is moved while the folders are listed.
  usb.mishaps.set('/documents/work', (response) => {
    usb.mishaps.clear();
    sendJson(response, 200, []);
  });
  expect(await sync(app)).toMatchObject({ removedFiles: 0, documents: 2 });
});

test('a document that does not come whole keeps its last copy, and holds up no other', async ({
  salver,
  usb,
  connect,
}) => {
  usb.library.notebook('a', 'Meetings', ['dot.stroke']);
  salver.writeSettings(usb.settings());
  const app = await connect();
  await sync(app);
  const before = readFileSync(copy(salver, 'a/p1.rm'));
  usb.library.notebook('b', 'Sketches', ['dot.stroke']).notebook('a', 'Minutes', ['erasers']);
  const whole = usb.rmdoc('a');
  const half = whole.subarray(0, whole.length >> 1);

  const mishaps: [Mishap, string][] = [
    [(response) => response.write(half, () => response.destroy()), 'broke'],
    [sending(half), 'damaged or cut short'],
    [sending(usb.rmdoc('b')), 'another document'],
    [answering(400, { error: 'No such entry' }), 'It said: No such entry'],
  ];
  for (const [mishap, cause] of mishaps) {
    usb.mishaps.set('/download/a/rmdoc', mishap);
    expect(await refusal(app)).toMatch(new RegExp(`"Minutes" is not copied.*${cause}`));
    expect(await names(app)).toEqual(['Sketches', 'Meetings']);
    expect(readFileSync(copy(salver, 'a/p1.rm'))).toEqual(before);
  }

  usb.mishaps.set('/download/a/rmdoc', (response) => response.write(half, () => usb.unplug()));
  expect(await app.error('Remarkable_sync')).toMatchObject({ retryable: true });
  expect(await names(app)).toEqual(['Sketches', 'Meetings']);
});

test('an archive writes only its own document', async ({ salver, usb, connect }) => {
  usb.library.notebook('b', 'Sketches', ['dot.stroke']);
  salver.writeSettings(usb.settings());
  const app = await connect();
  await sync(app);
  const before = readFileSync(copy(salver, 'b/p1.rm'));
  usb.library.notebook('a', 'Meetings', [null]);
  const script =
    'import sys, zipfile\nwith zipfile.ZipFile("a.rmdoc", "w") as z:\n  for name in sys.argv[1:]: z.writestr(name, "{}")';
  const members = ['a.content', 'a.epub', 'b/p1.rm', '../../../outside', 'imported-at'];
  execFileSync(PYTHON, ['-c', script, ...members], { cwd: salver.scratch });
  usb.mishaps.set('/download/a/rmdoc', sending(readFileSync(join(salver.scratch, 'a.rmdoc'))));

  await sync(app);
  expect(readdirSync(copy(salver)).sort()).toEqual(['a.content', 'a.metadata', 'b', 'b.content', 'b.metadata']);
  expect(readFileSync(copy(salver, 'b/p1.rm'))).toEqual(before);
  expect(execFileSync('find', [salver.scratch, '-name', 'outside'], { encoding: 'utf8' })).toBe('');
});

test('what is lost or damaged in the copy, or was just being written, is fetched again', async ({
  salver,
  usb,
  connect,
}) => {
  usb.library.notebook('a', 'Meetings', ['writing_tools']);
  salver.writeSettings(usb.settings());
  const app = await connect();
  await sync(app);
  const page = copy(salver, 'a/p1.rm');
  const whole = readFileSync(page);

  rmSync(page);
  await sync(app);
  expect(existsSync(page)).toBe(true);
  writeFileSync(page, Buffer.from(whole).fill(0, whole.length >> 1));
  await app.call('Remarkable_extractAnnotations', { documentId: 'a' });
  await sync(app);
  expect(readFileSync(page).equals(whole)).toBe(true);
  expect(await sync(app)).toMatchObject({ copiedFiles: 0 });

  usb.library.entry('a', 'Meetings', { lastModified: String(Date.now()) });
  await sync(app);
  usb.library.page('a', 1, 'erasers');
  await sync(app);
  expect(readFileSync(page)).toEqual(readFileSync(join(usb.library.root, 'a/p1.rm')));
});

test('it syncs by itself, past any proxy, and old software is told to update', async ({ salver, usb, connect }) => {
  usb.library.notebook('a', 'First', ['dot.stroke']);
  usb.isOld = true;
  Object.assign(salver.env, { HTTP_PROXY: `http://127.0.0.1:${await freePort()}`, NO_PROXY: '' });
  salver.writeSettings(usb.settings('sync_minutes = 0.01'));
  const app = await connect();
  expect(await refusal(app)).toContain('software 3.9 or later');

  usb.isOld = false;
  await expect.poll(() => existsSync(copy(salver, 'a.metadata'))).toBe(true);
  expect(await names(app)).toEqual(['First']);
});

test('the form moves a tablet from SSH to the web interface and back, and keeps its copy', async ({
  salver,
  tablet,
  usb,
  connect,
}) => {
  tablet.library.folder('work', 'Work').notebook('a', 'Meetings', ['abcd.strokes'], { parent: 'work' });
  cpSync(tablet.library.root, usb.library.root, { recursive: true });
  salver.writeSettings(tablet.settings());
  const app = await connect();
  await sync(app);
  const before = await app.json<{ items: unknown }>('Remarkable_listDocuments');
  await app.json('Remarkable_exportPng', { documentId: 'a' });

  const form = { webInterface: true, host: '127.0.0.1', port: usb.port };
  const finding = async (keys: object) =>
    (await salver.api<AccountFinding[]>('POST', '/connections/remarkable/test', { ...form, ...keys }))[0]?.message;
  expect(await finding({})).toContain('at the top level: 1');
  const port = await freePort();
  expect(await finding({ port })).toContain('Plug in its cable');
  expect(await finding({ port, webInterface: false, password: PASSWORD })).toMatch(/rm-ssh-over-wlan on.*Pure/);

  await salver.api('PUT', '/connections/remarkable', { ...form, password: PASSWORD });
  expect(readFileSync(salver.settingsFile, 'utf8')).not.toMatch(/password|library/);
  expect(await names(app)).toEqual(['Meetings']);
  expect(await sync(app)).toMatchObject({ copiedFiles: 1, removedFiles: 0 });
  expect((await list(app)).items).toEqual(before.items);
  expect(await app.json('Remarkable_exportPng', { documentId: 'a' })).toMatchObject({ exported: 0 });

  const ssh = { host: '127.0.0.1', port: tablet.port, password: PASSWORD, library: tablet.library.root };
  await salver.api('PUT', '/connections/remarkable', ssh);
  expect(await sync(app)).toMatchObject({ documents: 1, removedFiles: 0 });
  expect(await app.json('Remarkable_checkConnection')).toMatchObject({ hostKey: tablet.fingerprint });
});

test('a password beside the web interface is refused', async ({ salver, usb }) => {
  salver.writeSettings(usb.settings(passwordSetting(salver.scratch)));
  expect((await salver.run(['sync', 'remarkable'])).stderr).toContain('takes no password');
  expect(usb.asked).toEqual([]);
});
