// A domain that the host, the command line and the page have never heard of: tests/notice-board.
import { mergeTests } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test as withAgents } from '../support/agents.ts';
import { doctor, saying } from '../support/doctor.ts';
import { startFixtureHost } from '../support/fixture-host.ts';
import { say } from '../support/model.ts';
import { repository } from '../support/programs.ts';
import { serveSite, type Page } from '../support/site.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withAgents, withWindow);

/** Builds the page with one file added, and returns the folder of the result. */
function buildPageWithDialog(scratch: string): string {
  const ui = join(scratch, 'ui');
  cpSync(join(repository, 'ui'), ui, { recursive: true, filter: (path) => !/(dist|node_modules)$/.test(path) });
  const dialog = join(ui, 'src', 'connections', 'kinds', 'notice-board', 'Dialog.svelte');
  cpSync(join(repository, 'tests', 'notice-board', 'Dialog.svelte'), dialog);
  cpSync(join(repository, 'package.json'), join(scratch, 'package.json'));
  symlinkSync(join(repository, 'node_modules'), join(scratch, 'node_modules'), 'junction');
  execFileSync(process.execPath, [join(repository, 'node_modules', 'vite', 'bin', 'vite.js'), 'build', ui]);
  return join(ui, 'dist');
}

test('one crate, one line and one dialog put a domain in Connections, doctor, sync and when', async ({
  page,
  open,
  salver,
  agents,
  model,
}) => {
  test.slow();
  const dist = buildPageWithDialog(salver.scratch);
  await page.route(
    ({ pathname }) => pathname === '/' || pathname.startsWith('/assets/'),
    (route) => route.fulfill({ path: join(dist, new URL(route.request().url()).pathname.slice(1) || 'index.html') }),
  );
  const pages: Record<string, Page> = { '/': [200, {}, 'Lost: a cat'] };
  const board = await serveSite(pages);
  agents.configure('[agents]\ndebounce_seconds = 0');
  await startFixtureHost(salver, 'notice-board');

  await open('/connections');
  const [dialog, list] = [page.getByRole('dialog'), page.getByRole('list', { name: 'Notice board' })];
  await page.getByRole('button', { name: 'Add board' }).click();
  await dialog.getByLabel('Address').fill(board.url);
  await dialog.getByLabel('Key').fill('board-secret');
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog).toContainText(/Reading works\s*Notices: 1/);
  await dialog.getByRole('button', { name: 'Save' }).click();
  await list.getByRole('button', { name: `Sync ${board.url}` }).click();
  await expect(list).toContainText('1 notice, synced');
  await expectAccessible(page, 'notice-board');
  expect(board.requests.at(-1)?.headers.authorization).toBe('Bearer board-secret');

  const checks = await doctor(salver);
  expect(checks['board reading']).toMatchObject(saying('passed', 'Notices: 1', 'finding'));
  expect(checks['problem-1']).toBeUndefined();
  expect((await salver.run(['sync', 'board'])).stderr).toContain('mail, contacts, remarkable, notice-board');

  agents.write('watcher', ['Board_listNotices'], 'when: new_notices');
  await expect.poll(() => agents.view('watcher')).toMatchObject({ waitsFor: 'new notices', newsProblem: null });
  model.will({ blocks: [say('Noted')] });
  // The agent hears only of what comes after it has begun to wait, so notices are posted until one reaches it.
  let posted = 0;
  await expect
    .poll(async () => {
      pages['/'] = [200, {}, `Found: cat ${++posted}`];
      expect(await salver.json('sync', 'notice-board')).toMatchObject([{ items: posted + 1 }]);
      return JSON.stringify((await agents.runs())[0]?.news) ?? '';
    })
    .toContain('Found: cat');
  expect(JSON.stringify(await salver.json('call', 'Board_listNotices'))).toContain('Lost: a cat');

  await list.getByRole('button', { name: `Remove ${board.url}` }).click();
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await expect(list).toContainText('None yet');
  await expect.poll(() => salver.json('secret', 'list')).toEqual([]);
});
