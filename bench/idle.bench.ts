// What Salver costs while nothing happens: without its window, and in the tray.
import { mergeTests } from '@playwright/test';
import { spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { test as withDesktop } from '../tests/support/desktop.ts';
import type { Launch } from '../tests/support/hosted.ts';
import { built } from '../tests/support/programs.ts';
import { Wire } from '../tests/support/wire.ts';
import { callOnce, expect, test as withEverything, useEveryServer } from './everything.ts';
import { figure, scaled } from './measure.ts';
import { filesystemServer, gitServer, mcpvault } from './peers.ts';
import { cpuSeconds, ownFileMiB, proportionalMiB, residentMiB, total } from './processes.ts';
import { addRow } from './rows.ts';

const SETTLING_MS = 12_000;
const WATCHED_MS = scaled(40_000);
/** Quoted, since measuring it takes a build of its own. docs/performance.md says how it was taken. */
const BARE_TRAY_MIB = 74;
const [TARGET_SHARE, TARGET_MORE_MIB, TARGET_PERCENT] = [6, 25, 0.1];

const test = mergeTests(withEverything, withDesktop);
test.skip(process.platform !== 'linux', 'It reads /proc');

const anonymousMiB = (pid: number) => residentMiB(pid, 'RssAnon');

function printProfile(name: string, pids: number[]): void {
  const parts = { RSS: residentMiB, PSS: proportionalMiB, 'own file': ownFileMiB, anonymous: anonymousMiB };
  const sizes = Object.entries(parts).map(
    ([part, size]) => `${part} ${pids.map((pid) => figure(size(pid))).join(' + ')}`,
  );
  console.log(`  ${name}, in MiB: ${sizes.join(', ')}`);
}

test('idle, headless', async ({ salver, everything, relay }) => {
  const { root } = everything.vault;
  const launches: [Launch, string, object][] = [
    [filesystemServer(root), 'list_directory', { path: root }],
    [mcpvault(root), 'search_notes', { query: 'meeting' }],
    [gitServer(root), 'git_status', { repo_path: root }],
  ];
  const peers = [];
  for (const [{ command, args }, name, values] of launches) {
    const peer = new Wire(spawn(command, args, { env: salver.env }));
    peers.push(peer);
    await peer.shakeHands();
    await peer.request('tools/list');
    await callOnce(peer, name, values);
  }
  // As on any day after the first.
  await salver.json('stop');
  const app = relay();
  await app.shakeHands();
  await app.request('tools/list');
  await useEveryServer(app);
  await sleep(SETTLING_MS);

  const pids = {
    ours: [salver.address.pid, Number(app.child.pid)],
    theirs: peers.map(({ child }) => Number(child.pid)),
  };
  for (const [name, each] of Object.entries(pids)) printProfile(name, each);
  const [ours, theirs] = [total(pids.ours, residentMiB), total(pids.theirs, residentMiB)];
  await Promise.all(peers.map((peer) => peer.end()));
  addRow({
    topic: 'headless',
    work: 'Idle headless host and one relay, every server set up',
    beside: 'the filesystem, mcpvault and git servers',
    theirs: `${figure(theirs)} MiB`,
    ours: `${figure(ours)} MiB`,
    ratio: `1/${figure(theirs / ours)}`,
    target: `1/${TARGET_SHARE}`,
    isMet: theirs / ours >= TARGET_SHARE,
  });
});

test('idle, in the tray', async ({ salver, desktop, relay }) => {
  await salver.json('stop');
  const pid = Number(desktop.spawn(built('salver-desktop'), '--hidden').pid);
  await expect.poll(() => desktop.trayMenu()).toContain('Open Salver');
  await expect(() => expect(salver.address.pid).toBe(pid)).toPass();
  const app = relay();
  await app.shakeHands();
  await useEveryServer(app);
  await app.end();
  await sleep(SETTLING_MS);

  const before = total([pid], cpuSeconds);
  await sleep(WATCHED_MS);
  const percent = ((total([pid], cpuSeconds) - before) / (WATCHED_MS / 1000)) * 100;
  const memory = total([pid], proportionalMiB);
  expect(desktop.windows('Salver')).toEqual([]);
  printProfile('the tray', [pid]);

  const more = memory - BARE_TRAY_MIB;
  addRow({
    topic: 'tray',
    work: 'Tray with no window, memory',
    beside: 'a bare Tauri tray (quoted)',
    theirs: `${BARE_TRAY_MIB} MiB`,
    ours: `${figure(memory)} MiB`,
    ratio: `${figure(Math.abs(more))} MiB ${more < 0 ? 'less' : 'more'}`,
    target: `within ${TARGET_MORE_MIB} MiB`,
    isMet: more <= TARGET_MORE_MIB,
  });
  addRow({
    topic: 'tray',
    work: `Tray with no window, CPU over ${WATCHED_MS / 1000} s`,
    beside: '',
    theirs: '',
    ours: `${percent.toFixed(2)}% of a core`,
    ratio: '',
    target: `under ${TARGET_PERCENT}%`,
    isMet: percent < TARGET_PERCENT,
  });
});
