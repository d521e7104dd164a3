import { mergeTests } from '@playwright/test';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as withAgents } from '../support/agents.ts';
import { Claude } from '../support/claude.ts';
import { passwordSetting } from '../support/daemon.ts';
import { test as withDav } from '../support/dav.ts';
import { doctor, saying } from '../support/doctor.ts';
import { account, expect, test as withMail } from '../support/mail.ts';
import { test as withTablet } from '../support/tablet.ts';

const test = mergeTests(withAgents, withDav, withMail, withTablet);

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

test('it signs in to every account, and names the one that fails', async ({
  salver,
  agents,
  dovecot,
  smtp,
  radicale,
  tablet,
}) => {
  const contacts = `[contacts]\nurl = "${radicale.url}"\nusername = "me"\n${passwordSetting(salver.scratch)}\n`;
  agents.configure(`${contacts}${tablet.settings()}\n${account(dovecot, smtp.setting)}`);
  const accounts = async () => {
    const checks = Object.values(await doctor(salver)).filter(({ id }) => /^(mail |contacts |tablet |model$)/.test(id));
    return [...new Set(checks.map(({ id, status }) => `${id.split(' ')[0]} ${status}`))];
  };
  expect(await accounts()).toEqual(['mail passed', 'contacts passed', 'tablet passed', 'model passed']);
  await Promise.all([smtp.daemon?.kill(), radicale.daemon?.kill()]);
  expect(await accounts()).toEqual(['mail passed', 'mail failed', 'contacts failed', 'tablet passed', 'model passed']);
});
