import { api } from '../api/endpoints.ts';
import { stringifyJson } from '../api/json.ts';
import type { Client, Grant, ServerView, ToolView } from '../api/types.ts';
import type { Host } from '../shell/host.ts';

/** The part of a grant that is about tools. */
export type Access = Omit<Grant, 'triggers'>;

/** For a client that is no app Salver knows. */
export const USUAL_MOST_TOOLS = 128;
/** A rule of thumb for English and JSON. Each model counts differently. */
const BYTES_A_TOKEN = 4;

export function accessOf({ servers, tools, readOnly }: Access): Access {
  return { servers, tools, readOnly };
}

/** Every server that is set up now counts as considered, and is not offered again. */
export function saveGrant(client: Client, access: Access, triggers = client.triggers): Promise<Client> {
  const grant: Grant = { ...accessOf(access), triggers };
  return api.setGrant(client.name, grant);
}

/** With all of their tools, even where the others' are picked one by one. */
export function withServers(access: Access, added: ServerView[]): Access {
  const tools = access.tools && [...access.tools, ...added.flatMap((server) => server.tools.map(({ name }) => name))];
  return { ...accessOf(access), servers: [...access.servers, ...added.map(({ id }) => id)], tools };
}

export function isGranted({ servers, tools, readOnly }: Access, tool: ToolView): boolean {
  return servers.includes(tool.server) && (tools?.includes(tool.name) ?? true) && !(readOnly && changes(tool));
}

export function changes(tool: ToolView): boolean {
  return tool.traits.effect !== 'read';
}

/** The list that the client is sent. Where a tool can ask, Salver's own status tool joins it. */
export function listCost(host: Host, access: Access): { tools: number; tokens: number } {
  const ready = host.setUp.filter((server) => server.readiness.state === 'ready').flatMap((server) => server.tools);
  const listed = ready.filter((tool) => tool.policy !== 'deny' && isGranted(access, tool));
  const sent = listed.map(({ name, description, inputSchema }) => stringifyJson({ name, description, inputSchema }));
  const bytes = new TextEncoder().encode(sent.join('')).length;
  const canAsk = listed.some((tool) => changes(tool) || tool.policy === 'ask');
  return { tools: listed.length + Number(canAsk), tokens: Math.ceil(bytes / BYTES_A_TOKEN / 100) * 100 };
}

export function serverTitles(host: Host, ids: string[]): string[] {
  return ids.map((id) => host.servers.value?.find((server) => server.id === id)?.title ?? id);
}
