// A shop's API on loopback: FastAPI, from tests/python/shop.py.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon, freePort } from './daemon.ts';
import { test as base, expect } from './mcp.ts';
import { repository } from './programs.ts';
import { installPython, python, sources } from './python.ts';
import type { Salver } from './salver.ts';

export const SHOP_KEY = 'planted-shop-key';

interface State {
  refunds: { number: string; key: string | null; reason: string; cents?: number | null }[];
  requests: string[];
  /** Seconds from making a refund to answering. */
  delay: number;
  /** What every route answers in place of its work. */
  status: number | null;
  /** Whether a refunded order keeps its state. */
  lags: boolean;
}

export class Shop extends Daemon {
  readonly url: string;
  readonly #salver: Salver;

  constructor(salver: Salver, port: number) {
    super(port, python, [join(sources, 'shop.py'), `${port}`]);
    [this.#salver, this.url] = [salver, `http://127.0.0.1:${port}`];
  }

  async steer(change: Partial<State> & { orders?: Record<string, object> } = {}): Promise<State> {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(change) };
    return (await (await fetch(`${this.url}/test`, init)).json()) as State;
  }

  /** Writes the manual's example, pointed here, and returns its path. */
  description(edit = (text: string) => text): string {
    const example = readFileSync(join(repository, 'docs', 'examples', 'order-backend.toml'), 'utf8');
    const file = join(this.#salver.scratch, 'shop.toml');
    writeFileSync(file, edit(example.replace('https://shop.example.com', this.url)));
    return file;
  }

  async storeKey(key = SHOP_KEY): Promise<void> {
    expect((await this.#salver.run(['secret', 'set', 'shop'], key)).code).toBe(0);
  }
}

export const test = base.extend<{ shop: Shop }>({
  shop: async ({ salver }, use) => {
    installPython();
    const shop = new Shop(salver, await freePort());
    await shop.start();
    await use(shop);
    await shop.kill();
  },
});

export { expect };
