// Holding a process, and all that it starts, to an amount of memory.
import { execFileSync } from 'node:child_process';

/** From here on, an allocation past this fails. */
export function capMemory(pid: number | undefined, mebibytes: number): void {
  if (process.platform === 'linux') execFileSync('prlimit', [`--pid=${pid}`, `--data=${mebibytes * 2 ** 20}`]);
}
