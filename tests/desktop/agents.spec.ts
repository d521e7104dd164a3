import { mergeTests } from '@playwright/test';
import { test as withAgents } from '../support/agents.ts';
import { expect, test as withDesktop } from '../support/desktop.ts';
import { refund } from '../support/mcp.ts';
import { call, KEY, say } from '../support/model.ts';

const test = mergeTests(withAgents, withDesktop);

test('an agent is edited in the real window, and run from the tray', async ({ agents, model, desktop }) => {
  agents.write('nightly', ['get_order'], 'schedule: 0 30 2 1 1 ?');
  desktop.env.MODEL_KEY = KEY;
  const window = await desktop.openApp();
  await window.click('//nav//a[contains(., "Agents")]');
  await window.expectText('.cm-content', 'Do the work.');
  await window.click('//div[@class="cm-line" and contains(., "Do the work.")]');
  desktop.run('xdotool', 'key', 'End', 'type', '--delay', '60', ' Twice.');
  await window.expectText('.cm-content', 'Twice.');
  desktop.screenshot('agents');
  desktop.run('xdotool', 'key', 'ctrl+s');
  await expect.poll(() => agents.text('nightly')).toContain('Do the work. Twice.');

  model.will([say('All is well.')]);
  await desktop.chooseInTray('Run an agent', 'Return');
  await expect.poll(() => desktop.notifications).toMatch(/nightly: succeeded.*All is well/s);
});

test('a rehearsal is applied and a card makes a rule, in the real window', async ({
  agents,
  model,
  desktop,
  salver,
}) => {
  agents.vault.write({ 'CRM/Ann.md': '# Ann\n' });
  agents.write('clerk', ['Obsidian_appendToFile', 'create_refund_ticket']);
  desktop.env.MODEL_KEY = KEY;
  const window = await desktop.openApp();
  const press = (label: string) => window.click(`//*[self::a or self::button][contains(., "${label}")]`);
  await press('Agents');
  await salver.json('demo');

  model.will([call('Obsidian_appendToFile', { vaultSubPath: 'CRM/Ann.md', content: '- Call her' })], [say('Filed.')]);
  await press('Rehearse');
  await window.expectText('[data-testid=effect]', 'Call her');
  desktop.screenshot('rehearsal');
  expect(agents.vault.text('CRM/Ann.md')).toBe('# Ann\n');
  await press('Apply 1 change');
  await expect.poll(() => agents.vault.text('CRM/Ann.md')).toContain('- Call her');

  model.will([call('create_refund_ticket', refund)], [say('Asked.')]);
  const run = agents.run('clerk');
  await press('Inbox');
  await press('Always allow like this');
  await window.expectText('[data-testid=rule-words]', /clerk.* may use “Refund an order” without asking/);
  await window.expectText('dialog', 'It would have decided');
  desktop.screenshot('rule');
  await press('Save rule and approve');
  await window.expectText('[data-testid=approval-card]', 'Decided by');
  expect((await run).status).toBe('succeeded');
  expect(await salver.json('rule', 'list')).toHaveLength(1);

  await press('Overview');
  await window.expectText('main table', 'clerk');
  desktop.screenshot('overview');
});
