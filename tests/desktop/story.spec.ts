import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Claude, USED_CONFIG } from '../support/claude.ts';
import { expect, test } from '../support/desktop.ts';
import { connectTo } from '../support/mcp.ts';

const SHOP_EXPORT = `\ufeffOrders, October\r
\r
Order No;Customer;Status;Amount;Date\r
SO20261027001;张伟;Paid;399,00 €;27.10.2026\r
SO20261027002;Jürgen Müller;Shipped;1.299,00 €;25.10.2026\r
`;

test('an export is imported, Claude is connected, and its refund is approved', async ({ desktop, salver }) => {
  const claude = new Claude(salver).write(USED_CONFIG);
  const [shopExport, activity] = [join(salver.scratch, 'shop.csv'), join(salver.scratch, 'calls.csv')];
  writeFileSync(shopExport, SHOP_EXPORT);
  salver.writeSettings('[approvals]\nhold_seconds = 55');

  const window = await desktop.openApp();
  await window.expectText('h1', 'Get started');
  expect(desktop.trayMenu()).toEqual(['Nothing is waiting for you', 'Pause', 'Open Salver', 'Quit']);
  desktop.screenshot('welcome');

  await window.chooseFile(shopExport);
  await window.expectText('dialog', /2 new orders.*Jürgen Müller.*1,299\.00/s);
  desktop.screenshot('import');
  await window.click('[data-testid=confirm-import]');
  await window.expectText('main', 'Salver holds 2 orders');

  await window.click('[data-testid=connect-app]');
  await window.click('[data-testid=confirm-connect]');
  await window.expectText('[data-testid=app]', 'Now restart Claude Desktop');
  expect(claude.text).toContain('"their-key"');

  const app = await connectTo(claude.entry);
  expect((await app.call('get_order', { orderNo: 'SO20261027001' })).text).toContain('"amount":399.00');
  await window.expectText('[data-testid=step]:last-child', 'Get an order');
  const refund = app.json('create_refund_ticket', { orderNo: 'SO20261027001', reason: 'The kettle is <b>cracked</b>' });

  await expect.poll(() => desktop.notifications).toMatch(/Approval needed.*Refund 399\.00 EUR · 张伟/s);
  expect(desktop.trayMenu()[0]).toBe('1 request is waiting for you');
  desktop.screenshot('notification');
  desktop.run('dunstctl', 'close-all');
  await desktop.chooseInTray(/^Refund 399\.00 EUR/);
  await window.expectText('[data-testid=approval-card]', /张伟.*399\.00.*PAID.*REFUNDING.*<b>cracked<\/b>/s);
  desktop.screenshot('inbox');
  await window.click('[data-testid=approve]');
  expect(await refund).toMatchObject({ orderNo: 'SO20261027001', status: 'OPEN', orderStatus: 'REFUNDING' });
  await app.close();
  await expect.poll(() => desktop.trayMenu()[0]).toBe('Nothing is waiting for you');

  await window.click('a[href="#/activity"]');
  await window.expectText('[aria-label=Calls]', /Get an order.*Refund an order/s);
  desktop.screenshot('activity');
  await window.click('//button[contains(., "Export CSV")]');
  await desktop.answerFileDialog('Save', activity);
  await expect(() => expect(readFileSync(activity, 'utf8')).toContain('create_refund_ticket')).toPass();
});
