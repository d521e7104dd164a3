import { api } from '../api/endpoints.ts';
import { live, type Live } from '../api/live.svelte.ts';
import type { Event, ExportedPage } from '../api/types.ts';
import type { PageSource } from './pictures.ts';

export type Side = 'exports' | 'library';

/** A page, exported or in the library. */
export interface Leaf {
  id: string;
  number: number;
  source: PageSource;
  /** Changes when its picture does. */
  version: string;
  badge?: string;
}

export const concernsTablet = (event: Event): boolean =>
  event.type === 'settings' || (event.type === 'data' && event.server === 'remarkable');

export const linkTo = (side: Side, id: string): string => `#/gallery/${side}/${encodeURIComponent(id)}`;

export function liveExports(id: () => string): Live<ExportedPage[]> {
  return live(() => api.listExportedPages(id()), concernsTablet);
}
