import { request } from '../../api/client.ts';

export type Source = 'mail' | 'contacts' | 'remarkable';

/** Resolves when the sync has ended. How it went shows in the account's copy. */
export async function syncNow(source: Source): Promise<void> {
  await (await request(`/sync/${source}`, { method: 'POST' })).text();
}
