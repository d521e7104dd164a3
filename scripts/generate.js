// @ts-check
// `npm run generate`: rewrites the files that follow from the Rust code. Without the variable, these tests compare.
import { run } from './lib/run.js';
import { setUp } from './lib/setup.js';

setUp();
run('cargo', ['test', '--workspace', 'generated'], { SALVER_GENERATE: '1' });
