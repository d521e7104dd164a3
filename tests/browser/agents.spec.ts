import { mergeTests } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as withAgents } from '../support/agents.ts';
import { call, KEY, never, say, think } from '../support/model.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withAgents);

test('an agent is made, mended on its line, run, and watched as its chain arrives', async ({
  page,
  open,
  agents,
  model,
}) => {
  agents.vault.write({ 'todo.md': 'Buy 7 lemons' });
  await open('/agents');
  await page.getByRole('button', { name: 'New agent' }).click();
  await page.getByLabel('Name').fill('购物 list');
  await expect(page.getByRole('radio')).toHaveCount(7);
  await expectAccessible(page, 'agent-new');
  await page.getByRole('button', { name: 'Create' }).click();
  await expect(page.getByTestId('timetable')).toContainText('At 09:00, on Monday to Friday');
  await expect(page.getByLabel('Next times').getByRole('listitem')).toHaveCount(5);

  await page.locator('.cm-line', { hasText: 'System_sendNotification' }).click();
  await page.keyboard.press('End');
  await page.keyboard.press('Enter');
  await page.keyboard.type('- Obsidian_readTxtFile');
  await page.keyboard.press('Escape');
  await expect(page.getByLabel('Findings')).toContainText(/Error, line 10.*Did you mean Obsidian_readTextFile/s);
  await expect(page.locator('.cm-lintRange-error')).toHaveText('- Obsidian_readTxtFile');
  await expectAccessible(page, 'agent-editor');
  for (let left = 'xtFile'.length; left; left--) await page.keyboard.press('Backspace');
  await page.keyboard.type('e');
  await page.getByRole('option', { name: /Obsidian_readTextFile/ }).click();
  await expect(page.getByLabel('Findings')).toHaveCount(0);

  const { promise: until, go } = latch();
  model.will(
    [
      think('The list is in todo.md.'),
      say('I will read the list.'),
      call('Obsidian_readTextFile', { vaultSubPath: 'todo.md' }),
    ],
    { blocks: [say('Lemons'), say('<img src=x> **Seven** of them.')], until },
  );
  await page.getByRole('button', { name: 'Save and run' }).click();
  const rows = page.getByRole('list', { name: 'Calls' }).getByRole('listitem');
  await expect(rows).toHaveText([/I will read the list/, /Read a note.*todo\.md/s, /Lemons/]);
  await expect(page.getByTestId('run-summary')).toContainText('Running');
  go();
  await expect(page.getByTestId('run-summary')).toContainText(/Succeeded.*\$0\.00\d+.*[1-9]\d% from the cache/s);
  await expect(rows.last()).toContainText('<img src=x> Seven of them.');
  await expectAccessible(page, 'agent-chain');

  await page.getByRole('link', { name: '购物-list', exact: true }).click();
  await page.getByRole('switch', { name: 'Switch on' }).click();
  await expect(page.getByTestId('agent')).toContainText(/Next in.*Succeeded/s);
  await page.getByRole('link', { name: 'Runs' }).click();
  await expect(page.getByTestId('run')).toContainText('Seven');
  await expectAccessible(page, 'agent-runs');
});

test('the editor offers the news that the host knows', async ({ page, open, agents }) => {
  agents.write('waiter', [], 'when:');
  await open('/agents');
  await page.locator('.cm-line', { hasText: 'when:' }).click();
  await page.keyboard.press('End');
  await page.keyboard.type(' n');
  await expect(page.getByRole('option')).toHaveText(['new_mail', 'new_pages', 'note_changed']);
  await page.getByRole('option', { name: 'note_changed' }).click();
  await expect(page.getByTestId('timetable')).toContainText('On changed notes in Inbox/**');
});

function latch(): { promise: Promise<void>; go: () => void } {
  let go = () => {};
  return { promise: new Promise((resolve) => (go = resolve)), go };
}

test('an outside edit is not overwritten unasked, and history restores', async ({ page, open, agents }) => {
  await page.setViewportSize({ width: 900, height: 600 });
  agents.write('notes', ['get_order'], 'schedule: 0 0 9 * * ?', 'First.');
  await open('/agents');
  const editor = page.getByRole('textbox');
  await expect(editor).toContainText('First.');
  agents.write('notes', ['get_order'], 'schedule: 0 0 9 * * ?', 'Second.');
  await expect(editor).toContainText('Second.');

  await editor.press('Control+End');
  await page.keyboard.insertText(`At \${START_EPOCH}.\n\n${'Fixed words. '.repeat(40)}`);
  await expect(page.getByLabel('Findings')).toContainText(/Hint, line 8.*cached/s);
  agents.write('notes', [], '', 'Theirs.');
  await open('/agents');
  await expect(page.getByText('The file has changed since')).toBeVisible();
  await editor.press('Control+s');
  await expectAccessible(page, 'agent-conflict');
  expect(agents.text('notes')).toContain('Theirs.');
  await page.getByRole('button', { name: 'Overwrite' }).click();
  await expect.poll(() => agents.text('notes')).toContain('Fixed words.');

  await page.getByRole('link', { name: 'History' }).click();
  const theirs = page.getByTestId('revision').nth(1);
  await expect(theirs).toContainText(/Changed outside Salver.*Theirs\./s);
  await expectAccessible(page, 'agent-history');
  await theirs.getByRole('button', { name: 'Restore' }).click();
  await expect(page.getByTestId('revision').first()).toContainText('Restored');
  expect(agents.text('notes')).toContain('Theirs.');

  await page.getByRole('button', { name: 'Delete notes' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await expect(page.getByText('No agents yet')).toBeVisible();
});

test('the model is tested and saved, and a run is stopped', async ({ page, open, salver, agents, model }) => {
  salver.writeSettings('');
  agents.write('long');
  await open('/agents');
  await page.getByRole('link', { name: 'Add one under Connections' }).click();
  await page.getByRole('button', { name: 'Add model' }).click();
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Address').fill(`${model.url}/v1/`);
  await dialog.getByLabel('API key').fill('not-the-right-key');
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog.getByRole('alert')).toContainText('Check the key');
  await dialog.getByLabel('API key').fill(KEY);
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog).toContainText('It works, and offers 2 models. claude-sonnet-5-6 called a tool.');
  await dialog.getByText('Set this model’s price').click();
  await dialog.getByLabel('tokens in').fill('1.5');
  await dialog.getByLabel('tokens out').fill('7');
  await expectAccessible(page, 'model-dialog');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('list', { name: 'Model for agents' })).toContainText('$1.50 in and $7.00 out');
  expect(readFileSync(join(salver.home, 'salver.toml'), 'utf8')).toContain('api_key = { secret = "anthropic" }');

  await page.getByRole('link', { name: 'Settings' }).click();
  await page.getByLabel('Daily budget').selectOption('5');
  await page.getByRole('link', { name: 'Agents' }).click();
  await expect(page.getByText('$0.00 of $5.00 spent today')).toBeVisible();
  model.will({ blocks: [say('Working')], until: never });
  await page.getByRole('button', { name: 'Run now' }).click();
  await expect(page.getByTestId('turn')).toContainText('Working');
  await page.getByRole('button', { name: 'Stop' }).click();
  await expect(page.getByTestId('run-summary')).toContainText('Stopped');
});
