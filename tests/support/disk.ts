// Small disks that a test can fill, and what is left in a folder.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test as base } from './mail.ts';

export function temporaryFiles(...folders: string[]): string[] {
  const names = folders.flatMap((folder) => readdirSync(folder, { recursive: true, encoding: 'utf8' }));
  return names.filter((name) => /\.(tmp|partial)$/.test(name));
}

export class Disk {
  readonly #ballast: string;

  constructor(folder: string) {
    this.#ballast = join(folder, 'ballast');
  }

  fill(): void {
    try {
      for (;;) appendFileSync(this.#ballast, Buffer.alloc(1 << 20));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
    }
  }

  free(): void {
    rmSync(this.#ballast);
  }
}

/** `smallDisk` covers a folder with an empty disk, or skips the test where that is not permitted. */
export const test = base.extend<{ smallDisk: (folder: string) => Disk }>({
  smallDisk: async ({ salver }, use, info) => {
    const mounted: string[] = [];
    await use((folder) => {
      const { status } = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=16m,mode=700', 'tmpfs', folder]);
      info.skip(status !== 0, 'A small disk needs the right to mount a tmpfs');
      mounted.push(folder);
      return new Disk(folder);
    });
    await salver.run(['stop']);
    for (const folder of mounted) execFileSync('umount', ['--lazy', folder]);
  },
});
