// @ts-check
// `npm run bench`: runs bench/ on a release build, or on the programs in SALVER_BIN_DIR. Arguments pick benchmarks.
import { releasePrograms } from './lib/release.js';
import { run } from './lib/run.js';

const chosen = process.argv.length > 2 ? process.argv.slice(2) : ['--grep-invert', '@long'];
run('npx', ['playwright', 'test', '--config', 'bench', ...chosen], { SALVER_BIN_DIR: releasePrograms() });
