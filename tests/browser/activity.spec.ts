import { existsSync, readFileSync } from 'node:fs';
import { expect, expectAccessible, test } from '../support/window.ts';

test('calls arrive live, and are found by an argument or a result', async ({ page, open, salver, connect }) => {
  await salver.json('demo');
  await open('/activity');
  await expect(page.getByText('No calls yet')).toBeVisible();

  const app = await connect();
  await app.json('search_orders', { customer: '李' });
  await app.error('get_order', { orderNo: '=1+1' });
  await app.json('get_order', { orderNo: 'SO20261027004' });
  const calls = page.getByTestId('call');
  await expect(calls).toHaveText([/Search orders/, /Get an order.*Failed/s, /Get an order/]);
  await expect(page.getByTestId('chain')).toContainText('1 failed');
  await page.getByLabel('Search arguments and results').fill('89.90');
  await expect(calls).toHaveText([/Search orders.*SO20261027003.*89\.90/s]);
  await expectAccessible(page, 'activity');

  await page.getByLabel('Search arguments and results').fill('王强');
  await expect(calls).toHaveText([/SO20261027004/]);
  await page.getByLabel('Search arguments and results').fill('nobody');
  await page.getByRole('button', { name: 'Clear the filters' }).click();
  await expect(calls).toHaveCount(3);

  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export CSV' }).click();
  const csv = readFileSync(await (await download).path(), 'utf8');
  expect(csv.match(/get_order/g)?.length).toBeGreaterThanOrEqual(2);
  expect(csv).not.toMatch(/(^|,)"?=/m);
});

test('the list holds still under the pointer', async ({ page, open, connect }) => {
  await (await connect()).json('list_refund_tickets');
  await open('/activity');
  await page.getByTestId('chain').hover();
  await (await connect({ transport: 'http' })).json('list_refund_tickets');
  await expect(page.getByRole('button', { name: 'New activity' })).toBeVisible();
  await expect(page.getByTestId('chain')).toHaveCount(1);
  await page.getByRole('button', { name: 'New activity' }).click();
  await expect(page.getByTestId('chain')).toHaveCount(2);
});

test('a change is undone', async ({ page, open, connect }) => {
  const { path } = await (await connect()).json<{ path: string }>('export_orders');
  await open('/activity');
  await page.getByRole('button', { name: 'Undo…' }).click();
  await expect(page.getByRole('dialog')).toContainText('Delete an export');
  await expectAccessible(page, 'activity-undo');
  await page.getByRole('button', { name: 'Undo 1 change' }).click();
  await expect(page.getByText('This was undone.')).toBeVisible();
  expect(existsSync(path)).toBe(false);
});
