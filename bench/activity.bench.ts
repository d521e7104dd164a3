// The Activity screen in Chromium, over a journal of 100,000 calls.
import { expect, test } from '../tests/support/window.ts';
import { compare, timed } from './measure.ts';

const [CHAINS, CALLS_EACH] = [2000, 50];

test('activity', async ({ page, open, salver, relay }) => {
  await salver.json('demo');
  const app = relay();
  await app.shakeHands();
  for (let chain = 0; chain < CHAINS; chain++) {
    const _meta = { 'vscode.conversationId': `talk ${chain}` };
    const search = (customer: string) =>
      app.request('tools/call', { name: 'search_orders', arguments: { customer }, _meta });
    await Promise.all(Array.from({ length: CALLS_EACH }, (_, call) => search(call ? '张' : `needle${chain}x`)));
    app.received.length = 0;
  }
  await open('/settings');
  const [chains, search] = [page.getByTestId('chain'), page.getByLabel('Search arguments and results')];
  const show = (name: string) => page.getByRole('link', { name, exact: true }).click();

  await compare(
    {
      'open the screen': async () => {
        await show('Settings');
        return timed(() => show('Activity').then(() => page.getByTestId('call').last().waitFor()));
      },
      'find one old call': () =>
        timed(() => search.fill('needle7x').then(() => chains.nth(1).waitFor({ state: 'detached' }))),
    },
    { rounds: 11, unit: 'ms' },
  );
  await expect(chains).toHaveCount(1);
});
