// Holds every built-in tool, whether or not its server is set up, to the profile that all known clients accept.
import type { ServerView } from '../../ui/src/api/types.ts';
import { expect, test } from '../support/mcp.ts';

const TYPES = ['object', 'array', 'string', 'integer', 'number', 'boolean'];
/** So no references, combinators or `$schema`. */
const KEYWORDS = [
  ...['type', 'description', 'default', 'enum', 'properties', 'required', 'additionalProperties', 'items'],
  ...['minimum', 'maximum', 'minLength', 'maxLength', 'pattern', 'format', 'minItems', 'maxItems'],
];
/** Cursor allows 59 characters for the entry's name, `salver`, and the tool's together. */
const NAME = /^[A-Za-z][\w-]{0,52}$/;
/** Claude Code cuts a longer description short. */
const LONGEST_DESCRIPTION = 2048;

type Node = Record<string, unknown>;

/** Each way in which a schema leaves the profile. */
function faults(schema: unknown, place: string): string[] {
  if (typeof schema !== 'object' || schema === null) return [`${place} is not a schema object`];
  const node = schema as Node;
  const properties = (node.properties ?? {}) as Record<string, Node>;
  const rules: [boolean, string][] = [
    [TYPES.includes(node.type as string), 'needs one type'],
    [node.format === undefined || node.type === 'string', 'has a format and is not a string'],
    [![node.default, node.enum].flat().includes(null), 'allows null'],
    [((node.required ?? []) as string[]).every((name) => name in properties), 'requires what it does not have'],
    ...Object.keys(node).map((key): [boolean, string] => [KEYWORDS.includes(key), `uses ${key}`]),
  ];
  const children: [string, unknown][] = Object.entries(properties);
  if (node.type === 'array') children.push(['items', node.items]);
  if (node.additionalProperties) children.push(['*', node.additionalProperties]);
  return [
    ...rules.flatMap(([holds, fault]) => (holds ? [] : [`${place} ${fault}`])),
    ...children.flatMap(([name, child]) => faults(child, `${place}.${name}`)),
  ];
}

test('the profile turns away what breaks clients', () => {
  const cases: [unknown, string][] = [
    [true, 'x is not a schema object'],
    [{ type: ['string', 'null'] }, 'x needs one type'],
    [{ type: 'integer', format: 'uint32' }, 'x has a format and is not a string'],
    [{ type: 'string', enum: ['a', null] }, 'x allows null'],
    [{ type: 'array' }, 'x.items is not a schema object'],
    [{ type: 'object', anyOf: [] }, 'x uses anyOf'],
    [{ type: 'object', required: ['a'] }, 'x requires what it does not have'],
    [{ type: 'object', properties: { a: { type: 'object', $ref: '#' } } }, 'x.a uses $ref'],
  ];
  for (const [schema, fault] of cases) expect(faults(schema, 'x')).toEqual([fault]);
});

test('every tool has a portable name, description and schema', async ({ salver, connect }) => {
  // The owner is shown every server's tools. Salver's own tool belongs to none, so it comes from a client's list.
  const { tools: offered } = await (await connect()).client.listTools();
  const all = (await salver.api<ServerView[]>('GET', '/servers')).flatMap((server) => server.tools);
  expect(all.map((tool) => tool.name)).toContain('get_order');
  expect(new Set(all.map((tool) => tool.name)).size, 'names are unique').toBe(all.length);
  expect(offered.filter((tool) => tool.outputSchema)).toEqual([]);

  for (const { name, description = '', inputSchema } of [...all, ...offered]) {
    expect.soft(name).toMatch(NAME);
    expect.soft(description, name).not.toBe('');
    expect.soft(Buffer.byteLength(description), name).toBeLessThanOrEqual(LONGEST_DESCRIPTION);
    expect.soft(inputSchema, name).toMatchObject({ type: 'object', properties: expect.any(Object) });
    expect.soft(faults(inputSchema, name)).toEqual([]);
    const undescribed = Object.entries(inputSchema.properties as Record<string, Node>).filter(
      ([, it]) => !it.description,
    );
    expect.soft(undescribed, `arguments of ${name} without a description`).toEqual([]);
  }
});
