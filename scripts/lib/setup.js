// @ts-check
// Installs what is missing, and nothing else. It runs before node_modules exists, so it imports no package.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { findChromium } from './chromium.js';
import { fail, findOnPath, isWindows, output, repository, run } from './run.js';
import { ensureSystemPackages } from './system.js';

export function setUp({ testing = false } = {}) {
  checkNode();
  ensureSystemPackages({ testing });
  ensureRust();
  ensureNodeModules();
  if (testing && !findChromium()) run('npx', ['playwright', 'install', '--with-deps', '--only-shell', 'chromium']);
}

function checkNode() {
  const needed = JSON.parse(read('package.json')).engines.node.replace('>=', '');
  if (isOlder(process.versions.node, needed)) {
    fail(`Salver needs Node.js ${needed} or later, and this is ${process.versions.node}. Get it at https://nodejs.org`);
  }
}

function ensureRust() {
  // Last, so that it counts only until a new terminal has rustup's folder on its own PATH.
  process.env.PATH += delimiter + join(process.env.CARGO_HOME ?? join(homedir(), '.cargo'), 'bin');
  const needed = /rust-version = "(.+)"/.exec(read('Cargo.toml'))?.[1] ?? '';
  const isRecent = () => !isOlder(output('cargo', ['--version'])?.split(' ')[1] ?? '0', needed);
  if (isRecent()) return;

  console.log(`Salver needs Rust ${needed} or later, which will be installed with rustup.`);
  if (!findOnPath('rustup')) installRustup();
  run('rustup', ['toolchain', 'install', 'stable']);
  // For this run only: the user's default toolchain stays as it is.
  const cargo = output('rustup', ['which', '--toolchain', 'stable', 'cargo']) ?? fail('rustup installed no cargo.');
  process.env.PATH = join(cargo, '..') + delimiter + process.env.PATH;
}

function installRustup() {
  if (isWindows) return run('winget', ['install', '--exact', '--id', 'Rustlang.Rustup']);
  run('sh', ['-c', "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y"]);
}

function ensureNodeModules() {
  const stamp = join(repository, 'node_modules', '.salver-lock-hash');
  const wanted = createHash('sha256').update(read('package-lock.json')).digest('hex');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund']);
  writeFileSync(stamp, wanted);
}

/** @param {string} name */
function read(name) {
  return readFileSync(join(repository, name), 'utf8');
}

/**
 * @param {string} version
 * @param {string} needed
 */
function isOlder(version, needed) {
  return version.localeCompare(needed, 'en', { numeric: true }) < 0;
}
