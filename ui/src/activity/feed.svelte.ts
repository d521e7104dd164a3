// The list of chains: live, but in a fixed order for as long as someone is reading it.
import { untrack } from 'svelte';
import { api } from '../api/endpoints.ts';
import { live, type Live } from '../api/live.svelte.ts';
import type { ChainListing, ChainSummary, JournalFilter, RunOutline } from '../api/types.ts';
import { router } from '../shell/router.svelte.ts';
import type { Filter } from './filter.svelte.ts';

/** `run` is there if the chain is an agent's run. */
type Chain = ChainSummary & { run?: RunOutline };
type FirstPage = { items: Chain[]; next: number | null; query: JournalFilter };

function withRuns({ items, runs, next }: ChainListing) {
  return { items: items.map((chain): Chain => ({ ...chain, run: runs[chain.id] })), next };
}

/** Create it while a component starts. */
export class Feed {
  latest: Live<FirstPage>;
  chains = $state.raw<Chain[]>([]);
  /** The `before` of the next older page. */
  next = $state<number | null>(null);
  /** While set, rows change in place, and none is added or moved. */
  held = $state(false);
  #query = $state.raw<JournalFilter>();

  /** Changes when the list shows another filter's chains. */
  filterKey = $derived(JSON.stringify(this.#query));

  constructor(filter: Filter) {
    this.latest = live(async () => {
      const { query } = filter;
      return { ...withRuns(await api.listChains(query)), query };
    }, ['call', 'approval', 'chain']);
    $effect.pre(() => {
      const [page, held] = [this.latest.value, this.held];
      if (page) untrack(() => this.#receive(page, held));
    });
  }

  /** Whether the order is being held back from newer activity. */
  get behind(): boolean {
    return this.latest.value?.items.some(({ id }, index) => this.chains[index]?.id !== id) ?? false;
  }

  hold(held: boolean): void {
    this.held = held;
  }

  catchUp(): void {
    if (this.latest.value) this.#receive(this.latest.value, false);
  }

  async loadOlder(): Promise<void> {
    const [query, before] = [this.#query, this.next];
    if (before === null) return;
    const page = withRuns(await api.listChains({ ...query, before }));
    if (query !== this.#query || before !== this.next) return;
    const unseen = page.items.filter(({ id }) => this.chains.every((chain) => chain.id !== id));
    [this.chains, this.next] = [[...this.chains, ...unseen], page.next];
  }

  #receive({ items, next, query }: FirstPage, held: boolean): void {
    if (held && query === this.#query && this.chains.length) {
      this.chains = this.chains.map((chain) => items.find(({ id }) => id === chain.id) ?? chain);
      return;
    }
    const refiltered = this.#query && query !== this.#query;
    if (refiltered && items.every(({ id }) => id !== router.item)) router.replace('/activity');
    [this.chains, this.next, this.#query] = [items, next, query];
  }
}
