import type { Page } from '@playwright/test';
import { importLines } from '../support/orders.ts';
import { expect, expectAccessible, test } from '../support/window.ts';

function chooseFile(page: Page, lines: string[]): Promise<void> {
  const file = { name: 'shop.csv', mimeType: 'text/csv', buffer: Buffer.from(lines.join('\n')) };
  return page.locator('input[type=file]').setInputFiles(file);
}

test('a preview says whose export it is and what is left out, and offers a currency for $', async ({
  page,
  open,
  salver,
}) => {
  await open('/orders');
  const dialog = page.getByRole('dialog');
  await chooseFile(page, [
    'Order Number,Order Status,Order Date,Full Name (Billing),Order Total Amount,Card Last4',
    '812,Completed,2026-11-04,Ida Moen,$49.00,4242',
  ]);
  await expect(dialog).toContainText(/Read as WooCommerce's orders.*Left out.*Card Last4/s);
  await dialog.getByLabel('Currency', { exact: true }).selectOption('CAD');
  await expect(dialog.getByRole('row').last()).toContainText(/CAD|CA\$/);
  await expectAccessible(page, 'orders-import-recognised');
  await page.getByTestId('confirm-import').click();
  await expect(dialog).toBeHidden();
  expect(await salver.json('orders', 'list')).toMatchObject([{ id: '812', currency: 'CAD' }]);
});

test('a remembered choice is shown, and can be asked again', async ({ page, open, salver }) => {
  const file = (number: string) => ['Order No,Customer,Status,Amount,Date', `${number},Al,Done,5.00,2026-10-02`];
  await importLines(salver, file('A1'), '--status', 'Done=SHIPPED');
  await open('/orders');
  const dialog = page.getByRole('dialog');
  await chooseFile(page, file('A2'));
  await expect(dialog).toContainText(/As chosen before: status Done=SHIPPED.*1 new order/s);
  await dialog.getByLabel('Choices for earlier files').selectOption('forget');
  await dialog.getByLabel('Status "Done"').selectOption({ label: 'PAID' });
  await page.getByTestId('confirm-import').click();
  await expect(dialog).toBeHidden();
  expect(await salver.json('orders', 'list', 'A2')).toMatchObject([{ status: 'PAID' }]);
});
