// Runs in Activity and under Agents: how they ended, what they reported, and taking them back.
import { mergeTests } from '@playwright/test';
import type { Rehearsal } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { call, say } from '../support/model.ts';
import { serveSite } from '../support/site.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withAgents);
const NARROW = { width: 900, height: 600 };
const append = (vaultSubPath: string, content: string) => call('Obsidian_appendToFile', { vaultSubPath, content });

test('failed runs are marked, found and explained', async ({ page, open, salver, agents, model }) => {
  agents.write('crm', ['get_order']);
  const headers = { 'x-should-retry': 'false' };
  model.will(
    { error: { status: 503, type: 'api_error', message: 'Unavailable', headers } },
    [call('get_order', { orderNo: 'none' })],
    [say('No such order.')],
    { error: { status: 403, type: 'permission_error', message: 'Forbidden' } },
  );
  for (let left = 4; left; left--) await agents.run('crm');
  await salver.api('PATCH', '/agent-settings', { paused: true });
  await open('/activity');
  const chains = page.getByTestId('chain');
  await expect(chains).toHaveText([/^(?!.*Failed)/s, /Failed.*403/s, /1 call, 1 failed/, /Failed.*503/s]);
  await page.getByLabel('Status').selectOption('Failed');
  await expect(chains).toHaveText([/403/, /1 failed/, /503/]);
  await expect(page.getByTestId('run-summary')).toContainText('Check that the key may use this model');
  await chains.last().click();
  await expect(page.getByTestId('run-summary')).toContainText('The agent is not at fault and stays on');
  await expect(page.getByText('All agents are paused.')).toBeVisible();
  await expectAccessible(page, 'activity-failed');
  await page.setViewportSize(NARROW);
  await expectAccessible(page, 'activity-failed-narrow');

  await page.getByRole('link', { name: 'Overview' }).click();
  await page.getByRole('button', { name: 'Resume all' }).click();
  await expect(page.getByText('All agents are paused.')).toHaveCount(0);
  await open('/agents/crm/runs');
  await page.getByLabel('Status').selectOption('Failed');
  await expect(page.getByTestId('run')).toHaveText([/403/, /503/]);
});

test('a report is drawn as Markdown, and loads and runs nothing', async ({ page, open, agents, model }) => {
  const site = await serveSite({});
  const report = [
    '## Report\n\n**All** done in `CRM/Ann.md` &amp; Bob.md, *mostly*.\nSecond line.',
    '- One\n  - Nested\n- Two\n\n3. Third\n4. Fourth',
    '| Order | Amount |\n|---|--:|\n| A1 | 12.50 |',
    '> A quote\n\n```html\n<b>code</b>\n```',
    `[Your bank](${site.url}/bank), ${site.url}/bare and [Ann](mailto:ann@example.test)`,
    '[script](javascript:alert(1)) [file](file:///etc/hosts) [inside](#/settings) [app](obsidian://open) &#x202E;',
    `![A chart](${site.url}/chart.png) <img src="${site.url}/raw.png" onerror="alert(1)"> <script>alert(1)</script>`,
  ].join('\n\n');
  agents.write('crm');
  model.will([say(report)]);
  await agents.run('crm');
  await page.setViewportSize({ width: 1120, height: 860 });
  await open('/activity');
  const turn = page.getByTestId('turn');
  await expect(turn).toContainText('All done in CRM/Ann.md & Bob.md, mostly.');
  await expect(turn.locator('strong, em, code, pre, blockquote, ol[start="3"] li, td')).toHaveText([
    'All',
    'CRM/Ann.md',
    'mostly',
    'Third',
    'Fourth',
    'A1',
    '12.50',
    'A quote',
    '<b>code</b>',
  ]);
  const links = await turn.locator('a').evaluateAll((all) => all.map((link) => link.getAttribute('href')));
  expect(links).toEqual([`${site.url}/bank`, `${site.url}/bare`, 'mailto:ann@example.test', `${site.url}/raw.png`]);
  await expect(turn).toContainText(`Your bank (${site.host}), ${site.url}/bare and`);
  await expect(turn).toContainText(/script file inside app\s+U\+202E.*Picture, not loaded: A chart.*<script>alert/s);
  await expect(turn.locator('img, script, b')).toHaveCount(0);
  await expectAccessible(page, 'report');
  await page.setViewportSize(NARROW);
  await turn.locator('table').scrollIntoViewIfNeeded();
  await expectAccessible(page, 'report-narrow');
  await open('/agents/crm/runs');
  await expect(page.getByTestId('run')).toContainText(
    'Report All done in CRM/Ann.md & Bob.md, mostly. Second line. One',
  );
  expect(site.requests).toEqual([]);

  const opened = page.context().waitForEvent('page');
  await open('/activity');
  await turn.getByRole('link', { name: 'Your bank' }).click();
  await (await opened).waitForURL(`${site.url}/bank`);
  expect(site.requests[0]?.headers.referer).toBeUndefined();
});

test('Runs says what has become of each rehearsal', async ({ page, open, salver, agents, model }) => {
  await page.setViewportSize(NARROW);
  agents.write('filer', ['Obsidian_appendToFile']);
  const rehearse = (...notes: string[]) => {
    if (notes.length) model.will(notes.map((name) => append(name, 'Called.')));
    model.will([say('**Filed.**')]);
    return salver.json<Rehearsal>('agent', 'run', 'filer', '--rehearse');
  };
  await rehearse();
  await salver.json('rehearsal', 'drop', (await rehearse('A.md')).id);
  const partly = await rehearse('B.md', 'C.md');
  await salver.json('rehearsal', 'apply', partly.id, '--without', partly.effects[0]?.id ?? '');
  const { id } = await rehearse('D.md');
  await open('/agents/filer/runs');
  const runs = page.getByTestId('run');
  await expect(runs).toHaveText([/1 change waiting/, /1 of 2 applied/, /Dropped/, /Would change nothing/]);
  const isCut = (row: Element) => row.scrollWidth > row.clientWidth;
  expect(await runs.first().locator('span', { hasText: 'You, as a rehearsal' }).evaluate(isCut)).toBe(false);
  await expectAccessible(page, 'runs-narrow');

  const applied = await salver.json<Rehearsal>('rehearsal', 'apply', id);
  await expect(runs.first()).toContainText('Applied');
  await salver.json('undo', applied.effects[0]?.appliedIn ?? '');
  await expect(runs.first()).toContainText('Undone');
  await runs.first().getByRole('link').click();
  await expect(page.getByTestId('effect')).toContainText('Undone');
});

test('an undo with a conflict takes back the rest, and the conflict once it is settled', async ({
  page,
  open,
  agents,
  model,
}) => {
  agents.vault.write({ 'Ann.md': '# Ann\n', 'Tasks.md': '# Tasks\n' });
  agents.write('filer', ['Obsidian_appendToFile']);
  model.will([append('Ann.md', 'Called.\n'), append('Tasks.md', '- [ ] Call Ann\n')]);
  const { chainId } = await agents.run('filer');
  agents.vault.write({ 'Tasks.md': '# Tasks\n- [x] Call Ann\n' });
  await open(`/activity/${chainId}`);
  await page.getByRole('button', { name: 'Undo chain' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(/would lose newer work.*You can undo the rest.*To settle a conflict/s);
  await dialog.getByText('What the call changed').click();
  await expectAccessible(page, 'undo-conflict');
  await page.setViewportSize(NARROW);
  await expectAccessible(page, 'undo-conflict-narrow');
  await dialog.getByRole('button', { name: 'Undo the other change' }).click();
  await expect(page.getByText('Undid 1 change. 1 change stays.')).toBeVisible();
  expect([agents.vault.text('Ann.md'), agents.vault.text('Tasks.md')]).toEqual([
    '# Ann\n',
    '# Tasks\n- [x] Call Ann\n',
  ]);

  await page.getByRole('button', { name: 'Undo chain' }).click();
  await expect(dialog).toContainText('To settle a conflict');
  agents.vault.write({ 'Tasks.md': '# Tasks\n- [ ] Call Ann\n' });
  await dialog.getByRole('button', { name: 'Check again' }).click();
  await dialog.getByRole('button', { name: 'Undo 1 change' }).click();
  await expect(dialog).toBeHidden();
  expect(agents.vault.text('Tasks.md')).toBe('# Tasks\n');
});
