// Checks requests against Stripe's own OpenAPI document.
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { samples } from './samples.ts';

interface Schema {
  $ref?: string;
  type?: string;
  anyOf?: Schema[];
  enum?: unknown[];
  maxLength?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
  'x-expandableFields'?: string[];
}

type Content = { content: Record<string, { schema: Schema } | undefined> };

interface Operation {
  parameters?: { in: string; name: string; required?: boolean; schema: Schema }[];
  requestBody?: Content;
  responses: { '200': Content };
}

interface Document {
  info: { version: string };
  paths: Record<string, Record<string, Operation | undefined>>;
  components: { schemas: Record<string, Schema> };
}

export type Form = { [name: string]: string | string[] | Form | undefined };

export const FORM = 'application/x-www-form-urlencoded';
const DEEPEST_EXPANSION = 4;
let loaded: Document | undefined;

export function stripeDocument(): Document {
  const [file = ''] = samples('openapi', 'stripe.yaml');
  return (loaded ??= parse(readFileSync(file, 'utf8'), { uniqueKeys: false }) as Document);
}

/** Reads `a=1&b[c]=2&d[]=3`. */
export function formIn(pairs: URLSearchParams): Form {
  const form: Form = {};
  for (const [key, value] of pairs) {
    const [, name = key, inner] = /^(\w+)\[(\w*)\]$/.exec(key) ?? [];
    if (inner === undefined) form[name] = value;
    else if (inner === '') form[name] = [...((form[name] as string[] | undefined) ?? []), value];
    else form[name] = { ...(form[name] as Form | undefined), [inner]: value };
  }
  return form;
}

/** Returns what is wrong with a request. */
export function faultsOf(method: string, path: string, form: Form): string[] {
  const { paths } = stripeDocument();
  const fits = (template: string) => new RegExp(`^${template.replace(/\{\w+\}/g, '\\w+')}$`).test(path);
  const operation = (paths[path] ?? paths[Object.keys(paths).find(fits) ?? ''])?.[method.toLowerCase()];
  if (!operation) return [`Unrecognized request URL (${method}: ${path})`];
  const query = (operation.parameters ?? []).filter((parameter) => parameter.in === 'query');
  const ofQuery: Schema = {
    type: 'object',
    properties: Object.fromEntries(query.map(({ name, schema }) => [name, schema])),
    required: query.filter((parameter) => parameter.required).map(({ name }) => name),
  };
  const faults = check(form, method === 'GET' ? ofQuery : (operation.requestBody?.content[FORM]?.schema ?? {}), '');
  const answer = operation.responses['200'].content['application/json']?.schema ?? {};
  const expansions = Array.isArray(form.expand) ? form.expand : [];
  const wrong = expansions.filter((it) => it.split('.').length > DEEPEST_EXPANSION || !expands(answer, it.split('.')));
  return [...faults, ...wrong.map((it) => `This property cannot be expanded (${it})`)];
}

function check(value: Form[string], schema: Schema, place: string): string[] {
  const invalid = [`Invalid value at ${place}: ${JSON.stringify(value)}`];
  if (schema.anyOf) return schema.anyOf.some((choice) => check(value, choice, place).length === 0) ? [] : invalid;
  if (Array.isArray(value))
    return schema.items ? value.flatMap((item) => check(item, schema.items ?? {}, place)) : invalid;
  if (typeof value === 'object') {
    if (schema.type !== 'object') return invalid;
    const missing = (schema.required ?? []).filter((name) => !(name in value)).map((name) => `Missing ${name}`);
    const ofFields = Object.entries(value).flatMap(([name, field]) => {
      const inner = schema.properties?.[name] ?? schema.additionalProperties;
      return typeof inner === 'object' ? check(field, inner, `${place}/${name}`) : [`Unknown parameter: ${name}`];
    });
    return [...missing, ...ofFields];
  }
  const shapes: Record<string, RegExp> = { integer: /^-?\d+$/, boolean: /^(true|false)$/, string: /^/ };
  const text = value ?? '';
  const fits = shapes[schema.type ?? '']?.test(text) && text.length <= (schema.maxLength ?? Infinity);
  return fits && (schema.enum?.includes(text) ?? true) ? [] : invalid;
}

function expands(schema: Schema, [field, ...rest]: string[]): boolean {
  if (field === undefined) return true;
  const named = schema.$ref && stripeDocument().components.schemas[schema.$ref.replace(/.*\//, '')];
  const inner = named ? [named] : schema.items ? [schema.items] : schema.anyOf;
  if (inner) return inner.some((choice) => expands(choice, [field, ...rest]));
  return (schema['x-expandableFields']?.includes(field) ?? false) && expands(schema.properties?.[field] ?? {}, rest);
}
