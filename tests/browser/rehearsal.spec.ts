import { mergeTests } from '@playwright/test';
import { EventEmitter, once } from 'node:events';
import { readdirSync } from 'node:fs';
import { test as withAgents } from '../support/agents.ts';
import { call, say, type FakeModel } from '../support/model.ts';
import { serveSite } from '../support/site.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withAgents);
const TOOLS = ['Obsidian_readTextFile', 'Obsidian_appendToFile', 'System_sendNotification'];

function file(model: FakeModel, content: string, read = 'Inbox/Idea.md'): void {
  model.will(
    [call('Obsidian_readTextFile', { vaultSubPath: read })],
    [
      call('Obsidian_appendToFile', { vaultSubPath: 'CRM/Ann.md', content }),
      call('System_sendNotification', { title: 'Filed', body: 'One idea is filed.' }),
    ],
    [say('I filed one idea under Ann.')],
  );
}

test('unsaved text is rehearsed, and only the chosen changes are applied', async ({ page, open, agents, model }) => {
  agents.vault.write({ 'CRM/Ann.md': '# Ann\n', 'Inbox/Idea.md': 'Call Ann' });
  agents.write('filer', TOOLS);
  const saved = agents.text('filer');
  await open('/agents/filer');
  await page.locator('.cm-content').click();
  await page.keyboard.press('ControlOrMeta+End');
  await page.keyboard.type('Be brief.');
  file(model, '- Call her');
  await page.getByRole('button', { name: 'Rehearse' }).click();
  await expect(page.getByRole('button', { name: 'Apply 2 changes' })).toBeVisible();
  await expect(page.getByTestId('effect').first()).toContainText(/CRM\/Ann\.md.*Call her/s);
  await expectAccessible(page, 'rehearsal');
  expect(JSON.stringify(model.requests[0]?.system)).toContain('Be brief.');
  expect([agents.text('filer'), agents.vault.text('CRM/Ann.md')]).toEqual([saved, '# Ann\n']);

  await page.getByLabel('Apply Show a notification').uncheck();
  await page.getByRole('button', { name: 'Apply 1 change' }).click();
  await expect(page.getByTestId('effect')).toContainText([/Applied/, /Dropped/]);
  expect(agents.vault.text('CRM/Ann.md')).toContain('- Call her');
});

test('a note starts a run, which is rehearsed against, traced and counted', async ({ page, open, agents, model }) => {
  agents.configure('[agents]\ndebounce_seconds = 0.2');
  agents.vault.write({ 'CRM/Ann.md': '# Ann\n', 'Other.md': 'More' });
  agents.write('filer', TOOLS, 'when: {note_changed: "Inbox/**"}');
  await open('/agents/filer');
  await expect(page.getByTestId('timetable')).toContainText('On changed notes in Inbox/**');
  await expectAccessible(page, 'agent-when');
  file(model, '- Call her');
  agents.vault.write({ 'Inbox/Idea.md': 'Call Ann' });
  await page.getByRole('link', { name: 'Runs' }).click();
  await expect(page.getByTestId('run')).toContainText(/Succeeded\s+Something new/);

  file(model, '- Write to her', 'Other.md');
  await page.getByRole('button', { name: 'Rehearse against this' }).click();
  await expect(page.getByRole('row').nth(1)).toContainText(/Idea\.md.*Other\.md.*They part here.*Not in the record/s);
  await expect(page.getByTestId('effect').first()).toContainText('This may be a duplicate');
  await expect(page.getByLabel('Apply Append to a note')).not.toBeChecked();
  await expectAccessible(page, 'rehearsal-against');
  await page.getByRole('button', { name: 'Drop' }).click();
  await expect(page.getByTestId('effect')).toContainText([/Dropped/, /Dropped/]);

  await page.getByRole('link', { name: 'Overview' }).click();
  await expect(page.getByRole('row', { name: /filer \(agent\)/ })).toContainText(/6\s+0\s+\$0\.\d+/);
  await expectAccessible(page, 'overview');
  await page.getByRole('link', { name: 'Who changed this?' }).click();
  await page.getByLabel('A note, order or contact').fill('crm/ann');
  const version = (await agents.runs())[0]?.version?.slice(0, 7);
  await expect(page.getByTestId('traced')).toContainText(new RegExp(`filer.*${version}.*policy.*Inbox/Idea.md`, 's'));
  await page.getByText('What changed').click();
  await expectAccessible(page, 'provenance');
});

test('ticks are kept, and Apply does just what the ticked cards show', async ({ page, open, agents, model }) => {
  const site = await serveSite({ '/rates?for=EUR': [200, { 'content-type': 'text/plain' }, '1.08'] });
  agents.configure(`[http]\nallow = ["${site.host}"]`);
  agents.vault.write({ 'CRM/Ann.md': '# Ann\n' });
  agents.write('filer', ['Http_get', 'Obsidian_writeTextFile', 'Obsidian_appendToFile']);
  const append = (vaultSubPath: string, content: string) => call('Obsidian_appendToFile', { vaultSubPath, content });
  model.will([
    call('Http_get', { url: `${site.url}/rates?for=EUR` }),
    call('Obsidian_writeTextFile', { vaultSubPath: 'CRM/Dan.md', content: '# Dan' }),
    append('CRM/Dan.md', '- more'),
    append('CRM/Ann.md', '- first'),
    append('CRM/Ann.md', '- second'),
  ]);
  await open('/agents/filer');
  await page.getByRole('button', { name: 'Rehearse' }).click();
  await expect(page.getByTestId('fetches')).toContainText(/1 fetch was really sent.*\/rates/s);
  const [cards, ticks] = [page.getByTestId('effect'), page.getByTestId('effect').getByRole('checkbox')];
  await ticks.nth(0).uncheck();
  await ticks.nth(2).uncheck();
  await page.getByRole('link', { name: 'Show its calls' }).click();
  await expect(page.getByTestId('call')).toHaveCount(5);
  await page.goBack();
  await expect(page.getByRole('button', { name: 'Apply 2 changes' })).toBeVisible();
  await page.reload();

  await page.getByRole('button', { name: 'Apply 2 changes' }).click();
  await expect(cards.nth(1)).toContainText(/It builds on “.*CRM\/Dan\.md”, which is left out/);
  await page.getByTestId('fetches').locator('summary').click();
  await expectAccessible(page, 'rehearsal-left-out');
  expect(agents.vault.text('CRM/Ann.md')).toBe('# Ann\n');
  await ticks.nth(1).uncheck();
  await page.getByRole('button', { name: 'Apply 1 change' }).click();
  await expect(cards).toContainText([/Dropped/, /Dropped/, /Dropped/, /Applied.*second/s]);
  await expect(cards.nth(3)).not.toContainText('first');
  expect(readdirSync(agents.vault.path('CRM'))).toEqual(['Ann.md']);
  expect(agents.vault.text('CRM/Ann.md').trim()).toBe('# Ann\n- second');
});

test('Undo takes back only the changes that it showed', async ({ page, open, agents, model }) => {
  agents.vault.write({ 'Ann.md': '# Ann\n', 'Bob.md': '# Bob\n' });
  agents.write('filer', TOOLS);
  const append = (vaultSubPath: string) => [call('Obsidian_appendToFile', { vaultSubPath, content: 'Called.' })];
  const previewed = new EventEmitter();
  model.will(append('Ann.md'), { blocks: append('Bob.md'), until: once(previewed, 'done') });
  await open('/activity');
  const run = agents.run('filer');
  await expect.poll(() => agents.vault.text('Ann.md')).toContain('Called.');
  await open(`/activity/${(await agents.runs())[0]?.chainId}`);
  await page.getByRole('button', { name: 'Undo chain' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog.getByRole('listitem')).toHaveCount(1);
  previewed.emit('done');
  await run;

  await dialog.getByRole('button', { name: 'Undo 1 change' }).click();
  await expect(dialog).toContainText(/Undid 1 change.*1 change was made after the preview/s);
  await expectAccessible(page, 'undo-overtaken');
  expect(agents.vault.text('Ann.md')).toBe('# Ann\n');
  expect(agents.vault.text('Bob.md')).toContain('Called.');
  await dialog.getByRole('button', { name: 'Check again' }).click();
  await dialog.getByRole('button', { name: 'Undo 1 change' }).click();
  await expect(dialog).toBeHidden();
  expect(agents.vault.text('Bob.md')).toBe('# Bob\n');
});
