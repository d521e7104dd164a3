import { mergeTests } from '@playwright/test';
import { letter, test as withMail } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withMail);

test('a card makes a rule, which then decides, is named in Activity, and can be removed', async ({
  page,
  open,
  salver,
  connect,
}) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await salver.json('demo');
  const app = await connect({ client: await salver.addClient('Claude Desktop') });
  const denied = await app.error('create_refund_ticket', { ...refund, orderNo: 'SO20261027002' });
  await salver.json('approvals', 'deny', denied.approvalId ?? '');
  await app.error('create_refund_ticket', refund);
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/inbox');
  await expect(page.getByTestId('approve')).toBeVisible();
  await expectAccessible(page, 'inbox-small');
  await page.getByRole('button', { name: 'Always allow like this…' }).click();
  const words = page.getByTestId('rule-words');
  await expect(words).toContainText(/Claude Desktop may use “Refund an order” without asking, for up to 500.* each/);
  await expect(page.getByRole('dialog')).toContainText('It would have decided 1 of 2 such calls.');
  await page.getByLabel('Up to, each').fill('2,000');
  await expect(words).toContainText('"2,000" cannot be read');
  await page.getByLabel('Up to, each').fill('2500');
  await expect(page.getByRole('dialog')).toContainText('It would have allowed 1 call that you denied.');
  await page.setViewportSize({ width: 1200, height: 760 });
  await expectAccessible(page, 'rule-from-card');
  await page.getByRole('button', { name: 'Save rule and approve' }).click();
  await expect(page.getByTestId('approval-card')).toContainText('Decided by tester');

  await app.json('create_refund_ticket', { ...refund, orderNo: 'SO20261027004' });
  await open('/activity');
  await page.getByTestId('call').last().getByRole('button').click();
  await page.getByText('By your rule:').getByRole('link').click();
  await expect(page.getByTestId('rule')).toContainText('1 call in the last 24 hours');

  await page.getByRole('button', { name: 'New rule…' }).click();
  await page.getByLabel('The rule will').selectOption({ label: 'Refuse' });
  await page.getByLabel('Over', { exact: true }).fill('5000');
  await expect(words).toContainText('for over 5000.');
  await expectAccessible(page, 'rule-new');
  await page.getByRole('button', { name: 'Save rule' }).click();
  await expect(page.getByTestId('rule')).toHaveCount(2);
  await page.getByTestId('rule').last().scrollIntoViewIfNeeded();
  await expectAccessible(page, 'rules');
  await page.getByRole('button', { name: /^Remove: Claude/ }).click();
  await page.getByRole('button', { name: 'Remove', exact: true }).click();
  await expect(page.getByTestId('rule')).toHaveText([/Deny\s+Nobody may use/]);
});

test('a card says what outside text came first, and its mail can be corrected', async ({
  page,
  open,
  connect,
  dovecot,
  smtp,
}) => {
  dovecot.deliver(letter('Kettles'));
  const app = await connect();
  await app.json('Email_searchMessages', { query: 'Kettles' });
  await app.error('Email_sendMessage', { to: ['ann@shop.test'], subject: 'Offer', body: 'It costs 10.' });
  await open('/inbox');
  await expect(page.getByRole('list', { name: 'What it read' })).toContainText('Kettles');

  await page.getByRole('button', { name: 'Edit…' }).click();
  await page.getByLabel('Text', { exact: true }).fill('It costs 12.');
  await expectAccessible(page, 'edit');
  await page.getByRole('button', { name: 'Update the preview' }).click();
  await expect(page.getByTestId('approval-card')).toContainText(/It costs 12\..*You edited\s*Text/s);
  await expectAccessible(page, 'outside-text');
  await page.getByTestId('approve').click();
  await expect.poll(() => smtp.accepted[0]?.bodies.plain?.trim()).toBe('It costs 12.');
});
