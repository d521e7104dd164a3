// Indexing and searching the same 100,000 mails, beside notmuch.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test, type Items } from '../tests/support/mail.ts';
import { findOnPath } from '../tests/support/programs.ts';
import { fillInbox, fillMaildir, USUAL } from './mailbox.ts';
import { compare, figure, scaled, timed, timedAnswer } from './measure.ts';
import { residentMiB } from './processes.ts';
import { RARE } from './vault.ts';

const MESSAGES = scaled(100_000);
const PAGE = 20;
const [TARGET_TIMES, TARGET_MIB] = [5, 150];
const SEARCHES = [
  { kind: 'a rare word', query: RARE, total: 10 },
  { kind: 'a word in one in twenty', query: USUAL, total: Math.ceil(MESSAGES / 20) },
];

const verdict = (isMet: boolean) => (isMet ? 'met' : 'MISSED');

function report(work: string, ours: number, theirs: number, unit: string): void {
  const times = theirs / ours;
  console.log(`${work}: Salver ${figure(ours)} ${unit}, notmuch ${figure(theirs)} ${unit}`);
  console.log(`  ${figure(times)} times as fast: the target of ${TARGET_TIMES} is ${verdict(times >= TARGET_TIMES)}`);
}

test('mail beside notmuch', { tag: '@long' }, async ({ salver, dovecot, connect }) => {
  test.setTimeout(60 * 60_000);
  expect(findOnPath('notmuch'), 'Install the package notmuch.').toBeTruthy();
  const [maildir, config] = [join(salver.scratch, 'Maildir'), join(salver.scratch, 'notmuch-config')];
  writeFileSync(config, `[database]\npath=${maildir}\n`);
  const notmuch = async (...args: string[]) => ({
    text: (await promisify(execFile)('notmuch', [`--config=${config}`, ...args])).stdout,
  });
  fillMaildir(maildir, MESSAGES);
  await fillInbox(dovecot, MESSAGES);

  const syncing = await timed(async () =>
    expect(await salver.json('sync', 'mail')).toMatchObject([{ items: MESSAGES }]),
  );
  const indexing = await timed(() => notmuch('new', '--quiet'));
  expect(Number((await notmuch('count')).text)).toBe(MESSAGES);
  report(`The first sync of ${figure(MESSAGES)} mails`, syncing / 1000, indexing / 1000, 's');
  if (process.platform === 'linux') {
    const peak = residentMiB(salver.address.pid, 'VmHWM');
    console.log(
      `  the host peaked at ${figure(peak)} MiB: the target of ${TARGET_MIB} is ${verdict(peak < TARGET_MIB)}`,
    );
  }

  const app = await connect();
  for (const { kind, query, total } of SEARCHES) {
    const ours = () =>
      timedAnswer(
        () => app.call('EmailStore_searchMessages', { query }),
        (answer) => expect((answer as Items).total).toBe(total),
      );
    const theirs = () =>
      timedAnswer(
        () => notmuch('search', '--format=json', `--limit=${PAGE}`, query),
        (answer) => expect(answer).toHaveLength(Math.min(total, PAGE)),
      );
    const medians = await compare({ ours, theirs }, { rounds: 31, unit: 'ms' });
    report(`Search, ${kind}`, medians.ours, medians.theirs, 'ms');
  }
});
