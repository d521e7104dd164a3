// What the Activity screen asks of the host, over a long journal and a short one.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ChainListing } from '../ui/src/api/types.ts';
import { expect, Salver, test as base } from '../tests/support/salver.ts';
import { fillJournal } from './journal.ts';
import { compare, figure, scaled, timedAnswer } from './measure.ts';
import { addRow } from './rows.ts';
import { RARE } from './vault.ts';

const [FEW, MANY] = [10_000, scaled(1_000_000)];
const TARGET_RATIO = 3;
const PAGE = 50;
const REQUESTS = [
  { work: 'First page of Activity', search: '', chains: PAGE },
  { work: 'Search in Activity, one old call', search: RARE, chains: 1 },
  { work: 'Search in Activity, one call in ten', search: 'shipped', chains: PAGE },
];

const test = base.extend<{ small: Salver }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  small: async ({}, use) => {
    const small = new Salver();
    await use(small);
    await small.dispose();
  },
});

test('activity', async ({ salver, small }) => {
  await fillJournal(small, FEW);
  await fillJournal(salver, MANY);
  for (const { work, search, chains } of REQUESTS) {
    const ask = ({ address }: Salver) => {
      const url = `${address.url}/api/chains?limit=${PAGE}${search && `&search=${search}`}`;
      const headers = { authorization: `Bearer ${address.ownerToken}` };
      return async () => {
        await sleep(20);
        return timedAnswer(
          async () => ({ text: await (await fetch(url, { headers })).text() }),
          (answer) => expect((answer as ChainListing).items).toHaveLength(chains),
        );
      };
    };
    const { few, many } = await compare({ few: ask(small), many: ask(salver) }, { rounds: 21, unit: 'ms' });
    addRow({
      topic: 'activity',
      work: `${work}, at ${figure(MANY)} calls`,
      beside: `itself at ${figure(FEW)}`,
      theirs: `${figure(few)} ms`,
      ours: `${figure(many)} ms`,
      ratio: `${figure(many / few)}× as long`,
      target: `within ${TARGET_RATIO}×`,
      isMet: many / few <= TARGET_RATIO,
    });
  }
  // Had the host forgotten old calls, the journal would not be as long as the table says.
  expect(await salver.api('GET', '/calls?before=2')).toHaveLength(1);
});
