// @ts-check
// `npm run package`: makes this system's package in the target folder. On Linux, SALVER_BIN_DIR takes the build's place.
import { join } from 'node:path';
import { targetFolder } from './lib/cargo.js';
import { makeDeb } from './lib/deb.js';
import { releasePrograms } from './lib/release.js';
import { fail, findOnPath, run } from './lib/run.js';
import { setUp } from './lib/setup.js';

const TAURI_CLI = '@tauri-apps/cli@2.13.1';

if (process.platform === 'linux') {
  if (!findOnPath('dpkg')) fail('A .deb is made on Debian or Ubuntu. docs/install.md has the way for other systems.');
  const programs = releasePrograms();
  console.log(`\nPacking the programs in ${programs}`);
  console.log(makeDeb({ programs, out: join(targetFolder(), 'release', 'bundle', 'deb') }));
} else {
  setUp();
  run('npm', ['run', 'build:ui']);
  // What it makes is in src-tauri/tauri.macos.conf.json and tauri.windows.conf.json.
  run('npx', ['--yes', TAURI_CLI, 'build', '--', '--locked']);
}
