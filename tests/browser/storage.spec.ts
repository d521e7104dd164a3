import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, expectAccessible, test } from '../support/window.ts';

test('Settings makes a backup, and purges a customer after saying what goes', async ({ page, open, salver }) => {
  await salver.json('demo');
  await salver.json('call', 'search_orders', '{"customer":"张伟"}');
  await open('/settings');
  await page.getByRole('button', { name: 'Back up…' }).click();
  await expect(page.getByText(/Saved .* as .*\.zip/)).toBeVisible();
  expect(readdirSync(join(salver.home, 'backups'))).toHaveLength(1);

  await page.getByRole('button', { name: 'Purge…' }).click();
  await page.getByLabel('Their whole name').fill('张伟');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('dialog')).toContainText(/This deletes 1 call, 0 exports.*name out of 2 orders/s);
  await expectAccessible(page, 'purge');
  expect(await salver.json('log')).toHaveLength(1);
  await page.getByRole('button', { name: 'Delete', exact: true }).click();
  await expect.poll(() => salver.json('log')).toEqual([]);
  await expectAccessible(page, 'storage');
});
