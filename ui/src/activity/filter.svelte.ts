import type { CallStatus, JournalFilter } from '../api/types.ts';

const TYPING_PAUSE_MS = 200;

/** What the owner is looking for. Create it while a component starts. */
export class Filter {
  typed = $state('');
  status = $state<CallStatus>();
  callerId = $state<string>();
  server = $state<string>();
  #search = $state('');

  query: JournalFilter = $derived({
    search: this.#search,
    status: this.status,
    callerId: this.callerId,
    server: this.server,
  });
  narrows = $derived(Object.values(this.query).some(Boolean));

  constructor() {
    $effect(() => {
      const words = this.typed.trim();
      const timer = setTimeout(() => (this.#search = words), TYPING_PAUSE_MS);
      return () => clearTimeout(timer);
    });
  }

  clear(): void {
    this.typed = this.#search = '';
    this.status = this.callerId = this.server = undefined;
  }
}
