// @ts-check
// The programs that are packed and measured.
import { join, resolve } from 'node:path';
import { targetFolder } from './cargo.js';
import { run } from './run.js';
import { setUp } from './setup.js';

/** The folder that SALVER_BIN_DIR names, or else that of a release, which is built first. */
export function releasePrograms() {
  if (process.env.SALVER_BIN_DIR) return resolve(process.env.SALVER_BIN_DIR);
  setUp();
  run('npm', ['run', 'build:ui']);
  run('cargo', ['build', '--locked', '--release', '--workspace', '--features=own-openssl']);
  return join(targetFolder(), 'release');
}
