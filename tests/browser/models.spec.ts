import { mergeTests } from '@playwright/test';
import { chatSettings, test as withChat } from '../support/chat.ts';
import { KEY } from '../support/model.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withChat);

test('a second provider is added from a preset, tested, and made the default', async ({ page, open, agents, chat }) => {
  agents.configure('');
  agents.write('any');
  await open('/connections');
  await page.getByRole('button', { name: 'Add model' }).click();
  const dialog = page.getByRole('dialog');
  const address = dialog.getByLabel('Address');
  // No preset's address is contacted: Test is pressed only once it has been replaced.
  const presets = {
    OpenAI: 'https://api.openai.com/v1',
    OpenRouter: 'https://openrouter.ai/api/v1',
    'LM Studio': 'http://127.0.0.1:1234/v1',
    'llama.cpp': 'http://127.0.0.1:8080/v1',
    Anthropic: 'https://api.anthropic.com',
    Ollama: 'http://127.0.0.1:11434/v1',
  };
  for (const [label, url] of Object.entries(presets)) {
    await dialog.getByLabel('API key').fill('for-the-one-before');
    await dialog.getByLabel('Provider').selectOption({ label });
    await expect(address).toHaveValue(url);
    await expect(dialog.getByLabel('API key')).toHaveValue('');
  }
  await address.fill(chat.url);
  await expect(address).toHaveValue(chat.url);
  await dialog.getByLabel('API key').fill(KEY);
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog.locator('datalist option')).toHaveAttribute('value', 'small');
  await dialog.getByLabel('Model', { exact: true }).fill('small');
  await dialog.getByRole('button', { name: 'Test' }).click();
  await expect(dialog).toContainText('small called a tool');
  await dialog.getByLabel('Make it the default').check();
  await expectAccessible(page, 'model-preset');
  await dialog.getByRole('button', { name: 'Save' }).click();

  const rows = page.getByRole('list', { name: 'Model for agents' }).getByRole('listitem');
  await expect(rows).toHaveText([/claude-sonnet-5-6/, /ollama\/small\s+Default/]);
  await rows.last().scrollIntoViewIfNeeded();
  await expectAccessible(page, 'model-providers');
  expect(await agents.run('any')).toMatchObject({ status: 'succeeded', model: 'ollama/small' });
});

test("the editor's picker changes only the model's line", async ({ page, open, agents, chat }) => {
  chat.models = Array.from({ length: 30 }, (_, size) => ({ id: `qwen3:${size}b` }));
  agents.configure(chatSettings(chat));
  agents.write('any', [], 'model: "claude-haiku-5-5" # cheap\nmax_turns: 5', 'model: stays\n\n---\nWork.');
  const before = agents.text('any');
  await open('/agents/any');
  await expect(page.getByTestId('agent-model')).toContainText('claude-haiku-5-5');
  const dialog = page.getByRole('dialog');
  const choose = async (search: string, name: string) => {
    await page.getByRole('button', { name: 'Choose a model' }).click();
    await expect(dialog).toContainText('23 more models');
    await expectAccessible(page, 'model-picker');
    await dialog.getByLabel('Find a model').fill(search);
    await dialog.getByRole('radio', { name }).check();
    await dialog.getByRole('button', { name: 'Use it' }).click();
    await page.getByRole('button', { name: 'Save', exact: true }).click();
  };
  await choose('', 'The default model');
  await expect.poll(() => agents.text('any')).toBe(before.replace(/model: "c.*\n/, ''));
  await choose('27', 'chat/qwen3:27b');
  await expect.poll(() => agents.text('any')).toContain('max_turns: 5\nmodel: chat/qwen3:27b\n---\nmodel: stays');
  await expectAccessible(page, 'model-in-editor');
  expect((await agents.run('any')).model).toBe('chat/qwen3:27b');
});
