// Syncing 100,000 messages from Dovecot, and asking the store through the official client over stdio.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, letter, SINCE, test, type Items } from '../tests/support/mail.ts';
import { compare, residentMiB, timed, timedAnswer } from './measure.ts';
import { COMMON, madeUp, RARE } from './vault.ts';

const MESSAGES = 100_000;
const [TARGET_MS, TARGET_MIB] = [20, 150];
const [FIRST, APART] = [Date.UTC(2020, 0, 1), 30 * 60_000];

/** One in five is HTML, one in twenty has Chinese, one in 200 has 300 kB attached, and one in 10,000 the rare word. */
function message(number: number, { words, random }: ReturnType<typeof madeUp>): Buffer {
  const extra = `${number % 10_000 === 5000 ? RARE : ''} ${number % 20 ? '' : '今天的会议记录'}`;
  const paragraphs = [words(90), words(90), words(60), extra];
  const headers = {
    From: `Person <p${Math.floor(random() * 2000)}@example.test>`,
    'Message-ID': `<${number}@x>`,
    References: number % 4 ? `<${number - 1}@x>` : '',
  };
  if (number % 5 === 1)
    return letter(words(6), `<table><tr><td><p>${paragraphs.join('<p>')}</table>`, {
      ...headers,
      'Content-Type': 'text/html',
    });
  if (number % 200 !== 2) return letter(words(6), paragraphs.join('\r\n\r\n'), headers);
  const file = `Content-Type: application/pdf\r\nContent-Transfer-Encoding: base64\r\n\r\n${`${'QUJD'.repeat(19)}\r\n`.repeat(5300)}`;
  return letter(words(6), `--b\r\n\r\n${paragraphs.join('\r\n')}\r\n--b\r\n${file}--b--`, {
    ...headers,
    'Content-Type': 'multipart/mixed; boundary=b',
  });
}

test('mail store', async ({ salver, dovecot, connect }) => {
  const [source, commands] = [madeUp(), [] as string[]];
  await dovecot.start('mail_location = mdbox:~/mdbox');
  let bytes = 0;
  for (let first = 0; first < MESSAGES; first += 1000) {
    const appended = Array.from({ length: 1000 }, (_, offset) => {
      const [text, at] = [message(first + offset, source), new Date(FIRST + (first + offset) * APART).toUTCString()];
      bytes += text.length;
      return `"${at.replace(/^\w+, (\d+) (\w+) /, '$1-$2-').replace('GMT', '+0000')}" {${text.length}+}\r\n${text.toString()}`;
    });
    commands.push(`APPEND INBOX ${appended.join(' ')}`);
  }
  await dovecot.imap(...commands.splice(0));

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
      'since, the first 200 of all': ask(SINCE, { dateReceived: 0, limit: 200 }, 200),
      'since, a cursor with nothing new': ask(SINCE, { dateReceived: 0, cursor }, 0),
    },
    { rounds: 31, unit: 'ms' },
  );
  console.log(
    `  the target of ${TARGET_MS} ms is ${Math.max(...Object.values(medians)) <= TARGET_MS ? 'met' : 'MISSED'}`,
  );
});
