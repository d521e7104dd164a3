import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../support/desktop.ts';
import { SAMPLE_NOTEBOOK } from '../support/tablet.ts';

test('an export is viewed in the real window, and shown in its folder', async ({ salver, desktop, connect }) => {
  // It stands in for the file manager.
  const opened = join(salver.scratch, 'opened');
  writeFileSync(join(salver.scratch, 'xdg-open'), `#!/bin/sh\nprintf %s "$1" > ${opened}\n`, { mode: 0o755 });
  desktop.env.PATH = `${salver.scratch}:${desktop.env.PATH}`;
  const window = await desktop.openApp();
  await window.click('a[href="#/gallery"]');
  await window.click('//button[contains(., "Use a sample notebook")]');
  await window.expectText('main', 'Sample notebook');
  await (await connect()).json('Remarkable_exportPng', { documentId: SAMPLE_NOTEBOOK });

  await window.click('a[href="#/gallery/exports"]');
  await expect.poll(() => window.pictureWidths('main img')).toEqual([320]);
  desktop.screenshot('gallery');
  await window.click(`a[href="#/gallery/exports/${SAMPLE_NOTEBOOK}"]`);
  await window.click('//button[contains(., "Page 1")]');
  await window.expectText('dialog', 'Nothing is typed');
  desktop.run('xdotool', 'key', 'Right');
  await window.expectText('dialog', 'packed in the thin box');
  await expect.poll(() => window.pictureWidths('dialog img')).toEqual([1404]);
  desktop.screenshot('gallery-viewer');

  await window.click('//button[contains(., "Show in folder")]');
  await expect.poll(() => existsSync(opened) && readFileSync(opened, 'utf8')).toContain('exports');
  expect(readdirSync(readFileSync(opened, 'utf8'))).toEqual(['Sample notebook page 2.png']);
});
