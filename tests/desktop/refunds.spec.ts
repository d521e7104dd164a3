import { expect, test } from '../support/desktop.ts';
import { shopExport } from '../support/orders.ts';

const CARD = '[data-testid=approval-card]';
const button = (label: string) => `//button[normalize-space(.) = "${label}"]`;

test("Amazon's and Stripe's exports are refunded with the right amounts", async ({ desktop, salver, connect }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 55');
  const window = await desktop.openApp();
  await window.click('a[href="#/orders"]');
  await window.expectText('main', 'No orders yet');

  await window.chooseFile(shopExport('amazon.txt'));
  await window.expectText('dialog', /4 new orders.*0001.*14\.00.*0002.*9\.50.*0003.*89\.00.*0004.*7\.25/s);
  desktop.screenshot('amazon-import');
  await window.click('[data-testid=confirm-import]');
  await window.expectText('dialog', /^$/);

  await window.chooseFile(shopExport('stripe.csv'));
  await window.expectText('dialog', /2 new orders.*ch_A1.*200\.00.*150\.00\s+refunded.*Partly refunded/s);
  desktop.screenshot('stripe-import');
  await window.click('[data-testid=confirm-import]');
  await window.expectText('dialog', /^$/);

  const app = await connect();
  const refunds = [
    ['111-0000000-0000001', 14, /Refund 14\.00 USD/],
    ['ch_A1', 50, /Refund 50\.00 USD.*Paid\s+200\.00.*Refunded before\s+150\.00.*Amount\s+50\.00/s],
  ] as const;
  for (const [orderNo, amount, card] of refunds) {
    const ticket = app.json('create_refund_ticket', { orderNo, reason: 'It arrived broken' });
    await desktop.chooseInTray(new RegExp(`^Refund ${amount}`));
    await window.expectText(CARD, card);
    desktop.screenshot(`refund-${amount}`);
    await window.click('[data-testid=approve]');
    expect(await ticket).toMatchObject({ orderNo, amount, status: 'OPEN' });
  }

  await window.click('a[href="#/orders"]');
  await window.click(button('ch_A1'));
  await window.expectText('dialog', /Refunded in the shop\s+150\.00.*Refund of\s+50\.00/s);
  desktop.screenshot('ticket');
  await window.click(button('Close as paid…'));
  await window.click(button('Close the ticket'));
  await window.click('//a[contains(., "Who changed this order")]');
  await window.expectText('main', /2 changes.*Close the refund of 50\.00 USD as paid.*tester \(window\).*Refund 50/s);
  desktop.screenshot('ticket-trace');
  await window.click('[data-testid=traced] a');
  await window.expectText('main', /Close refund ticket.*What it changed.*Ended by\s+tester \(window\)/s);
  desktop.screenshot('ticket-activity');
});

test('chosen items of an order are refunded', async ({ desktop, salver }) => {
  const window = await desktop.openApp();
  await window.click('a[href="#/orders"]');
  await window.click(button('Add sample data'));
  await window.expectText('main', 'SO20261027001');
  desktop.screenshot('orders');
  await window.click(button('SO20261027001'));
  await window.click('input[value=items]');
  await window.click('[aria-label="One more: Stoneware mug"]');
  await window.click('[aria-label="One more: Stoneware mug"]');
  await window.type('//input[@id = //label[. = "Reason for a refund"]/@for]', 'Two mugs arrived chipped');
  await window.click('//option[@value = "DAMAGED"]');
  desktop.screenshot('refund-items');
  await window.click(button('Review refund'));
  await window.expectText(CARD, /Refund 100\.00.*2 of 3\s+Stoneware mug.*Left afterwards\s+299\.00/s);
  desktop.screenshot('refund-items-card');
  await window.click('[data-testid=approve]');
  await window.expectText(CARD, 'Decided by tester');
  await expect
    .poll(() => salver.json('orders', 'tickets'))
    .toMatchObject([{ amount: '100.00', reasonCode: 'DAMAGED', lines: [{ name: 'Stoneware mug', quantity: 2 }] }]);

  await window.click('a[href="#/orders"]');
  await window.click('a[href="#/orders/figures"]');
  await window.expectText('[aria-label="Refunds by reason"]', /Damaged.*100\.00/s);
  desktop.screenshot('figures');
});
