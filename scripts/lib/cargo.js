// @ts-check
// Where cargo puts what it builds.
import { resolve } from 'node:path';
import { fail, output, repository } from './run.js';

/** Child processes inherit the answer. */
export function targetFolder() {
  if (!process.env.CARGO_TARGET_DIR) {
    const metadata = output('cargo', ['metadata', '--no-deps', '--format-version=1']);
    process.env.CARGO_TARGET_DIR = JSON.parse(metadata ?? fail('`cargo metadata` failed.')).target_directory;
  }
  return resolve(repository, process.env.CARGO_TARGET_DIR ?? '');
}
