import { api } from '../api/endpoints.ts';
import { live, type Live } from '../api/live.svelte.ts';
import type { CallDetail, Event } from '../api/types.ts';

/** A call that joined a request changes with that request, under another call's id. */
export function liveCall(id: () => string): Live<CallDetail> {
  const concerns = (event: Event) => event.type === 'approval' || (event.type === 'call' && event.id === id());
  return live(() => api.getCall(id()), concerns);
}
