import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, expectAccessible, test } from '../support/window.ts';

test.beforeEach(({ salver }) => salver.json('demo'));

test('a form built from the schema runs a tool through the gate', async ({ page, open }) => {
  await open('/tools');
  const [details, result] = [page.getByRole('region', { name: 'Details' }), page.getByTestId('result')];
  await page.getByLabel('Search tools').fill('search_orders page');
  await page.getByRole('link', { name: /Search orders/ }).click();
  await details.getByLabel('Customer').fill('张');
  await details.getByLabel('Page').fill('first');
  await page.keyboard.press('Enter');
  await expect(result).toContainText('page is not of type "integer"');
  await details.getByLabel('Page').fill('1');
  await page.keyboard.press('Enter');
  await expect(result.getByRole('row')).toHaveText([/Order no/, /SO20261027001.*399\.00/s, /SO20261027002/]);
  await page.getByLabel('Search tools').fill('');
  await expectAccessible(page, 'tools');

  await page.getByRole('link', { name: /Refund an order/ }).click();
  await details.getByLabel('Order no').fill('SO20261027001');
  await details.getByLabel('Reason', { exact: true }).fill('Cracked');
  await page.keyboard.press('Enter');
  await result.getByRole('link', { name: 'Review' }).click();
  await expect(page.getByTestId('approval-card')).toContainText('Refund 399.00');
});

test('resources and prompts are read, with completion', async ({ page, open }) => {
  await open('/tools');
  await page.getByRole('link', { name: 'ops://runbook/{service}' }).click();
  await page.getByLabel('Service').fill('pay');
  await expect(page.locator('datalist option')).toHaveCount(1);
  await expect(page.locator('datalist option')).toHaveAttribute('value', 'payment');
  await page.getByLabel('Service').fill('payment');
  await page.getByRole('button', { name: 'Read', exact: true }).click();
  await expect(page.getByTestId('result')).toContainText('idempotency key');

  await page.getByRole('link', { name: 'refund-review' }).click();
  await page.getByLabel('Order no').fill('SO20261027002');
  await page.getByRole('button', { name: 'Show the prompt' }).click();
  await expect(page.getByTestId('result')).toContainText(/get_order.*SO20261027002|SO20261027002.*get_order/s);
});

test("a policy and a server's switch reach connected apps", async ({ page, open, salver, connect }) => {
  const app = await connect();
  await open('/tools/get_order');
  await page.getByLabel('When an app calls this').selectOption('deny');
  await expect(page.getByRole('link', { name: /Get an order/ })).toContainText('Blocked');
  expect(readFileSync(join(salver.home, 'salver.toml'), 'utf8')).toContain('get_order = "deny"');
  expect((await app.error('get_order', { orderNo: 'SO20261027001' })).code).toBe('denied_by_policy');

  await page.getByRole('switch', { name: 'Offer Orders' }).click();
  await expect(page.getByText('Orders is switched off')).toBeVisible();
  expect(await app.toolNames()).not.toContain('search_orders');
});
