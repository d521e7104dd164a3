// Mail and contacts in the window. A preset is only looked at: no test may contact a provider.
import { mergeTests } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { MailForm } from '../../ui/src/api/types.ts';
import { PASSWORD } from '../support/daemon.ts';
import { test as withContacts, vcard } from '../support/dav.ts';
import { ImapScript } from '../support/imap-script.ts';
import { account, idOf, letter, ME, test as withMail, type MailAccount } from '../support/mail.ts';
import { OAuthProvider } from '../support/oauth.ts';
import { serveSite } from '../support/site.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withMail, withContacts);

test('a mail account is added, tested, edited and removed', async ({ page, open, salver, dovecot, smtp }) => {
  salver.writeSettings('# Mine\n');
  dovecot.deliver(letter('Hello'));
  await open('/connections');
  const dialog = page.getByRole('dialog');
  const field = (label: string) => dialog.getByLabel(label, { exact: true });
  const press = (name: string) => dialog.getByRole('button', { name, exact: true }).click();
  const settings = () => readFileSync(join(salver.home, 'salver.toml'), 'utf8');
  await page.getByRole('button', { name: 'Add account' }).click();

  await field('Mail address').fill('someone@gmail.com');
  await field('Password').focus();
  await expect(dialog).toContainText('2-Step Verification');
  await expectAccessible(page, 'mail-preset');
  await dialog.getByText('More settings').click();
  await field('Provider').selectOption({ label: 'Outlook' });
  await expect(field('SMTP server')).toHaveValue('smtp.office365.com');
  await expect(field('Client id')).toBeVisible();
  await field('Provider').selectOption({ label: 'Another provider' });
  await expect(field('IMAP server')).toHaveValue('');

  const typed = {
    'Mail address': ME,
    Password: 'guess',
    'User name': 'me',
    'Account name': 'work',
    'IMAP server': '127.0.0.1',
    'SMTP server': '127.0.0.1',
  };
  for (const [label, text] of Object.entries({
    ...typed,
    'IMAP port': dovecot.tlsPort,
    'SMTP port': smtp.starttlsPort,
  }))
    await field(label).fill(`${text}`);
  await field('SMTP security').selectOption({ label: 'STARTTLS' });
  await press('Test');
  await expect(dialog).toContainText('Reading: the certificate is not trusted');
  await field('Certificate file').fill(dovecot.certificates.ca);
  await press('Test');
  await expect(dialog).toContainText('Sending: wrong user name or password');
  await expectAccessible(page, 'mail-test');
  await field('Password').fill(PASSWORD);
  await press('Test');
  await expect(dialog).toContainText(/Reading works[^]*Sending works/);
  await press('Save');

  const accounts = page.getByRole('list', { name: 'Mail accounts' });
  await expect(accounts).toContainText('1 message, synced');
  expect(settings()).toMatch(/\[\[mail.accounts]]\nname = "work"[^]*password = { secret = /);
  expect(settings()).toContain('# Mine');
  expect(settings()).not.toContain('planted');
  await accounts.scrollIntoViewIfNeeded();
  await expectAccessible(page, 'mail-account');

  await page.getByRole('button', { name: 'Edit work' }).click();
  await expect(field('IMAP port')).toHaveValue(`${dovecot.tlsPort}`);
  await field('IMAP server').fill('localhost');
  await press('Test');
  await expect(dialog).toContainText('only to the server that it was given for');
  await field('IMAP server').fill('127.0.0.1');
  await field('Your name').fill('Shop');
  await press('Save');
  await expect.poll(settings).toContain('display_name = "Shop"');
  await page.getByRole('button', { name: 'Test work' }).click();
  await expect(accounts).toContainText('Sending works');

  await page.getByRole('button', { name: 'Remove work' }).click();
  await press('Remove');
  await expect(accounts).toContainText('None yet');
  await expect.poll(() => salver.json('secret', 'list')).toEqual([]);
});

test("iCloud's short user name gives way to one that is typed later", async ({ page, open, salver, dovecot }) => {
  salver.writeSettings(account(dovecot));
  // Only the window is told of this server, so the host cannot contact it.
  const imap = { host: 'imap.mail.me.com', port: 993, security: 'tls' } as const;
  let saved: MailForm | undefined;
  await page.route('**/connections/mail', async (route) => {
    if (route.request().method() === 'GET') {
      const json = await salver.api<[MailAccount]>('GET', '/connections/mail');
      json[0].form.fields = { name: 'work', address: ME, imap: { ...imap, username: 'me' }, usesSendgrid: false };
      return route.fulfill({ json });
    }
    saved = route.request().postDataJSON() as MailForm;
    return route.fulfill({ json: [] });
  });
  await open('/connections');
  await page.getByRole('button', { name: 'Edit work' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByText('More settings').click();
  await dialog.getByLabel('User name', { exact: true }).fill('ann.lee');
  await dialog.getByRole('button', { name: 'Save', exact: true }).click();
  await expect.poll(() => saved?.fields.username).toBe('ann.lee');
  expect(saved?.fields.imap).toEqual(imap);
});

test('an OAuth account signs in through the browser', async ({ page, open, salver, dovecot }) => {
  const [script, provider] = [await new ImapScript().start(dovecot), await new OAuthProvider().start()];
  provider.guard(script);
  salver.writeSettings(account(dovecot, script.setting, provider.setting, 'password'));
  await open('/connections');
  const opened = page.context().waitForEvent('page');
  await page.getByRole('button', { name: 'Sign in to work' }).click();

  await expect((await opened).locator('body')).toContainText(`signed in to ${ME}`);
  await expect(page.getByRole('list', { name: 'Mail accounts' })).toContainText('0 messages, synced');
  await expect(page.getByRole('button', { name: 'Sign in to work' })).toBeHidden();
});

test('an address book is added from its bare address', async ({ page, open, salver, radicale }) => {
  salver.writeSettings('');
  await radicale.send('PUT', 'contacts/ann.vcf', vcard('UID:ann', 'FN:Ann', 'N:;Ann;;;'));
  await open('/connections');
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Add address book' }).click();
  await dialog.getByLabel('Provider').selectOption({ label: 'iCloud' });
  await expect(dialog.getByLabel('Address')).toHaveValue('https://contacts.icloud.com');
  await dialog.getByLabel('Provider').selectOption({ label: 'Nextcloud' });
  for (const [label, text] of Object.entries({ Address: radicale.url, 'User name': 'me', Password: PASSWORD }))
    await dialog.getByLabel(label).fill(text);
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog).toContainText('Address books: People, Family.');
  await expectAccessible(page, 'contacts-test');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('list', { name: 'Address book' })).toContainText('1 contact, synced');
  await page.getByRole('button', { name: `Edit ${radicale.url}` }).click();
  await expect(dialog.getByLabel('Address')).toHaveValue(radicale.url);
});

test('the card shows the mail with everyone and its files, runs and loads nothing, and sends it', async ({
  page,
  open,
  salver,
  dovecot,
  smtp,
  connect,
}) => {
  const site = await serveSite({});
  dovecot.deliver(letter('Where is my refund?'));
  await salver.json('demo');
  const app = await connect();
  const { exportId } = await app.json('export_orders', { customer: '张伟' });
  const html = `<p>Dear Ann,</p><p>It is <b>on its way</b>:</p><ul><li>399.00, see <a href="${site.url}/track">our page</a></li></ul>
    <img src="${site.url}/pixel"><script>alert(2)</script><p hidden>Tucked away</p>`;
  const reply = {
    replyToEmailId: await idOf(app, 'Where is my refund?'),
    body: 'Dear Ann,\n\nIt is on its way.\u202e',
    html,
  };
  await app.error('Email_sendMessage', {
    ...reply,
    cc: ['张伟 <zw@example.test>'],
    bcc: ['boss@example.test'],
    attachmentExportIds: [exportId],
  });
  await open('/inbox');

  const mail = page.getByRole('group', { name: 'The mail' });
  for (const text of [
    'Ann Lee <ann@example.test>',
    'zw@example.test',
    'boss@example.test',
    'Re: Where is my refund?',
    `${site.url}/track`,
    'U+202E',
  ]) {
    await expect(mail).toContainText(text);
  }
  await expect(mail.locator('b')).toHaveText('on its way');
  await expect(mail.locator('a, img, script')).toHaveCount(0);
  await expect(mail.getByText('Tucked away')).toBeVisible();
  await mail.getByRole('button', { name: /^Show orders/ }).click();
  await expect(mail).toContainText('SO20261027001');
  await expectAccessible(page, 'mail-card');
  expect([site.requests, smtp.accepted]).toEqual([[], []]);

  await page.getByRole('button', { name: 'Approve', exact: true }).click();
  await expect
    .poll(() => smtp.accepted)
    .toMatchObject([{ recipients: ['ann', 'zw', 'boss'].map((name) => `${name}@example.test`) }]);
});
