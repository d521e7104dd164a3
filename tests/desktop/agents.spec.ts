import { mergeTests } from '@playwright/test';
import { test as withAgents } from '../support/agents.ts';
import { expect, test as withDesktop } from '../support/desktop.ts';
import { KEY, say } from '../support/model.ts';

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
