// The Activity screen in Chromium, over a journal of 100,000 calls.
import { expect, test } from '../tests/support/window.ts';
import { fillJournal } from './journal.ts';
import { compare, scaled, timed } from './measure.ts';
import { RARE } from './vault.ts';

test('the Activity screen', { tag: '@long' }, async ({ page, open, salver }) => {
  await fillJournal(salver, scaled(100_000));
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
        timed(() => search.fill(RARE).then(() => chains.nth(1).waitFor({ state: 'detached' }))),
    },
    { rounds: 11, unit: 'ms' },
  );
  await expect(chains).toHaveCount(1);
});
