// The Gallery with 2,000 exported pages.
import { mergeTests } from '@playwright/test';
import { test as withTablet } from '../tests/support/tablet.ts';
import { expect, test as withWindow } from '../tests/support/window.ts';
import { compare, timed } from './measure.ts';

const PAGES = 2000;
const test = mergeTests(withWindow, withTablet);

/** Scrolls by 40 pixels a frame, and returns the time between frames, shortest first. */
async function scroll(list: Element): Promise<number[]> {
  const frame = () => new Promise(requestAnimationFrame);
  const gaps = [];
  for (let before = await frame(); gaps.length < 600;) {
    list.parentElement?.scrollBy(0, 40);
    const now = await frame();
    gaps.push(now - before);
    before = now;
  }
  return gaps.sort((a, b) => a - b);
}

test('opening and scrolling', { tag: '@long' }, async ({ page, open, salver, library }) => {
  library.notebook('n', 'Notebook', Array<string>(PAGES).fill('writing_tools'));
  await open('/gallery/exports');
  const exporting = await timed(() => salver.json('call', 'Remarkable_exportPng', '{"documentId": "n"}'));
  console.log(`  exporting ${PAGES} pages: ${(exporting / 1000).toFixed(1)} s`);

  const list = page.getByRole('list', { name: 'Pages' });
  const opening = async () => {
    await open('/gallery/exports');
    const cover = page.getByRole('link', { name: /Notebook/ });
    await expect(cover).toContainText('2,000 pages');
    return timed(() => cover.click().then(() => list.locator('img').first().waitFor()));
  };
  await compare({ 'opening the notebook': opening }, { rounds: 7, unit: 'ms' });
  const gaps = await list.evaluate(scroll);
  console.log(`  between frames: median ${gaps[300]?.toFixed(1)} ms, 95th percentile ${gaps[570]?.toFixed(1)} ms`);
});
