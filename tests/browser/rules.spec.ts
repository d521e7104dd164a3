import { mergeTests } from '@playwright/test';
import { letter, test as withMail } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import { addRule, refundOf, stock, thawWithRules } from '../support/rules.ts';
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
  await expect(words).toContainText(
    /Claude Desktop may use “Refund an order” without asking, on sample data only, for up to 500 each/,
  );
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
  await expect(words).toHaveText('Choose what the rule will do.');
  await expect(page.getByRole('button', { name: 'Save rule' })).toBeDisabled();
  await expectAccessible(page, 'rule-unchosen');
  await page.getByLabel('The rule will').selectOption({ label: 'Refuse' });
  await page.getByLabel('Over', { exact: true }).fill('5000');
  await expect(words).toContainText('for over 5000, in any currency.');
  await expectAccessible(page, 'rule-new');
  await page.getByRole('button', { name: 'Save rule' }).click();
  await expect(page.getByTestId('rule')).toHaveCount(2);
  await page.getByTestId('rule').last().scrollIntoViewIfNeeded();
  await expectAccessible(page, 'rules');
  await page.getByRole('button', { name: /^Remove: Claude/ }).click();
  await page.getByRole('button', { name: 'Remove', exact: true }).click();
  await expect(page.getByTestId('rule')).toHaveText([/Deny\s+Nobody may use/]);
});

test('a card offers to raise the rule that is spent, and saves none that would refuse it', async ({
  page,
  open,
  salver,
  connect,
}) => {
  await stock(salver, ['100.00', '100.00', '70.00', '30.00', '16.00']);
  await addRule(salver, 'allow --client stdio --tool create_refund_ticket --each 100 --per-day 250');
  const app = await connect();
  for (const number of [0, 1, 2]) await refundOf(app, number);
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/inbox');
  await page.getByRole('button', { name: 'Raise the rule’s limit…' }).click();
  const [words, save] = [page.getByTestId('rule-words'), page.getByRole('button', { name: 'Save rule and approve' })];
  await expect(words).toContainText('100 USD each and 500 USD a day');
  await expect(page.getByRole('dialog')).toContainText(/takes the place of.*250 USD a day.*200\.00 of 250/s);
  await expectAccessible(page, 'rule-raise');

  await page.getByLabel('Up to, each').fill('10');
  await page.getByLabel('Anything else').selectOption({ label: 'Refuse' });
  await expect(words).toContainText('would refuse the request that you are approving');
  await expect(save).toBeDisabled();
  await page.getByLabel('Anything else').selectOption({ label: 'As usual' });
  await page.getByLabel('Up to, each').fill('100');
  await page.getByLabel('Up to, in 24 hours').fill('240');
  await expect(words).toContainText('100 USD each and 240 USD a day');
  await save.click();
  await expect(page.getByTestId('approval-card')).toContainText('Decided by tester');
  expect([await refundOf(app, 3), await refundOf(app, 4)]).toEqual(['ok', 'pending_approval']);

  await open('/settings');
  await expect(page.getByTestId('rule')).toHaveText([/230\.00 of 240/]);
  await page.getByRole('button', { name: /^Edit: stdio/ }).click();
  await page.getByLabel('Up to, in 24 hours').fill('300');
  await expect(words).toContainText('300 USD a day');
  await page.getByRole('button', { name: 'Save rule' }).click();
  await expect(page.getByTestId('rule')).toHaveText([/230\.00 of 300/]);
});

test('a stored rule that fits no one currency is off with a notice, until one is chosen', async ({
  page,
  open,
  salver,
}) => {
  thawWithRules(salver, [{ amount: '100' }], "UPDATE orders SET currency = iif(amount = '12.50', 'KWD', 'JPY');");
  await salver.start();
  await open('/settings');
  const notice = page.getByRole('alert').filter({ hasText: 'A rule was switched off' });
  await expect(notice).toContainText('The choices are JPY, KWD.');
  await page.getByTestId('rule').last().scrollIntoViewIfNeeded();
  await expectAccessible(page, 'rule-notice');
  await page.getByTestId('rule').last().getByRole('button', { name: /^Edit/ }).click();
  await expect(page.getByLabel('Currency', { exact: true }).getByRole('option')).toHaveText(['JPY', 'KWD', 'Choose…']);
  await expect(page.getByRole('button', { name: 'Save rule' })).toBeDisabled();
  await expectAccessible(page, 'rule-currency');
  await page.getByLabel('Currency', { exact: true }).selectOption('JPY');
  await page.getByRole('button', { name: 'Save rule' }).click();
  await expect(page.getByTestId('rule').last()).toContainText('up to 100 JPY each');
  await expect(page.getByTestId('rule').last().getByRole('switch')).toBeChecked();
  await expect(notice).toHaveCount(0);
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
