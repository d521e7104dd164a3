// Several providers, their form and its Test, and servers of the Messages API that differ from Anthropic's.
import { readFileSync } from 'node:fs';
import type { AccountFinding, ModelForm, ModelOffer, RunDetail, StoredSecret } from '../../ui/src/api/types.ts';
import { chatSettings, expect, test } from '../support/chat.ts';
import { doctor, saying } from '../support/doctor.ts';
import { listed } from '../support/model-rules.ts';
import { call, KEY, never, say, think, type Refusal } from '../support/model.ts';

const TIME = 'System_getTimeAsFormat';

test('each agent goes to the provider that it names', async ({ agents, chat, model, salver }) => {
  agents.configure(chatSettings(chat));
  const wanted = ['', 'claude-haiku-5-5', 'chat', 'chat/org/large:8b', 'main/chat/x'];
  const used = [];
  for (const name of wanted) {
    agents.write('any', [], name && `model: ${name}`);
    used.push((await agents.run('any')).model);
  }
  expect(used).toEqual(['claude-sonnet-5-6', 'claude-haiku-5-5', 'chat/small', 'chat/org/large:8b', 'chat/x']);
  expect(model.requests.map((body) => body.model)).toEqual(['claude-sonnet-5-6', 'claude-haiku-5-5', 'chat/x']);
  expect(chat.requests.map((body) => body.model)).toEqual(['small', 'org/large:8b']);

  const offers = await salver.json<ModelOffer[]>('agent', 'models');
  expect(offers.map(({ models }) => models)).toEqual([['claude-sonnet-5-6', 'claude-haiku-5-5'], ['chat/small']]);
  chat.close();
  const { stdout, stderr } = await salver.run(['agent', 'models']);
  expect([stdout, stderr]).toEqual([expect.stringContaining('chat/small'), expect.stringContaining('Could not reach')]);
});

test("an agent whose provider is gone sends nothing to another machine's", async ({ agents, model, salver }) => {
  // The name is reserved and is never looked up: a proxy on loopback takes its requests to the fake model.
  [salver.env.HTTP_PROXY, salver.env.NO_PROXY] = [await model.proxyAs('model.test'), '127.0.0.1'];
  salver.writeSettings('[model]\nbase_url = "http://model.test"');
  for (const name of ['ollama/qwen3:8b', 'ollama']) {
    agents.write('private', [], `model: ${name}`);
    expect((await agents.run('private')).message).toContain(`${name} names no provider`);
  }
  expect(model.requests).toEqual([]);
});

test('providers are added, made the default and removed, each with its own key', async ({ chat, model, salver }) => {
  salver.writeSettings('');
  await salver.start();
  const save = (form: ModelForm) => salver.api('PUT', '/connections/model', form);
  const main = { baseUrl: model.url, model: 'claude-sonnet-5-6', key: KEY };
  const local: ModelForm = { name: 'local', api: 'openai', baseUrl: chat.url, model: 'small', key: KEY, isNew: true };
  const secrets = async () => (await salver.json<StoredSecret[]>('secret', 'list')).map(({ id }) => id);
  await save(main);
  await save({ ...local, isDefault: true, contextTokens: 32_768, price: { input: '1', output: '2' } });
  await save(main);
  await expect(save(local)).rejects.toThrow('already');
  await expect(save({ ...local, name: 'my model' })).rejects.toThrow("provider's name");
  await expect(save({ ...main, contextTokens: 32 })).rejects.toThrow('1024 or more');
  expect(await secrets()).toEqual(['anthropic', 'model-local']);
  expect(await salver.api('GET', '/connections/model')).toMatchObject([
    { name: 'claude-sonnet-5-6', badge: null },
    { name: 'local/small', badge: 'Default', summary: expect.stringContaining('$1.00 in') },
  ]);
  expect(await doctor(salver)).toMatchObject({
    model: saying('passed', 'called a tool', 'finding'),
    'model local': saying('passed', '32768 tokens', 'finding'),
  });

  const remove = (id: string) => salver.api('DELETE', '/connections/model', { id });
  await remove('');
  expect(await salver.api('GET', '/connections/model')).toMatchObject([{ name: 'local/small' }]);
  expect(await secrets()).toEqual(['model-local']);
  await remove('local');
  expect([readFileSync(salver.settingsFile, 'utf8').includes('model'), await secrets()]).toEqual([false, []]);
});

test("one provider's key never reaches another's address", async ({ agents, chat, model, salver }) => {
  salver.writeSettings('');
  await salver.start();
  await salver.api('PUT', '/connections/model', { baseUrl: model.url, model: 'claude-sonnet-5-6', key: KEY });
  const keyless: ModelForm = { api: 'openai', baseUrl: chat.url, model: 'small' };
  await expect(salver.api('POST', '/connections/model/test', keyless)).rejects.toThrow('401');
  await salver.api('PUT', '/connections/model', { ...keyless, name: 'local' });
  agents.write('any', [], 'model: local');
  expect((await agents.run('any')).message).toContain('401');
  await salver.json('agent', 'models');

  // The address is changed by hand, and then in the form.
  agents.write('any');
  const saved = readFileSync(salver.settingsFile, 'utf8').replace('port = 0', '');
  await salver.json('stop');
  salver.writeSettings(saved.replace(model.url, chat.origin));
  expect((await agents.run('any')).status).toBe('failed');
  await salver.json('stop');
  salver.writeSettings(saved);
  await salver.start();
  await salver.api('PUT', '/connections/model', keyless);
  expect((await agents.run('any')).message).toContain('401');
  expect([...chat.keys]).toEqual([]);
});

test('Test proves the key, the address and a call, whatever the list says', async ({ chat, salver }) => {
  await salver.start();
  const form: ModelForm = { api: 'openai', baseUrl: chat.url, model: 'small', key: KEY };
  const tried = (change: Partial<ModelForm> = {}) =>
    salver.api<AccountFinding[]>('POST', '/connections/model/test', { ...form, ...change });
  const found = (words: string, more: object) => [{ message: expect.stringContaining(words), ...more }];

  expect(await tried()).toMatchObject(found('small called a tool', { isWarning: false, offers: ['small'] }));
  expect(await tried({ model: '' })).toMatchObject(found('Name one', { isWarning: true, offers: ['small'] }));
  expect(chat.probes).toHaveLength(1);
  await expect(tried({ key: 'not-the-right-key' })).rejects.toThrow('Check the key');
  await expect(tried({ baseUrl: `${chat.origin}/wrong` })).rejects.toThrow('404');

  chat.native['/props'] = () => ({ default_generation_settings: { n_ctx: 4096 } });
  expect(await tried()).toMatchObject(found('only 4096 tokens', { isWarning: true }));
  chat.callsTools = false;
  expect(await tried()).toMatchObject(found('did not call the tool', { fault: 'settings', offers: ['small'] }));
  expect((await doctor(salver))['model chat tool call']?.status).toBe('failed');
  [chat.callsTools, chat.models, chat.native] = [true, undefined, {}];
  expect(await tried({ baseUrl: chat.origin })).toMatchObject([{ message: 'It works. small called a tool.' }]);
});

test('a key that needs a workspace, and a gateway that takes only a bearer token', async ({ agents, model }) => {
  [model.workspace, model.keyIn] = ['wrkspc_01', 'authorization'];
  agents.write('any', [TIME]);
  expect((await agents.run('any')).message).toContain("Give the workspace's id");
  agents.configure('workspace_id = "wrkspc_01"');
  model.will([call(TIME)]);
  await expect.poll(() => agents.run('any')).toMatchObject({ status: 'succeeded', turnCount: 2 });
});

test('a gateway that knows no cache mark at the top level still gets a cached run', async ({ agents, model }) => {
  const refusal = {
    status: 400,
    type: 'invalid_request_error',
    message: 'cache_control: Extra inputs are not permitted',
  };
  model.objects = (body) => body.cache_control && refusal;
  agents.write('any', [TIME]);
  model.will([think('Look'), call(TIME)]);
  expect(await agents.run('any')).toMatchObject({ status: 'succeeded', turnCount: 2 });
  expect(model.requests.map(({ messages }) => !!messages.at(-1)?.content.at(-1)?.cache_control)).toEqual([
    false,
    true,
    true,
  ]);

  model.objects = (body) => (JSON.stringify(body).includes('cache_control') ? refusal : undefined);
  expect((await agents.run('any')).status).toBe('succeeded');
});

test('each model gets the room, the thinking and the effort that it has', async ({ agents, model, salver }) => {
  const [haiku, older] = ['claude-haiku-4-5', 'claude-opus-4-6'];
  model.models.push(
    listed(`${haiku}-20251001`, { reply: 32_000, efforts: [], adaptive: false }),
    listed(older, { efforts: ['low', 'medium', 'high', 'max'] }),
  );
  const sent = async (keys: string) => {
    const file = agents.write('any', [], keys);
    model.will([think('Nothing to do'), say('Done.')]);
    const [turn] = (await salver.api<RunDetail>('GET', `/runs/${(await agents.run('any')).id}`)).turns;
    const { max_tokens, output_config } = model.requests.at(-1) ?? {};
    const hasWarned = (await salver.run(['agent', 'check', file])).stdout.includes('has no effort');
    return [max_tokens, output_config?.effort, turn?.thinking, turn?.notes.length, hasWarned];
  };
  expect(await sent('')).toEqual([64_000, undefined, 'Nothing to do', 0, false]);
  expect(await sent('effort: max')).toEqual([128_000, 'max', 'Nothing to do', 0, false]);
  expect(await sent(`model: ${older}\neffort: xhigh`)).toEqual([128_000, 'high', 'Nothing to do', 1, true]);
  expect(await sent(`model: ${haiku}\neffort: low`)).toEqual([32_000, undefined, '', 1, true]);
  agents.configure('max_reply_tokens = 5000');
  await expect.poll(async () => (await sent(''))[0]).toBe(5000);
});

test("the owner's own spend limit pauses at once", async ({ agents, model }) => {
  const message = 'You have reached your specified workspace API usage limits.';
  model.will({ error: { status: 400, type: 'invalid_request_error', message } });
  agents.write('any');
  await agents.run('any');
  expect(await agents.view('any')).toMatchObject({ state: 'paused', reason: expect.stringContaining('spend limit') });
});

test('no outage pauses an agent, and each is explained', async ({ agents, model }) => {
  agents.write('steady', [TIME]);
  const headers = { 'retry-after-ms': 1 };
  const outages: [Refusal, advice: string][] = [
    [{ status: 500, type: 'api_error', headers }, 'status page'],
    [{ status: 529, type: 'overloaded_error', headers }, 'status page'],
    [{ status: 429, type: 'rate_limit_error', headers }, 'rate limit'],
  ];
  for (const [error, advice] of outages) {
    // Each comes in the middle of a run, when tokens have been spent.
    model.will([call(TIME)]);
    model.otherwise = () => ({ error });
    expect((await agents.run('steady')).message).toMatch(new RegExp(`${error.status}.*not at fault.*${advice}`));
  }
  expect((await agents.view('steady'))?.state).toBe('on');

  // A wait that the time limit would cut is not begun, so this ends at its first or second fault.
  agents.write('steady', [], 'timeout_minutes: 0.015');
  model.otherwise = () => ({ blocks: [say('Hm')], breaks: 'overloaded' });
  for (let run = 0; run < 3; run++) expect((await agents.run('steady')).status).not.toBe('succeeded');
  expect((await agents.view('steady'))?.state).toBe('on');
});

test('a server that stays silent until the time limit pauses no agent', async ({ agents, model }) => {
  model.readsUntil = never;
  agents.write('waiting', [], 'timeout_minutes: 0.005');
  for (let run = 0; run < 3; run++) expect((await agents.run('waiting')).message).toContain('raise timeout_minutes');
  expect(await agents.view('waiting')).toMatchObject({ state: 'on', lastRun: { status: 'failed' } });
});
