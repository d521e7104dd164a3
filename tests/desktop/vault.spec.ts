import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/desktop.ts';

test("a vault is chosen in the system's dialog, and a tool's notification shows", async ({
  desktop,
  salver,
  connect,
}) => {
  const folder = join(salver.scratch, 'notes');
  mkdirSync(folder);
  writeFileSync(join(folder, 'Ann.md'), 'Met in Oslo');
  const window = await desktop.openApp();
  await window.click('//button[contains(., "Add your vault")]');
  await window.click('//button[contains(., "Choose…")]');
  await desktop.answerFileDialog('Choose a folder', folder);
  await window.expectText('dialog', 'Found 1 note');
  desktop.screenshot('vault');
  await window.click('dialog button[type=submit]');
  await window.expectText('main', 'It has 1 vault');

  const app = await connect();
  expect(await app.json('Obsidian_searchNotes', { query: 'oslo' })).toMatchObject({ total: 1 });
  expect(await app.json('System_sendNotification', { title: 'Done', body: '<b>All</b>' })).toEqual({ shown: true });
  await expect.poll(() => desktop.notifications).toMatch(/stdio: Done.*&lt;b&gt;All/s);
});
