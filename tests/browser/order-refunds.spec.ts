import type { Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import type { Ticket } from '../../ui/src/api/types.ts';
import { refund } from '../support/mcp.ts';
import { addRule, refundOf, stock } from '../support/rules.ts';
import { expect, expectAccessible, test } from '../support/window.ts';

async function openOrder(page: Page, orderNo: string) {
  await page.getByRole('link', { name: 'Orders', exact: true }).click();
  await page.getByRole('button', { name: orderNo }).click();
  return page.getByRole('dialog', { name: `Order ${orderNo}` });
}

async function approve(page: Page) {
  await page.getByTestId('approve').click();
  await expect(page.getByTestId('approval-card')).toContainText('Decided by tester');
}

test('items and an amount are refunded, and their tickets are ended one by one', async ({ page, open, salver }) => {
  await salver.json('demo');
  await open('/orders');
  const card = page.getByTestId('approval-card');
  const order = await openOrder(page, 'SO20261027001');
  const [sums, review] = [order.getByRole('region', { name: 'Sums' }), order.getByText('Review refund')];
  await order.getByLabel('Some items').check();
  await order.getByLabel('Reason for a refund').fill('Two mugs arrived chipped');
  await review.click();
  await expect(order.getByRole('alert')).toHaveText('Choose how many of each item to refund.');
  await order.getByRole('button', { name: 'One more: Stoneware mug' }).dblclick();
  await expect(order.getByRole('alert')).toHaveCount(0);
  await order.getByLabel('Reason code').selectOption({ label: 'Damaged' });
  await expectAccessible(page, 'order-refund-items');
  await review.click();
  await expect(card).toContainText(/2 of 3\s*Stoneware mug.*Paid\s*399\.00.*Amount\s*100\.00.*afterwards\s*299\.00/s);
  await expect(card).not.toContainText(/Electric kettle|moves money/);
  await approve(page);

  await openOrder(page, 'SO20261027001');
  await expect(order.getByRole('row', { name: 'Stoneware mug' }).getByRole('cell')).toHaveText([
    /MUG/,
    '50.00',
    '3',
    '2',
  ]);
  await order.getByLabel('An amount').check();
  await order.getByLabel('Amount to refund').fill('300');
  await order.getByLabel('Reason for a refund').fill('It came a week late');
  await review.click();
  await expect(order.getByRole('alert')).toContainText('has 299.00 left to refund');
  await order.getByLabel('Amount to refund').fill('20.5');
  await review.click();
  await approve(page);

  await page.getByRole('link', { name: 'Orders', exact: true }).click();
  await expect(page.getByRole('row', { name: 'SO20261027001' })).toContainText(/399\.00\s*120\.50\s+refunded/);
  await openOrder(page, 'SO20261027001');
  await expect(sums).toContainText(/Paid\s*399\.00\s*Refunded\s*120\.50\s*Left to refund\s*278\.50/);
  const history = order.getByRole('list', { name: 'History' }).getByRole('listitem');
  await expect(history).toHaveText([
    /Ordered/,
    /100\.00.*Damaged.*OPEN.*2 × Stoneware mug.*by tester/s,
    /20\.50.*OPEN/s,
  ]);
  await expectAccessible(page, 'order-tickets');
  await page.setViewportSize({ width: 900, height: 600 });
  await expectAccessible(page, 'order-tickets-small');

  await history.nth(2).getByRole('button', { name: 'Cancel the refund…' }).click();
  await expect(page.getByRole('dialog', { name: 'Cancel this refund?' })).toContainText(/20\.50.*stays REFUNDING/s);
  await page.getByRole('button', { name: 'Cancel the refund', exact: true }).click();
  await expect(history.nth(2)).toContainText(/CANCELLED.*Cancelled\s+just now\s+by tester/s);
  await history.nth(1).getByRole('button', { name: 'Close as paid…' }).click();
  await expect(page.getByRole('dialog', { name: 'been paid?' })).toContainText(
    /100\.00.*back to PAID, with\s+299\.00/s,
  );
  await expectAccessible(page, 'order-close');
  await page.getByRole('button', { name: 'Close the ticket' }).click();
  await expect(order.getByRole('region', { name: 'Customer' })).toContainText(/Status\s*PAID/);

  await order.getByLabel('Reason for a refund').fill('They sent the rest back');
  await review.click();
  await expect(card).toContainText(/1 of 1\s*Electric kettle.*1 of 3\s*Stoneware mug.*before\s*100\.00.*Amount\s*299/s);
  await expectAccessible(page, 'card-lines-small');
  await approve(page);
  await openOrder(page, 'SO20261027001');
  await expect(order).toContainText('Nothing is left to refund.');
  await expect(review).toHaveCount(0);
  await order.getByRole('button', { name: 'Close', exact: true }).click();
  await page.getByRole('link', { name: 'Refund tickets' }).click();
  const tickets = page.getByRole('group', { name: 'Refund tickets' }).getByRole('row', { name: 'Sample' });
  await expect(tickets).toHaveText([/OPEN.*299\.00/s, /CANCELLED.*20\.50/s, /CLOSED.*100\.00.*Damaged/s]);
  await expectAccessible(page, 'tickets-small');
});

test("the owner changes a card's lines, its amount, or both", async ({ page, open, salver, connect }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0\n[window]\nfirst_run_done = true');
  await salver.json('demo');
  const app = await connect({ client: await salver.addClient('Claude Desktop') });
  await app.json('search_orders', { customer: '王强' });
  await app.json('get_order', { orderNo: 'SO20261027004' });
  const items = [
    { lineId: '1', quantity: 2 },
    { lineId: '2', quantity: 1 },
  ];
  const reason = 'Two chairs and a cushion arrived stained';
  await app.error('create_refund_ticket', { orderNo: 'SO20261027004', reason, items, reasonCode: 'DAMAGED' });
  await open('/inbox');
  const [card, dialog] = [page.getByTestId('approval-card'), page.getByRole('dialog')];
  const [title, update] = [card.getByRole('heading', { name: 'Refund' }), dialog.getByText('Update the preview')];
  await expect(title).toHaveText('Refund 1,180.00');
  await expect(card).toContainText('Get an order');
  await expectAccessible(page, 'card-lines');

  await page.getByRole('button', { name: 'Edit…' }).click();
  await dialog.getByLabel('Amount').fill('1,100');
  await update.click();
  await expect(dialog.getByRole('alert')).toContainText('"1,100" is not an amount');
  await dialog.getByLabel('Amount').fill('1100');
  await dialog.getByLabel('Reason').fill('x'.repeat(2001));
  await update.click();
  await expect(dialog.getByRole('alert')).toContainText('2000');
  await expect(dialog.getByRole('alert')).not.toContainText('Call it as');
  await dialog.getByLabel('Reason').fill(reason);
  await update.click();
  await expect(title).toHaveText('Refund 1,100.00');
  await expect(card).toContainText('The customer paid 1,180.00 for these items.');

  await page.getByRole('button', { name: 'Edit…' }).click();
  await dialog.getByRole('button', { name: 'One fewer: Linen cushion' }).dblclick();
  await expect(dialog).toContainText('If you change only the items, this is worked out anew.');
  await expectAccessible(page, 'card-edit');
  await update.click();
  await expect(title).toHaveText('Refund 1,120.00');
  await expect(card).not.toContainText('Linen cushion');

  await page.getByRole('button', { name: 'Edit…' }).click();
  await dialog.getByLabel('How many: Oak dining chair').fill('1');
  await dialog.getByLabel('Amount').fill('500');
  await update.click();
  await expect(title).toHaveText('Refund 500.00');
  await approve(page);
  expect(await salver.json<Ticket[]>('orders', 'tickets')).toMatchObject([
    { amount: '500.00', lines: [{ lineId: '1', quantity: 1 }] },
  ]);
});

test('a stale card speaks to the owner, and says when it has no fresh preview', async ({
  page,
  open,
  salver,
  connect,
}) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await salver.json('demo');
  const app = await connect();
  const first = await app.error('create_refund_ticket', refund);
  const second = await app.error('create_refund_ticket', { ...refund, reason: 'Asked again' });
  await salver.json('approvals', 'approve', first.approvalId ?? '');
  await open(`/inbox/${second.approvalId}`);
  const card = page.getByTestId('approval-card');
  await page.getByTestId('approve').click();
  await page.getByRole('button', { name: 'Get a fresh preview' }).click();
  await expect(card.getByRole('alert')).toContainText('Salver has checked again, and this still cannot be done.');
  await expect(card).not.toContainText('list_refund_tickets');

  await salver.json('orders', 'cancel', refund.orderNo);
  await page.getByRole('button', { name: 'Get a fresh preview' }).click();
  await expect(page.getByTestId('approve')).toBeVisible();
});

test("a ticket has its rule's words as they were, and the CSV has approvers and amounts", async ({
  page,
  open,
  salver,
  connect,
}) => {
  await stock(salver, ['30.00', '1040.45']);
  const rule = await addRule(salver, 'allow --client stdio --tool create_refund_ticket --each 100 --per-day 250');
  const app = await connect();
  expect([await refundOf(app, 0), await refundOf(app, 1)]).toEqual(['ok', 'pending_approval']);
  await salver.json('rule', 'edit', rule.id, '--per-day', '900');
  await open('/inbox');
  await approve(page);
  expect(await refundOf(app, 1)).toBe('ok');

  const order = await openOrder(page, 'A0');
  await expect(order).toContainText(/approved by\s+your rule.*100 USD each and 250 USD a day/s);
  await expect(order).not.toContainText(rule.id);

  await open('/activity');
  const download = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Export CSV' }).click();
  const rows = readFileSync(await (await download).path(), 'utf8')
    .trim()
    .split('\r\n');
  expect(rows.map((row) => row.split(',').slice(-3).join())).toEqual([
    '"Approver","Amount","Currency"',
    '"","",""',
    '"tester (window)",1040.45,"USD"',
    `"the rule ${rule.id}",30.00,"USD"`,
  ]);
});

test('a refund that a rule lets through with no card says so', async ({ page, open, salver }) => {
  await stock(salver, ['30.00']);
  await addRule(salver, 'allow --tool create_refund_ticket --each 100 --per-day 250');
  await open('/orders');
  const order = await openOrder(page, 'A0');
  await order.getByLabel('Reason for a refund').fill('Cracked');
  await page.keyboard.press('Enter');
  await expect(order.getByText('The refund was made with no card')).toBeVisible();
  await expect(order.getByRole('list', { name: 'History' })).toContainText(/30\.00.*OPEN/s);
});
