// Pictures need the page's token, so they are fetched, not linked to.
import { request } from '../api/client.ts';

/** A browser opens six connections to the host. The rest stay free for events, approvals and the page being viewed. */
const THUMBNAILS_AT_ONCE = 3;
const MOST_KEPT = 500;

const kept = new Map<string, Blob>();
const waiting: (() => void)[] = [];
let underWay = 0;

export async function fetchPicture(path: string, signal: AbortSignal): Promise<Blob> {
  return (await request(`${path}/picture`, { signal })).blob();
}

/** One that is scrolled past before its turn is never asked for. */
export async function fetchThumbnail(path: string, version: string, signal: AbortSignal): Promise<Blob> {
  const key = `${path} ${version}`;
  const known = kept.get(key);
  if (known) return known;
  if (underWay < THUMBNAILS_AT_ONCE) underWay++;
  else await new Promise<void>((resume) => waiting.push(resume));
  try {
    signal.throwIfAborted();
    // Not aborted from here on: the host would finish drawing it anyway.
    const thumbnail = await (await request(`${path}/picture?thumbnail=true`)).blob();
    kept.set(key, thumbnail);
    if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value ?? key);
    return thumbnail;
  } finally {
    const next = waiting.shift();
    if (next) next();
    else underWay--;
  }
}
