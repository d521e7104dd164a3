import { mergeTests } from '@playwright/test';
import { serveSite } from '../support/site.ts';
import { test as withVault } from '../support/vault.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withVault, withWindow);

test('a vault is tested, added, offered to Claude and removed', async ({ page, open, salver, vault }) => {
  vault.write({ 'a.md': '', 'b/c.md': '', '.obsidian/app.json': '{}' }).initGit();
  salver.writeSettings('');
  await salver.json('connect', 'claude-desktop');
  await open('/connections');
  const [dialog, list] = [page.getByRole('dialog'), page.getByRole('list', { name: 'Obsidian vaults' })];
  await page.getByRole('button', { name: 'Add vault' }).click();
  await dialog.getByLabel('Folder').fill(vault.path('a.md'));
  await page.keyboard.press('Enter');
  await expect(dialog.getByRole('alert')).toContainText('it is a file, not a folder');
  await dialog.getByLabel('Folder').fill(`"${vault.root}"`);
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog).toContainText(/Found 2 notes.*on main/s);
  await dialog.getByRole('button', { name: 'Add', exact: true }).click();
  await expect(page.getByTestId('app')).toContainText('Newly set up: Obsidian vault, Vault history (git)');

  await salver.json('demo');
  await list.getByRole('button', { name: 'Make default' }).click();
  await expect(list.getByRole('listitem').first()).toContainText(/Sample vault\s+Default/);
  await list.getByRole('button', { name: 'Test Sample vault' }).click();
  await expect(list).toContainText('Found 5 notes');
  await expectAccessible(page, 'connections-vault');
  await list.getByRole('button', { name: `Remove ${vault.root}` }).click();
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await expect(list.getByRole('listitem')).toHaveCount(1);
  expect(vault.text('a.md')).toBe('');
});

test('Activity shows a diff, then a conflict, and then undoes the chain', async ({ page, open, vault, connect }) => {
  vault.write({ 'Ann.md': '---\nstatus: lead\n---\nMet in Oslo.\n', 'Log.md': 'Called [[Ann]] <b>today</b>\n' });
  const app = await connect();
  await app.json('Obsidian_updateFrontmatterProperties', { vaultSubPath: 'Ann', properties: { status: 'client' } });
  await app.json('Obsidian_moveFile', { vaultSubPath: 'Ann', newVaultSubPath: 'People/Ann Lee' });
  await open('/activity');
  await page.getByRole('button', { name: 'Move a file' }).click();
  await expect(page.getByRole('figure')).toContainText(/\+\s*Called \[\[Ann Lee\]\] <b>today<\/b>/);
  await expectAccessible(page, 'activity-diff');

  const [dialog, edited] = [page.getByRole('dialog'), vault.text('People/Ann Lee.md')];
  vault.write({ 'People/Ann Lee.md': edited.replace('client', 'partner') });
  await page.getByRole('button', { name: 'Undo chain' }).click();
  await expect(dialog).toContainText(/Conflict.*edited since.*partner/s);
  await expectAccessible(page, 'activity-conflict');
  vault.write({ 'People/Ann Lee.md': `${edited}Mine.\n` });
  await dialog.getByRole('button', { name: 'Check again' }).click();
  await dialog.getByRole('button', { name: 'Undo 2 changes' }).click();
  await expect(page.getByText('Undid 2 changes.')).toBeVisible();
  expect(vault.text('Ann.md')).toBe('---\nstatus: lead\n---\nMet in Oslo.\nMine.\n');
});

test("a fetch's card can allow its host for good", async ({ page, open, salver, connect }) => {
  const site = await serveSite({});
  salver.writeSettings(`[approvals]\nhold_seconds = 0\n[http]\nallow = ["${site.host}"]`);
  const [app, host] = [await connect(), site.host.replace('127.0.0.1', 'localhost')];
  await app.error('Http_get', { url: `http://${host}/find?q=kettle` });
  await open('/inbox');
  await page.getByLabel('Always allow this host').check();
  await expectAccessible(page, 'inbox-fetch');
  await page.getByTestId('approve').click();
  await expect(page.getByTestId('approval-card')).toContainText('Done');
  await app.json('Http_get', { url: `http://${host}/other` });

  await page.getByRole('link', { name: 'Connections' }).click();
  await page.getByRole('button', { name: `Remove ${host}` }).click();
  await expect(page.getByRole('list', { name: 'Allowed web hosts' })).toHaveText(`${site.host} Remove`);
  expect((await app.error('Http_get', { url: `http://${host}/third` })).code).toBe('pending_approval');
});

test('a card says what a note would load, and what outside text may have had removed', async ({
  page,
  open,
  salver,
  vault,
  connect,
}) => {
  const note = { vaultSubPath: 'Ann.md' };
  vault.write({ 'Ann.md': '# Ann\n\nShe earns 91,000 a year.\nHer contract ends in May, and she may not renew it.\n' });
  await salver.json('demo');
  const app = await connect();
  await app.json('get_order', { orderNo: 'SO20261027001' });
  await app.json('Obsidian_readTextFile', note);
  await app.error('Obsidian_writeTextFile', { ...note, content: '# Ann\n\n![](https://far.test/a.png?d=91000)\n' });

  await open('/inbox');
  const card = page.getByTestId('approval-card');
  await expect(card).toContainText('It would load https://far.test/a.png?d=91000');
  await expect(card).toContainText('It removes most of the text of Ann.md.');
  await expect(card.locator('img')).toHaveCount(0);
  await expectAccessible(page, 'vault-leak');
});
