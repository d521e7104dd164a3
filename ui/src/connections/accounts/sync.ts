import { request } from '../../api/client.ts';

/** Resolves when the sync has ended. How it went shows in the account's copy. */
export async function syncNow(source: 'mail' | 'contacts'): Promise<void> {
  await (await request(`/sync/${source}`, { method: 'POST' })).text();
}
