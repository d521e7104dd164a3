// @ts-check
// `npm test`: installs what is missing, builds, and runs every test. Arguments go to Playwright, and skip cargo's tests.
import { runAll, run } from './lib/run.js';
import { setUp } from './lib/setup.js';

const chosen = process.argv.slice(2);

setUp({ testing: true });
run('npm', ['run', 'build:ui']);
// Programs and tests in one go, so that both use one build of each dependency.
run('cargo', ['build', '--locked', '--workspace', '--all-targets']);
runAll([
  ...(chosen.length > 0 ? [] : [['cargo', 'test', '--locked', '--workspace', '--no-fail-fast']]),
  ['npx', 'playwright', 'test', ...chosen],
]);
