// Runs over Chat Completions.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { RunDetail } from '../../ui/src/api/types.ts';
import { partsOf } from '../support/chat-rules.ts';
import { chatSettings, expect, test } from '../support/chat.ts';
import { call, KEY, say, think, type Reply } from '../support/model.ts';
import { built } from '../support/programs.ts';

const [READ, APPEND, PICTURE] = ['Obsidian_readTextFile', 'Obsidian_appendToFile', 'test_image_content'];
const append = (content: string) => call(APPEND, { vaultSubPath: 'Log.md', content });
const refusal = (message: string, status = 400) => ({ status, type: 'invalid_request_error', message });
const NO_WAIT = { 'retry-after-ms': 1 };

test('a run thinks, calls in parallel, sees a picture, and counts its tokens', async ({ agents, chat, salver }) => {
  await once(spawn(built('salver-fixture-host'), { env: salver.env }).stdout, 'data');
  chat.extras = ['reasoning_content'];
  agents.vault.write({ 'Log.md': 'one\n' });
  agents.write('tidy', [READ, APPEND, PICTURE], 'effort: high', 'Fixed.\n\nSince ${LAST_SUCCESS_EPOCH}.');
  const usage = { prompt_tokens: 5000, prompt_tokens_details: { cached_tokens: 4000 } };
  chat.will(
    {
      blocks: [think('先读 the log'), call(PICTURE), call(READ, { vaultSubPath: 'Log.md' }), call('nothing')],
      usage,
    },
    // Several servers say `stop` when there are calls.
    { blocks: [say('Adding.'), append('two'), { ...append(''), input: '{"content": "thr' }], stop: 'stop', usage },
    { blocks: [say('Done.')], usage },
  );
  const run = await agents.run('tidy');

  expect(run).toMatchObject({ status: 'succeeded', turnCount: 3, summary: 'Done.', model: 'chat/small' });
  expect(run.usage).toMatchObject({ input: 3000, cacheRead: 12_000, output: 300 });
  expect(agents.vault.text('Log.md')).toMatch(/^one\s+two\s*$/);
  expect(chat.requests[0]).toMatchObject({ model: 'small', reasoning_effort: 'high', max_completion_tokens: 64_000 });
  const messages = chat.requests[1]?.messages ?? [];
  expect(messages.map(({ role }) => role).join()).toBe('system,user,assistant,tool,tool,tool,user');
  expect(messages[0]?.content).toBe('Fixed.\n\nSince 0.');
  expect(messages[2]).toMatchObject({ content: null, reasoning_content: '先读 the log' });
  expect(messages.slice(-1).flatMap(partsOf)[1]?.image_url?.url).toMatch(/^data:image\/png;base64,/);
  expect(chat.told(1)).toMatch(/Picture 1.*one.*Error: .*unknown_tool/s);
  expect(chat.told(2)).toContain('not a JSON object');
  const { turns } = await salver.api<RunDetail>('GET', `/runs/${run.id}`);
  expect(turns[0]?.thinking).toBe('先读 the log');
});

test("a router's signed thinking goes back whole, and Claude's prompt is cached", async ({ agents, chat }) => {
  [chat.thinksIn, chat.extras] = ['reasoning', ['reasoning', 'reasoning_details', 'cache_control']];
  const top_provider = { max_completion_tokens: 9000 };
  chat.models = [{ id: 'anthropic/big', top_provider, pricing: { input_cache_write: '0.0000025' } }];
  agents.write('routed', [APPEND], 'model: chat/anthropic/big');
  chat.will([think('First the log, then the rest'), append('one')]);
  expect((await agents.run('routed')).status).toBe('succeeded');
  expect(chat.requests[1]).toMatchObject({ model: 'anthropic/big', max_completion_tokens: 9000, cache_control: {} });
  expect(chat.requests[1]?.messages[2]?.reasoning_details).toMatchObject([
    { type: 'reasoning.text', text: 'First the log, then the rest', signature: 'signed' },
  ]);
});

test('broken streams are sent again, and only a whole reply makes calls', async ({ agents, chat }) => {
  agents.write('patient', [APPEND]);
  chat.will(
    { blocks: [append('lost')], breaks: 'socket' },
    { error: { status: 429, type: 'requests', code: 'rate_limit_exceeded', headers: NO_WAIT } },
    [append('kept')],
    { blocks: [append('lost')], breaks: 'end' },
    { blocks: [append('lost')], breaks: 'overloaded' },
  );
  expect(await agents.run('patient')).toMatchObject({ status: 'succeeded', turnCount: 2 });
  expect(chat.requests.slice(1, 3)).toEqual(Array(2).fill(chat.requests[0]));

  const cases: [Reply, message: string][] = [
    [{ stop: 'length' }, 'truncated at its limit of 64000 tokens'],
    [{ stop: 'content_filter' }, 'refused'],
    [{ blocks: [{ type: 'refusal', text: 'I cannot help.' }, append('lost')] }, 'refused. I cannot help.'],
    [{ stop: 'something_new' }, 'something_new'],
  ];
  for (const [reply, message] of cases) {
    chat.will({ blocks: [append('lost')], ...reply });
    expect(await agents.run('patient')).toMatchObject({ status: 'failed', message: expect.stringContaining(message) });
  }
  expect(agents.vault.text('Log.md').trim()).toBe('kept');
});

test('what a server refuses by name is given up, and the run goes on', async ({ agents, chat, salver }) => {
  await once(spawn(built('salver-fixture-host'), { env: salver.env }).stdout, 'data');
  chat.objects = (body) => {
    if (body.max_completion_tokens) return refusal("Unsupported parameter: 'max_completion_tokens'.");
    if (Number(body.max_tokens) > 16_384)
      return refusal(`max_tokens is too large: ${body.max_tokens}. This model supports at most 16384 tokens.`);
    if (body.stream_options) return refusal('stream_options: Extra inputs are not permitted', 422);
    if (body.reasoning_effort !== 'none')
      return refusal("To use function tools, use /v1/responses or set reasoning_effort to 'none'.");
    if (JSON.stringify(body).includes('image_url')) return refusal('image input is not supported', 500);
    return undefined;
  };
  agents.write('plain', [PICTURE], 'effort: high');
  chat.will([call(PICTURE)]);
  const run = await agents.run('plain');

  expect(run).toMatchObject({ status: 'succeeded', turnCount: 2 });
  expect(chat.requests).toHaveLength(5 + 2);
  expect(chat.requests.at(-1)?.max_tokens).toBe(16_384);
  expect(chat.told()).toContain('you cannot see pictures');
  const { turns } = await salver.api<RunDetail>('GET', `/runs/${run.id}`);
  expect(turns.flatMap(({ notes }) => notes).join()).toMatch(/16384.*without reasoning.*estimated.*cannot see/s);

  chat.objects = ({ reasoning_effort }) =>
    refusal(
      reasoning_effort === 'none'
        ? "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
        : "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    );
  expect((await agents.run('plain')).message).toContain('calls no tools over Chat Completions');
});

test('cost is the own price, else what the server reports, else the dearest', async ({ agents, chat, salver }) => {
  // The name is reserved and is never looked up: the fake is the proxy that takes its requests.
  [salver.env.HTTP_PROXY, salver.env.NO_PROXY] = [chat.origin, '127.0.0.1'];
  const prices = '[model.prices]\npriced = { input = 1, output = 10, cache_read = 0.5 }';
  salver.writeSettings(`[model]\napi = "openai"\nbase_url = "http://model.test/v1"\ndefault = "small"\n${prices}`);
  agents.write('routed', ['System_getTimeAsFormat'], 'max_cost_usd: 0.1');
  agents.write('priced', [], 'model: priced');
  const usage = { prompt_tokens: 3000, prompt_tokens_details: { cached_tokens: 2000 } };
  chat.will(...[0.00125, undefined, 9].map((cost) => ({ blocks: [say('Done.')], usage: { ...usage, cost } })));
  const costs = [await agents.run('routed'), await agents.run('routed'), await agents.run('priced')];
  expect(costs.map(({ costUsd }) => costUsd)).toEqual(['0.00125', '0.017', '0.003']);

  chat.countsTokens = false;
  chat.otherwise = () => ({ blocks: [say('word '.repeat(500)), call('System_getTimeAsFormat')] });
  expect((await agents.run('routed')).message).toContain('cost cap of $0.1');
});

test('a spent quota and a wrong key pause at once, and the key is not repeated', async ({ agents, chat, salver }) => {
  agents.write('broke');
  chat.will({ error: { status: 429, type: 'insufficient_quota', code: 'project_spend_limit_exceeded' } });
  expect((await agents.run('broke')).message).toContain("Raise the account's spend limit");
  expect([chat.requests.length, (await agents.view('broke'))?.state]).toEqual([1, 'paused']);

  await salver.json('stop');
  salver.env.MODEL_KEY = `${KEY}-wrong`;
  agents.configure(chatSettings(chat));
  agents.write('locked-out', [], 'model: chat');
  expect((await agents.run('locked-out')).message).toMatch(/401.*Bearer \[the key\]\. Check the key/);
  expect((await agents.view('locked-out'))?.state).toBe('paused');
});
