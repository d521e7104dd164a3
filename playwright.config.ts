import { defineConfig } from '@playwright/test';
import { findOnPath } from './tests/support/programs.ts';

// Without the last four, Chromium calls its maker's hosts at every start.
const chromiumFlags = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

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
        launchOptions: { executablePath: process.env.CHROMIUM ?? findOnPath('chromium'), args: chromiumFlags },
      },
    },
    { name: 'desktop', testDir: 'tests/desktop', timeout: 240_000 },
  ],
});
