// A web site on loopback, which remembers what it was asked.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';

export type Page = [status: number, headers: OutgoingHttpHeaders, body?: string | Buffer];

export interface Site {
  host: string;
  url: string;
  requests: IncomingMessage[];
}

/** It keeps no test from ending. */
export async function serveSite(pages: Record<string, Page>): Promise<Site> {
  const requests: IncomingMessage[] = [];
  const server = createServer((request, response) => {
    requests.push(request);
    const [status, headers, body] = pages[request.url ?? ''] ?? [404, {}, 'No such page'];
    response.writeHead(status, { ...headers, connection: 'close' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { host, url: `http://${host}`, requests };
}
