// What running programs use, from Linux's /proc.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** `VmHWM` is the most that it has ever been, and `RssAnon` is what no file backs. */
export function residentMiB(pid: number, field: 'VmRSS' | 'VmHWM' | 'RssAnon' = 'VmRSS'): number {
  return mebibytes(`/proc/${pid}/status`, field);
}

/** A page that several processes share is split among them. */
export function proportionalMiB(pid: number): number {
  return mebibytes(`/proc/${pid}/smaps_rollup`, 'Pss');
}

/** The resident part that is read from the program's own file: its code and constants, which the system can drop. */
export function ownFileMiB(pid: number): number {
  const program = readlinkSync(`/proc/${pid}/exe`);
  const mappings = readFileSync(`/proc/${pid}/smaps`, 'utf8').split(/^(?=[0-9a-f]+-)/m);
  const own = mappings.filter((mapping) => mapping.includes(` ${program}\n`));
  return own.reduce((sum, mapping) => sum + mebibytesIn(mapping, 'Rss') - mebibytesIn(mapping, 'Anonymous'), 0);
}

/** With that of its threads and children that have ended. */
export function cpuSeconds(pid: number): number {
  const ticks = stat(pid).slice(11, 15);
  return ticks.reduce((sum, each) => sum + Number(each), 0) / Number(execFileSync('getconf', ['CLK_TCK']));
}

/** The sum over these processes and all their descendants. */
export function total(roots: number[], measure: (pid: number) => number): number {
  const all = readdirSync('/proc').map(Number).filter(Boolean);
  const parents = new Map(all.map((pid) => [pid, Number(stat(pid)[1])]));
  const family = new Set(roots);
  for (const member of family) for (const pid of all) if (parents.get(pid) === member) family.add(pid);
  return [...family].reduce((sum, pid) => sum + measure(pid), 0);
}

function mebibytes(file: string, field: string): number {
  return mebibytesIn(readFileSync(file, 'utf8'), field);
}

function mebibytesIn(text: string, field: string): number {
  return Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(text)?.[1]) / 1024;
}

/** The fields after the name, which may hold spaces. None for a process that has just ended. */
function stat(pid: number): string[] {
  try {
    return readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
  } catch {
    return [];
  }
}
