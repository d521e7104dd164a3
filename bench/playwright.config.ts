// Each `*.bench.ts` here is a benchmark. Playwright runs them one at a time, with the tests' scratch homes.
import { defineConfig } from '@playwright/test';
import { chromiumFlags, findChromium } from '../scripts/lib/chromium.js';

export default defineConfig({
  testMatch: '*.bench.ts',
  outputDir: process.env.SALVER_TEST_OUTPUT ?? '../test-results',
  workers: 1,
  timeout: 600_000,
  reporter: [['list'], ['./table.ts']],
  use: { launchOptions: { executablePath: findChromium(), args: chromiumFlags } },
});
