// An agent's editor, switch, name and history: each changes what it says, and nothing else.
import { mergeTests, type Page } from '@playwright/test';
import { rmSync } from 'node:fs';
import { test as withAgents } from '../support/agents.ts';
import { never, say } from '../support/model.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withAgents);
const DAILY = 'schedule: 0 0 9 * * ?';
const NARROW = { width: 900, height: 600 };

const editorOf = (page: Page) => page.getByRole('textbox', { name: 'The agent’s file' });
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

async function typeAfter(page: Page, line: string, text: string): Promise<void> {
  await page.locator('.cm-line', { hasText: line }).click();
  await page.keyboard.press('End');
  await page.keyboard.insertText(text);
}

test('the switch leaves an edit unsaved, and saving the edit leaves the switch', async ({ page, open, agents }) => {
  agents.write('notes', ['get_order'], DAILY);
  await open('/agents/notes');
  await typeAfter(page, 'schedule', '\ndescription: Note: wip');
  const power = page.getByRole('switch', { name: 'Switch on' });
  await power.click();
  await expect(power).not.toBeChecked();
  expect(agents.text('notes')).toMatch(/\?\nenabled: false\n---/);
  await expect(editorOf(page)).toContainText(/Note: wip.*enabled: false/s);
  await expect(page.getByTestId('agent')).toContainText(/Unsaved\s*Off/);
  await expect(page.getByLabel('Findings')).toContainText('not valid YAML');
  await expectAccessible(page, 'agent-switched-with-edit');

  for (let left = ': wip'.length; left; left--) await editorOf(page).press('Backspace');
  await button(page, 'Save').click();
  await expect.poll(() => agents.view('notes')).toMatchObject({ description: 'Note', state: 'off' });
  await expect(page.getByTestId('agent')).not.toContainText('Unsaved');

  await typeAfter(page, 'Do the work', ' Half');
  agents.write('notes', ['get_order'], DAILY, 'Theirs.');
  await expect(page.getByText('The file has changed since')).toBeVisible();
  await power.click();
  await expect(power).not.toBeChecked();
  expect(agents.text('notes')).toMatch(/enabled: false.*Theirs/s);
  await button(page, 'Overwrite').click();
  await expect.poll(() => agents.text('notes')).toMatch(/enabled: false.*Half/s);
});

test('a restore says what it changes, once, and by the ids that History shows', async ({
  page,
  open,
  salver,
  agents,
}) => {
  await page.setViewportSize(NARROW);
  agents.write('notes', [], DAILY, 'First.');
  await agents.run('notes');
  agents.write('notes', [], DAILY, 'Second.');
  await salver.json('agent', 'off', 'notes');
  await open('/agents/notes/history');
  const rows = page.getByTestId('revision');
  await expect(rows).toHaveText([/Current/, /^(?!.*Restor)/s, /Restoring changes the prompt\./]);
  const version = await rows.last().locator('.version code').innerText();
  await rows.last().getByRole('button', { name: 'Restore' }).dblclick();
  await expect(page.getByText(`Restored the prompt of version ${version}. The agent stays off.`)).toBeVisible();
  await expect(rows).toHaveCount(4);
  await expect(rows.first()).toContainText(`Restored in Salver from version ${version}.`);
  await expect(page.getByRole('alert')).toHaveCount(0);
  expect(agents.text('notes')).toMatch(/enabled: false.*First/s);
  expect((await rows.first().locator('.version').boundingBox())?.height).toBeLessThan(24);
  await expectAccessible(page, 'agent-restored-narrow');
});

test('an agent is renamed, with its runs and its unsaved edit', async ({ page, open, agents }) => {
  agents.write('live', ['get_order']);
  agents.write('other');
  const { chainId } = await agents.run('live');
  await open('/agents/live');
  await typeAfter(page, 'agent_id', 'r');
  await expect(page.getByLabel('Findings')).toContainText('Saving renames live to liver');
  await page.keyboard.press('Shift+Home');
  await page.keyboard.insertText('agent_id: other');
  await expect(page.getByLabel('Findings')).toContainText(/Error, line 2.*Another agent is called other/s);
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('Another agent is called other');
  await button(page, 'Discard').click();
  await expect(page.getByRole('alert')).toHaveCount(0);

  await typeAfter(page, 'Do the work', ' Briefly.');
  await button(page, 'Rename live').click();
  await page.getByLabel('Name', { exact: true }).fill('new name');
  await expectAccessible(page, 'agent-rename');
  await button(page, 'Rename').click();
  await expect(page).toHaveURL(/agents\/new-name$/);
  await expect(editorOf(page)).toContainText(/agent_id: new-name.*Briefly/s);
  await typeAfter(page, 'agent_id', '2');
  await button(page, 'Save').click();
  await expect(page.getByTestId('agent')).toHaveText([/^\s*new-name2(?!.*Unsaved).*Succeeded/s, /other/]);
  expect(agents.text('new-name2')).toContain('Briefly.');

  await open('/agents/live/runs');
  await expect(page).toHaveURL(/agents\/new-name2\/runs$/);
  await page.getByTestId('run').getByRole('link').click();
  await expect(page).toHaveURL(new RegExp(chainId));
  await expect(page.getByTestId('run-summary').getByRole('link', { name: 'new-name2' })).toBeVisible();
});

test('a refusal goes when its cause does', async ({ page, open, salver, agents, model }) => {
  agents.write('three');
  await open('/agents/three');
  await button(page, 'Pause all').click();
  await expect(page.getByText('All agents are paused.')).toBeVisible();
  await button(page, 'Rehearse').click();
  await expect(page.getByRole('alert')).toContainText('Agents are paused');
  await button(page, 'Resume all').click();
  await expect(page.getByRole('alert')).toHaveCount(0);

  model.will({ blocks: [say('Working')], until: never });
  await salver.api('POST', '/agents/three/rehearsals', {});
  await page.getByRole('link', { name: 'Watch it rehearse' }).click();
  await expect(button(page, 'Run now')).toHaveCount(0);
  await button(page, 'Stop').click();
  await expect(button(page, 'Run now')).toBeVisible();

  await page.getByRole('link', { name: 'Editor' }).click();
  await typeAfter(page, 'Do the work', ' Mine.');
  agents.write('three', [], '', 'Theirs.');
  await expect(page.getByText('The file has changed since')).toBeVisible();
  await button(page, 'Save').click();
  await button(page, 'Discard').click();
  await expect(editorOf(page)).toContainText('Theirs.');
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('an edit outlives a new address and the removal of its file', async ({ page, open, salver, agents }) => {
  const file = agents.write('notes', ['get_order']);
  await agents.run('notes');
  await open('/agents/notes');
  await typeAfter(page, 'Do the work', ' Mine.');
  await expect.poll(async () => JSON.stringify(await salver.api('GET', '/agent-edits'))).toContain('Mine.');
  await salver.crash();
  await open('/agents');
  await expect(editorOf(page)).toContainText('Mine.');

  rmSync(file);
  await expect(page.getByText('Its file is no longer in the agents folder')).toBeVisible();
  await open('/agents');
  await expect(page.getByTestId('agent')).toContainText('Its file is gone');
  await typeAfter(page, 'Mine.', ' More.');
  await expectAccessible(page, 'agent-file-removed');
  await button(page, 'Save').click();
  await expect(page.getByTestId('agent')).toHaveText(/^(?!.*Unsaved).*Succeeded/s);
  expect(agents.text('notes')).toContain('Mine. More.');

  await typeAfter(page, 'More.', ' Again.');
  await expect.poll(async () => JSON.stringify(await salver.api('GET', '/agent-edits'))).toContain('Again.');
  rmSync(file);
  await expect(page.getByText('Its file is no longer in the agents folder')).toBeVisible();
  await button(page, 'Discard').click();
  await expect(page.getByText('No agents yet')).toBeVisible();
});

test('the list scrolls to the chosen agent, and says when the budget is spent', async ({ page, open, agents }) => {
  await page.setViewportSize(NARROW);
  agents.configure('[agents]\ndaily_budget_usd = 0');
  for (const letter of 'abcdefghijklmnop') agents.write(`agent-${letter}`, ['get_order'], 'schedule: 0 0 * * * ?');
  await open('/agents/agent-p');
  await expect(page.getByTestId('agent').last()).toBeInViewport();
  await expect(page.getByTestId('agent').last()).toContainText('Waits for tomorrow’s budget');
  await expect(page.getByText('The daily budget of $0.00 is spent')).toBeVisible();
  expect(((await agents.view('agent-p'))?.nextRunAt ?? 1) % 86_400_000).toBe(0);
  await expectAccessible(page, 'agent-budget-narrow');

  await open('/agents/nobody');
  await expect(page.getByText('This agent is gone')).toBeVisible();
});
