import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Claude } from '../support/claude.ts';
import { doctor, saying } from '../support/doctor.ts';
import { expect, test } from '../support/salver.ts';

test.skip(process.platform === 'win32', 'It relies on file modes, and on HOME to move other apps');

test('a new home passes, and each fault says what to do', async ({ salver }) => {
  const fresh = Object.values(await doctor(salver)).map(({ id, status }) => `${id} ${status}`);
  const ids = [
    'home',
    'settings',
    'host',
    'stdio',
    'order-admin',
    'obsidian',
    'git',
    'email',
    'email-store',
    'contacts',
    'remarkable',
    'system',
    'http',
    'scheduler',
    'claude-desktop',
    'secrets',
  ];
  expect(fresh).toEqual(ids.map((id) => `${id} passed`));

  const claude = new Claude(salver);
  await salver.json('connect', 'claude-desktop');
  expect((await doctor(salver))['claude-desktop']).toMatchObject(saying('warning', 'open it again'));
  await claude.toolNames();
  expect((await doctor(salver))['claude-desktop']).toMatchObject(saying('passed', 'Last seen', 'finding'));

  await salver.json('stop');
  claude.write('{}');
  chmodSync(salver.home, 0o755);
  salver.writeSettings('paused = true\ndisabled_servers = ["order-admin"]\n[policy]\nget_ordr = "deny"');
  expect(await doctor(salver)).toMatchObject({
    home: saying('warning', 'chmod 700'),
    paused: saying('warning', 'Resume'),
    'problem-1': saying('warning', 'Did you mean get_order', 'finding'),
    'order-admin': saying('warning', 'Switch it on'),
    'claude-desktop': saying('failed', 'salver connect claude-desktop'),
  });
  expect((await salver.run(['doctor'])).stdout).toMatch(/^FAILED +claude-desktop: .*\n +Quit Claude Desktop/m);
});

test('what needs no host is checked when none can start', async ({ salver }) => {
  mkdirSync(join(salver.home, 'data'));
  writeFileSync(join(salver.home, 'data', 'salver.db'), 'This is no database. '.repeat(20));
  salver.writeSettings('paused = maybe');
  expect(await doctor(salver)).toMatchObject({
    settings: saying('failed', 'line 2', 'finding'),
    host: saying('failed', 'database', 'finding'),
  });
});
