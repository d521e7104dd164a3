// How the functions in `endpoints.ts` reach the host. Call those, not these.
import { untrack } from 'svelte';
import { parseJson, stringifyJson } from './json.ts';
import { session } from './session.svelte.ts';
import type { ApiError } from './types.ts';

interface Sending {
  /** An object, whose empty and absent values are left out, or a list of pairs. */
  query?: object;
  /** JSON, or a file's bytes. */
  body?: unknown;
  signal?: AbortSignal;
}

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

function search(query: object): string {
  const pairs: unknown[][] = Array.isArray(query)
    ? query
    : Object.entries(query).filter(([, value]) => (value ?? '') !== '');
  return pairs.length ? `?${new URLSearchParams(pairs.map((pair) => pair.map(String)))}` : '';
}

async function send(method: string, path: string, { query = {}, body, signal }: Sending = {}): Promise<Response> {
  const token = untrack(() => session.token);
  const init = { method, signal, headers: { authorization: `Bearer ${token}` } };
  const content = body instanceof Blob ? body : stringifyJson(body);
  const response = await fetch(`/api${path}${search(query)}`, { ...init, body: content }).catch(() => {
    const message = 'Salver is not answering. Check that it is running.';
    throw new ApiFailure({ code: 'unavailable', message, retryable: true });
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== '/sessions') session.end(token);
  const unexplained: ApiError = { code: 'internal', message: `Salver answered ${response.status}.`, retryable: false };
  throw new ApiFailure(await response.json().catch(() => unexplained));
}

export async function json<T>(method: string, path: string, sending?: Sending): Promise<T> {
  return parseJson(await (await send(method, path, sending)).text()) as T;
}

export async function blob(method: string, path: string, sending?: Sending): Promise<Blob> {
  return (await send(method, path, sending)).blob();
}

/** Resolves once the host has answered. The values then come one by one. */
export async function lines<T>(method: string, path: string, sending?: Sending): Promise<AsyncGenerator<T>> {
  return values(await send(method, path, sending));
}

async function* values<T>(response: Response): AsyncGenerator<T> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let partial = '';
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    const parts = (partial + chunk.value).split('\n');
    partial = parts.pop() ?? '';
    yield* parts.filter(Boolean).map((line) => JSON.parse(line) as T);
  }
}
