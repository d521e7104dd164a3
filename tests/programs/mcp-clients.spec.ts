// What the official TypeScript clients get, in both eras and over both transports.
import type { CallDetail, CallSummary } from '../../ui/src/api/types.ts';
import { startFixtureHost } from '../support/fixture-host.ts';
import { expect, refund, test, transports, withdrawn, type CallOptions } from '../support/mcp.ts';

const ways = transports.flatMap((transport) => (['v1', 'v2'] as const).map((sdk) => ({ transport, sdk })));

for (const way of ways) {
  test.describe(`${way.sdk} over ${way.transport}`, () => {
    test('lists and uses tools, resources, prompts and completion', async ({ salver, connect }) => {
      await salver.json('demo');
      const app = await connect(way);
      const { client } = app;
      expect(client.getServerVersion()).toMatchObject({ name: 'salver' });
      if ('getNegotiatedProtocolVersion' in client) expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28');
      expect(client.getInstructions()).toMatch(/pending_approval.*Salver_getApprovalStatus.*get_order/s);

      const hints = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool.annotations]));
      expect(hints).toMatchObject({
        get_order: { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false },
        export_orders: { readOnlyHint: false, destructiveHint: false, idempotentHint: false, openWorldHint: false },
        create_refund_ticket: { readOnlyHint: false, destructiveHint: true, openWorldHint: false },
        Salver_getApprovalStatus: { readOnlyHint: true },
      });
      expect((await app.call('get_order', { orderNo: refund.orderNo })).text).toContain('"amount":399.00');

      const [template, uri] = ['ops://runbook/{service}', 'ops://runbook/payment'];
      const { resourceTemplates } = await client.listResourceTemplates();
      expect(resourceTemplates).toContainEqual(expect.objectContaining({ uriTemplate: template }));
      expect((await client.listResources()).resources).toContainEqual(expect.objectContaining({ uri }));
      expect((await client.readResource({ uri })).contents).toEqual([
        { uri, mimeType: 'text/markdown', text: expect.stringContaining('idempotency') },
      ]);

      const name = 'refund-review';
      expect((await client.listPrompts()).prompts.find((prompt) => prompt.name === name)?.arguments).toMatchObject([
        { name: 'orderNo', required: true },
        { name: 'reason', required: false },
      ]);
      expect((await client.getPrompt({ name, arguments: refund })).messages).toMatchObject([
        { role: 'user', content: { text: expect.stringContaining(refund.reason) } },
      ]);

      const order = {
        ref: { type: 'ref/prompt', name },
        argument: { name: 'orderNo', value: 'so20261027004' },
      } as const;
      expect((await client.complete(order)).completion.values).toEqual(['SO20261027004']);
      const service = {
        ref: { type: 'ref/resource', uri: template },
        argument: { name: 'service', value: 'p' },
      } as const;
      expect((await client.complete(service)).completion.values).toEqual(['payment']);
    });

    test('errors say what to change, and an internal one goes only to the journal', async ({ salver, connect }) => {
      await startFixtureHost(salver);
      const app = await connect(way);
      expect(await app.error('get_ordre')).toEqual({
        code: 'unknown_tool',
        message: expect.stringMatching(/no tool named get_ordre.*get_order/),
        retryable: false,
      });
      expect(await app.error('search_orders', { custmer: '张', page: 'two' })).toMatchObject({
        code: 'invalid_arguments',
        message: expect.stringMatching(/(?=.*"custmer". Did you mean customer)(?=.*page is not of type "integer")/),
      });
      expect((await app.error('get_order')).message).toContain('"orderNo" is missing');
      await expect(app.client.readResource({ uri: 'ops://runbook/nothing' })).rejects.toThrow(/nothing/);
      await expect(app.client.getPrompt({ name: 'refund-review' })).rejects.toThrow(/needs orderNo/);
      await expect(app.client.getPrompt({ name: 'refund-reveiw' })).rejects.toThrow(/refund-review/);

      const internal = await app.error('test_error_handling');
      expect(internal).toEqual({ code: 'internal', message: expect.stringContaining('Activity'), retryable: false });
      expect(internal.message).not.toMatch(/SELECT|private/);
      const [call] = await salver.api<CallSummary[]>('GET', '/calls?limit=1');
      const recorded = await salver.api<CallDetail>('GET', `/calls/${call?.id}`);
      expect(recorded.error?.detail).toBe('SELECT secret FROM /private/path');
    });

    test('a held call reports progress, and cancelling it withdraws its request', async ({ salver, connect }) => {
      await salver.json('demo');
      const app = await connect(way);
      const [cancel, reports] = [new AbortController(), [] as (string | undefined)[]];
      const options: CallOptions = { signal: cancel.signal, onprogress: ({ message }) => reports.push(message) };
      const call = app.call('create_refund_ticket', refund, options);
      const request = await salver.onePending();
      await expect.poll(() => reports[0]).toContain('Waiting for the owner');

      cancel.abort();
      await expect(call).rejects.toThrow();
      await withdrawn(salver, request);
      expect(await app.json('get_order', { orderNo: refund.orderNo })).toMatchObject({ status: 'PAID' });
    });

    test('is told which list changed, and of nothing else', async ({ salver, connect }) => {
      await salver.start();
      const app = await connect(way);
      const heard: string[] = [];
      app.client.fallbackNotificationHandler = async ({ method }) => void heard.push(method.split('/')[1] ?? '');
      if ('listen' in app.client) {
        await app.client.listen({ toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true });
      }
      await app.toolNames();

      // Clients are not shown whether a tool asks.
      await salver.api('PUT', '/tools/export_orders/policy', { policy: 'ask' });
      await salver.api('PUT', '/tools/get_order/policy', { policy: 'deny' });
      await expect.poll(() => heard).toEqual(['tools']);
      expect(await app.toolNames()).not.toContain('get_order');

      await salver.api('PUT', '/servers/order-admin/switch', { on: false });
      await expect.poll(() => heard).toEqual(['tools', 'tools', 'prompts', 'resources']);
      expect(await app.toolNames()).not.toContain('search_orders');
    });
  });
}

for (const transport of transports) {
  test(`a connection to one server over ${transport} reaches no other`, async ({ salver, connect }) => {
    await startFixtureHost(salver);
    const app = await connect({ transport, server: 'fixture' });
    const names = await app.toolNames();
    expect(names).toContain('test_simple_text');
    expect(names.filter((name) => /order|Salver_/.test(name))).toEqual([]);
    expect(app.client.getInstructions()).not.toContain('get_order');
    expect(await app.error('get_order', { orderNo: refund.orderNo })).toMatchObject({ code: 'not_granted' });
    await expect(app.client.readResource({ uri: 'ops://runbook/order' })).rejects.toThrow(/no resource/);
    await expect(app.client.getPrompt({ name: 'refund-review', arguments: refund })).rejects.toThrow(/no prompt/);
  });
}

test('a long completion is cut to a hundred values, and says so', async ({ salver, connect }) => {
  await startFixtureHost(salver);
  const { completion } = await (
    await connect()
  ).client.complete({
    ref: { type: 'ref/prompt', name: 'test_prompt_with_arguments' },
    argument: { name: 'arg1', value: '' },
  });
  expect([completion.values.length, completion.hasMore]).toEqual([100, true]);
});

test('calls are chained by the conversation that a client names, or else by connection', async ({
  salver,
  connect,
}) => {
  const [first, second] = [await connect(), await connect()];
  const meta = { 'vscode.conversationId': 'talk' };
  for (const options of [{ meta }, {}]) {
    for (const app of [first, second]) await app.json('search_orders', { customer: '' }, options);
  }
  const chains = (await salver.api<CallSummary[]>('GET', '/calls')).map((call) => call.chainId).reverse();
  expect(chains.map((chain) => chains.indexOf(chain))).toEqual([0, 0, 2, 3]);
});
