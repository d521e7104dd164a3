import type { Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import type { Order } from '../../ui/src/api/types.ts';
import { importLines } from '../support/orders.ts';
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
  await expectAccessible(page, 'orders-empty');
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

  await order.getByRole('button', { name: 'Close', exact: true }).click();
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

test('the trial refund can be made again once the samples have been removed', async ({ page, open, salver }) => {
  for (const round of ['first', 'second']) {
    await open('/welcome');
    await page.getByRole('button', { name: 'Try a refund' }).click();
    await page.getByTestId('approve').click();
    await expect(page.getByTestId('approval-card'), round).toContainText('Decided by tester');
    await expect.poll(() => salver.json('orders', 'tickets')).toHaveLength(1);
    await salver.api('DELETE', '/demo/orders');
  }
});

test('one box finds an order by anything in it, and an order leads to its customer', async ({ page, open, salver }) => {
  const long = 'X9'.repeat(45);
  const lines = [
    'Order No,Customer,Status,Amount,Currency,Date,Email,Phone,Address,Tracking Number,Product,SKU,Quantity,Gift note',
    'A1,Ann Lee,Paid,1040.45,USD,2026-04-03,ann@example.com,555 0101,"1 High St, Leeds LS1 4AP",1Z77,Desk lamp,LMP-1,1,For Pa',
    'A2,Ann Lee,Paid,20.00,USD,2026-04-04,ann@example.com,,,,Bulb,BLB-2,4,',
    'A3,Ann Lee,Paid,30.00,USD,2026-04-05,other.ann@example.org,,,,Shade,SHD-3,1,',
    `${long},Maximiliane Oberhuber,Paid,5.00,USD,2026-04-06,,,,,Plug,PLG-4,1,`,
  ];
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/orders');
  const choosing = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Import a file…' }).click();
  await (await choosing).setFiles({ name: 'shop.csv', mimeType: 'text/csv', buffer: Buffer.from(lines.join('\n')) });
  await page.getByTestId('confirm-import').click();
  await expect(page.getByRole('dialog')).toBeHidden();
  expect(await salver.json<Order[]>('orders', 'list')).toHaveLength(4);

  const table = page.getByRole('group', { name: 'Orders' });
  await expect(table.getByRole('button')).toHaveText([long, 'A3', 'A2', 'A1']);
  expect(await table.evaluate((it) => it.scrollWidth - it.clientWidth)).toBe(0);
  expect((await table.getByRole('cell', { name: 'Maximiliane' }).boundingBox())?.width).toBeGreaterThan(100);
  await expectAccessible(page, 'orders-small');
  for (const text of ['other.ann@', 'shade', 'SHD-3']) {
    await page.getByRole('searchbox').fill('LS1 4AP');
    await expect(table.getByRole('button')).toHaveText(['A1']);
    await page.getByRole('searchbox').fill(text);
    await expect(table.getByRole('button')).toHaveText(['A3']);
  }
  await page.getByRole('searchbox').fill('555 0101');
  await table.getByRole('button', { name: 'A1' }).click();
  const order = page.getByRole('dialog', { name: 'Order A1' });
  await order.getByText('1 other column').click();
  await expect(order).toContainText(
    /ann@example\.com.*555 0101.*LS1 4AP.*1Z77.*Gift note\s*For Pa.*Desk lamp\s+LMP-1/s,
  );
  await expectAccessible(page, 'order-small');
  await order.getByRole('button', { name: 'Find their other orders' }).click();
  await expect(table.getByRole('button')).toHaveText(['A2', 'A1']);
});

test('sales and refunds are charted by month and by reason, for each currency', async ({
  page,
  open,
  salver,
  connect,
}) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await open('/orders/figures');
  await expect(page.getByText('No sales or refunds')).toBeVisible();
  const monthsAgo = (months: number) => new Date(new Date().getFullYear(), new Date().getMonth() - months, 15, 12);
  const named = (months: number) => monthsAgo(months).toLocaleString('en', { month: 'short', year: 'numeric' });
  const sales = [
    [1, '0.10,USD'],
    [1, '1200.20,USD'],
    [2, '800.00,USD'],
    [4, '450.00,USD'],
    [20, '7.00,USD'],
    [1, '9000,JPY'],
  ] as const;
  const rows = sales.map(([months, sum], number) => `A${number},Ann,Paid,${sum},${monthsAgo(months).toISOString()}`);
  await importLines(salver, ['Order No,Customer,Status,Amount,Currency,Date', ...rows]);
  const app = await connect();
  for (const [orderNo, amount, reasonCode, reason] of [
    ['A1', '100.10', 'DAMAGED', 'The lid was cracked'],
    ['A2', '200.20', 'DAMAGED', 'Two legs were bent'],
    ['A3', '45.00', 'LATE', 'It missed the birthday'],
  ]) {
    const { approvalId } = await app.error('create_refund_ticket', { orderNo, amount, reason, reasonCode });
    await salver.json('approvals', 'approve', approvalId ?? '');
  }
  await salver.json('orders', 'close', 'A1');

  const [sold, refunded] = [page.getByRole('region', { name: 'Sales' }), page.getByRole('region', { name: 'Refunds' })];
  await expect(refunded).toContainText(/345\.30\sUSD\s*3 refunds, with\s+245\.20\s+still open/);
  await expect(sold).toContainText(/2,450\.30\sUSD\s*4 orders/);
  await expect(sold.getByRole('img')).toHaveAccessibleName(
    `Sales by month. ${named(4)}: 450.00 USD, ${named(2)}: 800.00 USD, ${named(1)}: 1,200.30 USD`,
  );
  await expect(sold.getByRole('img').locator('span')).toHaveCount(12);
  await expect(page.getByRole('group', { name: 'Refunds by reason' }).getByRole('row')).toHaveText([
    /Reason/,
    /Damaged.*Two legs were bent.*2\s*300\.30/s,
    /Late.*1\s*45\.00/s,
  ]);
  const month = page.getByRole('group', { name: 'By month' }).getByRole('row', { name: named(0) });
  await expect(month.getByRole('cell')).toHaveText([named(0), '0', '0.00', '3', '100.10', '245.20', '345.30']);
  await expectAccessible(page, 'figures');

  await page.setViewportSize({ width: 900, height: 600 });
  await page.getByLabel('Period').selectOption({ label: 'All time' });
  await expect(sold).toContainText('2,457.30');
  await expectAccessible(page, 'figures-small');
  await page.getByLabel('Currency').selectOption({ label: 'JPY' });
  await expect(sold).toContainText(/9,000\sJPY\s*1 order/);
});
