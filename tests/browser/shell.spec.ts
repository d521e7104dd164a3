import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, expectAccessible, test } from '../support/window.ts';

test('a first refund is approved with no AI app, and set-up ends', async ({ page, open }) => {
  await page.setViewportSize({ width: 900, height: 600 });
  await open();
  await expect(page.getByTestId('connect-app')).toBeVisible();
  await expectAccessible(page, 'welcome');
  await page.getByRole('button', { name: 'Try a refund' }).click();
  await expect(page.getByTestId('approval-card')).toContainText('This is a sample order');
  await page.getByTestId('approve').click();
  await expect(page.getByTestId('approval-card')).toContainText('Done');

  await page.getByRole('link', { name: 'Get started' }).click();
  await expect(page.getByTestId('step').first()).toHaveAttribute('data-done', 'true');
  await page.getByRole('button', { name: 'Finish set-up' }).click();
  await expect(page.getByRole('link', { name: 'Get started' })).toHaveCount(0);
  await open();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Inbox');
});

test('settings are written to the file, and hand edits show at once', async ({ page, open, salver, connect }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 7 # mine');
  await open('/settings');
  await expect(page.getByLabel('An app waits for you')).toHaveValue('7');
  await expect(page.getByRole('switch', { name: 'Start at login' })).toBeDisabled();
  await expectAccessible(page, 'settings');
  await page.getByLabel('An app waits for you').selectOption('30');
  await expect.poll(() => readFileSync(join(salver.home, 'salver.toml'), 'utf8')).toContain('hold_seconds = 30 # mine');

  await page.getByRole('switch', { name: 'Pause everything' }).click();
  await expect(page.getByText('Salver is paused.')).toBeVisible();
  expect((await (await connect()).error('list_refund_tickets')).code).toBe('paused');

  salver.writeSettings('[window]\ntheme = "dark"');
  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark');
  salver.writeSettings('[window\n');
  await expect(page.getByRole('alert')).toContainText('salver.toml, line 2');
});

test('the palette reaches a tool from the keyboard', async ({ page, open }) => {
  await open('/inbox');
  await page.keyboard.press('Control+k');
  await page.keyboard.type('refund an order');
  await expect(page.getByRole('option')).toHaveText([/Refund an order/, /Add up sales and refunds/]);
  await expectAccessible(page, 'palette');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('heading', { name: 'Refund an order' })).toBeVisible();
});

test('a sign-in address works once, and a stopped host is said to be away', async ({ page, open, salver }) => {
  await open('/inbox');
  const { url } = await salver.api<{ url: string }>('POST', '/sign-in-links');
  await page.goto(url);
  await expect(page.getByRole('heading', { name: 'Get started' })).toBeVisible();
  const other = await page.context().newPage();
  await other.goto(url);
  await expect(other.getByText('This page is signed out')).toBeVisible();

  await salver.json('stop');
  await expect(page.getByText('Salver is not answering.').first()).toBeVisible();
});
