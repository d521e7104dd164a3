// @ts-check
// Lets the suite load on Node 20. It imports `fs.globSync`, from Node 22, which only its `tier-check` command calls.
import fs from 'node:fs';
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const WITH_GLOB = 'data:text/javascript,export * from "node:fs"; export const globSync = undefined;';

// Hooks run in a thread of their own, which loads this file again.
if (isMainThread && !('globSync' in fs)) register(import.meta.url);

/** @type {import('node:module').ResolveHook} */
export function resolve(specifier, context, next) {
  const isSuite = context.parentURL?.includes('/@modelcontextprotocol/conformance/dist/');
  return next(isSuite && specifier === 'fs' ? WITH_GLOB : specifier, context);
}
