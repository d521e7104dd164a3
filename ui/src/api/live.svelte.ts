// Data that keeps itself up to date.
import { ApiFailure, messageOf } from './client.ts';
import { onEvent } from './events.ts';
import type { Event } from './types.ts';

/** The types of event after which the data may differ, or a test for them. */
export type Triggers = Event['type'][] | ((event: Event) => boolean);

/** The least time between fetches that events cause, so that a burst costs few. */
const REST_MS = 150;

export class Live<T> {
  /** The latest answer. It stays while a newer one is fetched, and when that fails. */
  value = $state.raw<T>();
  error = $state<string>();
  /** The error is only that the host is away. The shell says so, and the value is still worth showing. */
  unreachable = $state(false);

  #fetch: () => Promise<T>;
  #asked = 0;
  #fetching = false;
  #outdated = false;
  #stopped = false;

  constructor(fetch: () => Promise<T>, triggers: Triggers) {
    this.#fetch = fetch;
    const matches = Array.isArray(triggers) ? (event: Event) => triggers.includes(event.type) : triggers;
    $effect(() => void this.refresh());
    $effect(() => {
      const stop = onEvent((event) => {
        if (event.type === 'reset' || matches(event)) void this.#catchUp();
      });
      return () => {
        this.#stopped = true;
        stop();
      };
    });
  }

  /** Fetches now. Any answer that is still on its way is ignored. */
  refresh = async (): Promise<void> => {
    const turn = ++this.#asked;
    try {
      const value = await this.#fetch();
      if (turn === this.#asked) [this.value, this.error] = [value, undefined];
    } catch (failure) {
      if (turn !== this.#asked) return;
      this.error = messageOf(failure);
      this.unreachable = failure instanceof ApiFailure && failure.error.code === 'unavailable';
    }
  };

  /** Takes a value that is newer than any answer on its way. */
  set(value: T): void {
    this.#asked++;
    [this.value, this.error] = [value, undefined];
  }

  async #catchUp(): Promise<void> {
    this.#outdated = true;
    if (this.#fetching) return;
    this.#fetching = true;
    while (this.#outdated && !this.#stopped) {
      this.#outdated = false;
      await this.refresh();
      await new Promise((resolve) => setTimeout(resolve, REST_MS));
    }
    this.#fetching = false;
  }
}

/**
 * Call while a component starts. It fetches again after a matching event, and when state that `fetch` reads before
 * its first `await` changes.
 */
export function live<T>(fetch: () => Promise<T>, triggers: Triggers = []): Live<T> {
  return new Live(fetch, triggers);
}
