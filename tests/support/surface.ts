// Everything that a program can be written against, a line each.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ServerView } from '../../ui/src/api/types.ts';
import { repository } from './programs.ts';
import type { Salver } from './salver.ts';

interface Schema {
  properties?: Record<string, { type?: string; enum?: string[] }>;
  required?: string[];
}

async function tools(salver: Salver): Promise<string[]> {
  await salver.start();
  const servers = await salver.api<ServerView[]>('GET', '/servers');
  return servers.flatMap((server) => [
    ...server.prompts.flatMap(({ name, arguments: given }) => given.map((it) => `prompt ${name} ${it.name}`)),
    ...server.tools.flatMap(({ name, inputSchema }) => {
      const { properties = {}, required = [] } = inputSchema as Schema;
      const described = Object.entries(properties).flatMap(([argument, { type, enum: values = [] }]) =>
        [type, ...values].map((word) => `${argument} ${word}`),
      );
      const lines = [...described, ...required.map((argument) => `${argument} required`)];
      return [`tool ${name}`, `server ${server.id} ${name}`, ...lines.map((line) => `tool ${name} ${line}`)];
    }),
  ]);
}

async function commands(salver: Salver, path: string[] = []): Promise<string[]> {
  const { stdout } = await salver.run([...path, '-h']);
  const listed = /^Commands:\n((?:.+\n)+)/m.exec(stdout)?.[1] ?? '';
  const below = [...listed.matchAll(/^ {2}([a-z-]+)/gm)].map(([, name = '']) => name).filter((name) => name !== 'help');
  const flags = [...stdout.matchAll(/^ {2}(?:-\w, | {4})(--[a-z-]+)/gm)].map(([, flag]) => ` ${flag}`);
  const own = ['', ...flags.filter((flag) => flag !== ' --help')].map(
    (flag) => `command ${['salver', ...path].join(' ')}${flag}`,
  );
  return [own, ...(await Promise.all(below.map((name) => commands(salver, [...path, name]))))].flat();
}

/** From the source, since a router does not list itself. */
function routes(): string[] {
  const host = join(repository, 'src-tauri', 'crates', 'host', 'src');
  const files = readdirSync(host, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.rs'));
  return files.flatMap((name) =>
    [...readFileSync(join(host, name), 'utf8').matchAll(/\.route\(\s*"([^"]+)",\s*(.*)/g)].flatMap(
      ([, path, rest = '']) =>
        [...(rest.split('.route(')[0] ?? '').matchAll(/(?:^|\.)(any|get|post|put|patch|delete)\(/g)].map(
          ([, method = '']) => `route ${name.startsWith('api') ? '/api' : ''}${path} ${method.toUpperCase()}`,
        ),
    ),
  );
}

export async function surface(salver: Salver): Promise<string[]> {
  return [...new Set([...(await tools(salver)), ...(await commands(salver)), ...routes()])];
}
