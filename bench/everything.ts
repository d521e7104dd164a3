// A Salver with every server set up, on a little data and on servers of its own on loopback.
import { mergeTests } from '@playwright/test';
import type { ServerView } from '../ui/src/api/types.ts';
import { passwordSetting } from '../tests/support/daemon.ts';
import { test as withDav } from '../tests/support/dav.ts';
import { test as withAgents } from '../tests/support/agents.ts';
import { account, expect, letter, test as withMail } from '../tests/support/mail.ts';
import { test as withTablet } from '../tests/support/tablet.ts';
import type { Vault } from '../tests/support/vault.ts';
import type { Wire } from '../tests/support/wire.ts';
import { madeUp, writeVault } from './vault.ts';

const [NOTES, MESSAGES, CARDS] = [100, 100, 20];

/** One call for each server that loads or keeps something. */
const CALLS = {
  get_order: { orderNo: 'SO20261027001' },
  Obsidian_searchNotes: { query: 'meeting' },
  Git_status: {},
  Email_listMessages: {},
  EmailStore_searchMessages: { query: 'meeting' },
  Contacts_searchContacts: { query: 'Person' },
  Remarkable_listDocuments: {},
  System_getTimeAsFormat: { format: 'yyyy-MM-dd' },
  Scheduler_listJobs: {},
};

export async function callOnce(server: Wire, name: string, args: object): Promise<void> {
  const answer = await server.request('tools/call', { name, arguments: args });
  expect(answer.result && !answer.result.isError, JSON.stringify(answer)).toBe(true);
}

export async function useEveryServer(app: Wire): Promise<void> {
  for (const [tool, args] of Object.entries(CALLS)) await callOnce(app, tool, args);
}

/** `everything` leaves the host running and synced. Its vault is a git repository. */
export const test = mergeTests(withMail, withDav, withTablet, withAgents).extend<{ everything: { vault: Vault } }>({
  everything: [
    async ({ salver, dovecot, smtp, dav, tablet, agents }, use) => {
      const { words } = madeUp();
      writeVault(agents.vault.root, NOTES);
      agents.vault.initGit();
      agents.write('reader', ['Obsidian_readTextFile']);
      tablet.library.notebook('n', 'Notebook', [null]);
      for (let number = 0; number < MESSAGES; number++) dovecot.deliver(letter(words(6), words(240)));
      for (let number = 0; number < CARDS; number++) {
        const card = ['BEGIN:VCARD', 'VERSION:3.0', `UID:${number}`, `FN:Person ${number}`, 'END:VCARD', ''];
        dav.files.set(`${number}.vcf`, card.join('\r\n'));
      }
      dav.isAddressBook = true;
      const contacts = `[contacts]\nurl = "${dav.url}/cards"\nusername = "me"\n${passwordSetting(salver.scratch)}\n`;
      agents.configure(account(dovecot, smtp.setting) + contacts + tablet.settings());

      await salver.json('demo');
      for (const copy of ['mail', 'contacts', 'remarkable']) await salver.json('sync', copy);
      const servers = await salver.api<ServerView[]>('GET', '/servers');
      expect(servers.filter(({ readiness }) => readiness.state !== 'ready').map(({ id }) => id)).toEqual([]);
      await use({ vault: agents.vault });
    },
    { auto: true },
  ],
});

export { expect };
