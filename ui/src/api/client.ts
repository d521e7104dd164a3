// The control API. Paths are given without their `/api` prefix.
import { untrack } from 'svelte';
import { parseJson, stringifyJson } from './json.ts';
import { session } from './session.svelte.ts';
import type { ApiError } from './types.ts';

/** Empty and absent values are left out. */
export type Query = Record<string, string | number | boolean | null | undefined>;

export class ApiFailure extends Error {
  readonly error: ApiError;

  constructor(error: ApiError) {
    super(error.message);
    this.error = error;
  }
}

export function messageOf(failure: unknown): string {
  return failure instanceof Error ? failure.message : String(failure);
}

export function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  return given.length ? `${path}?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}` : path;
}

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = untrack(() => session.token);
  const headers = { ...init.headers, authorization: `Bearer ${token}` };
  const response = await fetch(`/api${path}`, { ...init, headers }).catch(() => {
    const message = 'Salver is not answering. Check that it is running.';
    throw new ApiFailure({ code: 'unavailable', message, retryable: true });
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== '/sessions') session.end(token);
  const unexplained: ApiError = { code: 'internal', message: `Salver answered ${response.status}.`, retryable: false };
  throw new ApiFailure(await response.json().catch(() => unexplained));
}

async function json<T>(path: string, init?: RequestInit): Promise<T> {
  return parseJson(await (await request(path, init)).text()) as T;
}

function sender(method: string) {
  return <T = null>(path: string, body?: unknown): Promise<T> =>
    json(path, { method, headers: { 'content-type': 'application/json' }, body: stringifyJson(body) });
}

export const api = {
  get: <T>(path: string, query?: Query): Promise<T> => json(withQuery(path, query)),
  post: sender('POST'),
  put: sender('PUT'),
  patch: sender('PATCH'),
  delete: sender('DELETE'),
  /** Posts a file's bytes as the body. */
  upload: <T>(path: string, body: Blob, query?: Query): Promise<T> =>
    json(withQuery(path, query), { method: 'POST', headers: { 'content-type': 'application/octet-stream' }, body }),
  blob: async (path: string): Promise<Blob> => (await request(path)).blob(),
};
