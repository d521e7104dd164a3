import { api } from '../api/client.ts';
import type { Client, Grant } from '../api/types.ts';
import type { Host } from '../shell/host.ts';

export function clientPath(client: Client): string {
  return `/clients/${encodeURIComponent(client.name)}`;
}

/** Every server that is set up now counts as considered, and is not offered again. */
export function grantServers(client: Client, servers: string[], triggers = client.triggers): Promise<Client> {
  const grant: Grant = { servers, triggers };
  return api.put(`${clientPath(client)}/grant`, grant);
}

export function serverTitles(host: Host, ids: string[]): string[] {
  return ids.map((id) => host.servers.value?.find((server) => server.id === id)?.title ?? id);
}
