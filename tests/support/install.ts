// Test tools that are installed when a test first needs them.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Runs the commands beside `pins`, unless `folder` was installed from the same pins before. */
export function installOnce(folder: string, pins: string, commands: [string, ...string[]][]): void {
  const [stamp, wanted] = [join(folder, '.installed-from'), readFileSync(pins, 'utf8')];
  // Named after the runner, so that its workers take turns and a killed run leaves nothing in the way.
  const lock = `${folder}.lock-${process.ppid}`;
  while (mkdirSync(lock, { recursive: true }) === undefined) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
  }
  try {
    if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
    for (const [program, ...args] of commands) {
      // On Windows npm is a batch file, which only a shell can run.
      const shell = process.platform === 'win32' && program === 'npm';
      execFileSync(program, args, { cwd: dirname(pins), stdio: 'pipe', shell });
    }
    writeFileSync(stamp, wanted);
  } finally {
    rmdirSync(lock);
  }
}
