// The notepad and follow-ups in the window.
import { mergeTests } from '@playwright/test';
import { test as withAgents } from '../support/agents.ts';
import { ask, ended, ORDERS, QUICK, REFUND } from '../support/follow-ups.ts';
import { call } from '../support/model.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withAgents);

test('the owner reads a notepad, vouches for it, and edits it while a run does too', async ({
  page,
  open,
  salver,
  agents,
  model,
}) => {
  agents.write('desk', ['Salver_writeNotepad', 'get_order']);
  await salver.json('demo');
  await open('/agents/desk/notepad');
  await expect(page.getByTestId('notepad')).toHaveText('Nothing is noted yet.');
  const text = '- <img src=x> Refund shipping too\n- 张伟 prefers Chinese';
  model.will([call('get_order', { orderNo: ORDERS[0] })], [call('Salver_writeNotepad', { text })]);
  await agents.run('desk');
  await expect(page.getByTestId('notepad')).toHaveText(text);
  await expect(page.getByText('This was written after text from outside')).toBeVisible();
  await expectAccessible(page, 'agent-notepad');
  await page.getByRole('button', { name: 'I have checked it' }).click();
  await expect(page.getByText('This was written after text from outside')).toBeHidden();

  await page.getByRole('button', { name: 'Edit the notepad' }).click();
  const field = page.getByLabel('Text of the notepad');
  await field.fill('x'.repeat(4001));
  await expect(page.getByRole('button', { name: 'Save the notepad' })).toBeDisabled();
  await field.fill('Mine');
  await page.getByRole('link', { name: 'Runs' }).click();
  model.will([call('Salver_writeNotepad', { text: 'The run’s' })]);
  await agents.run('desk');
  await page.getByRole('link', { name: 'Notepad', exact: true }).click();
  await expect(field).toHaveValue('Mine');
  await expect(page.getByRole('region', { name: 'Notepad' })).toContainText(/has changed since.*The run’s/s);
  await expectAccessible(page, 'agent-notepad-edit');
  await page.getByRole('button', { name: 'Overwrite the notepad' }).click();
  await expect(page.getByTestId('notepad')).toHaveText('Mine');
  await page.getByRole('button', { name: 'Put back the previous text' }).click();
  await expect(page.getByTestId('notepad')).toHaveText('The run’s');
});

test('follow-ups are switched on, say what they wait for, and show what they followed', async ({
  page,
  open,
  salver,
  agents,
  model,
}) => {
  agents.configure(QUICK);
  agents.write('desk', [REFUND], 'enabled: false');
  await salver.json('demo');
  await open('/agents/desk');
  await page.getByRole('switch', { name: 'Follow up after my decisions' }).click();
  await expect(page.locator('.cm-content')).toContainText('follow_up: true');
  await salver.json('approvals', 'approve', (await ask(salver, agents, model)).id);
  await expect(page.getByTestId('follow-up')).toContainText(
    'owed for 1 outcome. It starts once you switch the agent on',
  );
  await expectAccessible(page, 'agent-follow-up-switch');

  await page.getByRole('switch', { name: 'Switch on' }).click();
  await open(`/activity/${(await ended(salver, 2)).chainId}`);
  await expect(page.getByTestId('followed-run')).toContainText(/Approved.*Refund .*50\.00.*张伟/s);
  await expectAccessible(page, 'agent-follow-up-run');
  await page.getByRole('link', { name: 'An earlier run' }).click();
  await expect(page.getByRole('list', { name: 'Calls' })).toContainText('Refund an order');
});
