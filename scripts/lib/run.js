// @ts-check
// Running other programs, in the open.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

// Not `import.meta.dirname`: a Node.js that is too old must get far enough to be told so.
export const repository = resolve(fileURLToPath(import.meta.url), '..', '..', '..');
export const isWindows = process.platform === 'win32';

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(`\n${message}`);
  process.exit(1);
}

/**
 * Says what it will run, runs it, and tells whether it succeeded.
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} [variables]
 */
export function attempt(program, args, variables = {}) {
  console.log(`\n$ ${[program, ...args].join(' ')}`);
  const env = { ...process.env, ...variables };
  // On Windows these two are batch files, which only a shell can run.
  const shell = isWindows && ['npm', 'npx'].includes(program);
  const { status, error } = spawnSync(program, args, { cwd: repository, stdio: 'inherit', env, shell });
  if (error) console.error(`${program} could not be started: ${error.message}`);
  return status === 0;
}

/**
 * As `attempt`, but a failure ends the script.
 * @param {string} program
 * @param {string[]} args
 * @param {Record<string, string>} [variables]
 */
export function run(program, args, variables) {
  if (!attempt(program, args, variables)) fail(`Stopped, because this failed: ${[program, ...args].join(' ')}`);
}

/**
 * Runs every command, even after one has failed. Then any failure ends the script.
 * @param {string[][]} commands
 */
export function runAll(commands) {
  const failed = commands.filter(([program = '', ...args]) => !attempt(program, args));
  if (failed.length > 0) fail(`These failed:\n${failed.map((command) => command.join(' ')).join('\n')}`);
}

/**
 * What a program prints, or undefined when it fails or is missing.
 * @param {string} program
 * @param {string[]} args
 */
export function output(program, args) {
  const { status, stdout } = spawnSync(program, args, { cwd: repository, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}

/** @param {string} name */
export function executable(name) {
  return isWindows ? `${name}.exe` : name;
}

/** @param {string} name */
export function findOnPath(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, executable(name)))
    .find((path) => existsSync(path));
}
