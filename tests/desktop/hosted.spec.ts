import { mergeTests } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test as withDesktop } from '../support/desktop.ts';
import { filesServer, section } from '../support/hosted.ts';
import { test as withClients } from '../support/mcp.ts';

const test = mergeTests(withClients, withDesktop);

test("a hosted server's write is approved in the real window, and is in Activity", async ({
  salver,
  connect,
  desktop,
}) => {
  const files = filesServer(salver);
  const path = join(files.root, 'note.txt');
  salver.writeSettings(section('files', files));
  const window = await desktop.openApp();
  await window.click('//nav//a[contains(., "Connections")]');
  await window.expectText('main', '14 tools');
  await window.click('//button[contains(., "Add server")]');
  await window.expectText('dialog', 'An API with an OpenAPI document');
  desktop.screenshot('hosted-form');
  await window.click('//dialog//button[contains(., "Cancel")]');

  const writing = (await connect()).call('files_write_file', { path, content: 'Hello' });
  await window.click('//nav//a[contains(., "Inbox")]');
  await window.expectText('main', 'It cannot show the effect');
  desktop.screenshot('hosted-card');
  await window.click('//button[@data-testid="approve"]');
  expect([(await writing).isError, readFileSync(path, 'utf8')]).toEqual([false, 'Hello']);
  await window.click('//nav//a[contains(., "Activity")]');
  await window.expectText('main', /Write File|files_write_file/);
  desktop.screenshot('hosted-activity');
});
