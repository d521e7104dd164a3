// Where the built programs, and the others that tests run, are found.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

export const repository = resolve(import.meta.dirname, '..', '..');

/** Cargo's target folder. Workers inherit the answer. */
export function targetFolder(): string {
  process.env.CARGO_TARGET_DIR ??= (
    JSON.parse(
      execFileSync('cargo', ['metadata', '--no-deps', '--format-version=1'], { cwd: repository, encoding: 'utf8' }),
    ) as { target_directory: string }
  ).target_directory;
  return resolve(repository, process.env.CARGO_TARGET_DIR);
}

/** One of this workspace's programs, from the debug build or from the folder that SALVER_BIN_DIR names. */
export function built(name: string): string {
  const folder = process.env.SALVER_BIN_DIR ?? join(targetFolder(), 'debug');
  return join(folder, process.platform === 'win32' ? `${name}.exe` : name);
}

export function findOnPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
