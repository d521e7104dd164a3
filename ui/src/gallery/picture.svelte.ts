import { untrack } from 'svelte';
import type { PageSource } from './pictures.ts';
import { messageOf } from '../api/client.ts';

/** An address for an `<img>`. Call while a component starts. It is fetched again when state that `fetch` reads changes. */
export function picture(fetch: (signal: AbortSignal) => Promise<Blob>): { url?: string; error?: string } {
  const state = $state<{ url?: string; error?: string }>({});
  $effect(() => {
    const leaving = new AbortController();
    let url = '';
    fetch(leaving.signal).then(
      (blob) => leaving.signal.aborted || (state.url = url = URL.createObjectURL(blob)),
      (failure: unknown) => leaving.signal.aborted || (state.error = messageOf(failure)),
    );
    return () => {
      leaving.abort();
      URL.revokeObjectURL(url);
      [state.url, state.error] = [undefined, undefined];
    };
  });
  return state;
}

/** Lists make their sources anew on every change. What reads this is run again only for another page. */
export function steady(source: () => PageSource): () => PageSource {
  const key = $derived(source().key);
  return () => (void key, untrack(source));
}
