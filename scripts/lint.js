// @ts-check
// `npm run lint`: formatting, lints and types, for all the code.
import { output, run, runAll } from './lib/run.js';
import { setUp } from './lib/setup.js';

setUp();
if (!output('cargo', ['fmt', '--version']) || !output('cargo', ['clippy', '--version'])) {
  run('rustup', ['component', 'add', 'rustfmt', 'clippy']);
}
runAll([
  ['cargo', 'fmt', '--all', '--check'],
  ['rustfmt', '--check', '--edition=2024', 'src-tauri/crates/ink/fuzz/page.rs'],
  ['npx', 'prettier', '--check', '.'],
  ['npx', 'eslint', '--max-warnings=0', '.'],
  ['npx', 'svelte-check', '--workspace', 'ui', '--tsconfig', './tsconfig.json', '--fail-on-warnings'],
  ['npx', 'tsc'],
  ['cargo', 'clippy', '--locked', '--workspace', '--all-targets', '--', '-D', 'warnings'],
]);
