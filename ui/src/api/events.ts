// The host's one event stream, shared by everything on the page.
import { api } from './endpoints.ts';
import type { Event } from './types.ts';

type Listener = (event: Event) => void;

const RETRY_MS = 1000;
const listeners = new Set<Listener>();

/** Returns the function that stops listening. */
export function onEvent(listener: Listener): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Follows the stream, through any break in it, until `signal` aborts. */
export async function followEvents(signal: AbortSignal, onOnline: (online: boolean) => void): Promise<void> {
  while (!signal.aborted) {
    try {
      // Never resumed: a new stream starts with `reset`, which also retries whatever failed during the break.
      const stream = await api.followEvents({}, signal);
      onOnline(true);
      for await (const { event } of stream) {
        for (const listener of listeners) listener(event);
      }
    } catch {
      // A break is the same whether the stream ends or fails.
    }
    if (signal.aborted) return;
    onOnline(false);
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
