// Optional: docs/development.md says how to start the model.
import type { AccountFinding, CallSummary } from '../../ui/src/api/types.ts';
import { Agents } from '../support/agents.ts';
import { expect, test } from '../support/salver.ts';

const port = process.env.SALVER_LOCAL_MODEL_PORT;

for (const api of ['openai', 'anthropic']) {
  test(`a real model passes Test and reads a note, with api = "${api}"`, async ({ salver }) => {
    test.skip(!port, 'SALVER_LOCAL_MODEL_PORT is not set');
    test.setTimeout(300_000);
    const agents = new Agents(salver, `http://127.0.0.1:${Number(port)}/v1`);
    agents.configure(`api = "${api}"\ndefault = "local"`);
    agents.vault.write({ 'todo.md': 'Buy 7 lemons' });
    agents.write('reader', ['Obsidian_readTextFile'], 'max_turns: 6', 'Use the tools.');
    await salver.start();
    const [finding] = await salver.api<AccountFinding[]>('POST', '/connections/model/check', { id: '' });
    expect(finding?.message).toMatch(/local called a tool\. Its context window is (only )?\d+ tokens/);

    // A model this small acts only on what its last message names.
    const task = 'Call Obsidian_readTextFile with vaultSubPath todo.md, and tell me what the file says.';
    const run = await agents.run('reader', '--input', JSON.stringify(task));
    expect(run).toMatchObject({ status: 'succeeded', summary: expect.stringContaining('lemons'), costUsd: null });
    expect(run.usage.output).toBeGreaterThan(0);
    const calls = await salver.json<CallSummary[]>('log', '--chain', run.chainId);
    expect(calls).toContainEqual(expect.objectContaining({ tool: 'Obsidian_readTextFile', status: 'ok' }));
  });
}
