// The public samples, which stay out of the repository.
import { test } from '@playwright/test';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { repository } from './programs.ts';

/** The files under `folder` with that ending. Without the samples the test is skipped, or fails when CI is set. */
export function samples(folder: string, ending: string): string[] {
  const root = join(process.env.SALVER_SAMPLES ?? join(repository, '..', 'shared', 'samples'), folder);
  test.skip(!existsSync(root) && !process.env.CI, `There are no samples in ${root}`);
  const names = readdirSync(root, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith(ending));
  return names.sort().map((name) => join(root, name));
}
