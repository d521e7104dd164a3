// What only a desktop can do. The host passes each request on to the desktop app.
import { api } from './client.ts';
import type { DesktopInfo } from './types.ts';

const DOWNLOAD_START_MS = 60_000;

export function desktopInfo(): Promise<DesktopInfo> {
  return api.get('/desktop');
}

export async function setStartAtLogin(on: boolean): Promise<void> {
  await api.put('/desktop/start-at-login', { on });
}

/** Saves what `apiPath` serves: through a dialog in the app's window, as a download in a browser. False when cancelled. */
export async function saveFile(apiPath: string, suggestedName: string): Promise<boolean> {
  const content = await api.blob(apiPath);
  if ('isTauri' in window) return api.upload('/desktop/save-file', content, { suggestedName });

  const href = URL.createObjectURL(content);
  Object.assign(document.createElement('a'), { href, download: suggestedName }).click();
  // A browser that first asks where to save reads the address only afterwards.
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
  return true;
}

/** Null when cancelled. Offer it only when `desktopInfo` says that the app is attached. */
export function pickFolder(): Promise<string | null> {
  return api.post('/desktop/pick-folder');
}
