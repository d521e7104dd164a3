import type { Ticket } from '../../ui/src/api/types.ts';
import { refund } from '../support/mcp.ts';
import { expect, expectAccessible, test } from '../support/window.ts';

test.beforeEach(async ({ salver }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0\n[window]\nfirst_run_done = true');
  await salver.json('demo');
});

test('a card shows the effect, and approving it answers the waiting app', async ({ page, open, salver, connect }) => {
  await open();
  await expect(page.getByText('Nothing needs your approval')).toBeVisible();
  await expectAccessible(page, 'inbox-empty');

  await salver.api('PATCH', '/settings', { holdSeconds: 55 });
  const app = await connect({ client: await salver.addClient('Claude Desktop') });
  await app.json('search_orders', { customer: '张伟' });
  await app.json('get_order', { orderNo: 'SO20261027002' });
  const answer = app.json('create_refund_ticket', { ...refund, orderNo: 'SO20261027002' });
  const card = page.getByTestId('approval-card');
  await expect(card).toContainText(/Check delivery first.*张伟.*1,299\.00.*SHIPPED.*REFUNDING.*Cannot be undone/s);
  await expect(card).toContainText('Get an order');
  await expect(page).toHaveTitle('(1) Inbox · Salver');
  await expectAccessible(page, 'inbox');

  await page.getByTestId('approve').click();
  expect(await answer).toMatchObject({ orderStatus: 'REFUNDING' });
  await expect(card).toContainText('Decided by tester');
});

test('a request is denied with a reason, from the keyboard', async ({ page, open, connect }) => {
  const app = await connect();
  const { approvalId } = await app.error('create_refund_ticket', refund);
  await open();
  await expect(page.getByTestId('approve')).toBeVisible();
  await page.keyboard.press('d');
  await expect(page.getByLabel('Reason')).toBeFocused();
  await page.keyboard.type('Ask for a photo first');
  await page.keyboard.press('Enter');
  await expect(page.getByTestId('approval-card')).toContainText('Denied. Nothing was changed');
  expect((await app.call('Salver_getApprovalStatus', { approvalId })).text).toContain('Ask for a photo first');
});

test('a batch shows its total, and leaves out what may be a duplicate', async ({ page, open, salver, connect }) => {
  const app = await connect();
  for (const number of [1, 2, 4])
    await app.error('create_refund_ticket', { ...refund, orderNo: `SO2026102700${number}` });
  await app.error('create_refund_ticket', { orderNo: 'SO20261027004', reason: 'Asked again' });
  await page.setViewportSize({ width: 900, height: 600 });
  await open();
  await page.getByRole('button', { name: 'Approve all' }).click();
  await expect(page.getByTestId('total')).toHaveText('Total 1,698.00');
  await expect(page.getByRole('dialog')).toContainText(/Left out.*2,480\.00/s);
  await expectAccessible(page, 'inbox-batch');

  await page.getByRole('button', { name: 'Approve 2', exact: true }).click();
  await expect(page.getByText('Waiting · 2')).toBeVisible();
  const tickets = await salver.json<Ticket[]>('orders', 'tickets');
  expect(tickets.map(({ amount }) => amount).sort()).toEqual(['1299.00', '399.00']);

  await page.getByRole('region', { name: 'Waiting' }).getByRole('link').first().click();
  await expect(page.getByTestId('approval-card')).toContainText('This may be a duplicate');
  await page.getByTestId('approve').click();
  await page.getByRole('button', { name: 'Next request' }).click();
  await page.getByTestId('approve').click();
  await expect(page.getByTestId('approval-card')).toContainText(/out of date.*already REFUNDING/s);
});

test('text stays text, and an arrival moves nothing', async ({ page, open, connect }) => {
  const app = await connect();
  const reason = `<img src=x onerror=alert(1)> pay \u202e00.993 ${'很长的理由'.repeat(60)} ${'x'.repeat(300)}`;
  await app.error('create_refund_ticket', { ...refund, reason });
  await page.setViewportSize({ width: 900, height: 600 });
  await open();
  const [card, approve] = [page.getByTestId('approval-card'), page.getByTestId('approve')];
  await expect(card).toContainText('<img src=x onerror=alert(1)>');
  await expect(card.locator('mark')).toHaveText('U+202E');
  await expectAccessible(page, 'inbox-long');

  await approve.focus();
  const place = await approve.boundingBox();
  await app.error('create_refund_ticket', { ...refund, orderNo: 'SO20261027004' });
  await expect(page.getByText('Waiting · 2')).toBeVisible();
  await expect(card).toContainText('SO20261027001');
  await expect(approve).toBeFocused();
  expect(await approve.boundingBox()).toEqual(place);
});
