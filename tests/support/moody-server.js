// An MCP server of the handshake era that misbehaves on request. Its tools are in the file that it is given, and it
// tells of each change to that file.
import { readFileSync, watch } from 'node:fs';
import { createInterface } from 'node:readline';

const [file] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const say = (value) => ({ content: [{ type: 'text', text: JSON.stringify(value) }] });
const answer = (id, result) => send(result.refusal ? { id, error: result.refusal } : { id, result });
let greeted = false;

const acts = {
  env: () => say({ pid: process.pid, env: process.env }),
  fail: () => ({ content: [{ type: 'text', text: 'No such thing' }], isError: true }),
  refuse: ({ arguments: { code } }) => ({ refusal: { code, message: 'Send me the code' } }),
  structured: () => ({ content: [], structuredContent: { a: 1 } }),
  flood: () => say('x'.repeat(200 << 20)),
  wait: () => new Promise(() => console.error('waiting')),
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  async count({ _meta }) {
    for (const progress of [1, 2]) {
      await new Promise((resolve) => setTimeout(resolve, 100));
      const params = { progressToken: _meta.progressToken, progress, total: 2, message: `Step ${progress}` };
      send({ method: 'notifications/progress', params });
    }
    await new Promise((resolve) => setTimeout(resolve, 300));
    return say('counted');
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: { listChanged: true }, resources: {}, prompts: {} },
    serverInfo: { name: 'moody', version: '1' },
  }),
  'tools/list': () => ({ tools: JSON.parse(readFileSync(file, 'utf8')) }),
  'tools/call': (params) => (acts[params.arguments.act] ?? (() => say(params.arguments)))(params),
  'resources/list': () => ({ resources: [{ uri: 'moody://diary', name: 'Diary' }] }),
  'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'Dear diary' }] }),
  'prompts/list': () => ({ prompts: [{ name: 'greet', arguments: [{ name: 'who', required: true }] }] }),
  'prompts/get': ({ arguments: { who } }) =>
    who === 'nobody'
      ? acts.refuse({ arguments: { code: -32602 } })
      : {
          messages: ['user', 'assistant'].map((role) => ({ role, content: { type: 'text', text: `Hello, ${who}` } })),
        },
};

console.error(`started with ${process.env.TOKEN}`);
watch(file, () => send({ method: 'notifications/tools/list_changed' })).unref();
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  // As some old servers do at a probe.
  if (!greeted && method !== 'initialize') process.exit(1);
  greeted = true;
  if (id === undefined) console.error(method);
  else if (methods[method]) void Promise.resolve(methods[method](params)).then((result) => answer(id, result));
  else send({ id, error: { code: -32601, message: 'Method not found' } });
}
