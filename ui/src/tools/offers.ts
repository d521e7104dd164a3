// Tools, resources and prompts in one shape: something to read about, fill in and run.
import { api } from '../api/endpoints.ts';
import type { CallAnswer, Completing, Effect, Prompt, Resource, ServerView, ToolView } from '../api/types.ts';
import { callTool } from '../calls/owner.ts';
import type { Tone } from '../components/types.ts';
import { fieldsOf, type FormField } from './fields.ts';

export interface Offer {
  /** As it is spelled in the address. */
  id: string;
  name: string;
  title: string;
  description: string;
  badge: [string, Tone];
  fields: FormField[];
  action: string;
  run: (args: Record<string, unknown>) => Promise<CallAnswer>;
  tool?: ToolView;
}

const EFFECTS: Record<Effect, [string, Tone]> = {
  read: ['Reads', 'neutral'],
  write: ['Changes', 'accent'],
  destructive: ['Destructive', 'danger'],
};
const PLACEHOLDER = /\{(\w+)\}/g;

export function offersOf({ tools, resources, resourceTemplates, prompts }: ServerView): Offer[] {
  return [...tools.map(ofTool), ...[...resources, ...resourceTemplates].map(ofResource), ...prompts.map(ofPrompt)];
}

function ofTool(tool: ToolView): Offer {
  const { name, title, description, inputSchema, traits } = tool;
  return {
    id: encodeURIComponent(name),
    name,
    title,
    description,
    badge: traits.sendsOutside ? ['Goes outside', 'waiting'] : EFFECTS[traits.effect],
    fields: fieldsOf(inputSchema),
    action: 'Run',
    run: (args) => callTool(name, args),
    tool,
  };
}

function ofResource({ uri, name, description }: Resource): Offer {
  const parts = [...uri.matchAll(PLACEHOLDER)].map(([, name = '']) => ({ name, description: '', required: true }));
  const filled = (args: Record<string, unknown>) =>
    uri.replace(PLACEHOLDER, (_, part: string) => encodeURIComponent(String(args[part])));
  return {
    id: encodeURIComponent(uri),
    name: uri,
    title: name,
    description,
    badge: ['Resource', 'neutral'],
    fields: parts.map((part) => completed(part, { type: 'template', uri })),
    action: 'Read',
    run: (args) => api.readResource({ uri: filled(args) }),
  };
}

function ofPrompt({ name, title, description, arguments: parts }: Prompt): Offer {
  return {
    id: encodeURIComponent(`prompt:${name}`),
    name,
    title,
    description,
    badge: ['Prompt', 'neutral'],
    fields: parts.map((part) => completed(part, { type: 'prompt', name })),
    action: 'Show the prompt',
    run: (args) =>
      api.getPrompt(name, Object.fromEntries(Object.entries(args).map(([part, typed]) => [part, String(typed)]))),
  };
}

function completed(part: Prompt['arguments'][number], of: Completing): FormField {
  const suggest = (typed: string) => api.complete({ of, argument: part.name, typed });
  return { ...part, kind: 'text', choices: [], suggest };
}
