// A scripted web service on loopback.
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { listen } from './daemon.ts';
import type { Page } from './site.ts';

/** Returns its address. When `answer` gives nothing, the connection is cut. */
export async function serveScript(
  answer: (request: IncomingMessage, body: string) => Page | undefined,
): Promise<string> {
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const page = answer(request, body);
      if (page) response.writeHead(page[0], { ...page[1], connection: 'close' }).end(page[2]);
      else response.destroy();
    });
  });
  return `http://127.0.0.1:${await listen(server)}`;
}
