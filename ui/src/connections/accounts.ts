// The accounts of every kind of connection. A kind's own parts of the page are in `kinds/ID/`: a `Dialog.svelte`, and
// perhaps a `Row.svelte` that is shown under each of its rows. A kind that is no list of accounts has a
// `Section.svelte`, which takes the list's place.
import type { Component } from 'svelte';
import { ApiFailure } from '../api/client.ts';
import { api } from '../api/endpoints.ts';
import type { Account, AccountFinding, ConnectionKind, ConnectionTypes } from '../api/types.ts';

export type Kind = keyof ConnectionTypes;
export type FormOf<K extends Kind> = ConnectionTypes[K]['form'];
export type AccountOf<K extends Kind> = Account<FormOf<K>, ConnectionTypes[K]['details']>;

export interface DialogProps<K extends Kind> {
  /** The account that is being edited. */
  held?: AccountOf<K>;
  /** The ids of the kind's accounts. */
  taken?: string[];
  onsaved?: (findings: AccountFinding[]) => void;
  onclose: () => void;
}

export interface RowProps<K extends Kind> {
  account: AccountOf<K>;
}

const dialogs = import.meta.glob<Component<DialogProps<Kind>>>('./kinds/*/Dialog.svelte', {
  eager: true,
  import: 'default',
});
const rows = import.meta.glob<Component<RowProps<Kind>>>('./kinds/*/Row.svelte', { eager: true, import: 'default' });
const sections = import.meta.glob<Component<{ kind: ConnectionKind }>>('./kinds/*/Section.svelte', {
  eager: true,
  import: 'default',
});

export const sectionOf = (kind: Kind) => sections[`./kinds/${kind}/Section.svelte`];
export const dialogOf = (kind: Kind) => dialogs[`./kinds/${kind}/Dialog.svelte`];
export const rowOf = (kind: Kind) => rows[`./kinds/${kind}/Row.svelte`];

export function listAccounts<K extends Kind>(kind: K): Promise<AccountOf<K>[]> {
  return api.listAccounts(kind) as Promise<AccountOf<K>[]>;
}

/** Resolves when the sync has ended, and fails if it could not begin. A fault on the way shows in the account's copy. */
export async function syncNow(kind: Kind): Promise<void> {
  for await (const news of await api.syncAccounts(kind)) {
    if (news.type === 'failed') throw new ApiFailure(news.error);
    if (news.type === 'ended') return;
  }
  throw new Error('Salver stopped before the sync ended.');
}
