// A damaged cache is made anew by itself, and nothing that it held is lost or told as news.
import { mergeTests } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as withAgents } from '../support/agents.ts';
import { PYTHON } from '../support/daemon.ts';
import { test as withContacts, vcard } from '../support/dav.ts';
import { account, expect, letter, SINCE, subjects, test as withMail, type Items } from '../support/mail.ts';
import { test as withTablet } from '../support/tablet.ts';

const test = mergeTests(withAgents, withMail, withContacts, withTablet);

/** The same on every run. */
const noise = (outputLength: number) => createHash('shake128', { outputLength }).digest();

const DAMAGE: Record<string, (file: Buffer) => Buffer> = {
  'its header': (file) => file.fill(noise(100), 0, 100),
  'its second half': (file) => file.fill(noise(file.length), file.length / 2),
  'its length': (file) => file.subarray(0, file.length / 2 + 99),
  'all of it': () => Buffer.alloc(0),
  'one text': (file) => file.fill(0xff, file.indexOf('Teapot'), file.indexOf('Teapot') + 6),
};

/** In place, and with the log written in first, so that no good copy of a page is left. */
function damageDatabase(path: string, damage: (file: Buffer) => Buffer): void {
  const checkpoint = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("PRAGMA wal_checkpoint(TRUNCATE)")';
  execFileSync(PYTHON, ['-c', checkpoint, path]);
  writeFileSync(path, damage(readFileSync(path)));
}

for (const when of ['is stopped', 'runs'])
  test(`a mail copy that is damaged while Salver ${when} is made anew`, async ({
    salver,
    connect,
    agents,
    dovecot,
  }) => {
    for (let day = 1; day <= 20; day++)
      dovecot.deliver(letter(`Old ${day}`, `Teapot ${'kettle '.repeat(500)}`), { at: new Date(2025, 0, day) });
    agents.configure(`[agents]\ndebounce_seconds = 0.3\n${account(dovecot)}`);
    agents.write('watcher', [], 'when: new_mail');
    await salver.json('sync', 'mail');
    await agents.run('watcher');
    const app = await connect();
    const before = await app.json<Items>(SINCE, { dateReceived: 0 });
    const emailIds = before.items.map(({ emailId }) => emailId);
    const read = async () => {
      const { text } = await app.call('EmailStore_findMessagesByEmailIds', { emailIds });
      return text.includes('"complete":true') ? text.match(/Teapot/g)?.length : text;
    };
    const told = async () =>
      (await agents.runs()).flatMap(({ news }) => news.flatMap(({ items }) => items.map(({ subject }) => subject)));

    const arrived: string[] = [];
    for (const [place, damage] of Object.entries(DAMAGE)) {
      if (when === 'is stopped') await salver.json('stop');
      damageDatabase(join(salver.home, 'cache', 'mail.db'), damage);
      arrived.push(`After damage to ${place}`);
      dovecot.deliver(letter(`After damage to ${place}`));
      expect(await salver.json('sync', 'mail'), place).toMatchObject([{ problem: null }]);
      // A call that runs into the damage is told to try again.
      if (when === 'runs') await expect.poll(read, { message: place }).toBe(20);
      expect(await read(), place).toBe(20);
      await expect.poll(told).toEqual(arrived);
      expect(subjects(await app.json<Items>(SINCE, { dateReceived: 0, cursor: before.cursor }))).toEqual(arrived);
    }
  });

test('a copy of contacts that is damaged is made anew, even when it is still JSON', async ({
  salver,
  connect,
  radicale,
}) => {
  await radicale.send('PUT', 'contacts/ann.vcf', vcard('UID:ann', 'FN:Ann Lee', 'TEL:+47 912 34 567'));
  const [app, file] = [await connect(), join(salver.home, 'cache', 'contacts.json')];
  const search = async () => (await app.call('Contacts_searchContacts', { query: 'Ann' })).text;
  const before = await search();
  expect(before).toContain('912 34 567');
  for (const damage of [(text: string) => text.replace('912 34', '912 84'), (text: string) => text.slice(0, 99)]) {
    await salver.json('stop');
    writeFileSync(file, damage(readFileSync(file, 'utf8')));
    expect(await search()).toBe(before);
  }
});

test("a tablet's file that is damaged in the copy is fetched again, though its size and time are right", async ({
  salver,
  connect,
  tablet,
}) => {
  tablet.library.notebook('a', 'Meetings', ['writing_tools']);
  salver.writeSettings(tablet.settings());
  await salver.json('sync', 'remarkable');
  const app = await connect();
  for (const name of ['a/p1.rm', 'a.content', 'a.metadata']) {
    const file = join(salver.home, 'cache', 'remarkable', 'library', name);
    const [whole, { mtime }] = [readFileSync(file), statSync(file)];
    writeFileSync(file, Buffer.from(whole).fill(0, whole.length >> 1));
    utimesSync(file, mtime, mtime);
    await app.call('Remarkable_extractAnnotations', { documentId: 'a' });
    await salver.json('sync', 'remarkable');
    expect(readFileSync(file).equals(whole), name).toBe(true);
  }
});
