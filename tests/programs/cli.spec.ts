// The command line's own behaviour: starting and stopping, output, errors and the log.
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { CallSummary, Status } from '../../ui/src/api/types.ts';
import { expect, test } from '../support/salver.ts';

test('status starts no host, other commands do, and stop ends it', async ({ salver }) => {
  expect(await salver.run(['status', '--json'])).toMatchObject({ code: 1, stdout: '' });
  expect(existsSync(join(salver.home, 'run', 'host.json'))).toBe(false);

  expect(await salver.json('tools')).toContainEqual(expect.objectContaining({ id: 'get_order', policy: 'allow' }));
  const { url, pid } = await salver.json<Status>('status');
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(pid).toBe(salver.address.pid);
  expect(await salver.run(['serve'])).toMatchObject({ code: 1, stderr: expect.stringContaining('already running') });

  expect(await salver.json('stop')).toEqual({ stopped: true });
  expect((await salver.run(['status'])).code).toBe(1);
  expect(readdirSync(salver.userHome)).toEqual([]);
});

test('serve names a port that is taken, and stops cleanly on a signal', async ({ salver }) => {
  const squatter = createServer().listen(0, '127.0.0.1');
  await once(squatter, 'listening');
  const port = String((squatter.address() as AddressInfo).port);
  expect(await salver.run(['serve', '--port', port])).toMatchObject({ code: 1, stderr: expect.stringContaining(port) });
  squatter.close();

  const host = salver.spawn(['serve', '--port', '0', '--json']);
  const [line] = (await once(createInterface(host.stdout), 'line')) as [string];
  expect(await salver.json('status')).toMatchObject(JSON.parse(line) as Record<string, unknown>);
  host.kill('SIGTERM');
  expect(await once(host, 'close')).toEqual([0, null]);
});

test('a mistake gets an error that says what to do', async ({ salver }) => {
  const mistakes: [string[], string][] = [
    [['call', 'get_ordr'], 'get_order'],
    [['call', 'get_order', '{orderNo: 1}'], 'not JSON'],
    [['call', 'get_order', '{"order_no": "SO1"}'], 'orderNo'],
    [['approvals', 'approve', 'apr_nothing'], 'apr_nothing'],
    [['client', 'add', 'cursor', '--server', 'orders'], 'order-admin'],
    [['client', 'revoke', 'nobody'], 'nobody'],
    [['undo', 'call_nothing'], 'call_nothing'],
  ];
  for (const [args, advice] of mistakes) {
    expect(await salver.run(args), args.join(' ')).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(advice),
    });
  }
});

test('the log is newest first, searches arguments and results, and outlives the host', async ({ salver }) => {
  await salver.json('demo');
  const { stdout } = await salver.run(['call', 'get_order', '{"orderNo": " so20261027001 "}', '--json']);
  expect(stdout).toContain('"amount":399.00');
  await salver.json('call', 'search_orders', '{"customer": "李"}');
  await salver.json('stop');

  const tools = async (...flags: string[]) => (await salver.json<CallSummary[]>('log', ...flags)).map((c) => c.tool);
  expect(await tools()).toEqual(['search_orders', 'get_order']);
  expect(await tools('--search', '张伟')).toEqual(['get_order']);
  expect(await tools('--search', '89.90')).toEqual(['search_orders']);
  expect(await tools('--search', '" OR %')).toEqual([]);
});

test('log --follow prints calls as they end', async ({ salver }) => {
  await salver.start();
  const follower = salver.spawn(['log', '--follow', '--json']);
  const seen: CallSummary[] = [];
  createInterface(follower.stdout).on('line', (line) => seen.push(JSON.parse(line) as CallSummary));

  await salver.json('call', 'list_refund_tickets');
  await expect.poll(() => seen).toMatchObject([{ tool: 'list_refund_tickets', status: 'ok' }]);
  await salver.run(['call', 'get_order', '{"orderNo": "SO404"}']);
  await expect.poll(() => seen).toMatchObject([{}, { tool: 'get_order', status: 'error' }]);
  follower.kill();
});

test("a caller's text cannot steer the terminal", async ({ salver }) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await salver.json('demo');
  const reason = 'fine\u001b[2J\u202e\n  Amount  1.00';
  await salver.run(['call', 'create_refund_ticket', JSON.stringify({ orderNo: 'SO20261027001', reason })]);

  const { id } = await salver.onePending();
  for (const args of [['approvals', 'show', id], ['log']]) {
    const { stdout } = await salver.run(args);
    expect(stdout).toContain('fine');
    for (const steering of ['\u001b', '\u202e', '\n  Amount  1.00']) expect(stdout).not.toContain(steering);
  }
});

test('completions name the commands', async ({ salver }) => {
  expect((await salver.run(['completions', 'bash'])).stdout).toContain('approvals');
});
