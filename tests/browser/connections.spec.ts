import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { StdioEntry } from '../../ui/src/api/types.ts';
import { Claude, USED_CONFIG } from '../support/claude.ts';
import { connectTo } from '../support/mcp.ts';
import { built } from '../support/programs.ts';
import { expect, expectAccessible, test } from '../support/window.ts';

test.skip(process.platform === 'win32', 'No variable moves the folders in which Windows keeps configs');

test('Claude Desktop is connected, limited, repaired and disconnected', async ({ page, open, salver }) => {
  const claude = new Claude(salver).write('{\n"a": 1,\n}');
  await open('/connections');
  const [app, dialog] = [page.getByTestId('app'), page.getByRole('dialog')];
  await expect(app).toContainText('Found');
  await page.getByTestId('connect-app').click();
  await expect(app.getByRole('alert')).toContainText('line 2');
  await expect(page.getByTestId('confirm-connect')).toHaveCount(0);

  claude.write(USED_CONFIG);
  await app.getByRole('button', { name: 'Try again' }).click();
  await expect(app).toContainText('Quit Claude Desktop first');
  await expect(app.getByRole('checkbox', { checked: true })).toHaveCount(4);
  await app.getByText('Show the entry').click();
  await expectAccessible(page, 'connections-preview');
  expect(claude.text).toBe(USED_CONFIG);

  await page.getByTestId('confirm-connect').click();
  await expect(app).toContainText('Now restart Claude Desktop');
  await expect(app).toContainText('Not seen yet');
  await expect(app.getByRole('button', { name: 'Test' })).toBeFocused();
  await expectAccessible(page, 'connections-connected');
  expect(await claude.toolNames()).toContain('get_order');
  await expect(app).toContainText(/Last seen.*The connection works/s);

  await app.getByRole('button', { name: 'Edit access' }).click();
  for (const name of ['Orders', 'Time', 'Web', 'Agents']) await dialog.getByRole('checkbox', { name }).uncheck();
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(app).toContainText('No access');
  await expect(app).not.toContainText(/[1-9]\d* tools/);

  claude.write(USED_CONFIG);
  await page.evaluate(() => dispatchEvent(new Event('focus')));
  await expect(app).toContainText('entry is gone');
  await app.getByRole('button', { name: 'Repair' }).click();
  await page.getByTestId('confirm-connect').click();
  await expect(app).toContainText('Now restart Claude Desktop');
  expect(await claude.toolNames(), 'repairing widens no grant').toEqual([]);

  await app.getByRole('button', { name: 'Disconnect' }).click();
  await dialog.getByRole('button', { name: 'Disconnect' }).click();
  await expect(page.getByTestId('connect-app')).toHaveText('Connect');
  expect(claude.text).toBe(USED_CONFIG);
});

test('a newly set-up server is offered once', async ({ page, open, salver }) => {
  await salver.json('connect', 'claude-desktop');
  await salver.json('stop');
  await once(spawn(built('salver-fixture-host'), { env: salver.env }).stdout, 'data');
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/connections');
  await expect(page.getByText('Newly set up')).toBeVisible();
  await expectAccessible(page, 'connections-offer');
  await page.getByRole('button', { name: 'Allow', exact: true }).click();
  await expect(page.getByText('Newly set up')).toHaveCount(0);
  expect(await new Claude(salver).toolNames()).toContain('test_simple_text');
});

test('another client gets a token once, and is revoked', async ({ page, open, salver }) => {
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/connections');
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Add client' }).click();
  await dialog.getByLabel('Name').fill('owner');
  await page.keyboard.press('Enter');
  await expect(dialog.getByRole('alert')).toContainText('reserved');
  await dialog.getByLabel('Name').fill('客服 script');
  await page.keyboard.press('Enter');

  const snippet = (name: RegExp) => dialog.getByRole('figure', { name }).locator('pre').innerText();
  const target = { url: `${salver.address.url}/mcp`, token: await snippet(/^Token/) };
  const stdio = JSON.parse(await snippet(/stdio/)) as { mcpServers: { salver: StdioEntry } };
  await expectAccessible(page, 'connections-token');
  for (const way of [target, stdio.mcpServers.salver]) {
    const connection = await connectTo(way);
    expect(await connection.toolNames()).toContain('get_order');
    await connection.close();
  }
  await dialog.getByRole('button', { name: 'Done' }).click();
  await expect(page.getByRole('list', { name: 'Other clients' })).toContainText(/客服 script.*Last seen/s);
  expect(await page.content()).not.toContain(target.token);

  await page.getByRole('button', { name: 'Revoke 客服 script' }).click();
  await dialog.getByRole('button', { name: 'Revoke' }).click();
  await expect(page.getByRole('list', { name: 'Other clients' })).toContainText('None yet');
  await expect(connectTo(target)).rejects.toMatchObject({ code: 401 });
});

test('a secret is stored, with word of where, and removed', async ({ page, open, salver }) => {
  salver.writeSettings('[secrets]\nstore = "file"');
  await open('/connections');
  const [list, dialog] = [page.getByRole('list', { name: 'Passwords and keys' }), page.getByRole('dialog')];
  const add = async () => {
    await page.getByRole('button', { name: 'Add secret' }).click();
    await dialog.getByLabel('Name').fill('mail-work');
    await dialog.getByLabel('Value').fill('hunter2');
    await expect(dialog).toContainText('No keychain is in use');
    await page.keyboard.press('Enter');
  };
  await add();
  await expect(list).toContainText(/mail-work.*unencrypted file/s);
  await add();
  await expect(dialog.getByRole('alert')).toContainText('exists');
  await expectAccessible(page, 'connections-secret');
  await page.keyboard.press('Escape');

  await list.getByRole('button', { name: 'Remove mail-work' }).click();
  await dialog.getByRole('button', { name: 'Remove' }).click();
  await expect(list).toContainText('None yet');
  expect(await salver.json('secret', 'list')).toEqual([]);
});
