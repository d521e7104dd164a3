// The context window: making room, wrapping up, and servers that drop messages in silence.
import type { Run, RunDetail } from '../../ui/src/api/types.ts';
import type { Agents } from '../support/agents.ts';
import { chatSettings, expect, test } from '../support/chat.ts';
import { listed } from '../support/model-rules.ts';
import { call, say, think } from '../support/model.ts';
import type { Salver } from '../support/salver.ts';

const [READ, APPEND] = ['Obsidian_readTextFile', 'Obsidian_appendToFile'];
const read = (note: number) => call(READ, { vaultSubPath: `${note}.md` });
const append = (content: string) => call(APPEND, { vaultSubPath: 'Log.md', content });
/** About ten tokens a sentence. */
const prose = (sentences: number) => 'The kettle was sent to Ann on a Monday. '.repeat(sentences);

function writeNotes(agents: Agents, count: number, sentences: number): number[] {
  const notes = Array.from({ length: count }, (_, note) => note);
  agents.vault.write(Object.fromEntries(notes.map((note) => [`${note}.md`, `Note ${note}. ${prose(sentences)}`])));
  return notes;
}

async function notesOf(salver: Salver, { id }: Run): Promise<string> {
  return (await salver.api<RunDetail>('GET', `/runs/${id}`)).turns.flatMap(({ notes }) => notes).join('\n');
}

test('old results are cleared, with the thinking that was bound to them', async ({ agents, model, salver }) => {
  model.models = [listed('claude-sonnet-5-6', { window: 12_000 })];
  agents.write('reader', [READ]);
  model.will(...writeNotes(agents, 12, 150).map((note) => [think(`Now ${note}`), read(note)]));
  const run = await agents.run('reader');

  expect(run).toMatchObject({ status: 'succeeded', turnCount: 13 });
  const sizes = model.requests.map((body) => (JSON.stringify(body).length >> 2) + body.max_tokens);
  expect(Math.max(...sizes)).toBeLessThan(12_200);
  const last = JSON.stringify(model.requests.at(-1));
  expect(last).toMatch(/Carry out your instructions.*cleared this result.*Note 11\./s);
  expect(last).not.toContain('Note 0.');
  // Each clearing voids the cache, so it makes room for several turns.
  expect((await notesOf(salver, run)).match(/cleared/g)?.length).toBeLessThan(4);
});

test('a result that is larger than the window is cut to fit', async ({ agents, chat }) => {
  chat.window = { tokens: 4096, overflow: 'refuses' };
  chat.native['/props'] = () => ({ default_generation_settings: { n_ctx: 4096 } });
  writeNotes(agents, 1, 900);
  agents.write('reader', [READ]);
  chat.will([read(0)]);
  expect((await agents.run('reader')).status).toBe('succeeded');
  expect(chat.requests).toHaveLength(2);
  expect(chat.told()).toMatch(/Note 0\..*cut this result short/s);
  expect(chat.requests[0]?.max_tokens).toBeLessThan(4096);
});

test('when clearing no longer helps, the model wraps up in time', async ({ agents, chat }) => {
  chat.window = { tokens: 8192, overflow: 'refuses' };
  chat.native['/api/v0/models'] = () => ({ data: [{ id: 'small', loaded_context_length: 8192 }] });
  agents.write('writer', [APPEND]);
  chat.otherwise = () => ({
    blocks: [chat.told().includes('Save your progress') ? say('Stopped halfway.') : append(prose(60))],
  });
  expect(await agents.run('writer')).toMatchObject({
    status: 'partial',
    message: expect.stringContaining("came near the end of the model's context window of 8192 tokens"),
    summary: 'Stopped halfway.',
  });
});

test('a window that no one named is learnt from its overflow', async ({ agents, chat, salver }) => {
  chat.window = { tokens: 6000, overflow: 'refuses' };
  agents.write('reader', [READ]);
  chat.will(...writeNotes(agents, 8, 150).map((note) => [read(note)]));
  const run = await agents.run('reader');
  expect(run).toMatchObject({ status: 'succeeded', turnCount: 9 });
  expect(chat.requests).toHaveLength(9 + 1);
  expect(await notesOf(salver, run)).toContain('cleared');
});

test('a run is no success once its server has dropped messages, and its news is kept', async ({
  agents,
  chat,
  salver,
}) => {
  chat.window = { tokens: 4096, overflow: 'drops' };
  agents.configure(`default_provider = "chat"\n${chatSettings(chat)}[agents]\ndebounce_seconds = 3600`);
  agents.write('watcher', [READ, APPEND], "when: { note_changed: '*.md' }");
  await agents.run('watcher');
  const notes = writeNotes(agents, 3, 130);
  chat.will(...notes.map((note) => [read(note)]), [say('All done.'), append('blind')]);
  const run = await agents.run('watcher');

  expect(run).toMatchObject({ status: 'partial', message: expect.stringContaining('dropped the start') });
  expect([run.summary, run.news[0]?.items.length]).toEqual(['', 3]);
  expect(JSON.stringify(await salver.json('log'))).not.toContain(APPEND);
  expect((await agents.run('watcher', '--rehearse')).news[0]?.items).toHaveLength(3);
});

test('a server that says what it has loaded is never given more', async ({ agents, chat }) => {
  chat.window = { tokens: 4096, overflow: 'drops' };
  // Ollama loads a model at the first request, and lists only what it was trained for.
  chat.models = [{ id: 'small:latest', context_length: 131_072 }];
  const loaded = { name: 'small:latest', context_length: 4096 };
  chat.native['/api/ps'] = () => ({ models: chat.requests.length ? [loaded] : [] });
  agents.write('reader', [READ]);
  chat.will(...writeNotes(agents, 5, 130).map((note) => [read(note)]));
  expect(await agents.run('reader')).toMatchObject({ status: 'succeeded', turnCount: 6 });
  const sizes = chat.requests.map(({ messages, tools }) => JSON.stringify([messages, tools]).length >> 2);
  expect(Math.max(...sizes)).toBeLessThan(4096);

  agents.write('wordy', [READ], '', prose(450));
  chat.requests.length = 0;
  expect(await agents.run('wordy')).toMatchObject({ status: 'failed', message: expect.stringContaining('dropped') });
  expect((await agents.run('wordy')).message).toMatch(/window of 4096 tokens\. Raise the context length/);
  expect(chat.requests).toHaveLength(1);
});

test('a server that counts the room for the reply against its window is asked for less', async ({ agents, chat }) => {
  chat.models = [{ id: 'small', max_model_len: 32_768 }];
  // As vLLM does. Its chat template makes the prompt longer than any estimate of it.
  const message = "This model's maximum context length is 32768 tokens. However, you requested more.";
  chat.objects = ({ messages, max_completion_tokens = 0 }) =>
    (JSON.stringify(messages).length >> 2) + 900 + max_completion_tokens > 32_768
      ? { status: 400, type: 'BadRequestError', message }
      : undefined;
  agents.write('reader', [READ]);
  chat.will(...writeNotes(agents, 3, 150).map((note) => [read(note)]));
  expect(await agents.run('reader')).toMatchObject({ status: 'succeeded', turnCount: 4 });
  expect(chat.requests).toHaveLength(4 + 1);
  expect(JSON.stringify(chat.requests.at(-1))).toContain('Note 0.');
});
