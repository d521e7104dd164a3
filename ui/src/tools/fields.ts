// A form's fields from a JSON Schema, and arguments from what was typed into them.
import { InexactNumber, parseTypedJson } from '../api/json.ts';
import { labelOf } from '../format/words.ts';

export type FieldKind = 'text' | 'lines' | 'number' | 'choice' | 'list' | 'json';

export interface FormField {
  name: string;
  kind: FieldKind;
  description: string;
  required: boolean;
  /** For a choice. */
  choices: unknown[];
  /** Offers values for what was typed so far. */
  suggest?: (typed: string) => Promise<string[]>;
}

interface Schema {
  type?: string;
  description?: string;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

/** Arguments that usually hold several lines. */
const LONG = /^(content|body|html|prompt|vcard|note|oldText|newText)$/;

export function fieldsOf({ properties = {}, required = [] }: Schema): FormField[] {
  return Object.entries(properties).map(([name, property]) => ({
    name,
    kind: kindOf(name, property),
    description: property.description ?? '',
    required: required.includes(name),
    choices: property.enum ?? [true, false],
  }));
}

function kindOf(name: string, { type, items, enum: choices }: Schema): FieldKind {
  if (choices || type === 'boolean') return 'choice';
  if (type === 'string') return LONG.test(name) ? 'lines' : 'text';
  if (type === 'integer' || type === 'number') return 'number';
  return type === 'array' && items?.type === 'string' ? 'list' : 'json';
}

/**
 * An optional field that was left empty is left out. What does not fit its type is for the gate to refuse. It throws
 * only where the gate would get something other than what was typed.
 */
export function argumentsOf(fields: FormField[], typed: Record<string, string>): Record<string, unknown> {
  const given = fields.filter(({ name, required }) => required || typed[name]);
  return Object.fromEntries(given.map(({ name, kind }) => [name, valueOf(name, kind, typed[name] ?? '')]));
}

function valueOf(name: string, kind: FieldKind, text: string): unknown {
  if (kind === 'text' || kind === 'lines') return text;
  const json = jsonIn(text);
  if (kind === 'list') return listOf(name, text, json);
  if (json instanceof InexactNumber) throw new Error(`${labelOf(name)}: ${json.message} Nothing was sent.`);
  return json instanceof Error ? text : json;
}

function jsonIn(text: string): unknown {
  try {
    return parseTypedJson(text);
  } catch (failure) {
    return failure;
  }
}

/** A tool's description shows a list as JSON, so that is read too. A line such as `[[Ann]]` or `[2024]` is a line. */
function listOf(name: string, text: string, json: unknown): string[] {
  if (Array.isArray(json) && json.every((item) => typeof item === 'string')) return json;
  if (/^\s*\[\s*["'“‘]/.test(text))
    throw new Error(`${labelOf(name)} is not a whole JSON list. Write ["one", "two"], or one on each line.`);
  return text.split('\n').filter((line) => line.trim());
}
