// The two promises: what a release stored still opens whole, and what it offered is still there.
import { mergeTests } from '@playwright/test';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Approval, CallSummary, IssuedClient, Rehearsal, Run } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { freeze, HOMES, rowCounts, thaw } from '../support/frozen.ts';
import { expect, refund, test as withClients } from '../support/mcp.ts';
import { call, say } from '../support/model.ts';
import { repository } from '../support/programs.ts';
import { surface } from '../support/surface.ts';

const test = mergeTests(withAgents, withClients);
const SURFACE = join(repository, 'tests', 'fixtures', 'surface.txt');
/** With nothing that ages out, and no path of the machine that made it. */
const SETTINGS = `[approvals]\nhold_seconds = 0\nexpire_hours = 87600\n[journal]\nkeep_days = 0\n[secrets]\nstore = "file"\n[vault]\nroots = ["../vault"]\n`;

const MUGS = { orderNo: 'M1', reason: 'Chipped', reasonCode: 'damaged', items: [{ lineId: '1', quantity: 1 }] };
const COPIED = { vaultSubPath: 'Copied.md' };

const format = process.env.SALVER_FREEZE;
if (format)
  test('freezes a home of this build', async ({ salver, connect, agents, model }) => {
    const settings = SETTINGS + (format === '1' ? '' : '[exports]\nkeep_days = 0\n');
    salver.writeSettings(`${settings}[model]\nbase_url = "${model.url}"\napi_key = { env = "MODEL_KEY" }\n`);
    agents.vault.write({ 'CRM/Ann.md': '# Ann\n' });
    const rows = 'SO20261027001,张伟,PAID,399.00,2026-10-27\nSO20261027002,Ann Lee,PAID,12.50,2026-10-28';
    writeFileSync(join(salver.scratch, 'orders.csv'), `order,customer,status,amount,date\n${rows}\n`);
    await salver.json('orders', 'import', 'orders.csv');
    await salver.run(['secret', 'set', 'sample'], 'not-a-real-secret');
    const clients = [await salver.addClient('kept'), await salver.addClient('revoked')];
    writeFileSync(join(salver.scratch, 'clients.json'), JSON.stringify(clients));
    await salver.json('client', 'revoke', 'revoked');
    const app = await connect({ client: clients[0] });
    await salver.json('approvals', 'approve', (await app.error('create_refund_ticket', refund)).approvalId ?? '');
    await app.error('create_refund_ticket', { orderNo: 'SO20261027002', reason: 'Waiting' });
    await app.json('export_orders');
    const append = (vaultSubPath: string) => [call('Obsidian_appendToFile', { vaultSubPath, content: 'Called.' })];
    agents.write('clerk', ['Obsidian_appendToFile'], format === '1' ? '' : 'enabled: false\nwhen: {note_changed: CRM}');
    model.will(append('CRM/Ann.md'), [say('Noted.')]);
    await agents.run('clerk');
    if (format !== '1') {
      await salver.json('rule', 'add', 'deny', '--server', 'obsidian', '--under', 'Private');
      model.will(append('CRM/Bob.md'));
      await agents.run('clerk', '--rehearse');
    }
    if (Number(format) >= 3) {
      const lines = 'order,customer,email,status,order total,date,product,quantity,unit price';
      writeFileSync(
        join(salver.scratch, 'lines.csv'),
        `${lines}\n${MUGS.orderNo},Bo,bo@example.test,PAID,10.00,2026-10-28,Mug,3,4`,
      );
      await salver.json('orders', 'import', 'lines.csv');
      await salver.json('approvals', 'approve', (await app.error('create_refund_ticket', MUGS)).approvalId ?? '');
      await app.json('get_order', { orderNo: refund.orderNo });
      await app.json('Obsidian_appendToFile', { ...COPIED, content: 'The customer wants all of it back.' });
      await salver.json('agent', 'notepad', 'clerk', '--set', 'Stopped at Ann.');
    }
    await app.close();
    await salver.json('stop');
    salver.writeSettings(settings);
    freeze(salver, format);
  });

for (const name of existsSync(HOMES) ? readdirSync(HOMES) : []) {
  test(`a home of format ${name} opens whole, and goes on`, async ({ salver, connect, agents }) => {
    thaw(salver, name);
    const before = rowCounts(salver);
    await salver.start();
    expect(await salver.json('status')).toMatchObject({ problems: [] });
    for (const [table, count] of Object.entries(rowCounts(salver)))
      expect(count, table).toBeGreaterThanOrEqual(before[table] ?? 0);

    const [kept, revoked] = JSON.parse(readFileSync(join(salver.scratch, 'clients.json'), 'utf8')) as IssuedClient[];
    await expect(connect({ client: revoked, transport: 'http' })).rejects.toThrow();
    const app = await connect({ client: kept, transport: 'http' });
    expect(await app.json('get_order', { orderNo: refund.orderNo })).toMatchObject({
      customer: '张伟',
      status: 'REFUNDING',
    });
    expect(await salver.json('secret', 'list')).toMatchObject([{ id: 'sample' }]);
    expect(await salver.json('trace', refund.orderNo)).toMatchObject([{ decidedBy: 'tester (command line)' }]);

    const { id } = await salver.onePending();
    expect(await salver.json<Approval>('approvals', 'approve', id)).toMatchObject({ state: 'applied' });
    expect(await salver.json('orders', 'tickets')).toHaveLength(Number(name) >= 3 ? 3 : 2);
    const [exporting] = await salver.json<CallSummary[]>('log', '--search', 'export_orders');
    const [made] = await salver.api<{ path: string }[]>('GET', `/calls/${exporting?.id}/exports`);
    expect(readFileSync(made?.path ?? '', 'utf8')).toContain('Ann Lee');

    const [run, rehearsal] = (await agents.runs()) as [Run, Run?];
    expect(run).toMatchObject({ status: 'succeeded', summary: 'Noted.' });
    await salver.json('undo', run.chainId);
    expect(agents.vault.text('CRM/Ann.md')).toBe('# Ann\n');
    if (name === '1') return;
    expect((await salver.json<Rehearsal>('rehearsal', 'apply', rehearsal?.id ?? '')).effects).toHaveLength(1);
    expect(agents.vault.text('CRM/Bob.md')).toContain('Called.');
    const write = { vaultSubPath: 'Private/a.md', content: 'x' };
    expect(await (await connect()).error('Obsidian_appendToFile', write)).toMatchObject({ code: 'denied_by_policy' });
    if (name === '2') return;
    expect(await salver.json('agent', 'notepad', 'clerk')).toMatchObject({ text: 'Stopped at Ann.' });
    expect(await app.json('get_order', { orderNo: MUGS.orderNo })).toMatchObject({
      email: 'bo@example.test',
      items: [{ name: 'Mug', quantity: 3, refundedQuantity: 1 }],
      refundable: 6.67,
    });
    const reader = await connect({ transport: 'http' });
    await reader.json('Obsidian_readTextFile', COPIED);
    await reader.error('Obsidian_writeTextFile', { ...COPIED, content: '' });
    expect((await salver.onePending()).grounds.read[0]?.what).toContain('text from outside');
  });
}

test('the tools, arguments and commands only grow', async ({ salver }) => {
  const [released, now] = [readFileSync(SURFACE, 'utf8').split('\n').filter(Boolean), await surface(salver)];
  // An argument may stop being required.
  expect(released.filter((line) => !now.includes(line) && !line.endsWith(' required'))).toEqual([]);
  const added = now.filter((line) => !released.includes(line));
  const isOfAnOldTool = (line: string) => released.includes(line.split(' ').slice(0, 2).join(' '));
  expect(added.filter((line) => line.endsWith(' required') && isOfAnOldTool(line))).toEqual([]);

  if (process.env.SALVER_GENERATE) writeFileSync(SURFACE, `${[...released, ...added].sort().join('\n')}\n`);
  else expect(added, 'Add these with `SALVER_GENERATE=1 npm test -- compatibility`').toEqual([]);
});
