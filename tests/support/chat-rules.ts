// What Chat Completions refuses with 400, as OpenAI's reference and the types of its SDK say.

export interface ChatPart {
  type: string;
  text?: string;
  image_url?: { url: string };
}

export interface ChatMessage {
  role: string;
  content?: string | ChatPart[] | null;
  tool_calls?: { id: string; type: string; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  reasoning_content?: string;
  reasoning?: string;
  reasoning_details?: object[];
}

export interface ChatBody {
  model: string;
  messages: ChatMessage[];
  tools?: { type: string; function: { name: string; description?: string; parameters: Record<string, unknown> } }[];
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
  max_tokens?: number;
  max_completion_tokens?: number;
  reasoning_effort?: string;
  cache_control?: object;
}

const FIELDS = ['model', 'messages', 'tools', 'stream', 'stream_options', 'reasoning_effort'];
const LIMITS = ['max_tokens', 'max_completion_tokens'];
const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const FIELDS_BY_ROLE: Record<string, string[] | undefined> = {
  system: ['role', 'content'],
  user: ['role', 'content'],
  assistant: ['role', 'content', 'tool_calls'],
  tool: ['role', 'content', 'tool_call_id'],
};

export const partsOf = ({ content }: ChatMessage): ChatPart[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

function isObjectInJson(text: unknown): boolean {
  try {
    return typeof text === 'string' && (JSON.parse(text) as object | null)?.constructor === Object;
  } catch {
    return false;
  }
}

/** `extras` are the fields that a server takes beyond OpenAI's, in a request or in a message. */
export function chatRefusals(body: ChatBody, extras: string[]): string[] {
  const { messages = [], tools } = body;
  const hasOnly = (object: object, fields: string[] = []) =>
    Object.keys(object).every((field) => fields.includes(field) || extras.includes(field));
  const names = tools?.map((tool) => tool.function.name) ?? [];
  const calls = messages.flatMap((message) => message.tool_calls ?? []);
  const answersAfter = (at: number) => {
    const rest = messages.slice(at + 1);
    const end = rest.findIndex(({ role }) => role !== 'tool');
    return rest.slice(0, end < 0 ? undefined : end).map((answer) => answer.tool_call_id);
  };
  const limits = [body.max_tokens, body.max_completion_tokens].filter((limit) => limit !== undefined);

  const rules: Record<string, boolean> = {
    'only known fields': hasOnly(body, [...FIELDS, ...LIMITS]),
    'model and messages are required': !!body.model && messages.length > 0,
    'stream_options needs stream': !body.stream_options || body.stream === true,
    'at most one limit, above 0': limits.length <= 1 && limits.every((limit) => Number.isInteger(limit) && limit > 0),
    'effort is a known level': EFFORTS.includes(body.reasoning_effort ?? 'medium'),
    'a message has the fields of its role': messages.every((it) => hasOnly(it, FIELDS_BY_ROLE[it.role])),
    'a system message comes only first': messages.slice(1).every(({ role }) => role !== 'system'),
    'content is required without calls': messages.every((it) => it.content?.length || it.tool_calls),
    'no empty list of calls': messages.every((it) => it.tool_calls?.length !== 0),
    'only the user sends pictures, as data of a known type': messages.every((message) =>
      partsOf(message).every(({ type, text, image_url }) =>
        type === 'image_url'
          ? message.role === 'user' && /^data:image\/(png|jpeg|gif|webp);base64,[\w+/]+=*$/.test(image_url?.url ?? '')
          : type === 'text' && typeof text === 'string',
      ),
    ),
    'a call is a function with an id and an object in JSON': calls.every(
      (it) => it.type === 'function' && /^.{1,40}$/.test(it.id) && isObjectInJson(it.function.arguments),
    ),
    'each call is answered at once, and nothing else is': messages.every(
      ({ role, tool_calls = [] }, at) =>
        role === 'tool' || answersAfter(at).sort().join() === String(tool_calls.map(({ id }) => id).sort()),
    ),
    'there are 1 to 128 tools': !tools || (tools.length > 0 && tools.length <= 128),
    'tool names are legal and unique':
      names.every((name) => /^[\w-]{1,64}$/.test(name)) && new Set(names).size === names.length,
    'a tool is a function of an object with properties': (tools ?? []).every(
      ({ type, function: it, ...rest }) =>
        type === 'function' &&
        !Object.keys(rest).length &&
        it.parameters.type === 'object' &&
        !!it.parameters.properties &&
        !['anyOf', 'oneOf', 'allOf', 'enum', 'not'].some((word) => word in it.parameters),
    ),
  };
  return Object.keys(rules).filter((rule) => !rules[rule]);
}
