// What the window refuses, it refuses in words for the owner, and it never looks saved or done. No preset is contacted.
import { mergeTests } from '@playwright/test';
import { appendFileSync } from 'node:fs';
import { PASSWORD } from '../support/daemon.ts';
import { test as withContacts, vcard } from '../support/dav.ts';
import { account, ME, test as withMail } from '../support/mail.ts';
import { test as withVault } from '../support/vault.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withMail, withContacts, withVault);

test('a choice that cannot be saved goes back to the saved one', async ({ page, open, salver }) => {
  salver.writeSettings('[journal]\nkeep_days = 30\n');
  await open('/settings');
  appendFileSync(salver.settingsFile, '[oops');
  const refuses = async (label: string, choice: string, saved: string) => {
    await page.getByLabel(label).selectOption(choice);
    await expect(page.getByRole('alert').filter({ hasText: 'salver.toml, line' }).last()).toBeVisible();
    await expect(page.getByLabel(label)).toHaveValue(saved);
  };
  await refuses('Keep activity', '7', '30');
  await refuses('Theme', 'dark', 'system');
  await refuses('Daily budget', '5', '10');
  await page.getByRole('link', { name: 'Tools', exact: true }).click();
  await page.getByRole('link', { name: /get_order/ }).click();
  await refuses('When an app calls this', 'deny', 'allow');
});

test('a sync without its password says so on the row', async ({ page, open, salver, radicale, dovecot }) => {
  salver.writeSettings('');
  await radicale.send('PUT', 'contacts/ann.vcf', vcard('UID:ann', 'FN:Ann'));
  await salver.start();
  await salver.api('PUT', '/connections/contacts', { url: radicale.url, username: 'me', password: PASSWORD });
  const imap = { host: '127.0.0.1', port: dovecot.tlsPort };
  const fields = {
    name: 'work',
    address: ME,
    username: 'me',
    imap,
    caFile: dovecot.certificates.ca,
    usesSendgrid: false,
  };
  await salver.api('PUT', '/connections/mail', { fields, password: PASSWORD });
  for (const copy of ['contacts', 'mail']) await salver.json('sync', copy);
  for (const { id } of await salver.json<{ id: string }[]>('secret', 'list')) await salver.json('secret', 'remove', id);

  await open('/connections');
  for (const [name, secret] of [
    ['Address book', 'contacts-password'],
    ['Mail accounts', 'mail-password'],
  ] as const) {
    const list = page.getByRole('list', { name });
    await list.getByRole('button', { name: /^Sync/ }).click();
    await expect(list).toContainText(secret);
    await page.reload();
    await expect(list).toContainText(secret);
  }
  await expectAccessible(page, 'sync-refused');
});

test('a mail form names the field that is wrong', async ({ page, open, salver, dovecot }) => {
  salver.writeSettings(account(dovecot));
  await open('/connections');
  const dialog = page.getByRole('dialog');
  const refusal = async (typed: Record<string, string>, words: string | RegExp, button = 'Save') => {
    for (const [label, text] of Object.entries(typed)) await dialog.getByLabel(label, { exact: true }).fill(text);
    await dialog.getByRole('button', { name: button, exact: true }).click();
    await expect(dialog.getByRole('alert')).toHaveText(words);
  };
  await page.getByRole('button', { name: 'Add account' }).click();
  await dialog.getByText('More settings').click();
  await refusal({ 'Mail address': 'shop@example.test', 'IMAP server': '127.0.0.1' }, 'Type the password.');
  for (const port of ['99999', '0', '99e']) {
    await refusal({ Password: PASSWORD, 'IMAP port': port }, 'The IMAP port must be a number from 1 to 65535.');
  }
  await refusal(
    { 'IMAP port': `${dovecot.tlsPort}`, 'Mail address': 'nope' },
    '"nope" is not a mail address such as me@example.com.',
  );
  await refusal(
    { 'Mail address': 'shop@example.test', 'Account name': 'work' },
    'Another account already has the name or address work.',
  );
  const typed = { 'Account name': 'shop', 'User name': 'me', 'Certificate file': dovecot.certificates.ca };
  await refusal({ ...typed, 'Folders to copy': 'Inbx' }, /^(?![^]*Email_)[^]*no folder/, 'Test');
});

test('a vault is not added twice, and one that has moved is pointed to again', async ({ page, open, vault }) => {
  vault.write({ 'a.md': '', 'moved/b.md': '' });
  await open('/connections');
  const [dialog, list] = [page.getByRole('dialog'), page.getByRole('list', { name: 'Obsidian vaults' })];
  await page.getByRole('button', { name: 'Add vault' }).click();
  for (const [path, words] of [
    [`${vault.root}/`, /already a vault/],
    [`${vault.root}/moved/..`, /already a vault/],
    [vault.path('mistyped'), /^(?![^]*the owner)[^]*cannot be opened/],
  ] as const) {
    await dialog.getByLabel('Folder').fill(path);
    await dialog.getByRole('button', { name: 'Add', exact: true }).click();
    await expect(dialog.getByRole('alert')).toHaveText(words);
  }
  await dialog.getByRole('button', { name: 'Cancel' }).click();

  await list.getByRole('button', { name: /^Edit/ }).click();
  await dialog.getByLabel('Folder').fill(vault.path('moved'));
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(list.getByRole('listitem')).toHaveText([/moved/]);
});

test('a model is removed with its key', async ({ page, open, salver }) => {
  salver.writeSettings('');
  await salver.start();
  await salver.api('PUT', '/connections/model', { baseUrl: 'http://127.0.0.1:1', model: 'mine', key: 'a-key' });
  await open('/connections');
  await page.getByRole('button', { name: 'Remove mine' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await expect(page.getByRole('list', { name: 'Model for agents' })).toContainText('None yet');
  await expect.poll(() => salver.json('secret', 'list')).toEqual([]);
});
