// A made-up inbox. It is the same on every run.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Dovecot } from '../tests/support/dovecot.ts';
import { letter } from '../tests/support/mail.ts';
import { madeUp, RARE } from './vault.ts';

/** When the first message arrived, and the time to each next one. */
export const [FIRST, APART] = [Date.UTC(2020, 0, 1), 30 * 60_000];
/** In one message in twenty. */
export const USUAL = 'invoice';
const AT_ONCE = 500;

/** One in five is HTML, one in twenty has Chinese, and one in 200 has 300 kB attached. */
function message(number: number, isRare: boolean, { words, random }: ReturnType<typeof madeUp>): Buffer {
  const extra = `${isRare ? RARE : ''} ${number % 20 ? '' : `${USUAL} 今天的会议记录`}`;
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

/** Ten of the messages have the rare word. Gives the total bytes. */
export async function fillInbox(dovecot: Dovecot, messages: number): Promise<number> {
  const [source, commands] = [madeUp(), [] as string[]];
  await dovecot.start('mail_location = mdbox:~/mdbox');
  let bytes = 0;
  for (let first = 0; first < messages; first += AT_ONCE) {
    const appended = Array.from({ length: Math.min(AT_ONCE, messages - first) }, (_, offset) => {
      const number = first + offset;
      const text = message(number, number % Math.ceil(messages / 10) === 0, source);
      const at = new Date(FIRST + number * APART).toUTCString();
      bytes += text.length;
      return `"${at.replace(/^\w+, (\d+) (\w+) /, '$1-$2-').replace('GMT', '+0000')}" {${text.length}+}\r\n${text.toString()}`;
    });
    commands.push(`APPEND INBOX ${appended.join(' ')}`);
  }
  await dovecot.imap(...commands);
  return bytes;
}

/** The same messages as files. */
export function fillMaildir(folder: string, messages: number): void {
  const source = madeUp();
  for (const part of ['cur', 'new', 'tmp']) mkdirSync(join(folder, part), { recursive: true });
  for (let number = 0; number < messages; number++)
    writeFileSync(
      join(folder, 'cur', `${number}:2,`),
      message(number, number % Math.ceil(messages / 10) === 0, source),
    );
}
