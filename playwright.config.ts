import { defineConfig } from '@playwright/test';
import { chromiumFlags, findChromium } from './scripts/lib/chromium.js';

export default defineConfig({
  testDir: 'tests',
  outputDir: process.env.SALVER_TEST_OUTPUT ?? 'test-results',
  fullyParallel: true,
  forbidOnly: !!process.env.CI,
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  reporter: 'list',
  projects: [
    { name: 'programs', testDir: 'tests/programs' },
    {
      name: 'browser',
      testDir: 'tests/browser',
      use: {
        viewport: { width: 1200, height: 760 },
        launchOptions: { executablePath: findChromium(), args: chromiumFlags },
      },
    },
    // The real window is driven under Xvfb.
    ...(process.platform === 'linux' ? [{ name: 'desktop', testDir: 'tests/desktop', timeout: 240_000 }] : []),
  ],
});
