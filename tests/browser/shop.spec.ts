import { mergeTests, type Page } from '@playwright/test';
import { saveShop } from '../support/rest-shop.ts';
import type { Salver } from '../support/salver.ts';
import { CLIENT_ID, CLIENT_SECRET, type Shopify, test as withShopify } from '../support/shopify.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';
import { CONSUMER_KEY, CONSUMER_SECRET, FOLDER, test as withWoo } from '../support/woocommerce.ts';

const test = mergeTests(withWindow, withShopify, withWoo);

const ORDER = {
  name: '#1001',
  email: 'ann@example.com',
  shipping: 495,
  tracking: '1Z999AA1',
  lines: [
    { name: 'Electric kettle', sku: 'KET-17', quantity: 1, price: 4900, tax: 490 },
    { name: 'Stoneware mug', sku: 'MUG-04', quantity: 3, price: 1200, discount: 600, tax: 300 },
  ],
};

async function connectShop(salver: Salver, { url }: Shopify) {
  salver.writeSettings(`[shop]\nkind = "shopify"\nurl = "${url}"\nid = "${CLIENT_ID}"\nkey = { secret = "shop-key" }`);
  expect((await salver.run(['secret', 'set', 'shop-key'], CLIENT_SECRET)).code).toBe(0);
}

async function askForOneMug(page: Page) {
  await page.getByRole('button', { name: '#1001' }).click();
  await page.getByLabel('Some items').check();
  await page.getByLabel('How many: Stoneware mug').fill('1');
  await page.getByLabel('Reason for a refund').fill('One mug arrived chipped');
  await page.getByRole('button', { name: 'Review refund' }).click();
}

test('each shop has its own fields and steps, and what was typed for one is not kept for another', async ({
  page,
  open,
}) => {
  await page.setViewportSize({ width: 900, height: 600 });
  await open('/connections');
  await page.getByRole('button', { name: 'Add shop' }).click();
  const dialog = page.getByRole('dialog');
  const fields = {
    Shopify: ['Store address', 'Client ID', 'Client secret'],
    Stripe: ['Restricted key'],
    WooCommerce: ['Site address', 'Consumer key', 'Consumer secret'],
  };
  for (const [shop, labels] of Object.entries(fields)) {
    await dialog.getByRole('combobox').selectOption({ label: shop });
    await expect(dialog.getByRole('region', { name: `Steps in ${shop}` }).getByRole('listitem')).not.toHaveCount(0);
    await expect(dialog.locator('input')).toHaveCount(labels.length);
    await expectAccessible(page, `shop-${shop}`);
    for (const label of labels) {
      await expect(dialog.getByLabel(label)).toHaveValue('');
      await dialog.getByLabel(label).fill(`typed for ${shop}`);
    }
  }
});

test('a shop is connected from Orders, and its card says that approving pays', async ({ page, open, shopify }) => {
  const { refunds } = shopify.add(ORDER);
  shopify.refunding.outcome = { status: 'PENDING' };
  await open('/orders');
  const [dialog, card] = [page.getByRole('dialog'), page.getByTestId('approval-card')];
  await page.getByRole('button', { name: 'Connect a shop…' }).last().click();
  await dialog.getByLabel('Store address').fill(shopify.url);
  await dialog.getByLabel('Client ID').fill(CLIENT_ID);
  await dialog.getByLabel('Client secret').fill('mistyped');
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog.getByRole('alert')).toContainText(/secret/i);
  await dialog.getByLabel('Client secret').fill(CLIENT_SECRET);
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog.getByRole('status')).toContainText('Kettle Shop');
  await expectAccessible(page, 'shop-tested');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('link', { name: 'Live from Shopify' })).toBeVisible();

  await askForOneMug(page);
  await expect(card).toContainText(/1 of 3\s*Stoneware mug/);
  await expectAccessible(page, 'shop-card');
  // The warning stays in view, however far the card has been scrolled.
  await page.setViewportSize({ width: 900, height: 600 });
  await card.getByText('Raw arguments').scrollIntoViewIfNeeded();
  await expect(card.getByRole('alert')).toHaveText(/Approving moves money\.\s+11\.00\sUSD\s+is paid out/);
  await expect(card.getByRole('alert')).toBeInViewport({ ratio: 1 });
  await expectAccessible(page, 'shop-card-small');
  expect(refunds).toEqual([]);
  await page.getByRole('button', { name: 'Approve and pay' }).click();
  await expect(card).toContainText('Decided by tester');
  await expect.poll(() => refunds.flatMap(({ transactions }) => transactions)).toMatchObject([{ amount: 1100 }]);

  await page.setViewportSize({ width: 1200, height: 760 });
  await expect(card.getByRole('status').filter({ hasText: 'moves money' })).toContainText('Noted beforehand');
  await card.getByRole('link', { name: 'Open the order' }).click();
  await expect(dialog.getByRole('region', { name: 'Sums' })).toContainText(
    /Shipping\s*4\.95.*Tax\s*7\.90.*Discount\s*6\.00.*Paid\s*91\.85.*Refunded\s*11\.00.*Left to refund\s*80\.85/s,
  );
  await expect(dialog).toContainText('Shopify has yet to pay it');
  await expectAccessible(page, 'shop-order');
  for (const transaction of refunds.flatMap(({ transactions }) => transactions)) transaction.status = 'SUCCESS';
  await expect(dialog).toContainText(/Closed as paid\s+just now\s+by Shopify/, { timeout: 60_000 });

  await open('/connections');
  await page.getByRole('button', { name: 'Edit Shopify' }).click();
  await expect(dialog.getByLabel('Store address')).toHaveValue(shopify.url);
  await expect(dialog.getByLabel('Client secret')).toHaveValue('');
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog.getByRole('status')).toContainText('Kettle Shop');
});

test('a batch and a rule say too that approving pays', async ({ page, open, salver, connect, shopify }) => {
  await connectShop(salver, shopify);
  await salver.start();
  await salver.api('PATCH', '/settings', { holdSeconds: 0 });
  const app = await connect();
  for (const orderNo of ['#1001', '#1002']) {
    shopify.add({ ...ORDER, name: orderNo });
    await app.error('create_refund_ticket', { orderNo, reason: 'It never came' });
  }
  await open('/inbox');
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Always allow…' }).click();
  await expect(dialog.getByText('So does each later request that this rule allows')).toBeVisible();
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Approve all' }).click();
  await expect(dialog.getByRole('alert')).toContainText('Approving moves money. It pays out 2 requests.');
  await expect(page.getByTestId('total')).toContainText('183.70');
  await expect(dialog.getByRole('button', { name: 'Approve 2 and pay' })).toBeVisible();
  await expectAccessible(page, 'shop-batch');
});

for (const [wasTaken, finding, answer, other, outcome] of [
  [true, 'Shopify has this refund of 11.00 USD', 'It happened', 'It did not happen', 'Done'],
  [false, 'Shopify has no such refund', 'It did not happen', 'It happened', 'It failed'],
] as const) {
  test(`a lost answer is looked for in the shop, which offers "${answer}"`, async ({ page, open, salver, shopify }) => {
    const { refunds } = shopify.add(ORDER);
    await connectShop(salver, shopify);
    let isDown = false;
    const goDown = (operation?: string) => {
      isDown ||= operation === 'Refund';
      return isDown ? ('cut' as const) : undefined;
    };
    shopify.before = wasTaken ? () => (isDown ? 'cut' : undefined) : goDown;
    shopify.after = goDown;
    await page.setViewportSize({ width: 900, height: 600 });
    await open('/orders');
    await askForOneMug(page);
    await page.getByTestId('approve').click();
    const [evidence, button] = [page.getByTestId('evidence'), (name: string) => page.getByRole('button', { name })];
    await expect(evidence).toContainText('Salver could not look', { timeout: 60_000 });
    for (const name of [answer, other]) await expect(button(name)).not.toContainClass('primary');
    await expectAccessible(page, 'unknown-unseen');

    isDown = false;
    await button('Look again').click();
    await expect(evidence).toContainText(finding);
    await expect(button(answer)).toContainClass('primary');
    await expect(button(other)).not.toContainClass('primary');
    await expectAccessible(page, `unknown-${wasTaken}`);
    await button(answer).click();
    await expect(page.getByTestId('approval-card')).toContainText(outcome);
    expect(refunds).toHaveLength(+wasTaken);
    expect(await salver.json('orders', 'tickets')).toHaveLength(+wasTaken);
  });
}

test('a refund in the shop that may be the lost one is told of, and no answer is offered', async ({
  page,
  open,
  salver,
  woo,
}) => {
  woo.sell(727, 80);
  await saveShop(salver, { kind: 'woocommerce', url: woo.url + FOLDER, id: CONSUMER_KEY, key: CONSUMER_SECRET });
  [woo.mishap, woo.outcome] = ['outage', { meta_data: [] }];
  await open('/orders/all/727');
  await page.getByLabel('Reason for a refund').fill('It never came');
  await page.getByRole('button', { name: 'Review refund' }).click();
  await page.getByTestId('approve').click();
  const [evidence, button] = [page.getByTestId('evidence'), (name: string) => page.getByRole('button', { name })];
  await expect(evidence).toContainText('Salver could not look', { timeout: 60_000 });

  woo.isDown = false;
  await button('Look again').click();
  await expect(evidence).toContainText(/has looked, and cannot be sure:\s+WooCommerce has a newer refund on order 727/);
  for (const name of ['It happened', 'It did not happen']) await expect(button(name)).not.toContainClass('primary');
  await expectAccessible(page, 'unknown-doubt');

  await button('It happened').click();
  await expect.poll(() => salver.json('orders', 'tickets')).toMatchObject([{ status: 'CLOSED' }]);
  expect(await salver.json('call', 'get_order', '{"orderNo": "727"}')).toMatchObject({ refunded: 80 });
});

test("a shop's orders take the place of those that are here, until it is removed", async ({
  page,
  open,
  salver,
  woo,
}) => {
  await salver.json('demo');
  woo.sell(727, 80);
  await saveShop(salver, { kind: 'woocommerce', url: woo.url + FOLDER, id: CONSUMER_KEY, key: CONSUMER_SECRET });
  await open('/orders');
  const numbers = page.getByRole('group', { name: 'Orders' }).getByRole('button');
  await expect(numbers).toHaveText(['727']);
  await page.getByRole('link', { name: 'Live from WooCommerce' }).click();
  await page.getByRole('button', { name: 'Remove WooCommerce' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await expect(page.getByRole('button', { name: 'Add shop' })).toBeVisible();
  await page.getByRole('link', { name: 'Orders', exact: true }).click();
  await expect(numbers).toHaveCount(5);
});
