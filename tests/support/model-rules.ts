// What the Messages API refuses with 400, and what its prompt cache would do, as far as its documentation says.
import { createHash } from 'node:crypto';

export interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  input?: unknown;
  thinking?: string;
  signature?: string;
  tool_use_id?: string;
  content?: Block[];
  is_error?: boolean;
  source?: { type: string; media_type: string; data: string };
  cache_control?: { type: string; ttl?: string };
}

export interface Body {
  model: string;
  max_tokens: number;
  stream: boolean;
  system: Block[];
  tools: { name: string; input_schema: Record<string, unknown>; cache_control?: Block['cache_control'] }[];
  messages: { role: string; content: Block[] }[];
  cache_control?: Block['cache_control'];
  output_config?: { effort?: string };
  thinking?: { type: string; display?: string };
}

const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

/** An entry of `/v1/models`. By default, a current model's. */
export function listed(id: string, { window = 1_000_000, reply = 128_000, efforts = EFFORTS, adaptive = true } = {}) {
  const levels = Object.fromEntries(EFFORTS.map((level) => [level, { supported: efforts.includes(level) }]));
  const capabilities = {
    effort: { supported: efforts.length > 0, ...levels } as Record<string, boolean | { supported: boolean }>,
    image_input: { supported: true },
    thinking: { supported: true, types: { adaptive: { supported: adaptive } } },
  };
  return { id, display_name: id, max_input_tokens: window, max_tokens: reply, capabilities };
}
export type Listed = ReturnType<typeof listed>;

/** Sampling, thinking budgets and forced tool choices are refused by current models, so none is listed. */
const FIELDS = [
  'model',
  'max_tokens',
  'stream',
  'system',
  'tools',
  'messages',
  'cache_control',
  'output_config',
  'thinking',
];
const KEYWORDS =
  /^(type|description|properties|required|items|enum|default|format|additionalProperties|(min|max)(imum|Length|Items))$/;

const digest = (value: unknown) =>
  createHash('sha256')
    .update(JSON.stringify(value, (key, inner: unknown) => (key === 'cache_control' ? undefined : inner)))
    .digest('hex');

/** Thinking is bound to its text, to the model, and to all that came before it. */
export function signature({ model, tools, system }: Body, earlier: Body['messages'], thinking = ''): string {
  return digest([model, tools, system, earlier, thinking]);
}

function keywordsOf(schema: Record<string, unknown>): string[] {
  const inner = [schema.items ?? [], Object.values(schema.properties ?? {})].flat() as Record<string, unknown>[];
  return [...Object.keys(schema), ...inner.flatMap(keywordsOf)];
}

/** `resuming`: the last reply was `pause_turn`, after which a request may end with it. `model` is its listing. */
export function refusals(body: Body, resuming: boolean, model?: Listed): string[] {
  const { system = [], tools = [], messages = [] } = body;
  const blocks = [...system, ...messages.flatMap(({ content }) => content)].flatMap((it) => [
    it,
    ...(it.content ?? []),
  ]);
  const marks = [...tools, ...blocks, body].flatMap((each) => each.cache_control ?? []).map(({ ttl = '5m' }) => ttl);
  const ids = (content: Block[] = [], type: string) =>
    content
      .filter((it) => it.type === type)
      .map((it) => it.id ?? it.tool_use_id)
      .sort()
      .join();
  const holdsOnlyResultsOrNone = (content: Block[]) => new Set(content.map((it) => it.type === 'tool_result')).size < 2;
  const effort = body.output_config?.effort;
  const level = effort && model?.capabilities.effort[effort];

  const rules: Record<string, boolean> = {
    'only known fields': Object.keys(body).every((field) => FIELDS.includes(field)),
    'model and max_tokens are required':
      !!body.model && body.max_tokens > 0 && body.max_tokens <= (model?.max_tokens ?? 128_000),
    'effort is a level that the model has':
      !effort || (typeof level === 'object' ? level.supported : EFFORTS.includes(effort)),
    'thinking is adaptive, where the model has that':
      !body.thinking || (body.thinking.type === 'adaptive' && !!model?.capabilities.thinking.types.adaptive.supported),
    'the user speaks first': messages[0]?.role === 'user',
    'no prefill': resuming || messages.at(-1)?.role === 'user',
    'no empty message': messages.every(({ content }) => content.length),
    'no blank text': blocks.every((it) => it.type !== 'text' || it.text?.trim()),
    'no empty error': blocks.every((it) => !it.is_error || it.content?.length),
    'a call has an object as input': blocks.every((it) => it.type !== 'tool_use' || it.input?.constructor === Object),
    'tool names are legal and unique':
      tools.every(({ name }) => /^[\w-]{1,64}$/.test(name)) &&
      new Set(tools.map(({ name }) => name)).size === tools.length,
    'schemas are plain objects': tools.every(
      ({ input_schema: it }) => it.type === 'object' && keywordsOf(it).every((word) => KEYWORDS.test(word)),
    ),
    'each call has its result in the next message': messages.every(
      ({ content }, at) => ids(content, 'tool_result') === ids(messages[at - 1]?.content, 'tool_use'),
    ),
    // The API takes text after results, but its guide to stop reasons names that as a cause of empty replies.
    'results have a message to themselves': messages.every(({ content }) => holdsOnlyResultsOrNone(content)),
    'thinking and what preceded it are unchanged': messages.every(({ content }, at) =>
      content.every(
        (it) => it.type !== 'thinking' || it.signature === signature(body, messages.slice(0, at), it.thinking),
      ),
    ),
    'pictures are base64 of a known type': blocks.every(
      ({ source }) => !source || (source.type === 'base64' && /^image\/(png|jpeg|gif|webp)$/.test(source.media_type)),
    ),
    'at most four cache marks': marks.length <= 4 && marks.every((ttl) => ['5m', '1h'].includes(ttl)),
    '1h marks come before 5m ones': !marks.join().includes('5m,1h'),
    'thinking carries no mark': blocks.every((it) => !it.type.includes('thinking') || !it.cache_control),
  };
  return Object.keys(rules).filter((rule) => !rules[rule]);
}

/** Entries are written at marks, and read by exact prefix. A token is four characters. */
export class PromptCache {
  readonly #prefixes = new Set<string>();

  usage(body: Body) {
    const parts = [...body.tools, ...body.system, ...body.messages.flatMap(({ content }) => content)];
    const prefix = (length: number) => digest([body.model, parts.slice(0, length)]);
    const tokens = (length: number) =>
      parts.slice(0, length).reduce((sum, it) => sum + (JSON.stringify(it).length >> 2), 0);
    const marks = parts.flatMap((it, at) => {
      const mark = it.cache_control ?? (at === parts.length - 1 ? body.cache_control : undefined);
      return mark ? [{ length: at + 1, ttl: mark.ttl }] : [];
    });
    const reachable = marks.flatMap(({ length }) =>
      Array.from({ length: Math.min(20, length) }, (_, back) => length - back),
    );
    const read = tokens(Math.max(0, ...reachable.filter((length) => this.#prefixes.has(prefix(length)))));
    const writtenUpTo = (some: typeof marks) => Math.max(0, tokens(some.at(-1)?.length ?? 0) - read);
    marks.forEach(({ length }) => this.#prefixes.add(prefix(length)));
    return {
      input_tokens: tokens(parts.length) - read - writtenUpTo(marks),
      cache_read_input_tokens: read,
      cache_creation_input_tokens: writtenUpTo(marks),
      cache_creation: { ephemeral_1h_input_tokens: writtenUpTo(marks.filter(({ ttl }) => ttl === '1h')) },
    };
  }
}
