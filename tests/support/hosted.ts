// Servers to host: the official filesystem server, and one that misbehaves on request.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { join } from 'node:path';
import type { HostedServer } from '../../ui/src/api/types.ts';
import { repository } from './programs.ts';
import type { Salver } from './salver.ts';
import { serveScript } from './service.ts';

export interface Launch {
  command: string;
  args: string[];
}

export const LOOK = {
  name: 'look',
  description: 'Looks.',
  inputSchema: { type: 'object', properties: { act: { type: ['string', 'null'] } } },
  annotations: { readOnlyHint: true },
};
export const TOUCH = { name: 'touch', description: 'Touches.', inputSchema: LOOK.inputSchema };

export function section(id: string, { command, args }: Launch, more = ''): string {
  return `[servers.${id}]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n${more}\n`;
}

export function filesServer(salver: Salver): Launch & { root: string } {
  const root = join(salver.scratch, 'my files');
  mkdirSync(root, { recursive: true });
  const script = join(repository, 'node_modules', '@modelcontextprotocol', 'server-filesystem', 'dist', 'index.js');
  return { command: process.execPath, args: [script, root], root };
}

/** Call it again to change the tools. */
export function moodyServer(salver: Salver, tools: object[] = [LOOK, TOUCH]): Launch {
  const file = join(salver.scratch, 'tools.json');
  writeFileSync(file, JSON.stringify(tools));
  return { command: process.execPath, args: [join(repository, 'tests', 'support', 'moody-server.js'), file] };
}

export async function hostedServer(salver: Salver, id: string): Promise<HostedServer | undefined> {
  return (await salver.json<HostedServer[]>('server', 'list')).find((server) => server.id === id);
}

/** The files of the home that hold this text, once the host has stopped and written everything out. */
export async function filesHolding(salver: Salver, text: string): Promise<string[]> {
  await salver.json('stop');
  const names = readdirSync(salver.home, { recursive: true, encoding: 'utf8' });
  const files = names.filter((name) => !name.startsWith('bin') && statSync(join(salver.home, name)).isFile());
  return files.filter((name) => readFileSync(join(salver.home, name)).includes(text)).sort();
}

/** An MCP server at an address. It answers a bare 401 unless `admits` the request, and its tool echoes the request. */
export function serveKeyedServer(admits: (request: IncomingMessage) => boolean): Promise<string> {
  return serveScript((request, body) => {
    if (!admits(request)) return [401, {}, `No entry for ${request.url}`];
    if (request.method !== 'POST') return [405, {}];
    const { id, method } = JSON.parse(body) as { id?: number; method: string };
    if (id === undefined) return [202, {}];
    const user = Buffer.from(request.headers.authorization?.split(' ')[1] ?? '', 'base64');
    const results: Record<string, object> = {
      initialize: {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {} },
        serverInfo: { name: 'a', version: '1' },
      },
      'tools/list': { tools: [LOOK] },
      'tools/call': { content: [{ type: 'text', text: `${request.url} as ${user.toString()}` }] },
    };
    const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: 'Unknown' } };
    return [200, { 'content-type': 'application/json' }, JSON.stringify({ jsonrpc: '2.0', id, ...answer })];
  });
}
