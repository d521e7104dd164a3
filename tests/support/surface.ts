// The tools and commands that a program can be written against, a line each.
import type { ServerView } from '../../ui/src/api/types.ts';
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

export async function surface(salver: Salver): Promise<string[]> {
  return [...new Set([...(await tools(salver)), ...(await commands(salver))])];
}
