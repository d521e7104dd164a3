// Streams and replies that stray from the protocol, as those of real servers and small models do.
import type { RunDetail } from '../../ui/src/api/types.ts';
import { chatSettings, expect, test, type Verbatim } from '../support/chat.ts';
import { call, say, think } from '../support/model.ts';

const [READ, APPEND, TIME] = ['Obsidian_readTextFile', 'Obsidian_appendToFile', 'System_getTimeAsFormat'];
const logged = (content: string) => ({ vaultSubPath: 'Log.md', content });
const [ONE, TWO] = [logged('一 🍋'), logged('two')];
const [one, two] = [JSON.stringify(ONE), JSON.stringify(TWO)];

const delta = (fields: object) => ({ choices: [{ delta: fields }] });
const finish = (finish_reason: string) => ({ choices: [{ delta: {}, finish_reason }] });
const streamOf = (...chunks: object[]): Verbatim => ({ stream: [': ping\r\n\r\n', ...chunks, 'data: [DONE]\r\n\r\n'] });
const piece = (fields: { index?: number; id?: string }, name?: string, input?: unknown) =>
  delta({ tool_calls: [{ ...fields, function: { name, arguments: input } }] });

test('calls are told apart however a server numbers, splits and repeats them', async ({ agents, chat }) => {
  const [a, b] = [{ id: 'a' }, { id: 'b' }];
  const bothCalls: Record<string, object[]> = {
    'interleaved by index': [
      piece({ index: 0, ...a }, APPEND, ''),
      piece({ index: 1, ...b }, APPEND, two.slice(0, 5)),
      piece({ index: 0, id: '' }, '', one),
      piece({ index: 1, ...b }, APPEND, two.slice(5)),
    ],
    'interleaved by id': [piece(a, APPEND), piece(b, APPEND), piece(a, undefined, one), piece(b, undefined, two)],
    'one index': [piece({ index: 0, ...a }, APPEND, one), piece({ index: 0, ...b }, APPEND, two)],
    'one id': [piece({ index: 0, ...a }, APPEND, one), piece({ index: 1, ...a }, APPEND, two)],
    'one id and no index': [piece(a, APPEND, ONE), piece(a, APPEND, TWO)],
    'neither id nor index': [piece({}, APPEND, ONE), piece({}, APPEND, TWO)],
    'an empty object around the arguments': [
      piece(a, APPEND, '{}'),
      piece({}, undefined, one),
      piece(b, APPEND, two),
      piece({}, undefined, {}),
    ],
    'a call sent again': [piece(a, APPEND, one), piece(a, APPEND, one), piece(b, APPEND, two), piece({}, APPEND, '')],
    'an empty last piece': [piece(a, APPEND, one), piece(b, APPEND, two), piece({ index: 1 }, '', '')],
  };
  agents.write('any', [APPEND, TIME]);
  const made = async (...chunks: object[]) => {
    chat.will(streamOf(...chunks));
    expect.soft((await agents.run('any')).status).toBe('succeeded');
    const calls = chat.requests.at(-1)?.messages[2]?.tool_calls ?? [];
    expect.soft(chat.told()).not.toContain('not a JSON object');
    return calls.map((it) => `${it.function.name} ${it.function.arguments}`);
  };
  for (const [quirk, pieces] of Object.entries(bothCalls)) {
    agents.vault.write({ 'Log.md': '' });
    expect.soft(await made(...pieces, finish('stop')), quirk).toEqual([`${APPEND} ${one}`, `${APPEND} ${two}`]);
    expect.soft(agents.vault.text('Log.md'), quirk).toMatch(/^\s*一 🍋\s+two\s*$/);
  }
  for (const [nothing, reason] of Object.entries({ '': 'end_turn', null: 'function_call', '{}': 'STOP' })) {
    const calls = await made(piece({}, TIME, nothing), piece({}, APPEND, two), finish(reason));
    expect.soft(calls, reason).toEqual([`${TIME} {}`, `${APPEND} ${two}`]);
  }
});

test("a gateway's calls are made when it says end_turn, and counted when it counts nothing", async ({
  agents,
  model,
}) => {
  const usage = { input_tokens: 0, output_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 };
  agents.write('any', [APPEND]);
  model.will({ blocks: [call(APPEND, TWO)], stop: 'end_turn' });
  expect.soft(await agents.run('any')).toMatchObject({ status: 'succeeded', turnCount: 2 });
  model.will({ blocks: [say('Done.')], usage });
  expect.soft((await agents.run('any')).usage.input).toBeGreaterThan(0);
  expect(agents.vault.text('Log.md')).toContain('two');
});

test('a closing stop does not hide that a reply was cut short', async ({ agents, chat }) => {
  agents.write('any');
  chat.will(streamOf(delta({ content: 'Half of' }), finish('length'), finish('stop')));
  expect(await agents.run('any')).toMatchObject({ status: 'failed', message: expect.stringContaining('truncated') });
});

test('thinking is kept out of the report, wherever a server puts it', async ({ agents, chat, salver }) => {
  agents.write('any');
  const parts = [{ type: 'thinking', thinking: [say('Hm')] }, say('Done.')];
  for (const contents of [['<thi', 'nk>\nHm\n</think>\n\nDone.'], parts.map((part) => [part])]) {
    chat.will(streamOf(...contents.map((content) => delta({ content })), finish('stop')));
    const { id, summary } = await agents.run('any');
    const { turns } = await salver.api<RunDetail>('GET', `/runs/${id}`);
    expect.soft([summary, ...turns.map(({ thinking }) => thinking)]).toEqual(['Done.', 'Hm']);
  }
});

test('a call that came as text, or a reply of nothing, passes no news', async ({ agents, chat }) => {
  chat.extras = ['reasoning_content'];
  agents.configure(`default_provider = "chat"\n${chatSettings(chat)}[agents]\ndebounce_seconds = 3600`);
  agents.write('watcher', [READ, APPEND], "when: { note_changed: 'New.md' }");
  await agents.run('watcher');
  agents.vault.write({ 'New.md': 'news' });
  const slips = [
    [{ blocks: [say(`<tool_call>\n{"name": "${APPEND}", "arguments": ${two}}\n</tool_call>`)] }, 'could not read'],
    [{ blocks: [say(`I will. <function=${APPEND}>`)] }, 'could not read'],
    [{ blocks: [say('I will.')], stop: 'tool_calls' }, 'could not read'],
    [{ blocks: [think('I should write it down')] }, 'nothing'],
  ] satisfies [object, string][];
  for (const [slip, cause] of slips) {
    chat.will([call(READ, { vaultSubPath: 'New.md' })], slip, slip);
    expect(await agents.run('watcher')).toMatchObject({ status: 'failed', message: expect.stringContaining(cause) });
  }
  chat.will([], [call(APPEND, TWO)], [], [say(`I used ${APPEND}.`)]);
  expect(await agents.run('watcher')).toMatchObject({ status: 'succeeded', turnCount: 4, news: [{ items: [{}] }] });
  expect(agents.vault.text('Log.md').trim()).toBe('two');

  // A model that has done its work and then has nothing to say is not made to do it again.
  chat.will([call(APPEND, ONE)], [], []);
  expect((await agents.run('watcher')).status).toBe('succeeded');
});

test('an error that opens a stream costs nothing, and its status counts', async ({ agents, chat, salver }) => {
  // The name is reserved and is never looked up: the fake is the proxy that takes its requests.
  [salver.env.HTTP_PROXY, salver.env.NO_PROXY] = [chat.origin, '127.0.0.1'];
  salver.writeSettings('[model]\napi = "openai"\nbase_url = "http://model.test/v1"\ndefault = "small"');
  agents.write('any');
  const busy = streamOf(delta({ role: 'assistant', content: '' }), { error: { code: 502, message: 'Busy' } });
  chat.will(busy, { blocks: [say('Done.')], usage: { cost: 0.001 } });
  expect.soft(await agents.run('any')).toMatchObject({ status: 'succeeded', costUsd: '0.001' });

  chat.will(streamOf({ error: { code: '401', message: 'No such key' } }));
  expect((await agents.run('any')).message).toContain('Check the key');
});

test("a limit on the reply that is above the account's tokens a minute is lowered", async ({ agents, chat }) => {
  const message = 'Request too large for small on tokens per min (TPM): Limit 30000, Requested 64100.';
  chat.objects = ({ max_completion_tokens = 0 }) =>
    max_completion_tokens > 30_000
      ? { status: 429, type: 'tokens', message, headers: { 'retry-after-ms': 1 } }
      : undefined;
  agents.write('any');
  expect((await agents.run('any')).status).toBe('succeeded');
});
