// A form's fields from a JSON Schema, and arguments from what was typed into them.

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

/** An optional field that was left empty is left out. What does not fit its type is for the gate to refuse. */
export function argumentsOf(fields: FormField[], typed: Record<string, string>): Record<string, unknown> {
  const given = fields.filter(({ name, required }) => required || typed[name]);
  return Object.fromEntries(given.map(({ name, kind }) => [name, valueOf(kind, typed[name] ?? '')]));
}

function valueOf(kind: FieldKind, text: string): unknown {
  if (kind === 'text' || kind === 'lines') return text;
  if (kind === 'list') return text.split('\n').filter((line) => line.trim());
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
