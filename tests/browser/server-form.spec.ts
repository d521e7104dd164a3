// The form of a hosted server stores nothing before Save, and keeps each key with its own address.
import type { Page } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { hostedServer, moodyServer, serveKeyedServer } from '../support/hosted.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite } from '../support/site.ts';
import { expect, expectAccessible, test } from '../support/window.ts';

const stored = (salver: Salver) => readFileSync(join(salver.home, 'data', 'secrets.json'), 'utf8');

async function press(page: Page, ...names: string[]): Promise<void> {
  for (const name of names) await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
}

async function serveApi() {
  const operation = (operationId: string) => ({ operationId, responses: {} });
  const document = {
    openapi: '3.0.0',
    info: { title: 'Things', version: '1' },
    paths: { '/things': { get: operation('listThings'), delete: operation('dropThings') } },
    components: { securitySchemes: { key: { type: 'apiKey', in: 'header', name: 'X-Api-Key' } } },
    security: [{ key: [] }],
  };
  const site = await serveSite({ '/openapi.json': [200, {}, JSON.stringify(document)] });
  return { ...site, document: `${site.url}/openapi.json` };
}

test('Back and Cancel keep no key, and another document brings its own address', async ({ page, open, salver }) => {
  const [a, b] = [await serveApi(), await serveApi()];
  await open('/connections');
  const dialog = page.getByRole('dialog');
  const [document, key] = [dialog.getByRole('textbox', { name: 'Document' }), dialog.getByLabel('Value of X-Api-Key')];
  const drop = dialog.getByRole('checkbox', { name: /DELETE/ });
  await page.getByRole('button', { name: 'Add server' }).click();
  await dialog.getByRole('radio', { name: 'OpenAPI' }).check();
  await dialog.getByLabel('Name', { exact: true }).fill('things');
  await document.fill(a.document);
  await press(page, 'Next');
  await key.fill('key-for-a');
  await drop.uncheck();
  await press(page, 'Back', 'Next');
  await expect(drop).not.toBeChecked();
  await expect(key).toHaveValue('key-for-a');

  await press(page, 'Back');
  await document.fill(b.document);
  await press(page, 'Next');
  await expect(dialog.getByLabel("The API's address")).toHaveValue(`${b.url}/`);
  await expect(key).toHaveValue('');
  await expect(drop).not.toBeChecked();
  await key.fill('key-for-b');
  await press(page, 'Save');

  await page.getByRole('button', { name: 'Edit things' }).click();
  const secrets = stored(salver);
  await key.fill('cancelled');
  await press(page, 'Next', 'Back', 'Cancel');
  expect([stored(salver), secrets.match(/key-for-./g)]).toEqual([secrets, ['key-for-b']]);
  expect(b.requests.map(({ headers }) => headers['x-api-key'])).not.toContain('key-for-a');
});

test('a value that stops being secret is asked for, and a secret argument stays one', async ({
  page,
  open,
  salver,
}) => {
  const { command, args } = moodyServer(salver);
  await open('/connections');
  const settings = { command, args: [...args, '--key=planted-key'], env: { LEVEL: { typed: 'planted-level' } } };
  await salver.api('POST', '/hosted/moody', settings);
  await page.getByRole('button', { name: 'Edit moody' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog.getByLabel('Command')).toHaveValue(/--key=\[secret:moody-argument]$/);
  await dialog.getByRole('checkbox', { name: 'Secret' }).uncheck();
  await press(page, 'Next');
  await expect(dialog.getByPlaceholder('Type it again')).toBeFocused();
  await expectAccessible(page, 'hosted-unsecret');
  await dialog.getByLabel('Value of LEVEL').fill('debug');
  await press(page, 'Next', 'Run it');
  await expect(dialog).toBeHidden();
  expect((await hostedServer(salver, 'moody'))?.settings).toMatchObject({
    args: [...args, { secret: 'moody-argument', prefix: '--key=' }],
    env: { LEVEL: 'debug' },
  });
  expect(stored(salver).match(/planted-\w+/g)).toEqual(['planted-key']);
});

async function addAddress(page: Page, name: string, address: string): Promise<void> {
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Add server' }).click();
  await dialog.getByRole('radio', { name: 'at an address' }).check();
  await dialog.getByLabel('Name', { exact: true }).fill(name);
  await dialog.getByRole('textbox', { name: 'Address' }).fill(address);
  await press(page, 'Save');
}

test('an address that answers 401 is asked for its key', async ({ page, open }) => {
  const site = await serveKeyedServer(({ headers }) => headers.authorization === 'Bearer right-key');
  await open('/connections');
  const [dialog, list] = [page.getByRole('dialog'), page.getByRole('list', { name: 'Other servers and APIs' })];
  await addAddress(page, 'tracker', `${site}/mcp`);
  await expect(dialog.getByRole('alert')).toContainText('Type its key');
  await expect(list).toContainText('It asks for a key');
  await expectAccessible(page, 'hosted-key');
  await dialog.getByLabel('Value of Authorization').fill('wrong-key');
  await press(page, 'Save');
  await expect(list).toContainText('It refused its key');
  await expect(dialog.getByLabel('Value of Authorization')).toHaveValue('');
  await dialog.getByLabel('Value of Authorization').fill('right-key');
  await press(page, 'Save');
  await expect(dialog).toBeHidden();
  await expect(list).toContainText(/tracker.*Running.*1 tool/s);
});

test('a key in an address is never shown again, and outlasts an edit', async ({ page, open, salver }) => {
  const path = '/s/planted-0123456789/mcp?team=a';
  const site = await serveKeyedServer(({ url }) => url === path);
  await open('/connections');
  const [dialog, list] = [page.getByRole('dialog'), page.getByRole('list', { name: 'Other servers and APIs' })];
  await addAddress(page, 'zap', site + path);
  await expect(dialog).toBeHidden();
  await expect(list).toContainText(`${site}/s/[secret]`);
  await page.getByRole('button', { name: 'Edit zap' }).click();
  const address = dialog.getByRole('textbox', { name: 'Address' });
  await expect(address).toHaveValue(`${site}/s/[secret:zap-url]`);
  await address.fill(`${site}/other/[secret:zap-url]`);
  await press(page, 'Save');
  await expect(dialog.getByRole('alert')).toContainText('type all of it again');
  await address.fill(`${site}/s/[secret:zap-url]`);
  await press(page, 'Save');
  await expect(dialog).toBeHidden();
  await expect(list).toContainText(/Running.*1 tool/s);
  expect(readFileSync(salver.settingsFile, 'utf8') + (await page.content())).not.toContain('planted');
});
