// The Gallery, and setting up a tablet. The form's own address is replaced before anything is tested or saved.
import { mergeTests, type Locator, type Page } from '@playwright/test';
import { PASSWORD } from '../support/daemon.ts';
import { test as withTablet } from '../support/tablet-usb.ts';
import { sample, SAMPLE_NOTEBOOK } from '../support/tablet.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withTablet);

const press = (within: Page | Locator, name: string | RegExp) =>
  within.getByRole('button', { name, exact: true }).click();
const cells = (page: Page, name: string) => page.getByRole('list', { name }).getByRole('listitem');

async function expectPictures(page: Page, count: number): Promise<void> {
  const loaded = (images: HTMLImageElement[]) => images.filter((image) => image.naturalWidth).length;
  await expect.poll(() => page.locator('main img').evaluateAll(loaded), { timeout: 60_000 }).toBe(count);
}

test('a sample is browsed, exported, viewed, traced to its chain and deleted', async ({ page, open }) => {
  await open('/gallery');
  await expectAccessible(page, 'gallery-empty');
  await press(page, 'Use a sample notebook');
  await page.getByRole('link', { name: /Sample notebook/ }).click();
  await press(page, 'Export 3 pages');
  await expect(cells(page, 'Pages').getByText('Exported')).toHaveCount(3);
  await expectPictures(page, 3);
  await expectAccessible(page, 'gallery-document');

  await page.getByRole('link', { name: '3 exported' }).click();
  await press(page, 'Page 1');
  const viewer = page.getByRole('dialog', { name: /Sample notebook/ });
  await page.keyboard.press('ArrowRight');
  await expect(viewer.locator('blockquote')).toHaveText(['packed in the thin box', 'Drop-test both samples']);
  await expect(viewer).toContainText('Kettle packaging');
  const width = async () => (await viewer.getByRole('img', { name: 'Page 2' }).boundingBox())?.width ?? 0;
  await expectPictures(page, 4);
  await expectAccessible(page, 'gallery-viewer');
  const fitted = await width();
  await page.keyboard.press('+');
  await expect.poll(width).toBeGreaterThan(fitted * 1.45);
  const saved = page.waitForEvent('download');
  await press(viewer, 'Save');
  expect((await saved).suggestedFilename()).toBe('Sample notebook page 2.png');
  await page.keyboard.press('Escape');
  await expect(page.getByRole('button', { name: 'Page 2' })).toBeFocused();

  await page.keyboard.press('Enter');
  await press(viewer, 'Delete');
  await press(page.getByRole('dialog', { name: 'Delete 1 exported page?' }), 'Delete');
  await expect(cells(page, 'Pages')).toHaveText(['Page 1', 'Page 3']);
  await press(page, 'Page 3');
  await viewer.getByRole('link', { name: 'See the calls that made it' }).click();
  await expect(page.getByRole('region', { name: 'Details' })).toContainText('Export pages as PNG');

  await page.goBack();
  await press(page, 'Delete all');
  await press(page.getByRole('dialog'), 'Delete');
  await expect(page.getByText('Nothing is exported yet')).toBeVisible();
});

test('the library is searched and imported into, and an app’s export appears live', async ({
  page,
  open,
  salver,
  library,
  connect,
}) => {
  const name = '<b>周一会议</b> with a very long name that goes on and on';
  library.folder('work', 'Work').notebook('a b', name, ['Color_and_tool_v3.14.4'], { parent: 'work' });
  library.notebook('old', 'Binned', [null], { parent: 'trash' }).add('multi-line-highlights');
  for (const folder of ['rotated-90', 'rmpp-shader-tool', 'rmpp-typed-text-long']) library.add(folder);
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/gallery/library');
  await page.locator('input[type=file]').setInputFiles([sample('/abcd.text.rm'), sample('/v3-markdown-tags.rmn')]);
  await expect(page.getByText('abcd.text.rm is a single page')).toBeVisible();
  await expectPictures(page, 6);
  await expectAccessible(page, 'gallery-library');
  await page.getByLabel('Folder or tag').selectOption('Trash');
  await expect(cells(page, 'Notebooks')).toHaveText([/Binned/]);
  await page.getByLabel('Folder or tag').selectOption('All documents');
  await page.getByLabel('Search notebooks').fill('work 会议');
  await expect(cells(page, 'Notebooks')).toContainText([name]);

  await page.getByLabel('Search notebooks').clear();
  await page.getByRole('link', { name: 'Exports' }).click();
  await expect(page.getByText('Nothing is exported yet')).toBeVisible();
  await salver.api('POST', '/demo/notebook');
  const app = await connect();
  for (const documentId of [SAMPLE_NOTEBOOK, 'a b']) await app.json('Remarkable_exportPng', { documentId });
  await expect(cells(page, 'Notebooks')).toContainText([name, 'Sample notebook']);
  await expectPictures(page, 2);
  await expectAccessible(page, 'gallery-exports');
  await cells(page, 'Notebooks').first().getByRole('link').click();
  await press(page, 'Page 1');
  await expect(page.locator('blockquote')).toHaveCount(6);
  await expectAccessible(page, 'gallery-viewer-small');
});

test('of 2,000 pages, only those in view are in the page and asked for', async ({ page, open, library }) => {
  library.notebook('long', 'Long', [...Array<null>(1999).fill(null), 'abcd.text']);
  const asked = new Set<string>();
  page.on('request', (request) => request.url().includes('/picture') && asked.add(request.url()));
  await open('/gallery/library/long');
  await page.getByRole('button', { name: 'Page 1', exact: true }).focus();
  await page.keyboard.press('End');
  await expect(page.getByRole('button', { name: 'Page 2000' })).toBeFocused();
  await expect(page.getByRole('button', { name: 'Page 2000' }).locator('img')).toBeInViewport();
  expect(await cells(page, 'Pages').count()).toBeLessThan(50);
  expect(asked.size).toBeLessThan(100);
  await page.getByLabel('Only written on').check();
  await expect(cells(page, 'Pages')).toHaveText(['Page 2000']);
  await press(page, 'Export 1 page');
  await expect(page.getByRole('link', { name: '1 exported' })).toBeVisible();
});

test('a tablet is added by cable first, with no password', async ({ page, open, usb }) => {
  usb.library.notebook('a', 'Meetings', ['abcd.strokes']);
  await open('/connections');
  await press(page, 'Add tablet');
  const dialog = page.getByRole('dialog');
  await expect(dialog.getByRole('list', { name: 'On the tablet' })).toContainText('USB web interface');
  await expect(dialog.getByLabel('Password')).toHaveCount(0);
  await expectAccessible(page, 'tablet-usb-form');
  await dialog.getByText('More settings').click();
  const [address, port] = [dialog.getByLabel('Address', { exact: true }), dialog.getByLabel('Port', { exact: true })];
  await address.fill('127.0.0.1');
  await port.fill(`${usb.port}`);
  await press(dialog, 'Test');
  await expect(dialog).toContainText('reMarkable works');
  await press(dialog, 'Save');
  await expect(dialog).toBeHidden();
  const row = cells(page, 'reMarkable');
  await expect(row).toContainText('1 document, synced');

  usb.unplug();
  await press(row, 'Edit 127.0.0.1');
  await dialog.getByText('More settings').click();
  await expect(address).toHaveValue('127.0.0.1');
  await expect(port).toHaveValue(`${usb.port}`);
  await press(dialog, 'Test');
  await expect(dialog).toContainText('Plug in its cable');
  await expectAccessible(page, 'tablet-usb-unplugged');
});

test('a tablet is added over SSH with a warning, and its new key is accepted', async ({ page, open, tablet }) => {
  tablet.library.notebook('a', 'Meetings', ['abcd.strokes']);
  await open('/connections');
  await press(page, 'Add tablet');
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Read from').selectOption({ label: 'The tablet, over SSH (cable or Wi-Fi)' });
  await expect(dialog).toContainText('developer mode erases a Paper Pro, Move or Pure');
  for (const name of ['reMarkable 1 or 2', 'Paper Pro, Move or Pure']) {
    await dialog.getByText(`Steps for a ${name}`).click();
    await expect(dialog.getByRole('list', { name })).toContainText('rm-ssh-over-wlan on');
  }
  await expect(dialog.getByRole('link', { name: 'import them in the Gallery' })).toBeVisible();
  await expectAccessible(page, 'tablet-form');
  await dialog.getByText('More settings').click();
  const typed = {
    Address: '127.0.0.1',
    Port: `${tablet.port}`,
    'Library folder': tablet.library.root,
    Password: '1234',
  };
  for (const [label, text] of Object.entries(typed)) await dialog.getByLabel(label, { exact: true }).fill(text);
  await press(dialog, 'Test');
  await expect(dialog).toContainText('wrong user name or password');
  await dialog.getByLabel('Password', { exact: true }).fill(PASSWORD);
  await press(dialog, 'Test');
  await expect(dialog).toContainText('reMarkable works');
  await press(dialog, 'Save');
  await expect(dialog).toBeHidden();
  const row = cells(page, 'reMarkable');
  await expect(row).toContainText('1 document, synced');

  await tablet.sleep();
  tablet.newHostKey();
  tablet.library.notebook('b', 'After the update', [null]);
  await tablet.wake();
  await press(row, 'Sync 127.0.0.1');
  await expect(row).toContainText(tablet.fingerprint);
  await expectAccessible(page, 'tablet-new-key');
  await press(row, 'Accept the new key');
  await expect(row).toContainText('2 documents, synced');

  await tablet.sleep();
  await page.getByRole('link', { name: 'Gallery' }).click();
  await press(page, 'Sync');
  await expect(page.getByText('This is the last copy')).toBeVisible();
  await expectPictures(page, 2);
  await expectAccessible(page, 'gallery-asleep');
  await page.getByRole('link', { name: 'Connections' }).click();
  await press(row, 'Remove 127.0.0.1');
  await press(dialog, 'Remove');
  await expect(row).toContainText('None yet');
});
