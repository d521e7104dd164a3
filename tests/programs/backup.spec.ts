import { mergeTests } from '@playwright/test';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Approval, Rule } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { PYTHON } from '../support/daemon.ts';
import { account, expect, NO_HOLD, test as withMail } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import { Salver } from '../support/salver.ts';

const test = mergeTests(withAgents, withMail);

test('a backup is made while calls go on, and restoring it repeats no effect', async ({
  salver,
  connect,
  agents,
  model,
  dovecot,
  smtp,
}) => {
  agents.configure(`${NO_HOLD}# Mine\n${account(dovecot, smtp.setting)}`);
  agents.write('nightly', [], 'schedule: 0 0 3 1 1 ?');
  agents.write('on-demand');
  await salver.json('demo');
  await salver.run(['secret', 'set', 'key'], 'planted-secret-value');
  const [kept, revoked] = [await salver.addClient('kept'), await salver.addClient('revoked')];
  const app = await connect({ client: kept, transport: 'http' });
  const mail = { to: ['ann@shop.test'], subject: 'Offer', body: 'Once.' };
  const id = (await app.error('Email_sendMessage', mail)).approvalId ?? '';
  await salver.json('rule', 'add', 'allow', '--tool', 'create_refund_ticket', '--per-day', '3000');
  await salver.json('rule', 'add', 'deny', '--tool', 'Http_get');
  const { path } = await app.json<{ path: string }>('export_orders');
  const exported = readFileSync(path, 'utf8');
  const busy = Promise.all(Array.from({ length: 200 }, () => app.json('get_order', { orderNo: refund.orderNo })));
  await salver.json('backup', 'safe.zip');
  await busy;
  const list =
    'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1]); print([n for n in z.namelist() if b"planted-secret" in z.read(n)])';
  expect(execFileSync(PYTHON, ['-c', list, join(salver.scratch, 'safe.zip')], { encoding: 'utf8' }).trim()).toBe('[]');

  await salver.json('approvals', 'approve', id);
  await app.json('create_refund_ticket', refund);
  await salver.json('client', 'revoke', revoked.name);
  await salver.json('rule', 'add', 'ask', '--tool', 'export_orders');
  agents.write('later');
  const restored = await salver.json<{ replaced: string }>('restore', 'safe.zip');
  expect(restored).toMatchObject({ unknownRequests: 1, pausedRules: 1, warnings: [] });
  expect(existsSync(join(restored.replaced, 'agents', 'later.md'))).toBe(true);

  expect(await salver.json<Approval[]>('approvals', 'list', '--open')).toMatchObject([{ id, state: 'unknown' }]);
  expect((await salver.run(['approvals', 'approve', id])).code).toBe(1);
  const again = await connect({ client: kept, transport: 'http' });
  expect((await again.error('Email_sendMessage', mail)).code).toBe('outcome_unknown');
  expect((await again.error('create_refund_ticket', refund)).message).toContain('REFUNDING');
  expect(await salver.json('orders', 'tickets')).toMatchObject([{ orderNo: refund.orderNo, status: 'OPEN' }]);
  expect(smtp.accepted).toHaveLength(1);
  await expect(connect({ client: revoked, transport: 'http' })).rejects.toThrow();
  expect(await salver.json<Rule[]>('rule', 'list')).toMatchObject([
    { isOn: false, used: { amount: '399.00' } },
    { isOn: true },
    { isOn: true },
  ]);
  expect(await salver.json('agent', 'list')).toMatchObject([{ state: 'paused' }, { state: 'paused' }]);
  await salver.json('agent', 'on', 'nightly');
  expect((await agents.view('nightly'))?.state).toBe('on');
  expect(model.requests).toEqual([]);
  expect(readFileSync(path, 'utf8')).toBe(exported);
  expect(await salver.json('secret', 'list')).toMatchObject([{ id: 'key' }]);
});

test('a backup moves to a new home, and a file that is none changes nothing', async ({ salver }) => {
  await salver.json('demo');
  const file = join(salver.scratch, 'safe.zip');
  await salver.json('backup', file);
  const whole = readFileSync(file);
  const flipped = Buffer.from(whole).fill(0, 2000, 2100);
  const { pid } = salver.address;
  for (const bytes of [whole.subarray(0, whole.length / 2), flipped, Buffer.from('Not a zip')]) {
    writeFileSync(join(salver.scratch, 'bad.zip'), bytes);
    expect((await salver.run(['restore', 'bad.zip'])).stderr).toMatch(
      /bad\.zip cannot be restored.*Nothing was changed/,
    );
  }
  expect((await salver.run(['backup', 'no/such/folder.zip'])).stderr).toContain('could not be written');
  expect((await salver.run(['backup', 'bad.zip'])).stderr).toContain('exists, and is not a backup');
  await salver.json('backup', file);
  expect(await salver.json('status')).toMatchObject({ pid });

  const other = new Salver();
  try {
    await other.json('restore', file);
    expect((await other.run(['call', 'get_order', JSON.stringify({ orderNo: refund.orderNo })])).stdout).toContain(
      '张伟',
    );
  } finally {
    await other.dispose();
  }
});

test('a restore keeps a pause, and says when it changes the settings', async ({ salver }) => {
  await salver.json('backup', 'safe.zip');
  salver.writeSettings('paused = true\n[policy]\nexport_orders = "deny"\n');
  expect(await salver.json('restore', 'safe.zip')).toMatchObject({
    warnings: [expect.stringContaining('Your settings had changed')],
  });
  await salver.start();
  expect(await salver.json('status')).toMatchObject({ paused: true });
});

test('doctor finds a damaged database, and a restore mends it', async ({ salver }) => {
  await salver.json('demo');
  await salver.json('backup', 'safe.zip');
  await salver.json('stop');
  const damage = `import sqlite3, sys
db = sqlite3.connect(sys.argv[1])
page, size = db.execute("SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = 'orders'").fetchone()
db.close()
with open(sys.argv[1], 'r+b') as file: file.seek((page - 1) * size); file.write(b'x' * size)`;
  execFileSync(PYTHON, ['-c', damage, join(salver.home, 'data', 'salver.db')]);
  expect((await salver.run(['doctor'])).stdout).toMatch(/FAILED +database: .* is damaged\.\s+`salver restore FILE`/);
  await salver.json('restore', 'safe.zip');
  expect((await salver.run(['doctor'])).code).toBe(0);
});
