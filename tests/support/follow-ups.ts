// Agents that ask for refunds, and the runs that follow the owner's decisions.
import type { Approval, FollowUpView, Run } from '../../ui/src/api/types.ts';
import { expect, type Agents } from './agents.ts';
import { call, say, type FakeModel } from './model.ts';
import type { Salver } from './salver.ts';

export const REFUND = 'create_refund_ticket';
/** Three sample orders that can be refunded. */
export const ORDERS = ['SO20261027001', 'SO20261027002', 'SO20261027004'] as const;
export const QUICK = '[agents]\ndebounce_seconds = 0\n';

export const refundCall = (orderNo: string = ORDERS[0], amount = '50') =>
  call(REFUND, { orderNo, reason: 'A mug is chipped', amount });

/** Runs the agent `desk`, which asks for a refund of each order. Gives the run, and all the cards that then wait. */
export async function ask(salver: Salver, agents: Agents, model: FakeModel, ...orders: string[]) {
  model.will(
    (orders.length ? orders : [ORDERS[0]]).map((orderNo) => refundCall(orderNo)),
    [say('Asked for the refund. The reply is to follow.')],
  );
  const run = await agents.run('desk');
  const cards = await salver.api<Approval[]>('GET', '/approvals');
  expect(cards.length).toBeGreaterThan(0);
  return { run, cards, id: cards.at(-1)?.id ?? '' };
}

/** Waits until exactly this many runs have ended and none is open, and gives the last. */
export async function ended(salver: Salver, count: number): Promise<Run> {
  const runs = async () => (await salver.api<{ items: Run[] }>('GET', '/runs')).items;
  await expect
    .poll(async () => (await runs()).map(({ endedAt }) => endedAt !== null), { timeout: 30_000 })
    .toEqual(Array<boolean>(count).fill(true));
  return (await runs())[0] as Run;
}

export const followUpOf = (salver: Salver, id = 'desk') => salver.api<FollowUpView>('GET', `/agents/${id}/follow-up`);

/** The first message of the latest run. */
export function briefing(model: FakeModel): string {
  return model.told(model.requests.findLastIndex(({ messages }) => messages.length === 1));
}

/** The lines of JSON that a first message has inside a tag. */
export function within<Line = Record<string, unknown>>(tag: string, message: string): Line[] {
  const lines = new RegExp(`<${tag}>\\n(.*?)\\n</${tag}>`, 's').exec(message)?.[1]?.split('\n') ?? [];
  return lines.filter(Boolean).map((line) => JSON.parse(line) as Line);
}

export const outcomes = (model: FakeModel) => within('outcomes', briefing(model));

/** Collects the titles of the notifications from now on. */
export async function hearNotifications(salver: Salver): Promise<string[]> {
  const { url, ownerToken } = salver.address;
  const { body } = await fetch(`${url}/api/events`, { headers: { authorization: `Bearer ${ownerToken}` } });
  const titles: string[] = [];
  const write = (text: string) => {
    for (const [, title = ''] of text.matchAll(/"type":"notification","title":"(.*?)"/g)) titles.push(title);
  };
  const events = body?.pipeThrough(new TextDecoderStream());
  events?.pipeTo(new WritableStream({ write })).catch(() => undefined);
  return titles;
}
