// @ts-check
// `npm run bench`: runs bench/ on a release build, or on the programs in SALVER_BIN_DIR. Arguments pick benchmarks.
import { join } from 'node:path';
import { targetFolder } from './lib/cargo.js';
import { run } from './lib/run.js';
import { setUp } from './lib/setup.js';

if (!process.env.SALVER_BIN_DIR) {
  setUp();
  run('npm', ['run', 'build:ui']);
  run('cargo', ['build', '--locked', '--release', '--workspace', '--features=own-openssl']);
  process.env.SALVER_BIN_DIR = join(targetFolder(), 'release');
}
run('npx', ['playwright', 'test', '--config', 'bench', ...process.argv.slice(2)]);
