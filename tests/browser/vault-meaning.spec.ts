import { mergeTests } from '@playwright/test';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { configureMeaning, hubPages, modelFolder, PEOPLE } from '../support/meaning.ts';
import { test as withVault } from '../support/vault.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withVault, withWindow);

test('search by meaning is one switch, with progress, a retry and a folder', async ({ page, open, salver, vault }) => {
  // This hub is down at first, and then stops each file halfway until it is told to go on.
  const pages = hubPages();
  let [isDown, goOn] = [true, () => {}];
  const told = new Promise<void>((resolve) => (goOn = resolve));
  const hub = createServer((request, response) => {
    const [status, headers, body = ''] = isDown ? [503, {}] : (pages[request.url ?? ''] ?? [404, {}]);
    const [bytes, half] = [Buffer.from(body), 12_000_000];
    response.writeHead(status, { ...headers, connection: 'close' });
    if (bytes.length < half) return void response.end(bytes);
    response.write(bytes.subarray(0, half));
    void told.then(() => response.end(bytes.subarray(half)));
  });
  await once(hub.listen(0, '127.0.0.1').unref(), 'listening');
  vault.write(PEOPLE);
  configureMeaning(salver, { hub: `http://127.0.0.1:${(hub.address() as AddressInfo).port}` });
  await open('/connections');
  const [dialog, row] = [page.getByRole('dialog'), page.getByRole('list', { name: 'Search by meaning' })];
  await expect(row).toContainText('(23 MB)');

  await row.getByRole('switch').click();
  await expect(row).toContainText('answered 503');
  await expectAccessible(page, 'connections-meaning-failed');
  isDown = false;
  await row.getByRole('button', { name: 'Try again' }).click();
  await expect(row.getByRole('progressbar', { name: 'Downloading the model' })).toBeVisible();
  await expect(row).toContainText('12 of 23 MB');
  await expectAccessible(page, 'connections-meaning');
  goOn();
  await expect(row).toContainText('Ready, with 4 notes indexed.', { timeout: 240_000 });

  await row.getByRole('switch').click();
  await dialog.getByRole('button', { name: 'Switch off' }).click();
  await expect(row.getByRole('switch')).not.toBeChecked();

  isDown = true;
  await row.getByRole('button', { name: 'Use a folder…' }).click();
  await dialog.getByLabel('Folder').fill(vault.root);
  await dialog.getByRole('button', { name: 'Switch on' }).click();
  await expect(dialog.getByRole('alert')).toContainText(/model_quantized.onnx .* is missing/);
  await expectAccessible(page, 'connections-meaning-folder');
  await dialog.getByLabel('Folder').fill(modelFolder());
  await dialog.getByRole('button', { name: 'Switch on' }).click();
  await expect(row).toContainText(/Ready, with 4 notes indexed.\s+The model is taken from/, { timeout: 240_000 });
});
