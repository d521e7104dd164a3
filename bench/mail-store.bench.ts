// Syncing 100,000 messages from Dovecot, and asking the store through the official client over stdio.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, SINCE, test, type Items } from '../tests/support/mail.ts';
import { APART, fillInbox, FIRST } from './mailbox.ts';
import { compare, scaled, timed, timedAnswer } from './measure.ts';
import { residentMiB } from './processes.ts';
import { COMMON, RARE } from './vault.ts';

const MESSAGES = scaled(100_000);
const [TARGET_MS, TARGET_MIB] = [20, 150];

test('mail store', { tag: '@long' }, async ({ salver, dovecot, connect }) => {
  const bytes = await fillInbox(dovecot, MESSAGES);
  const seconds =
    (await timed(async () => expect(await salver.json('sync', 'mail')).toMatchObject([{ items: MESSAGES }]))) / 1000;
  const copy = statSync(join(salver.home, 'cache', 'mail.db')).size;
  console.log(
    `${MESSAGES} messages, ${(bytes / 1e6).toFixed(0)} MB: synced in ${seconds.toFixed(0)} s, to a copy of ${(copy / 1e6).toFixed(0)} MB`,
  );
  if (process.platform === 'linux') {
    const peak = residentMiB(salver.address.pid, 'VmHWM');
    console.log(
      `  the host peaked at ${peak.toFixed(1)} MiB: the target of ${TARGET_MIB} is ${peak < TARGET_MIB ? 'met' : 'MISSED'}`,
    );
  }

  const app = await connect();
  const { cursor } = await app.json<Items>(SINCE, { dateReceived: FIRST + (MESSAGES - 1) * APART });
  const ask = (tool: string, args: Record<string, unknown>, items: number) => async () => {
    await sleep(50);
    return timedAnswer(
      () => app.call(tool, args),
      (answer) => expect((answer as Items).items).toHaveLength(items),
    );
  };
  const medians = await compare(
    {
      'search, a rare word': ask('EmailStore_searchMessages', { query: RARE }, 10),
      'search, a Chinese word': ask('EmailStore_searchMessages', { query: '会议' }, 20),
      'search, two words that nearly all have': ask('EmailStore_searchMessages', { query: COMMON }, 20),
      'since, the last day': ask(SINCE, { dateReceived: FIRST + (MESSAGES - 48) * APART }, 48),
      'since, 50 from the middle': ask(SINCE, { dateReceived: FIRST + (MESSAGES / 2) * APART }, 50),
      'since, the first 100 of all': ask(SINCE, { dateReceived: 0, limit: 100 }, 100),
      'since, a cursor with nothing new': ask(SINCE, { dateReceived: 0, cursor }, 0),
    },
    { rounds: 31, unit: 'ms' },
  );
  console.log(
    `  the target of ${TARGET_MS} ms is ${Math.max(...Object.values(medians)) <= TARGET_MS ? 'met' : 'MISSED'}`,
  );

  await dovecot.imap('SELECT INBOX', `MOVE ${MESSAGES - 29}:* Archive`);
  await salver.json('sync', 'mail');
  const search = (args: Record<string, unknown>, items: number) => ask('EmailStore_searchMessages', args, items);
  await compare(
    {
      'awaitingReply me, which most are': search({ awaitingReply: 'me' }, 50),
      'awaitingReply them, which none is': search({ awaitingReply: 'them' }, 0),
      'automatic, which none is': search({ automatic: true }, 0),
      'hasAttachment, one in 200': search({ hasAttachment: true }, 20),
      'hasAttachment, and two words that nearly all have': search({ hasAttachment: true, query: COMMON }, 20),
      'a folder of 30': search({ folder: 'Archive' }, 20),
      'a folder of nearly all': search({ folder: 'inbox' }, 20),
      'correspondents, of 2,000': ask('EmailStore_listCorrespondents', {}, 20),
      'correspondents, one by address': ask('EmailStore_listCorrespondents', { query: 'p7@' }, 1),
    },
    { rounds: 11, unit: 'ms' },
  );
});
