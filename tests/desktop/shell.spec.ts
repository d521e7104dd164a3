import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DesktopInfo, Status } from '../../ui/src/api/types.ts';
import { expect, test } from '../support/desktop.ts';
import { refund } from '../support/mcp.ts';
import { built } from '../support/programs.ts';

test('the app lives in the tray, once, until it is quit', async ({ desktop, salver }) => {
  const first = desktop.spawn(built('salver-desktop'));
  await desktop.activate('Salver');
  expect(salver.address.pid).toBe(first.pid);

  desktop.run('xdotool', 'key', 'alt+F4');
  await expect.poll(() => desktop.windows('Salver')).toEqual([]);
  await expect.poll(() => desktop.notifications).toContain('Salver is still running');
  desktop.run('dunstctl', 'close-all');

  expect(await once(desktop.spawn(built('salver-desktop')), 'exit')).toEqual([0, null]);
  await expect.poll(() => desktop.windows('Salver')).toHaveLength(1);

  await desktop.chooseInTray('Pause');
  await expect.poll(async () => (await salver.api<Status>('GET', '/status')).paused).toBe(true);
  await desktop.chooseInTray('Resume');
  await expect.poll(async () => (await salver.api<Status>('GET', '/status')).paused).toBe(false);

  const autostart = join(salver.userHome, '.config', 'autostart');
  await salver.api('PUT', '/desktop/start-at-login', { on: true });
  expect(await salver.api<DesktopInfo>('GET', '/desktop')).toEqual({ attached: true, startAtLogin: true });
  expect(readFileSync(join(autostart, String(readdirSync(autostart))), 'utf8')).toContain('--hidden');
  await salver.api('PUT', '/desktop/start-at-login', { on: false });
  expect(readdirSync(autostart)).toEqual([]);

  const quit = once(first, 'exit');
  await desktop.chooseInTray('Quit');
  expect(await quit).toEqual([0, null]);
  expect((await salver.run(['status'])).stderr).toContain('not running');
});

test('an AI app with no display of its own starts the tray app, which announces a burst once', async ({
  desktop,
  salver,
  connect,
}) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  const earlier = desktop.spawn(built('salver-desktop'), '--hidden');
  await expect.poll(() => existsSync(join(salver.home, 'run', 'host.json'))).toBe(true);
  await Promise.all([once(earlier, 'exit'), salver.json('stop')]);

  const app = await connect();
  await expect.poll(() => desktop.trayMenu()).toContain('Open Salver');
  expect(desktop.windows('Salver')).toEqual([]);

  await salver.json('demo');
  const orders = ['SO20261027001', 'SO20261027002', 'SO20261027004'];
  await Promise.all(orders.map((orderNo) => app.error('create_refund_ticket', { ...refund, orderNo })));
  await expect.poll(() => desktop.notifications).toContain('3 requests are waiting for you');
  expect(desktop.run('dunstctl', 'count', 'displayed')).toBe('1');

  desktop.run('dunstctl', 'action');
  await expect.poll(() => desktop.windows('Salver')).toHaveLength(1);
});

test('the app attaches to a headless host, and takes over when that dies', async ({ desktop, salver }) => {
  await salver.start();
  const app = desktop.spawn(built('salver-desktop'), '--hidden');
  await expect.poll(async () => (await salver.api<DesktopInfo>('GET', '/desktop')).attached).toBe(true);
  expect(salver.address.pid).not.toBe(app.pid);

  process.kill(salver.address.pid, 'SIGKILL');
  await expect(() => expect(salver.address.pid).toBe(app.pid)).toPass();
});
