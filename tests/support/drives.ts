// Real drives that cannot exchange two files. Through FUSE, bindfs has hard links as NFS does, and exFAT has none.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { test as base } from './vault.ts';

export const DRIVES = ['bindfs', 'exFAT'] as const;
type Drive = (typeof DRIVES)[number];

const succeeds = (program: string, ...args: string[]) => spawnSync(program, args, { stdio: 'ignore' }).status === 0;

function mount(drive: Drive, folder: string): boolean {
  const store = `${folder}.store`;
  if (drive === 'bindfs') {
    mkdirSync(store);
    return succeeds('bindfs', '--no-allow-other', store, folder);
  }
  writeFileSync(store, '');
  truncateSync(store, 64 << 20);
  return succeeds('mkfs.exfat', store) && succeeds('mount', '-t', 'exfat-fuse', '-o', 'loop', store, folder);
}

/** `mountDrive` covers a folder with an empty drive, or skips the test where that cannot be done. */
export const test = base.extend<{ mountDrive: (drive: Drive, folder: string) => void }>({
  mountDrive: async ({ salver }, use, info) => {
    const mounted: string[] = [];
    await use((drive, folder) => {
      info.skip(!mount(drive, folder), 'This needs bindfs, exfat-fuse, exfatprogs and the right to mount');
      mounted.push(folder);
    });
    await salver.run(['stop']);
    for (const folder of mounted) execFileSync('umount', ['--lazy', folder]);
  },
});
