import type { Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import type { Order } from '../../ui/src/api/types.ts';
import { expect, expectAccessible, test } from '../support/window.ts';

function chooseFile(page: Page, content: string | Buffer): Promise<void> {
  const file = { name: 'shop.csv', mimeType: 'text/csv', buffer: Buffer.from(content) };
  return page.locator('input[type=file]').setInputFiles(file);
}

test('an import asks what the file leaves open, and shows what it will do', async ({ page, open, salver }) => {
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/orders');
  await expect(page.getByText('No orders yet')).toBeVisible();
  const [dialog, confirm] = [page.getByRole('dialog'), page.getByTestId('confirm-import')];
  const header = 'Order No,Customer,Status,Amount,Date\n';

  await chooseFile(page, `${header}A1,Ann,Paid,10.00,2026-04-03\nA2,Bo,Paid,ten,2026-04-03\n`);
  await expect(dialog.getByRole('alert')).toContainText('Row 3: "ten" is not an amount');
  await expect(confirm).toBeDisabled();
  await page.keyboard.press('Escape');

  await chooseFile(page, Buffer.from(`${header}A1,Zoë,Completed,10.00,03/04/2026\n`, 'latin1'));
  await dialog.getByLabel('Encoding').selectOption('windows-1252');
  await dialog.getByLabel('Status "Completed"').selectOption({ label: 'SHIPPED' });
  await expect(confirm).toBeDisabled();
  await dialog.getByLabel('Date format').selectOption({ label: '3 April 2026, day first' });
  await expect(dialog.getByRole('row').last()).toContainText(/A1.*Zoë.*SHIPPED.*10\.00.*Apr 3, 2026/s);
  await expectAccessible(page, 'orders-import');
  expect(await salver.json<Order[]>('orders', 'list')).toEqual([]);

  await confirm.click();
  await expect(page.getByRole('group', { name: 'Orders' })).toContainText('Zoë');
});

test('a file of refunds can be imported before that of their orders', async ({ page, open }) => {
  await open('/orders');
  for (const row of ['A1,Ann,Paid,-30.00,2026-05-03', 'A1,Ann,Paid,80.00,2026-04-03']) {
    await chooseFile(page, `Order No,Customer,Status,Amount,Date\n${row}`);
    await page.getByTestId('confirm-import').click();
    await expect(page.getByRole('dialog')).toBeHidden();
  }
  await expect(page.getByRole('group', { name: 'Orders' })).toContainText(/80\.00.*30\.00\s+refunded/s);
});

test('an order is found and refunded, and its ticket is cancelled and closed', async ({ page, open }) => {
  await open('/orders');
  await page.getByRole('button', { name: 'Add sample data' }).click();
  await expect(page.getByRole('row')).toHaveCount(6);
  await expectAccessible(page, 'orders');
  await page.getByLabel('Search by customer').fill('王');
  await expect(page.getByRole('row')).toHaveCount(2);
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export CSV' }).click();
  expect(
    readFileSync(await (await download).path(), 'utf8')
      .trim()
      .split('\n'),
  ).toHaveLength(2);

  const endings = [
    ['Cancel the refund…', 'Cancel the refund', 'PAID'],
    ['Close as paid…', 'Close the ticket', 'CLOSED'],
  ] as const;
  const order = page.getByRole('dialog', { name: 'Order SO20261027004' });
  await page.getByRole('button', { name: 'SO20261027004' }).click();
  for (const [ending, confirmation, status] of endings) {
    await order.getByLabel('Reason for a refund').fill('Damaged');
    await page.keyboard.press('Enter');
    await page.getByTestId('approve').click();
    await expect(page.getByTestId('approval-card')).toContainText('Done');
    await page.getByRole('link', { name: 'Orders', exact: true }).click();
    await page.getByRole('link', { name: 'Refund tickets' }).click();
    await page.getByRole('row', { name: 'OPEN' }).getByRole('button').click();
    await expect(order).toContainText('approved by tester');
    await expectAccessible(page, 'orders-ticket');
    await order.getByRole('button', { name: ending }).click();
    await page.getByRole('button', { name: confirmation, exact: true }).click();
    await expect(order.getByRole('definition').nth(2)).toHaveText(status);
  }
  await expect(order.getByLabel('Reason for a refund')).toHaveCount(0);

  await order.getByRole('button', { name: 'Done' }).click();
  await page.getByRole('link', { name: 'All orders' }).click();
  await page.getByRole('button', { name: 'Remove sample data' }).click();
  await expect(page.getByText('No orders yet')).toBeVisible();
});

test('a refund that was denied can be tried again at once', async ({ page, open, salver }) => {
  const tryRefund = async () => {
    await open('/welcome');
    await page.getByRole('button', { name: 'Try a refund' }).click();
    await expect(page.getByTestId('approve')).toBeVisible();
    return (await salver.onePending()).id;
  };
  const first = await tryRefund();
  await salver.json('approvals', 'deny', first);
  expect(await tryRefund()).not.toBe(first);
});
