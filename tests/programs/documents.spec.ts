// One reader serves the vault, mail and the web. A small file that asks for minutes or gigabytes costs only itself, and
// the host goes on answering.
import { mergeTests } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { test as withAgents } from '../support/agents.ts';
import { PYTHON } from '../support/daemon.ts';
import { account, expect, idOf, letter, multipart, test as withMail, type Item, type Items } from '../support/mail.ts';
import type { Connection } from '../support/mcp.ts';
import { capMemory } from '../support/memory.ts';
import { Pixels } from '../support/pictures.ts';
import { repository } from '../support/programs.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite } from '../support/site.ts';
import { Vault } from '../support/vault.ts';

const test = mergeTests(withAgents, withMail).extend<{ watched: <T>(work: () => Promise<T>) => Promise<T> }>({
  /** Does the work with the host under a cap, while another client keeps calling. */
  watched: ({ salver, connect }, use) =>
    use(async (work) => {
      const other = await connect({ client: await salver.addClient(`other-${++clients}`) });
      const { pid } = salver.address;
      capMemory(pid, 2000);
      const state = { isDone: false };
      const working = work().finally(() => (state.isDone = true));
      const calling = async () => {
        for (; !state.isDone; await sleep(100)) await other.json('System_generateUuid');
      };
      const [outcome] = await Promise.all([working, calling()]);
      expect(salver.address.pid).toBe(pid);
      return outcome;
    }),
});
let clients = 0;

const NESTED = '<blockquote>x\n'.repeat(20_000);
const HTML = { 'Content-Type': 'text/html' };
/** On a busy machine, an unoptimised build may run out of time before it has filled its memory. */
const PAST_A_CAP = /it needs over \d+ MiB of memory|it takes over \d+ seconds/;
/** Which of the two comes first depends on the build. */
const TOO_DEEP = /it takes over \d+ seconds|nested too deeply/;

function oversized(salver: Salver, name: string): string {
  execFileSync(PYTHON, [join(repository, 'tests', 'python', 'oversized.py'), name], { cwd: salver.scratch });
  return join(salver.scratch, name);
}

/** Empty for a process that has ended. */
function about(pid: string, topic: string): string {
  try {
    return readFileSync(`/proc/${pid}/${topic}`, 'utf8');
  } catch {
    return '';
  }
}

const isReader = (pid: string) => about(pid, 'cmdline').includes('document_reader_process');
const readersOf = (host: number) =>
  readdirSync('/proc').filter((pid) => about(pid, 'status').includes(`\nPPid:\t${host}\n`) && isReader(pid));

const fixture = (name: string) => readFileSync(join(repository, 'tests', 'fixtures', 'documents', name));
const fixtures = (...names: string[]) => Object.fromEntries(names.map((name) => [name, fixture(name)]));

async function picture(app: Connection, name: string, args: Record<string, unknown>): Promise<Pixels> {
  const { content } = await app.client.callTool({ name, arguments: args });
  const image = (content as { type: string; data?: string }[]).find(({ type }) => type === 'image');
  return new Pixels(Buffer.from(image?.data ?? '', 'base64'));
}

test('the vault, mail and the web give the same text, picture or cause', async ({ salver, connect, dovecot }) => {
  const texts = {
    'offer.docx': 'The retainer is 750[^1]',
    'plan.pptx': 'Notes: Mention the lease.',
    'prices.xlsx': '| Tea | 2026-01-02 | 15.5% |',
    'invoice.pdf': '[Page 2 of 3]\n[It has no text.',
  };
  const files = fixtures(...Object.keys(texts), 'sideways.jpg', 'locked.xlsx');
  const type = 'application/octet-stream';
  const entries = Object.entries(files);
  const site = await serveSite(
    Object.fromEntries(entries.map(([name, bytes]) => [`/${name}`, [200, { 'content-type': type }, bytes]])),
  );
  const { root } = new Vault(salver).write(files);
  salver.writeSettings(
    `[vault]\nroots = [${JSON.stringify(root)}]\n[http]\nallow = ["${site.host}"]\n${account(dovecot)}`,
  );
  const attach = ([name, bytes]: [string, Buffer]) =>
    `${type}; name=${name}\r\nContent-Transfer-Encoding: base64\r\n\r\n${bytes.toString('base64')}`;
  dovecot.deliver(multipart('Files', 'mixed', 'text/plain\r\n\r\nAttached.', ...entries.map(attach)));
  const app = await connect();
  const emailId = await idOf(app, 'Files');
  const ways = (name: string) =>
    [
      ['Obsidian_readTextFile', { vaultSubPath: name }],
      ['Email_readAttachment', { emailId, attachmentId: name }],
      ['Http_get', { url: `${site.url}/${name}` }],
    ] as const;

  for (const [name, words] of Object.entries(texts)) {
    const [vault, mail, web] = await Promise.all(ways(name).map(([tool, args]) => app.json(tool, args)));
    expect(vault?.content).toContain(words);
    expect([mail?.text, web?.body]).toEqual([vault?.content, vault?.content]);
    expect(web?.exportId).toMatch(/^exp_/);
  }
  for (const [tool, args] of ways('sideways.jpg')) {
    const pixels = await picture(app, tool, args);
    expect(pixels.extent(([red]) => red > 128)).toEqual({ left: 0, top: 0, right: 20, bottom: 20 });
    expect(pixels.height).toBe(40);
  }
  for (const [tool, args] of ways('locked.xlsx')) {
    expect((await app.call(tool, args)).text).toContain('it is protected by a password');
  }
});

test('a document in the vault is read by page, sheet, heading or line', async ({ salver, connect }) => {
  const vault = new Vault(salver).write(fixtures('offer.docx', 'prices.xlsx', 'invoice.pdf'));
  const app = await connect();
  const read = (vaultSubPath: string, more: object) => app.json('Obsidian_readTextFile', { vaultSubPath, ...more });
  expect((await read('invoice.pdf', { heading: 'page 3' })).content).toBe('[Page 3 of 3]\nDue: 399.00');
  expect((await read('offer.docx', { heading: 'Prices' })).content).toMatch(/^\| Item .*\| Total \| {2}\| 40 \|\s*$/s);
  expect(await read('prices.xlsx', { heading: 'Prices' })).toMatchObject({
    content: expect.stringContaining('| Tea |'),
    note: 'Hidden sheets are left out: Costs.',
  });
  const missing = await app.error('Obsidian_readTextFile', { vaultSubPath: 'invoice.pdf', heading: 'Page 4' });
  expect(missing.message).toContain('"Page 3 of 3"');

  const first = await read('invoice.pdf', { maxLines: 4 });
  const rest = await read('invoice.pdf', { startLine: first.nextStartLine });
  expect([rest.startsIn, rest.nextStartLine]).toEqual(['Page 2 of 3', undefined]);
  expect(`${String(first.content)}${String(rest.content)}`).toBe((await read('invoice.pdf', {})).content);
  await read('invoice.pdf', { maxLines: 1 });
  vault.write({ 'invoice.pdf': fixture('plan.pptx') });
  expect((await read('invoice.pdf', { startLine: 2, maxLines: 1 })).content).toBe('# Plan\n');
});

test('a document or a picture in the vault is outside text, and a note is not', async ({ salver, connect }) => {
  const vault = new Vault(salver).write({ ...fixtures('offer.docx', 'upright.gif'), 'Mine.md': 'Mine.' });
  const policy = '[approvals]\nhold_seconds = 0\n[policy]\nObsidian_deleteFile = "allow"\n';
  salver.writeSettings(`${policy}[vault]\nroots = [${JSON.stringify(vault.root)}]`);
  const asks = async (vaultSubPath: string) => {
    const app = await connect({ client: await salver.addClient(`reader-${++clients}`) });
    await app.json('Obsidian_readTextFile', { vaultSubPath });
    const old = `Old ${clients}.md`;
    vault.write({ [old]: 'Old.' });
    return (await app.call('Obsidian_deleteFile', { vaultSubPath: old })).text.includes('pending_approval');
  };
  expect([await asks('Mine.md'), await asks('offer.docx'), await asks('upright.gif')]).toEqual([false, true, true]);
});

test('a mail of nested quotes is stored without its HTML, and holds up no other', async ({
  salver,
  connect,
  agents,
  dovecot,
  watched,
}) => {
  agents.configure(`[agents]\ndebounce_seconds = 0.3\n${account(dovecot)}`);
  agents.write('watcher', [], 'when: new_mail');
  await salver.json('sync', 'mail');
  await agents.run('watcher');
  const app = await connect();
  await watched(async () => {
    dovecot.deliver(multipart('Nested', 'alternative', 'text/plain\r\n\r\nSee below.', `text/html\r\n\r\n${NESTED}`));
    dovecot.deliver(letter('Later', '<p>Kettles <b>arrived</b>', HTML));
    await salver.json('sync', 'mail');
  });
  const told = async () => (await agents.runs()).flatMap(({ news }) => news.flatMap(({ items }) => items));
  await expect.poll(told).toMatchObject([{ subject: 'Nested' }, { subject: 'Later' }]);

  // With the server gone, what a restart serves can only be what was stored.
  const emailIds = (await told()).map(({ emailId }) => emailId);
  const live = await watched(() => app.json<Item>('Email_getMessage', { emailId: emailIds[0] }));
  await salver.json('stop');
  await dovecot.kill();
  const [nested, later] = (await app.json<Items>('EmailStore_findMessagesByEmailIds', { emailIds })).items;
  for (const message of [live, nested]) {
    expect(message).toMatchObject({ from: ['Ann Lee <ann@example.test>'], text: expect.stringMatching(TOO_DEEP) });
    expect(message?.text).toMatch(/^\[This message's HTML cannot be read: .*\]\n\nSee below\.$/);
  }
  expect(later?.text).toBe('Kettles **arrived**');
});

test('a web page of nested lists comes back as its HTML, with the cause', async ({ salver, connect, watched }) => {
  const site = await serveSite({ '/': [200, HTML, '<ul><li>x'.repeat(100_000)] });
  salver.writeSettings(`[http]\nallow = ["${site.host}"]`);
  const app = await connect();
  expect(await watched(() => app.json('Http_get', { url: site.url }))).toMatchObject({
    note: expect.stringMatching(TOO_DEEP),
    body: expect.stringMatching(/^<ul><li>x<ul>/),
  });
});

test('a workbook with stray far cells imports, and one that unpacks to gigabytes is refused', async ({
  salver,
  connect,
  watched,
}) => {
  const app = await connect();
  const [stray, corner, repeated] = await watched(async () => {
    const run = (name: string) => salver.run(['orders', 'import', oversized(salver, name)]);
    return [await run('stray.xlsx'), await run('corner.xlsx'), await run('repeated.xlsx')] as const;
  });
  expect([stray.code, corner.code, repeated.code], stray.stderr + corner.stderr).toEqual([0, 0, 1]);
  expect(repeated.stdout + repeated.stderr).toContain('it needs over 1024 MiB of memory');
  expect((await app.call('get_order', { orderNo: 'A1' })).text).toMatch(/Ann.*PAID/s);

  await watched(() => salver.json('orders', 'import', oversized(salver, 'corner.ods')));
  const { text } = await app.call('get_order', { orderNo: 'B2' });
  for (const part of ['"Bo & Co"', '1234.5', '2026-01-02']) expect(text).toContain(part);
  // It has a 1 in IV65536, the last cell of its format.
  await watched(() => salver.json('orders', 'import', join(repository, 'tests', 'fixtures', 'corner.xls')));
  expect((await app.call('get_order', { orderNo: 'X1' })).text).toContain('10.50');
  // So has each of its four sheets, and its table has empty rows and columns.
  const corners = join(repository, 'tests', 'fixtures', 'corners.xls');
  const report = await watched(() => salver.json('orders', 'import', corners, '--column', 'amount=#7'));
  expect(report).toMatchObject({ added: 2, notes: [expect.stringContaining('row 65536')] });
  expect((await app.call('get_order', { orderNo: 'Y2' })).text).toMatch(/1234\.25.*2026-01-02/);
});

test('an attached PDF that unpacks to gigabytes is refused, and can still be saved', async ({
  salver,
  connect,
  dovecot,
  watched,
}) => {
  const pdf = readFileSync(oversized(salver, 'wrapped.pdf'));
  const part = `application/pdf; name=a.pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n${pdf.toString('base64')}`;
  dovecot.deliver(multipart('Invoice', 'mixed', 'text/plain\r\n\r\nAttached.', part));
  const app = await connect();
  const attachment = { emailId: await idOf(app, 'Invoice'), attachmentId: '1' };
  expect(await watched(() => app.error('Email_readAttachment', attachment))).toMatchObject({
    code: 'too_large',
    message: expect.stringMatching(PAST_A_CAP),
  });
  const { path } = await app.json<{ path: string }>('Email_saveAttachment', attachment);
  expect(readFileSync(path).equals(pdf)).toBe(true);
});

test("a tablet's PDF that unpacks to gigabytes gives way to blank paper", async ({ salver, connect, watched }) => {
  const add = (name: string) => salver.run(['remarkable', 'import', oversized(salver, name)]);
  expect((await watched(() => add('list.rmdoc'))).stderr).toContain('d.content cannot be read: it is over 8 MiB');
  expect(await add('pdf.rmdoc')).toMatchObject({ code: 0 });
  const app = await connect();
  const { text } = await watched(() => app.call('Remarkable_getPage', { documentId: 'd', pageNumber: 1 }));
  expect(text).toContain('The ink is on blank paper');
  expect(text).toMatch(PAST_A_CAP);
});

test('one reader serves a whole sync, and none outlives its work or its host', async ({ salver, connect, dovecot }) => {
  test.skip(process.platform !== 'linux', 'It looks at processes as Linux shows them.');
  salver.env.PLANTED_KEY = 'planted';
  const app = await connect();
  await salver.start();
  const { pid } = salver.address;
  for (let number = 0; number < 30; number++) dovecot.deliver(letter(`Offer ${number}`, '<p>Tea', HTML));
  await app.json('EmailStore_sync');
  const readers = readersOf(pid);
  expect(readers).toHaveLength(1);
  expect(readFileSync(`/proc/${readers[0]}/environ`, 'utf8')).not.toMatch(/PLANTED_KEY|SALVER_HOME/);
  await expect.poll(() => readersOf(pid)).toEqual([]);

  dovecot.deliver(letter('Nested', NESTED, HTML));
  await expect.poll(() => readersOf(pid), { intervals: [50] }).toHaveLength(1);
  const [busy = ''] = readersOf(pid);
  await salver.crash();
  await expect.poll(() => isReader(busy)).toBe(false);
});
