// Saving a file, which the app's window and a browser do differently.
import { api } from './endpoints.ts';

const DOWNLOAD_START_MS = 60_000;

/** Through a dialog in the app's window, as a download in a browser. False when cancelled. */
export async function saveFile(download: Promise<Blob>, suggestedName: string): Promise<boolean> {
  const content = await download;
  if ('isTauri' in window) return api.saveFile({ suggestedName }, content);

  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: suggestedName }).click();
  // A browser that first asks where to save reads the address only afterwards.
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
  return true;
}
