// Pictures need the page's token, so they are fetched, not linked to.
import { api } from '../api/endpoints.ts';
import type { PageWords, PictureSize } from '../api/types.ts';

/** Where a page's picture and words come from. */
export interface PageSource {
  /** The same for the same page. */
  key: string;
  picture: (size: PictureSize, signal?: AbortSignal) => Promise<Blob>;
  words: () => Promise<PageWords>;
}

export const exportedPage = (id: string): PageSource => ({
  key: id,
  picture: (size, signal) => api.getExportedPicture(id, size, signal),
  words: () => api.getExportedWords(id),
});

export const libraryPage = (id: string, number: number): PageSource => ({
  key: `${id} ${number}`,
  picture: (size, signal) => api.getPagePicture(id, number, size, signal),
  words: () => api.getPageWords(id, number),
});

/** A browser opens six connections to the host. The rest stay free for events, approvals and the page being viewed. */
const THUMBNAILS_AT_ONCE = 3;
const MOST_KEPT = 500;

const kept = new Map<string, Blob>();
const waiting: (() => void)[] = [];
let underWay = 0;

/** One that is scrolled past before its turn is never asked for. */
export async function fetchThumbnail(source: PageSource, version: string, signal: AbortSignal): Promise<Blob> {
  const key = `${source.key} ${version}`;
  const known = kept.get(key);
  if (known) return known;
  if (underWay < THUMBNAILS_AT_ONCE) underWay++;
  else await new Promise<void>((resume) => waiting.push(resume));
  try {
    signal.throwIfAborted();
    // Not aborted from here on: the host would finish drawing it anyway.
    const thumbnail = await source.picture({ thumbnail: true });
    kept.set(key, thumbnail);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value ?? key);
    return thumbnail;
  } finally {
    const next = waiting.shift();
    if (next) next();
    else underWay--;
  }
}
