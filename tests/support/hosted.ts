// Servers to host: the official filesystem server, and one that misbehaves on request.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HostedServer } from '../../ui/src/api/types.ts';
import { repository } from './programs.ts';
import type { Salver } from './salver.ts';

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
