// The proxy is the test's own, and passes nothing on but to a site on loopback. No resolver is asked for `.invalid`.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { freePort, listen, makeCertificates } from '../support/daemon.ts';
import { expect, test } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { serveSite } from '../support/site.ts';

const SIGN_IN = `Basic ${Buffer.from('me:p@ss').toString('base64')}`;

function allow(salver: Salver, ...hosts: string[]): void {
  salver.writeSettings(`[approvals]\nhold_seconds = 0\n[http]\nallow = ${JSON.stringify(hosts)}\n`);
}

/** Answers plain requests itself, with a redirect for `?to=`, and leads every tunnel to one port. */
async function useProxy(salver: Salver, tunnelPort = 0): Promise<string[]> {
  const asked: string[] = [];
  const admits = ({ method, url, headers }: IncomingMessage) =>
    asked.push(`${method} ${url}`) > 0 && headers['proxy-authorization'] === SIGN_IN;
  const proxy = createServer((request, response) => {
    const location = new URL(request.url ?? '').searchParams.get('to');
    if (!admits(request)) response.writeHead(407).end();
    else response.writeHead(location ? 302 : 200, location ? { location } : {}).end('by proxy');
  });
  proxy.on('connect', (request, socket) => {
    if (!admits(request)) return void socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    const site = dial(tunnelPort, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('error', () => site.destroy()).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(site).pipe(socket);
  });
  const url = `http://me:p%40ss@127.0.0.1:${await listen(proxy)}`;
  Object.assign(salver.env, { HTTP_PROXY: url, HTTPS_PROXY: url });
  return asked;
}

test('HTTPS goes through the proxy, and only to the holder of the certificate', async ({ salver, connect }) => {
  const { ca, caKey, key } = makeCertificates(salver.scratch);
  const named = join(salver.scratch, 'shop.pem');
  const extensions = ['-addext', 'subjectAltName=DNS:www.shop.invalid', '-addext', 'basicConstraints=CA:FALSE'];
  const flags = ['-subj', '/CN=Shop', '-key', key, '-out', named, '-CA', ca, '-CAkey', caKey, ...extensions];
  execFileSync('openssl', ['req', '-x509', '-days', '2', ...flags], { stdio: 'pipe' });
  const requests: IncomingMessage[] = [];
  const site = createTlsServer({ cert: readFileSync(named), key: readFileSync(key) }, (request, response) => {
    requests.push(request);
    response.writeHead(200, { connection: 'close' }).end('by tunnel');
  });
  const asked = await useProxy(salver, await listen(site));
  salver.env.SSL_CERT_FILE = ca;
  allow(salver, '*.shop.invalid');
  const app = await connect();

  expect((await app.json('Http_get', { url: 'https://www.shop.invalid/' })).body).toBe('by tunnel');
  const { message } = await app.error('Http_get', { url: 'https://other.shop.invalid/' });
  expect(message).toMatch(/certificate.*through the proxy http:\/\/127\.0\.0\.1/);
  expect(asked).toEqual(['CONNECT www.shop.invalid:443', 'CONNECT other.shop.invalid:443']);
  expect(requests.map(({ headers }) => headers['proxy-authorization'])).toEqual([undefined]);
});

test('the proxy gets plain HTTP for a named host, and never a private address', async ({ salver, connect }) => {
  const [open, closed] = [await serveSite({ '/': [200, {}, 'direct'] }), await serveSite({})];
  const asked = await useProxy(salver);
  salver.env.NO_PROXY = 'apart.invalid';
  allow(salver, 'shop.invalid', 'apart.invalid', '*.wide.invalid', open.host);
  const app = await connect();
  const refusal = async (url: string) => (await app.error('Http_get', { url })).message;

  expect((await app.json('Http_get', { url: 'http://shop.invalid/a' })).body).toBe('by proxy');
  expect((await app.json('Http_get', { url: open.url })).body).toBe('direct');
  const onward = `http://shop.invalid/?to=${closed.url}`;
  for (const url of [closed.url, closed.url.replace('127.0.0.1', 'localhost'), onward])
    expect(await refusal(url)).toContain(`add ${closed.host} to the allowed hosts`);
  expect(await refusal('http://a.wide.invalid/')).toContain('Use https://, or add a.wide.invalid itself');
  expect(await refusal('http://apart.invalid/')).toContain('was not found');
  expect([asked, closed.requests]).toEqual([['GET http://shop.invalid/a', `GET ${onward}`], []]);
});

test('a proxy that is down is named, without its password', async ({ salver, connect }) => {
  const proxy = `127.0.0.1:${await freePort()}`;
  salver.env.HTTPS_PROXY = `http://me:planted@${proxy}`;
  allow(salver, 'shop.invalid');
  const { code, message } = await (await connect()).error('Http_get', { url: 'https://shop.invalid/' });
  expect([code, message]).toEqual(['unavailable', expect.stringContaining(`the proxy http://${proxy}`)]);
  expect(message).not.toContain('planted');
});
