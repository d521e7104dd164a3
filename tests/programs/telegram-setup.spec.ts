// The bot's settings, pairing, outages and restores, and the token's secrecy.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallSummary, PairedPerson, PhonePairing } from '../../ui/src/api/types.ts';
import { WallClock } from '../support/clock.ts';
import { PYTHON } from '../support/daemon.ts';
import { doctor, saying } from '../support/doctor.ts';
import { filesHolding, filesServer, hostedServer, moodyServer, section } from '../support/hosted.ts';
import { importLines } from '../support/orders.ts';
import { endsAs, expect, NO_HOLD, test } from '../support/phone.ts';
import type { Salver } from '../support/salver.ts';
import { serveScript } from '../support/service.ts';
import { ANN, BOB, Refusal, STRANGER } from '../support/telegram.ts';

const HEADER = 'order,customer,status,amount,date';
const people = async (salver: Salver) =>
  (await salver.json<PairedPerson[]>('telegram', 'people')).map(({ name }) => name);
const newCode = async (salver: Salver) => (await salver.json<PhonePairing>('telegram', 'pair')).code;

test('a code pairs one person, once, in private and in time', async ({ salver, telegram, desk }) => {
  const clock = new WallClock(salver);
  expect((await salver.run(['telegram', 'pair'])).stderr).toContain('There is no Telegram bot yet');
  await salver.json('stop');
  desk.configure();
  expect((await doctor(salver))['telegram people']).toMatchObject(saying('warning', 'Nobody is paired', 'finding'));
  const refused = async (code: string, chatId?: number) => {
    telegram.say(STRANGER, code, chatId);
    await telegram.settled();
    expect(await people(salver)).not.toContain('Ann Lee');
  };

  const [replaced, shared] = [await newCode(salver), await newCode(salver)];
  await refused(replaced);
  expect(telegram.messagesTo(STRANGER)).toMatchObject([{ text: expect.stringContaining('send the code') }]);
  await refused(`/pair ${shared} is for Bob`, -100);
  await refused(shared);
  const late = await newCode(salver);
  clock.set('+11m');
  await refused(late);

  const { stdout } = await salver.run(['telegram', 'pair']);
  expect(stdout).toContain('Cards pass through Telegram');
  const [, code = ''] = /https:\/\/t\.me\/tea_house_bot\?start=(\S+)/.exec(stdout) ?? [];
  telegram.say(BOB, ` ${code.toLowerCase().replaceAll('-', ' ')}\n`);
  await refused(code);
  expect(await people(salver)).toEqual(['Bob']);
  expect(await doctor(salver)).toMatchObject({
    'telegram bot': saying('passed', '@tea_house_bot', 'finding'),
    'telegram people': saying('passed', 'Bob is paired', 'finding'),
  });
});

test('unpairing kills a person’s buttons at once and for good', async ({ salver, telegram, desk }) => {
  await desk.open();
  const id = await desk.ask();
  const card = await telegram.card();
  const old = structuredClone(card);
  expect((await salver.run(['telegram', 'unpair', 'Bob'])).stderr).toContain('Nobody who is paired is called Bob');
  await salver.json('telegram', 'unpair', '@AnnLee');
  expect(await telegram.answerTo(telegram.tap(ANN, old, 'Approve'))).toContain('not paired');
  await endsAs(card, 'no longer decided');
  expect(card.text).not.toContain('张伟');

  await telegram.pair(salver);
  expect(await telegram.answerTo(telegram.tap(ANN, old, 'Approve'))).toContain('no longer');
  expect(await desk.request(id)).toMatchObject({ state: 'pending' });
  const log = await salver.json<CallSummary[]>('log', '--search', 'annlee');
  expect(log.map(({ tool }) => tool)).toEqual(['pair_phone', 'unpair_phone', 'pair_phone']);

  const again = await telegram.card();
  await salver.api('DELETE', '/connections/telegram', { id: 'telegram' });
  await endsAs(again, 'no longer decided');
  expect(await people(salver)).toEqual([]);
});

test('only refunds go by default, and the owner chooses by server and amount', async ({ salver, telegram, desk }) => {
  await desk.open('[policy]\nget_order = "ask"');
  await importLines(salver, [HEADER, 'B1,Bo,PAID,50.00,2026-10-27']);
  const choose = (more: object) => salver.api('PUT', '/connections/telegram', { baseUrl: telegram.url, ...more });
  const headlines = () => telegram.cardsOf(ANN).map(({ text }) => text.split('\n')[2]?.split(' · ')[0]);
  await desk.ask({ url: 'https://shop.invalid/' }, 'Http_get');
  await desk.ask({ orderNo: 'B1' }, 'get_order');
  const large = await desk.ask();
  const old = structuredClone(await telegram.card());
  await desk.ask({ orderNo: 'B1' });
  await expect.poll(headlines).toEqual(['Refund 399.00', 'Refund 50.00']);
  expect(telegram.messagesTo(ANN)).toHaveLength(3);

  await choose({ maxAmount: '50', currency: 'none' });
  expect(await telegram.answerTo(telegram.tap(ANN, old, 'Approve'))).toContain('no longer');
  expect(await desk.request(large)).toMatchObject({ state: 'pending' });
  await expect.poll(headlines).toEqual(['Refund 50.00']);
  await choose({ servers: ['http', 'emial'] });
  await expect.poll(headlines).toEqual(['Fetch from shop.invalid']);
  expect((await doctor(salver))['telegram cards']).toMatchObject(saying('warning', 'Did you mean email', 'finding'));
});

test('a flood sends twenty cards, and the rest as those are decided', async ({ salver, telegram, desk, connect }) => {
  await desk.open('servers = ["http"]');
  const app = await connect();
  for (let page = 0; page < 22; page++) await app.error('Http_get', { url: `https://shop.invalid/page-${page}` });
  await expect.poll(() => telegram.messagesTo(ANN).at(-1)?.text).toContain('More requests are waiting');
  expect(telegram.cardsOf(ANN)).toHaveLength(20);
  await salver.json('approvals', 'deny', (await salver.pending(22))[0]?.id ?? '');
  await expect.poll(() => telegram.messagesTo(ANN).at(-1)?.text).toContain('page-20');
  expect(telegram.cardsOf(ANN)).toHaveLength(20);
});

test('trouble at Telegram is named and waited out, and one blocked chat stops no other', async ({
  salver,
  telegram,
  desk,
}) => {
  await desk.open();
  await telegram.pair(salver, BOB);
  telegram.blockedBy.add(ANN.id);
  telegram.next('sendMessage', new Refusal(429, 'Too Many Requests: retry after 1', 1));
  await desk.ask();
  const card = await telegram.card(BOB);
  expect((await doctor(salver))['telegram people']).toMatchObject(saying('warning', 'blocked by the user', 'finding'));

  const problem = async () =>
    (await salver.api<{ details: { problem: string | null } }[]>('GET', '/connections/telegram'))[0]?.details.problem;
  const rival = new Refusal(409, 'Conflict: terminated by other getUpdates request');
  telegram.next('getUpdates', ...Array<Refusal>(10).fill(rival));
  await expect.poll(problem).toContain('another Salver');
  telegram.webhook = 'https://other.example.test/hook';
  telegram.next('getUpdates');
  await expect.poll(problem).toContain('through a webhook');
  expect((await doctor(salver))['telegram bot']).toMatchObject(saying('failed', 'through a webhook', 'finding'));
  telegram.webhook = '';
  await telegram.answerTo(telegram.tap(BOB, card, 'Approve'));
  expect([await problem(), await desk.tickets()]).toEqual([null, 1]);

  telegram.token = '8100200300:revoked-and-replaced';
  expect((await doctor(salver))['telegram bot']).toMatchObject(saying('failed', 'refused the bot', 'finding'));
  await salver.api('PUT', '/connections/telegram', { baseUrl: telegram.url, token: telegram.token });
  expect((await doctor(salver))['telegram bot']).toMatchObject({ status: 'passed' });
  expect(await people(salver)).toEqual(['Ann Lee', 'Bob']);
  telegram.token = '999:another-bot-altogether';
  await salver.api('PUT', '/connections/telegram', { baseUrl: telegram.url, token: telegram.token });
  await expect.poll(() => people(salver)).toEqual([]);
  const log = await salver.json<CallSummary[]>('log', '--search', 'annlee');
  expect(log.map(({ tool }) => tool)).toContain('unpair_phone');
});

test('a restore revives neither an unpaired person nor a button', async ({ salver, telegram, desk }) => {
  await desk.open();
  await telegram.pair(salver, BOB);
  const id = await desk.ask();
  const [anns, bobs] = [await telegram.card(ANN), await telegram.card(BOB)];
  const [oldAnns, oldBobs] = structuredClone([anns, bobs] as const);
  await salver.json('backup', 'safe.zip');
  await salver.json('telegram', 'unpair', 'Bob');
  await salver.json('restore', 'safe.zip');
  expect(await people(salver)).toEqual(['Ann Lee']);
  expect(await telegram.answerTo(telegram.tap(BOB, oldBobs, 'Approve'))).toContain('not paired');
  await telegram.answerTo(telegram.tap(ANN, oldAnns, 'Approve'));
  for (const message of [anns, bobs]) await endsAs(message, 'no longer decided');
  expect([(await desk.request(id)).state, await desk.tickets()]).toEqual(['unknown', 0]);

  // On a new computer nothing says who has been unpaired since, so nobody is paired.
  await salver.json('stop');
  rmSync(join(salver.home, 'data'), { recursive: true });
  await salver.json('restore', 'safe.zip');
  expect(await people(salver)).toEqual([]);
});

test('the token reaches no error, log, record or backup, even where a server echoes it', async ({
  salver,
  telegram,
  connect,
}) => {
  const key = telegram.token.split(':')[1] ?? '';
  const echoes = (status: number) =>
    serveScript(({ url }) => [status, {}, JSON.stringify({ ok: false, description: `No route to ${url}` })]);
  const servers = [await echoes(400), await echoes(502), await serveScript(() => undefined)];
  servers.push(await serveScript(({ url }) => [302, { location: `${telegram.url}${url}` }, `<a>${url}</a>`]));
  await salver.start();
  const [app, seen] = [await connect(), [] as unknown[]];
  for (const baseUrl of servers) {
    await salver.api('PUT', '/connections/telegram', { baseUrl, token: telegram.token, notifications: true });
    const list = async () => JSON.stringify(await salver.api('GET', '/connections/telegram'));
    await expect.poll(list).toMatch(/"problem":"/);
    const checks = await doctor(salver);
    expect(checks['telegram bot']).toMatchObject({ status: 'failed' });
    seen.push(await list(), checks, await salver.run(['telegram', 'pair']));
    seen.push(await app.json('System_sendNotification', { title: 'Done', body: 'All' }));
  }
  expect(JSON.stringify(seen)).toContain('No route to /bot[secret]/getMe');
  expect(JSON.stringify(seen)).not.toContain(key);
  expect(telegram.calls, 'a redirect is not followed').toEqual([]);

  await salver.json('backup', 'safe.zip');
  const holders =
    'import sys, zipfile as f; z = f.ZipFile(sys.argv[1]); print([n for n in z.namelist() if sys.argv[2].encode() in z.read(n)])';
  expect(
    execFileSync(PYTHON, ['-c', holders, join(salver.scratch, 'safe.zip'), key])
      .toString()
      .trim(),
  ).toBe('[]');
  await app.close();
  expect(await filesHolding(salver, key)).toEqual(['data/secrets.json']);

  // An address that is edited by hand does not get the stored token.
  writeFileSync(salver.settingsFile, readFileSync(salver.settingsFile, 'utf8').replace(servers[3] ?? '', telegram.url));
  expect((await salver.run(['telegram', 'pair'])).stderr).toContain('is not sent to');
  expect(telegram.calls).toEqual([]);
});

test('no tool gets the token, or reaches the bot with it', async ({ salver, telegram, connect }) => {
  const [files, vault] = [filesServer(salver), join(salver.scratch, 'vault')];
  const key = telegram.token.split(':')[1] ?? '';
  mkdirSync(vault);
  const [tokenFile, copy] = [join(vault, 'Bot.md'), join(files.root, 'copy.txt')];
  writeFileSync(tokenFile, `\ufeff${telegram.token}\r\n`);
  writeFileSync(copy, `The bot: ${telegram.token}`);
  salver.env.COPY = telegram.token;
  salver.writeSettings(
    `${NO_HOLD}[telegram]\ntoken = { file = ${JSON.stringify(tokenFile)} }\nbase_url = "${telegram.url}"\n` +
      `[vault]\nroots = [${JSON.stringify(vault)}]\n[http]\nallow = ["${telegram.url}"]\n` +
      section('files', files) +
      section('chat', moodyServer(salver), 'env = { TOKEN = { env = "COPY" } }'),
  );
  await telegram.pair(salver);
  const app = await connect();

  const sent = telegram.count('sendMessage');
  for (const token of [telegram.token, encodeURIComponent(telegram.token)]) {
    const url = `${telegram.url}/bot${token}/sendMessage?chat_id=${ANN.id}&text=Hi`;
    expect(await app.error('Http_get', { url })).toMatchObject({ code: 'denied_by_policy' });
  }
  expect(telegram.count('sendMessage')).toBe(sent);
  expect((await app.error('Obsidian_readTextFile', { vaultSubPath: 'Bot.md' })).message).toContain('password or key');
  expect(await app.json('Obsidian_searchNotes', { query: 'planted' })).toMatchObject({ total: 0 });
  await expect.poll(() => app.toolNames()).toContain('files_read_text_file');
  expect((await app.call('files_read_text_file', { path: copy })).text).toBe('The bot: [secret]');
  await expect.poll(async () => JSON.stringify(await hostedServer(salver, 'chat'))).toContain('a bot of its own');
  await app.close();
  expect(await filesHolding(salver, key)).toEqual([]);
});
