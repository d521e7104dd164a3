// @ts-check
// The Chromium that tests and the icon script drive.
import { realpathSync } from 'node:fs';
import { findOnPath } from './run.js';

// Without the last four, Chromium calls its maker's hosts at every start.
export const chromiumFlags = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** Undefined means Playwright's own. Ubuntu's Chromium is a snap, which cannot see the tests' scratch folders. */
export function findChromium() {
  const installed = findOnPath('chromium');
  return process.env.CHROMIUM ?? (installed && !realpathSync(installed).endsWith('/snap') ? installed : undefined);
}
