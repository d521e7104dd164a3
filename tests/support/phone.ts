// A Salver with sample orders and a bot, for the tests of deciding from the phone.
import { mergeTests } from '@playwright/test';
import type { Approval } from '../../ui/src/api/types.ts';
import { expect, refund, test as withClients, type Connection } from './mcp.ts';
import type { Salver } from './salver.ts';
import { test as withTelegram, type FakeTelegram, type Message } from './telegram.ts';

export const NO_HOLD = '[approvals]\nhold_seconds = 0\n';
export const BY_ANN = 'Ann Lee (Telegram @annlee, id 7000000001)';

export class Desk {
  readonly #salver: Salver;
  readonly #telegram: FakeTelegram;
  readonly #connect: () => Promise<Connection>;

  constructor(salver: Salver, telegram: FakeTelegram, connect: () => Promise<Connection>) {
    [this.#salver, this.#telegram, this.#connect] = [salver, telegram, connect];
  }

  /** `more` goes on from the `[telegram]` section. */
  configure(more = ''): void {
    this.#salver.writeSettings(NO_HOLD + this.#telegram.settings(this.#salver, more));
  }

  /** Starts with the sample orders, and Ann paired. */
  async open(more = ''): Promise<void> {
    this.configure(more);
    await this.#salver.json('demo');
    await this.#telegram.pair(this.#salver);
  }

  /** Makes a call that must wait for approval, and returns its request's id. */
  async ask(args: object = {}, tool = 'create_refund_ticket'): Promise<string> {
    const app = await this.#connect();
    const { code, message, approvalId } = await app.error(tool, {
      ...(tool === 'create_refund_ticket' && refund),
      ...args,
    });
    await app.close();
    expect(code, message).toBe('pending_approval');
    return approvalId ?? '';
  }

  request(id: string): Promise<Approval> {
    return this.#salver.api('GET', `/approvals/${id}`);
  }

  /** How many refund tickets this order has. */
  async tickets(orderNo = refund.orderNo): Promise<number> {
    const all = await this.#salver.json<{ orderNo: string }[]>('orders', 'tickets');
    return all.filter((ticket) => ticket.orderNo === orderNo).length;
  }
}

export const labels = ({ buttons }: Message): string[] => buttons.map(({ text }) => text);

/** Waits until a message has been edited to say this, and checks that it has lost its buttons. */
export async function endsAs(message: Message, words: string): Promise<void> {
  await expect.poll(() => message.text).toContain(words);
  expect(message.buttons).toEqual([]);
}

export const test = mergeTests(withTelegram, withClients).extend<{ desk: Desk }>({
  desk: ({ salver, telegram, connect }, use) => use(new Desk(salver, telegram, connect)),
});

export { expect };
