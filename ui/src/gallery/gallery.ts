import { api } from '../api/client.ts';
import { live, type Live } from '../api/live.svelte.ts';
import type { Event, ExportedPage } from '../api/types.ts';

export type Side = 'exports' | 'library';

/** A page, exported or in the library. */
export interface Leaf {
  id: string;
  number: number;
  /** Under which its `picture` and its `words` are served. */
  path: string;
  /** Changes when its picture does. */
  version: string;
  badge?: string;
}

export const concernsTablet = (event: Event): boolean =>
  event.type === 'settings' || (event.type === 'data' && event.server === 'remarkable');

export const linkTo = (side: Side, id: string): string => `#/gallery/${side}/${encodeURIComponent(id)}`;
export const bookPath = (id: string): string => `/gallery/books/${encodeURIComponent(id)}`;
export const documentPath = (id: string): string => `/gallery/documents/${encodeURIComponent(id)}`;

export function liveExports(id: () => string): Live<ExportedPage[]> {
  return live(() => api.get<ExportedPage[]>(bookPath(id())), concernsTablet);
}
