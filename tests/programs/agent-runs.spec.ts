import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CallSummary, Run, RunDetail } from '../../ui/src/api/types.ts';
import { expect, test } from '../support/agents.ts';
import { refund } from '../support/mcp.ts';
import { call, KEY, never, say, think, type Reply } from '../support/model.ts';
import { built } from '../support/programs.ts';

const [READ, APPEND, PICTURE] = ['Obsidian_readTextFile', 'Obsidian_appendToFile', 'test_image_content'];
const append = (content: string) => call(APPEND, { vaultSubPath: 'Log.md', content });

test('a run thinks, calls in parallel, sees a picture, and is held to its tools', async ({ agents, model, salver }) => {
  await once(spawn(built('salver-fixture-host'), { env: salver.env }).stdout, 'data');
  agents.vault.write({ 'Log.md': 'one\n' });
  agents.write('tidy', [READ, APPEND, PICTURE], 'effort: high');
  const thoughts = [think('先读 the log'), { type: 'redacted_thinking', data: 'sealed' }, say('')];
  const reads = [call(READ, { vaultSubPath: 'Log.md' }), call(PICTURE)];
  model.will(
    [...thoughts, ...reads, call('Obsidian_deleteFile', { vaultSubPath: 'Log.md' }), call('nothing')],
    [think('Now write'), say('Adding two.'), append('two'), append('three'), call(READ, { vaultSubPath: 'Log.md' })],
  );
  const run = await agents.run('tidy');

  expect(run).toMatchObject({ status: 'succeeded', turnCount: 3, summary: 'Done.', model: 'claude-sonnet-5-6' });
  expect(model.requests[0]?.tools.map(({ name }) => name)).toEqual([READ, APPEND, PICTURE, 'Salver_getApprovalStatus']);
  expect(model.requests[0]?.output_config).toEqual({ effort: 'high' });
  const [, reply, results] = model.requests[1]?.messages ?? [];
  expect(reply?.content.slice(0, 2)).toMatchObject(thoughts.slice(0, 2));
  expect(results?.content.map((result) => result.is_error ?? false)).toEqual([false, false, true, true]);
  expect(results?.content[1]?.content?.map(({ type }) => type)).toContain('image');
  expect(model.told(1)).toMatch(/not_granted.*unknown_tool/s);
  expect(model.told(2)).toMatch(/one.*two.*three/s);

  const calls = await salver.json<CallSummary[]>('log', '--chain', run.chainId);
  expect(calls.map(({ caller }) => caller.name)).toEqual(Array(7).fill('tidy (agent)'));
  await salver.json('undo', run.chainId);
  expect(agents.vault.text('Log.md')).toBe('one\n');
});

test('the fixed part of a prompt is read from the cache by the next run', async ({ agents, model }) => {
  const prompt = 'Fixed words.\n\nNow ${START_EPOCH}, or ${START_EPOCH}000. Before: ${LAST_SUCCESS_EPOCH}.';
  agents.write('often', [READ], 'schedule: 0 0/20 * * * ?', prompt);
  model.will([call(READ, { vaultSubPath: '.' })]);
  const [first, second] = [await agents.run('often'), await agents.run('often')];

  const epoch = ({ startedAt }: Run) => `${String(startedAt).slice(0, 10)}000`;
  const hour = { type: 'ephemeral', ttl: '1h' };
  expect(model.requests[0]?.system).toEqual([
    { ...say('Fixed words.\n\n'), cache_control: hour },
    say(`Now ${epoch(first)}, or ${epoch(first)}. Before: 0.`),
  ]);
  expect(model.requests[0]?.tools.at(-1)?.cache_control).toEqual(hour);
  expect(model.requests.at(-1)?.system[1]?.text).toContain(`Before: ${epoch(first)}.`);
  expect(first.usage.cacheRead).toBeGreaterThan(first.usage.cacheWriteHour);
  expect(second.usage.cacheRead).toBe(first.usage.cacheWriteHour);

  agents.write('often', [READ], 'schedule: 0 */60 * * * ?', prompt);
  await agents.run('often');
  expect(model.requests.at(-1)?.system[0]?.cache_control?.ttl).toBe('5m');
});

test('cost follows the price table, and an unknown model is unpriced', async ({ agents, model, salver }) => {
  model.otherwise = () => ({ usage: { input_tokens: 1000, cache_read_input_tokens: 50_000 } });
  agents.write('known');
  agents.write('local', [], 'model: my-model');
  expect((await agents.run('known')).costUsd).toBe('0.008');
  expect(await agents.run('local')).toMatchObject({ status: 'succeeded', costUsd: null });
  expect((await salver.run(['agent', 'runs', 'local'])).stdout).toContain('unpriced');
  agents.configure('[model.prices.my-model]\ninput = 0.3\noutput = 1.1');
  await expect.poll(async () => (await agents.run('local')).costUsd).toBe('0.00191');
});

test('an unpriced model on another machine is shown at the dearest price', async ({ agents, salver }) => {
  // No agent runs, so the address is never contacted.
  salver.writeSettings('[model]\nbase_url = "https://model.invalid"\ndefault = "my-model"');
  const file = agents.write('remote');
  expect((await salver.run(['agent', 'check', file])).stdout).toContain('dearest known: $10 in and $50 out');
  await salver.start();
  expect(await salver.api('GET', '/connections/model')).toMatchObject([
    { summary: expect.stringContaining('dearest known: $10.00 in and $50.00 out') },
  ]);
});

test('an unpriced model on another machine is stopped by the budget', async ({ agents, model, salver }) => {
  // The name is reserved and is never looked up: a proxy on loopback takes its requests to the fake model.
  salver.env.HTTP_PROXY = await model.proxyAs('model.test');
  salver.env.NO_PROXY = '127.0.0.1';
  // It is about noon in this zone, so the budget's day cannot end during the test.
  const hoursAhead = new Date().getUTCHours() - 12;
  salver.env.TZ = `Etc/GMT${hoursAhead < 0 ? '' : '+'}${hoursAhead}`;
  salver.writeSettings('[model]\nbase_url = "http://model.test"\ndefault = "mine"\n[agents]\ndaily_budget_usd = 1.2');
  agents.write('remote', ['System_getTimeAsFormat']);
  const refusal: Reply = { error: { status: 400, type: 'invalid_request_error' } };
  model.will(refusal, refusal);
  expect([(await agents.run('remote')).status, (await agents.run('remote')).status]).toEqual(['failed', 'failed']);

  // At $10 in and $50 out for a million tokens, each turn costs 50 cents.
  model.otherwise = () => ({ blocks: [call('System_getTimeAsFormat')], usage: { input_tokens: 49_500 } });
  expect(await agents.run('remote')).toMatchObject({
    status: 'partial',
    message: 'The run reached the daily budget of $1.2 before it was done.',
    model: 'mine',
    turnCount: 3,
    costUsd: '1.5',
  });
  expect(await agents.run('remote')).toMatchObject({ status: 'skipped', turnCount: 0 });
  expect(model.requests).toHaveLength(2 + 3);
  // The partial run changed nothing. Had another cap ended it, that third failure would have paused the agent.
  expect(await agents.view('remote')).toMatchObject({ state: 'on', spendUsd: '1.5' });
});

test('429, 529 and broken streams are sent again, and no call of theirs is made', async ({ agents, model, salver }) => {
  agents.write('patient', [APPEND]);
  const wait = { 'retry-after-ms': 10 };
  model.will(
    { error: { status: 429, type: 'rate_limit_error', headers: { 'retry-after': '0.05' } } },
    { blocks: [append('lost')], breaks: 'socket' },
    { error: { status: 529, type: 'overloaded_error', headers: wait } },
    [append('kept')],
    { blocks: [append('lost')], breaks: 'end' },
    { blocks: [append('lost')], breaks: 'overloaded' },
  );
  const run = await agents.run('patient');
  expect(run).toMatchObject({ status: 'succeeded', turnCount: 2 });
  expect(agents.vault.text('Log.md').trim()).toBe('kept');
  expect(model.requests.slice(1, 4)).toEqual(Array(3).fill(model.requests[0]));
  const { turns } = await salver.api<RunDetail>('GET', `/runs/${run.id}`);
  expect(turns.map(({ notes }) => notes.join())).toEqual([
    expect.stringMatching(/^Retry 3.*529/),
    expect.stringMatching(/^Retry 2.*Overloaded/),
  ]);

  model.otherwise = () => ({ error: { status: 529, type: 'overloaded_error', headers: wait } });
  expect(await agents.run('patient')).toMatchObject({ status: 'failed', message: expect.stringContaining('529') });
  expect(model.requests).toHaveLength(7 + 6);
});

test('every stop reason has its ending, and a reply that stopped short makes no call', async ({
  agents,
  model,
  salver,
}) => {
  const cases: [Reply, status: string, requests: number, message?: string][] = [
    [{ stop: 'end_turn', blocks: [] }, 'succeeded', 1],
    [{ stop: 'stop_sequence' }, 'succeeded', 1],
    [{ stop: 'tool_use', blocks: [say('No call after all')] }, 'succeeded', 1],
    [{ stop: 'pause_turn', blocks: [say('A moment')] }, 'succeeded', 2],
    [{ stop: 'schema_enforcement_failed' }, 'succeeded', 2],
    [{ stop: 'max_tokens' }, 'failed', 1, 'truncated'],
    [{ stop: 'model_context_window_exceeded' }, 'failed', 1, 'context window'],
    [{ stop: 'refusal', details: { category: 'cyber', explanation: 'Not this.' } }, 'failed', 1, 'cyber: Not this.'],
    [{ stop: 'something_new' }, 'failed', 1, 'something_new'],
    [{ error: { status: 400, type: 'invalid_request_error', message: 'prompt is too long' } }, 'failed', 1, 'too long'],
  ];
  agents.write('any', [APPEND]);
  for (const [reply, status, requests, message = ''] of cases) {
    model.requests.length = 0;
    model.will({ blocks: [append('never')], ...reply });
    const run = await agents.run('any');
    expect([run.status, model.requests.length, run.message ?? '']).toEqual([
      status,
      requests,
      expect.stringContaining(message),
    ]);
  }
  expect(await salver.json('log')).toEqual([]);
});

test('near a cap the model saves its progress, and the next run is told', async ({ agents, model }) => {
  agents.write('backlog', [APPEND], 'max_turns: 5', 'Since ${LAST_SUCCESS_EPOCH}.');
  model.will(...['a', 'b', 'c', 'd'].map((item) => [append(`item ${item}`)]), [say('Stopped after d.')]);
  expect(await agents.run('backlog')).toMatchObject({ status: 'partial', message: expect.stringContaining('5 turns') });
  expect(model.requests.map((_, index) => model.told(index).includes('Save your progress'))).toEqual([
    false,
    false,
    false,
    false,
    true,
  ]);

  expect((await agents.run('backlog')).status).toBe('succeeded');
  expect(model.requests.at(-1)?.system[0]?.text).toBe('Since 0.');
  expect(model.told()).toMatch(/already applied.*item a.*item d.*Stopped after d/s);
  await agents.run('backlog');
  expect(model.told()).not.toContain('item a');
});

test('cost, tokens, time and the daily budget each end a run', async ({ agents, model }) => {
  agents.configure('[agents]\ndaily_budget_usd = 1.5');
  model.otherwise = () => ({ blocks: [append('more')], usage: { input_tokens: 49_500 } });
  const cases: [keys: string, turns: number, cap: string][] = [
    ['max_cost_usd: 0.5', 5, 'cost cap of $0.5'],
    ['max_run_tokens: 200000', 5, '200000 tokens'],
    ['', 5, 'daily budget of $1.5'],
  ];
  for (const [keys, turnCount, cap] of cases) {
    agents.write('eager', [APPEND], keys);
    expect(await agents.run('eager')).toMatchObject({
      status: 'partial',
      turnCount,
      message: expect.stringContaining(cap),
    });
  }
  expect(await agents.run('eager')).toMatchObject({ status: 'skipped', turnCount: 0 });
  expect(model.requests).toHaveLength(15);

  agents.write('slow', [], 'model: local\ntimeout_minutes: 0.01');
  model.will({ blocks: [say('Hm')], until: never });
  expect(await agents.run('slow')).toMatchObject({ status: 'partial', message: expect.stringContaining('time limit') });
});

test('a call that asks is pending at once, and later runs hear what came of it', async ({ agents, model, salver }) => {
  await salver.json('demo');
  agents.write('refunder', ['create_refund_ticket']);
  const ask = (orderNo: string) => call('create_refund_ticket', { ...refund, orderNo });
  model.will([ask('SO20261027001'), ask('SO20261027002')]);
  expect((await agents.run('refunder')).status).toBe('succeeded');
  expect(model.told()).toContain('pending_approval');
  const [first, second] = await salver.pending(2);

  model.will([ask('SO20261027001')]);
  await agents.run('refunder');
  expect(model.told(-2)).toMatch(new RegExp(`still pending.*${first?.id}.*${second?.id}`, 's'));
  await salver.pending(2);

  await salver.json('stop');
  await salver.json('approvals', 'approve', `${first?.id}`);
  await salver.json('approvals', 'deny', `${second?.id}`, '--reason', 'It was delivered');
  model.will([ask('SO20261027001')]);
  await agents.run('refunder');
  expect(model.told(-2)).toMatch(/decided.*"applied".*"denied".*It was delivered/s);
  expect(model.told()).toContain('"replayed":true');
  await agents.run('refunder');
  expect(model.told()).not.toContain('decided');
});

test('kill -9 leaves a run interrupted, and the next is told what it had applied', async ({
  agents,
  model,
  salver,
}) => {
  agents.write('fragile', [APPEND]);
  model.will([append('before the crash')], { blocks: [say('Next')], until: never });
  const waiting = salver.run(['agent', 'run', 'fragile']);
  await expect.poll(() => model.requests).toHaveLength(2);
  await salver.crash();
  expect((await waiting).code).toBe(1);

  const [cut] = await agents.runs();
  expect(cut).toMatchObject({ status: 'interrupted', turnCount: 2 });
  expect(Number(cut?.costUsd)).toBeGreaterThan(0);
  await agents.run('fragile');
  expect(model.told()).toMatch(/already applied.*before the crash/s);
});

test('Stop, Pause all and quitting each end a run, and a second cannot start beside it', async ({
  agents,
  model,
  salver,
}) => {
  agents.write('long');
  model.otherwise = () => ({ blocks: [say('Working')], until: never });
  const endedBy = async (act: (run: Run) => Promise<unknown>) => {
    const [asked, waiting] = [model.requests.length, agents.run('long')];
    await expect.poll(() => model.requests).toHaveLength(asked + 1);
    expect((await salver.run(['agent', 'run', 'long'])).stderr).toContain('running already');
    await act((await agents.runs()).at(-1) as Run);
    return waiting;
  };
  expect((await endedBy(({ id }) => salver.json('agent', 'stop', id))).status).toBe('stopped');
  expect((await endedBy(() => salver.json('stop'))).status).toBe('interrupted');
  expect((await endedBy(() => salver.api('PATCH', '/agent-settings', { paused: true }))).message).toBe(
    'Agents were paused.',
  );
  expect((await salver.run(['agent', 'run', 'long'])).stderr).toContain('paused');
});

test('a schedule fires, and repeated failures pause it with one notice', async ({ agents, model, salver }) => {
  await salver.start();
  model.will([say('Fine')]);
  model.otherwise = () => ({ error: { status: 404, type: 'not_found_error' } });
  agents.write('ticking', [], 'schedule: */1 * * * * ?');
  await expect.poll(() => model.requests).toHaveLength(4);
  await expect.poll(async () => (await agents.view('ticking'))?.state).toBe('paused');
  await agents.run('ticking');
  expect((await agents.runs()).map(({ status, cause }) => `${cause} ${status}`)).toEqual([
    'schedule succeeded',
    ...Array<string>(3).fill('schedule failed'),
    'owner failed',
  ]);
  expect(readFileSync(join(salver.home, 'run', 'host.log'), 'utf8').match(/ticking is paused/g)).toHaveLength(1);

  await salver.json('agent', 'on', 'ticking');
  await expect.poll(() => model.requests.length).toBeGreaterThan(5);
});

test('a refused key pauses the agent at once, and is not repeated anywhere', async ({ agents, salver }) => {
  salver.env.MODEL_KEY = `${KEY}-wrong`;
  agents.write('locked-out');
  const run = await agents.run('locked-out');
  expect(run.message).toMatch(/401.*\[the key\].*Check the key/);
  expect((await agents.view('locked-out'))?.state).toBe('paused');
  expect(JSON.stringify(run) + readFileSync(join(salver.home, 'run', 'host.log'), 'utf8')).not.toContain(KEY);
});

test('retries stop at the cost cap, and an overloaded server pauses nothing', async ({ agents, model }) => {
  agents.write('costly', [], 'max_cost_usd: 0.10');
  model.will({ blocks: [say('Hm')], breaks: 'end', usage: { input_tokens: 200_000 } });
  expect(await agents.run('costly')).toMatchObject({ status: 'partial', message: expect.stringContaining('cost cap') });
  expect(model.requests).toHaveLength(1);

  model.otherwise = () => ({ error: { status: 529, type: 'overloaded_error', headers: { 'retry-after-ms': 1 } } });
  for (let run = 0; run < 3; run++) expect((await agents.run('costly')).status).toBe('failed');
  expect((await agents.view('costly'))?.state).toBe('on');
  model.will({ error: { status: 400, type: 'invalid_request_error', message: 'Your credit balance is too low.' } });
  await agents.run('costly');
  expect((await agents.view('costly'))?.state).toBe('paused');
});

test('a request that went stale is told as one that did not happen', async ({ agents, model, salver }) => {
  agents.vault.write({ 'Log.md': 'one\n' });
  agents.write('asker', ['Obsidian_deleteFile']);
  model.will([call('Obsidian_deleteFile', { vaultSubPath: 'Log.md' })]);
  await agents.run('asker');
  agents.vault.write({ 'Log.md': 'mine\n' });
  const [request] = await salver.pending(1);
  await salver.run(['approvals', 'approve', `${request?.id}`]);
  await agents.run('asker');
  expect(model.told()).toMatch(/did not happen.*"stale"/s);
});

test('a slip in [agents] holds every agent, and is blamed on none', async ({ agents, salver }) => {
  agents.configure('[agents]\ndaily_budget = 5');
  agents.write('ticking', [], 'schedule: * * * * * ?');
  expect((await salver.run(['agent', 'run', 'ticking'])).stderr).toContain('daily_budget');
  expect(await agents.view('ticking')).toMatchObject({ state: 'on', nextRunAt: null, lastRun: null });
  await expect.poll(() => readFileSync(join(salver.home, 'run', 'host.log'), 'utf8')).toContain('No agent runs until');
});
