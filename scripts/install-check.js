// @ts-check
// `npm run check:install [-- deb|cargo]`: installs Salver for real, uses it from a new account, and removes both.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeDeb } from './lib/deb.js';
import { refundStory } from './lib/refund-story.js';
import { releasePrograms } from './lib/release.js';
import { attempt, fail, output, repository } from './lib/run.js';
import { setUp } from './lib/setup.js';

const AS_ROOT = process.getuid?.() === 0 ? 'env' : 'sudo';

/** @type {Record<string, (scratch: string) => Promise<void>>} */
const WAYS = { deb: checkDeb, cargo: checkCargo };

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(WAYS);
const checks = chosen.map((name) => WAYS[name] ?? fail(`There is no check "${name}". Name deb, cargo or neither.`));
if (process.platform !== 'linux') fail('This check runs on Linux only.');

for (const check of checks) {
  const scratch = mkdtempSync(join(tmpdir(), 'salver-install-'));
  // apt and the new account read from it.
  chmodSync(scratch, 0o755);
  await check(scratch).finally(() => rmSync(scratch, { recursive: true, force: true }));
}
console.log(`\nInstalled, used and removed: ${chosen.join(' and ')}.`);

/** @param {string} scratch */
async function checkDeb(scratch) {
  const isInstalled = () => output('dpkg-query', ['-Wf', '${db:Status-Status}', 'salver']) === 'installed';
  assert(!isInstalled(), 'Salver is installed here, and this check would remove it.');
  const apt = ['DEBIAN_FRONTEND=noninteractive', 'apt-get', '--yes'];
  const deb = makeDeb({ programs: releasePrograms(), out: scratch });
  try {
    must(AS_ROOT, ...apt, 'install', '--no-install-recommends', deb);
    await useAsNewcomer('/usr/bin');
  } finally {
    attempt(AS_ROOT, [...apt, 'purge', 'salver']);
  }
  assert(!isInstalled() && !existsSync('/usr/bin/salver'), 'The package was not removed.');
}

/**
 * Installs what is committed. cargo reuses the dependencies in CARGO_TARGET_DIR, when that is set.
 * @param {string} scratch
 */
async function checkCargo(scratch) {
  setUp();
  const source = ['--locked', '--git', pathToFileURL(repository).href, '--features=own-openssl'];
  // In a shared target folder, cargo takes this checkout's crates and the clone's for the same.
  const forgetOwnCrates = () => process.env.CARGO_TARGET_DIR && must('cargo', 'clean', '--release', '--workspace');
  forgetOwnCrates();
  must('cargo', 'install', ...source, '--root', scratch, 'salver-desktop');
  forgetOwnCrates();
  must('chmod', '-R', 'a+rX', scratch);
  await useAsNewcomer(join(scratch, 'bin'));
  must('cargo', 'uninstall', '--root', scratch, 'salver-desktop');
  assert(!existsSync(join(scratch, 'bin', 'salver')), 'The programs were not removed.');
}

/** @param {string} programs */
async function useAsNewcomer(programs) {
  const user = `salver-check-${process.pid}`;
  must(AS_ROOT, 'useradd', '--create-home', '--user-group', user);
  const home = output('getent', ['passwd', user])?.split(':')[5];
  const prefix = ['setpriv', `--reuid=${user}`, `--regid=${user}`, '--clear-groups'];
  prefix.push('env', '-i', `--chdir=${home}`, `HOME=${home}`, `USER=${user}`, `PATH=${programs}:/usr/bin:/bin`);
  try {
    must(AS_ROOT, ...prefix, 'salver-desktop', '--version');
    await refundStory([AS_ROOT, ...prefix]);
    console.log('\nThe refund was asked for, approved and made once.');
    await checkWindow(JSON.parse(execFileSync(AS_ROOT, [...prefix, 'salver', 'status', '--json']).toString()).url);
  } finally {
    attempt(AS_ROOT, [...prefix, 'salver', 'stop']);
    // Forced, since a host that has just ended may not have been reaped yet.
    attempt(AS_ROOT, ['userdel', '--force', '--remove', user]);
  }
}

/**
 * The window's page must be inside the program.
 * @param {string} url
 */
async function checkWindow(url) {
  const script = /<script[^>]* src="([^"]+)"/.exec(await (await fetch(url)).text())?.[1];
  assert(script, 'The host serves no window.');
  assert.match((await fetch(new URL(script, url))).headers.get('content-type') ?? '', /javascript/);
}

/**
 * Throws where `run` would exit, so that what was installed is still removed.
 * @param {string} program
 * @param {string[]} args
 */
function must(program, ...args) {
  assert(attempt(program, args), `This failed: ${[program, ...args].join(' ')}`);
}
