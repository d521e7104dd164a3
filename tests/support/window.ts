// The window's page in a browser, against a host of its own.
import { AxeBuilder } from '@axe-core/playwright';
import type { Page } from '@playwright/test';
import { test as base, expect } from './mcp.ts';

interface Fixtures {
  /** Starts the host, signs `page` in and shows a route, such as `/inbox`. */
  open: (route?: string) => Promise<void>;
}

export const test = base.extend<Fixtures>({
  // It names `salver` so that the page closes before the host stops.
  page: async ({ page, salver }, use) => {
    const faults: string[] = [];
    page.on('pageerror', (error) => faults.push(error.stack ?? error.message));
    page.on('dialog', (dialog) => faults.push(`A native dialog opened: ${dialog.message()}`));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) faults.push(message.text());
    });
    await use(page);
    await page.close();
    expect(faults, `the page of ${salver.home}`).toEqual([]);
  },

  open: async ({ page, salver }, use) => {
    await use(async (route = '/') => {
      await salver.start();
      const { url } = await salver.api<{ url: string }>('POST', '/sign-in-links');
      await page.goto('about:blank');
      await page.goto(`${url}&to=${route}`);
      await expect(page.getByRole('navigation', { name: 'Screens' })).toBeVisible();
      await expect(page.getByRole('heading', { level: 1 })).toBeVisible();
    });
  },
});

/**
 * Runs axe on the page as it is, in both themes, and checks that nothing spills out sideways. With SALVER_SCREENSHOTS
 * set to a folder, it also saves `NAME-light.png` and `NAME-dark.png` there.
 */
export async function expectAccessible(page: Page, name: string): Promise<void> {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    const folder = process.env.SALVER_SCREENSHOTS;
    if (folder) await page.screenshot({ path: `${folder}/${name}-${colorScheme}.png` });
    // Legacy mode runs in the page itself, which has no frames, and saves opening another.
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    expect(found, `${name}, ${colorScheme}`).toEqual([]);
  }
  const spilling = await page.locator('main, main *:not([role=group], input)').evaluateAll((elements) =>
    elements
      .filter((each) => each.tagName === 'MAIN' || getComputedStyle(each).overflowX === 'auto')
      .filter((each) => each.scrollWidth > each.clientWidth)
      .map((each) => each.outerHTML.slice(0, 120)),
  );
  expect(spilling, `${name} scrolls sideways`).toEqual([]);
}

export { expect };
