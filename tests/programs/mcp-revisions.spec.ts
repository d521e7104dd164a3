// Each revision of the protocol, over both transports.
import { expect, refund, test, transports, type Transport } from '../support/mcp.ts';
import type { Salver } from '../support/salver.ts';
import { Endpoint, handshakeRevisions, stateless, statelessRevision, toolJson, type Wire } from '../support/wire.ts';

const lookUp = { name: 'get_order', arguments: { orderNo: refund.orderNo } };

async function opener(salver: Salver, transport: Transport, relay: () => Wire): Promise<() => Wire | Endpoint> {
  await salver.json('demo');
  const client = await salver.addClient('app');
  return transport === 'stdio' ? relay : () => new Endpoint(client);
}

for (const transport of transports) {
  test(`the four revisions with a handshake work over ${transport}`, async ({ salver, relay }) => {
    const open = await opener(salver, transport, relay);
    for (const revision of handshakeRevisions) {
      const app = open();
      expect((await app.shakeHands(revision)).result?.protocolVersion).toBe(revision);
      // Nothing of the stateless revision shows.
      expect(Object.keys((await app.request('tools/list')).result ?? {}), revision).toEqual(['tools']);
      expect(toolJson(await app.request('tools/call', lookUp)), revision).toMatchObject({ customer: '张伟' });
      expect((await app.request('ping')).result).toEqual({});
    }
    expect((await open().shakeHands('2023-01-01')).result?.protocolVersion).toBe(handshakeRevisions.at(-1));
  });

  test(`the stateless revision works over ${transport}`, async ({ salver, relay }) => {
    const open = await opener(salver, transport, relay);
    const called = await open().request('tools/call', stateless(lookUp));
    expect([called.result?.resultType, toolJson(called)]).toMatchObject(['complete', { customer: '张伟' }]);
    expect((await open().request('tools/list', stateless())).result).toMatchObject({ ttlMs: 0, cacheScope: 'private' });

    const app = open();
    const { result } = await app.request('server/discover', stateless());
    expect((result?.supportedVersions as string[]).sort()).toEqual([...handshakeRevisions, statelessRevision]);
    // Claude Code has been seen to shake hands after a discovery.
    expect((await app.shakeHands()).result?.protocolVersion).toBe('2025-11-25');
    expect(toolJson(await app.request('tools/call', lookUp))).toMatchObject({ customer: '张伟' });
  });
}
