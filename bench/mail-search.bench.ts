// Searching the mail on one Dovecot through the official client over stdio, beside mcp-email-server.
import { setTimeout as sleep } from 'node:timers/promises';
import { PASSWORD } from '../tests/support/daemon.ts';
import { expect, ME, test, type Items } from '../tests/support/mail.ts';
import { connectTo } from '../tests/support/mcp.ts';
import { fillInbox, USUAL } from './mailbox.ts';
import { compare, figure, scaled, timed, timedAnswer } from './measure.ts';
import { emailServer } from './peers.ts';
import { addRace } from './rows.ts';
import { RARE } from './vault.ts';

const MESSAGES = scaled(20_000);
const PAGE = 20;
const SEARCHES = [
  { kind: 'a rare word', query: RARE, total: 10 },
  // Not a word that nearly all have: mcp-email-server refuses a search with over 10,000 matches.
  { kind: 'a word in one in twenty', query: USUAL, total: Math.ceil(MESSAGES / 20) },
];

test('mail search', async ({ salver, dovecot, connect }) => {
  const bytes = await fillInbox(dovecot, MESSAGES);
  const syncing = await timed(async () =>
    expect(await salver.json('sync', 'mail')).toMatchObject([{ items: MESSAGES }]),
  );
  console.log(`${figure(MESSAGES)} messages, ${figure(bytes / 1e6)} MB: synced in ${figure(syncing / 1000)} s`);

  const env = {
    ...salver.env,
    SSL_CERT_FILE: dovecot.certificates.ca,
    MCP_EMAIL_SERVER_ACCOUNT_NAME: 'work',
    MCP_EMAIL_SERVER_EMAIL_ADDRESS: ME,
    MCP_EMAIL_SERVER_USER_NAME: 'me',
    MCP_EMAIL_SERVER_PASSWORD: PASSWORD,
    MCP_EMAIL_SERVER_IMAP_HOST: '127.0.0.1',
    MCP_EMAIL_SERVER_IMAP_PORT: `${dovecot.tlsPort}`,
  };
  // It logs every request.
  const launch = { ...emailServer(), env, stderr: 'ignore' };
  const [app, peer] = [await connect(), await connectTo(launch)];
  for (const { kind, query, total } of SEARCHES) {
    const ours = async () => {
      await sleep(100);
      return timedAnswer(
        () => app.call('EmailStore_searchMessages', { query }),
        (answer) => expect((answer as Items).total).toBe(total),
      );
    };
    const theirs = () =>
      timedAnswer(
        () => peer.call('list_emails_metadata', { account_name: 'work', text: query, page_size: PAGE }),
        (answer) => expect(answer).toMatchObject({ total, emails: { length: Math.min(total, PAGE) } }),
      );
    const medians = await compare({ ours, theirs }, { rounds: 5, warmUp: 1, unit: 'ms' });
    const work = `Search in ${figure(MESSAGES)} mails, ${kind}`;
    addRace({ ...medians, topic: 'mail', work, beside: 'mcp-email-server', target: 20 });
  }
  await peer.close();
});
