// Where the usual providers of models are, so that nobody has to look it up.
import type { ModelApi } from '../../../api/types.ts';

export interface ModelPreset {
  label: string;
  /** Suggested for a second provider. None is the start of a model's id at OpenRouter, which it would then hide. */
  name: string;
  api: ModelApi;
  baseUrl: string;
  /** Empty where only the server knows what it has. */
  model: string;
  keyHint: string;
  /** What must be done outside Salver. */
  advice?: string;
}

const NO_KEY = 'None is needed, unless you gave the server one.';

export const MODEL_PRESETS: ModelPreset[] = [
  {
    label: 'Anthropic',
    name: 'anthropic-api',
    api: 'anthropic',
    baseUrl: 'https://api.anthropic.com',
    model: 'claude-sonnet-5-6',
    keyHint: 'From the Claude Console, under API keys.',
  },
  {
    label: 'OpenAI',
    name: 'openai-api',
    api: 'openai',
    baseUrl: 'https://api.openai.com/v1',
    model: 'gpt-6.1-terra',
    keyHint: 'From the OpenAI Platform, under API keys. A ChatGPT subscription has none.',
  },
  {
    label: 'OpenRouter',
    name: 'open-router',
    api: 'openai',
    baseUrl: 'https://openrouter.ai/api/v1',
    model: '',
    keyHint: 'From OpenRouter’s settings, under Keys.',
  },
  {
    label: 'Ollama',
    name: 'ollama',
    api: 'openai',
    baseUrl: 'http://127.0.0.1:11434/v1',
    model: '',
    keyHint: NO_KEY,
    advice: 'Pull a model that can call tools, and set the context length in Ollama’s settings to 32k or more.',
  },
  {
    label: 'LM Studio',
    name: 'lm-studio',
    api: 'openai',
    baseUrl: 'http://127.0.0.1:1234/v1',
    model: '',
    keyHint: NO_KEY,
    advice: 'Start the server under Developer, and load a model with a context length of 32768 or more.',
  },
  {
    label: 'llama.cpp',
    name: 'llama-cpp',
    api: 'openai',
    baseUrl: 'http://127.0.0.1:8080/v1',
    model: '',
    keyHint: NO_KEY,
    advice: 'Start llama-server with --jinja and -c 32768 or more.',
  },
];
