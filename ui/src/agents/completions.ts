// What the editor offers: keys and tools in the header, variables and tools in the prompt.
import type { Completion, CompletionSource } from '@codemirror/autocomplete';
import type { AgentTopic, ToolView } from '../api/types.ts';
import { NOTEPAD_TITLE, NOTEPAD_TOOL } from './notepad.ts';

const KEYS = {
  description: 'A line about it',
  enabled: 'true or false',
  schedule: 'Such as 0 0 9 * * ?',
  when: 'The news that it waits for',
  follow_up: 'true for a run after your decisions',
  per_sender: 'true for one sender’s mail and orders in a run',
  timezone: 'Such as Europe/Oslo',
  tools: 'All that it may call',
  model: 'Such as ollama/qwen3:8b',
  effort: 'low, medium, high, xhigh or max',
  max_turns: 'Requests to the model in one run',
  max_cost_usd: 'Dollars for one run',
  max_run_tokens: 'Tokens for one run',
  timeout_minutes: 'For one run',
};
const VARIABLES: Completion[] = [
  { label: '${START_EPOCH}', detail: 'When this run started' },
  { label: '${LAST_SUCCESS_EPOCH}', detail: 'When the last successful run started' },
];

export function completions(tools: () => ToolView[], topics: AgentTopic[]): CompletionSource {
  return (context) => {
    const word = context.matchBefore(/(\$\{?)?\w*/);
    if (!word || (!word.text && !context.explicit)) return null;
    const before = context.state.sliceDoc(0, word.from);
    const names = tools().map(({ name, title }) => ({ label: name, detail: title }));
    names.push({ label: NOTEPAD_TOOL, detail: NOTEPAD_TITLE });
    const offer = (options: Completion[]) => ({ from: word.from, options });

    if (before.match(/^---\s*$/gm)?.length !== 1) {
      if (word.text.startsWith('$')) return offer(VARIABLES);
      // In prose, only what already looks like a tool's name.
      return word.text.includes('_') || context.explicit ? offer(names) : null;
    }
    if (before.endsWith('\n')) {
      return offer(Object.entries(KEYS).map(([label, detail]) => ({ label, detail, apply: `${label}: ` })));
    }
    const key = before.match(/^\w+:/gm)?.at(-1);
    if (key === 'when:') return offer(topics.map(({ name, example }) => ({ label: name, apply: example })));
    return key === 'tools:' ? offer(names) : null;
  };
}
