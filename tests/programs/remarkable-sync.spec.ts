import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { AccountFinding } from '../../ui/src/api/types.ts';
import { PASSWORD, passwordSetting } from '../support/daemon.ts';
import type { Connection } from '../support/mcp.ts';
import { expect, test } from '../support/tablet.ts';

test.skip(process.platform !== 'linux', 'Dropbear runs with nss_wrapper');

interface Synced {
  copiedFiles: number;
  copiedBytes: number;
  removedFiles: number;
}

const sync = (app: Connection) => app.json<Synced>('Remarkable_sync');
const list = (app: Connection) =>
  app.json<{ items: { name: string }[]; copy: Record<string, string> }>('Remarkable_listDocuments');
const snapshot = (root: string) =>
  readdirSync(root, { recursive: true, encoding: 'utf8' }).map((name) => [name, statSync(join(root, name)).ctimeMs]);

test('a sync copies only what changed, writes nothing, and serves while the tablet sleeps', async ({
  salver,
  tablet,
  connect,
}) => {
  const { library } = tablet;
  library.folder('work', 'Work').notebook('a', 'Meetings', ['abcd.strokes', 'abcd.text'], { parent: 'work' });
  library.notebook('b', 'Doomed', ['dot.stroke']).write('a.thumbnails/p1.png', 'not needed');
  salver.writeSettings(tablet.settings());
  const [app, before] = [await connect(), snapshot(library.root)];

  expect(await sync(app)).toMatchObject({ copiedFiles: 8, documents: 2, complete: true });
  expect(await sync(app)).toMatchObject({ copiedFiles: 0, copiedBytes: 0, removedFiles: 0 });
  expect(await app.json('Remarkable_checkConnection')).toMatchObject({ connected: true, hostKey: tablet.fingerprint });
  expect(snapshot(library.root)).toEqual(before);

  library.page('a', 1, 'erasers');
  for (const name of ['b', 'b.content', 'b.metadata']) rmSync(join(library.root, name), { recursive: true });
  const copiedBytes = statSync(join(library.root, 'a/p1.rm')).size;
  expect(await sync(app)).toMatchObject({ copiedFiles: 1, copiedBytes, removedFiles: 3 });

  await tablet.sleep();
  await salver.run(['stop']);
  const later = await connect();
  expect(await later.error('Remarkable_sync')).toMatchObject({
    retryable: true,
    message: expect.stringMatching(/Wake and unlock/),
  });
  const { items, copy } = await list(later);
  expect(items).toMatchObject([{ name: 'Meetings', folder: 'Work' }]);
  expect(copy).toMatchObject({ age: 'under 2 minutes', warning: expect.stringContaining('since the last sync') });
  expect(await later.json('Remarkable_exportPng', { documentId: 'a' })).toMatchObject({ exported: 2 });
  expect((await salver.run(['sync', 'remarkable'])).code).not.toBe(0);
});

test('a cut connection resumes inside the file, and no half document shows', async ({ salver, tablet, connect }) => {
  const pdf = randomBytes(6_000_000);
  tablet.library
    .write('big.pdf', pdf)
    .write('big.content', { fileType: 'pdf', pages: ['p1'] })
    .entry('big', 'Big');
  tablet.library.notebook('a', 'Newest', ['dot.stroke']);
  salver.writeSettings(tablet.settings());
  const app = await connect();

  tablet.bytesLeft = 4_000_000;
  expect((await app.error('Remarkable_sync')).message).toContain('connection to the tablet broke');
  expect(await list(app)).toMatchObject({
    items: [{ name: 'Newest' }],
    copy: { warning: expect.stringMatching(/broke/) },
  });

  await salver.crash();
  tablet.bytesLeft = Infinity;
  const { copiedFiles, copiedBytes } = await sync(await connect());
  expect([copiedFiles, copiedBytes < 3_500_000]).toEqual([3, true]);
  expect(readFileSync(join(salver.home, 'cache/remarkable/library/big.pdf')).equals(pdf)).toBe(true);
});

test('a changed host key is refused before any password is sent, until the owner accepts it', async ({
  salver,
  tablet,
  connect,
}) => {
  tablet.library.notebook('a', 'Meetings', ['dot.stroke']);
  salver.writeSettings(tablet.settings());
  await salver.json('sync', 'remarkable');
  await tablet.sleep();
  tablet.newHostKey();
  await tablet.wake();
  const [app, logged] = [await connect(), tablet.log.length];

  const refusal = await app.error('Remarkable_sync');
  expect([refusal.retryable, refusal.message]).toEqual([false, expect.stringContaining(tablet.fingerprint)]);
  expect(await app.json('Remarkable_checkConnection')).toMatchObject({ connected: false, cause: 'hostKey' });
  const form = { host: '127.0.0.1', port: tablet.port, password: PASSWORD };
  expect((await salver.api<AccountFinding[]>('POST', '/connections/remarkable/test', form))[0]?.offers).toEqual([
    tablet.fingerprint,
  ]);
  expect(tablet.log.slice(logged)).toContain('Exit before auth');
  expect(tablet.log.slice(logged)).not.toMatch(/password|root/i);
  expect((await list(app)).items).toHaveLength(1);

  expect((await salver.run(['remarkable', 'trust', 'yes'])).stderr).toContain('SHA256:');
  await salver.json('remarkable', 'trust', tablet.fingerprint);
  expect(await sync(app)).toMatchObject({ copiedFiles: 0, complete: true });
});

test('with a key, it syncs by itself whenever the tablet is awake', async ({ salver, tablet, connect }) => {
  tablet.library.notebook('a', 'First', ['dot.stroke']);
  salver.writeSettings(tablet.settings(`key_file = "${tablet.keyFile}"\nsync_minutes = 0.01`));
  const app = await connect();
  expect((await list(app)).items).toHaveLength(1);

  await tablet.sleep();
  await expect.poll(async () => (await list(app)).copy.warning).toContain('since the last sync');
  tablet.library.notebook('b', 'Second', [null]);
  await tablet.wake();
  await expect.poll(async () => (await list(app)).items.map(({ name }) => name)).toEqual(['Second', 'First']);
  await expect.poll(async () => (await list(app)).copy.warning).toBeUndefined();
});

test('each fault says what to change, and an empty tablet does not empty the copy', async ({
  salver,
  tablet,
  connect,
}) => {
  tablet.library.notebook('a', 'Meetings', ['dot.stroke']);
  salver.writeSettings(tablet.settings(`${passwordSetting(salver.scratch, 'wrong')}\nsync_minutes = 0`));
  const app = await connect();
  expect((await app.error('Remarkable_listDocuments')).message).toContain('refused the user name or password');

  const form = { host: '127.0.0.1', port: tablet.port, password: PASSWORD, library: tablet.library.root };
  const finding = async (keys: object) =>
    (await salver.api<AccountFinding[]>('POST', '/connections/remarkable/test', { ...form, ...keys }))[0]?.message;
  expect(await finding({ library: '/nowhere' })).toContain('no folder /nowhere');
  expect(await finding({ keyFile: `${tablet.keyFile}.pub` })).toContain('must be a private key');
  expect(await finding({})).toContain('Documents and folders: 1');

  await salver.api('PUT', '/connections/remarkable', form);
  await sync(app);
  expect(readFileSync(join(salver.home, 'salver.toml'), 'utf8')).not.toContain('planted');
  for (const name of readdirSync(tablet.library.root)) rmSync(join(tablet.library.root, name), { recursive: true });
  expect((await app.error('Remarkable_sync')).message).toContain('the copy is kept');
  expect(await app.json('Remarkable_checkConnection')).toMatchObject({
    lastSyncProblem: expect.stringContaining('Unlock it'),
    copy: { warning: expect.any(String) },
  });
  expect((await list(app)).items).toHaveLength(1);
});

test('a tablet that stops answering costs the timeout, not for ever', async ({ salver, tablet, connect }) => {
  tablet.library.notebook('a', 'Meetings', ['erasers']);
  salver.writeSettings(tablet.settings(`key_file = "${tablet.keyFile}"\nsync_minutes = 0\ntimeout_seconds = 1`));
  const app = await connect();
  for (const bytes of [0, 30_000]) {
    [tablet.bytesLeft, tablet.afterwards] = [bytes, 'silence'];
    expect(await app.error('Remarkable_sync')).toMatchObject({
      retryable: true,
      message: expect.stringMatching(/timed out/i),
    });
  }
});
