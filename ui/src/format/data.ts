// JSON as it was written: 399.00 keeps its scale, a long id its digits, and an object its order.

export type Datum =
  | { kind: 'text' | 'number' | 'word'; text: string }
  | { kind: 'list'; items: Datum[] }
  | { kind: 'record'; fields: Map<string, Datum> };

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MOST_COLUMNS = 14;

/** Undefined unless the text is a JSON object or array. */
export function parseData(json: string): Datum | undefined {
  try {
    const plain: unknown = JSON.parse(json);
    if (typeof plain !== 'object' || plain === null) return undefined;
    // Strings and numbers both become strings, whose first letter tells them apart.
    const tag = (token: string) => (token.startsWith('"') ? `"s${token.slice(1)}` : `"n${token}"`);
    return untag(JSON.parse(json.replace(STRING_OR_NUMBER, tag)));
  } catch {
    return undefined;
  }
}

function untag(value: unknown): Datum {
  if (typeof value === 'string') return { kind: value.startsWith('n') ? 'number' : 'text', text: value.slice(1) };
  if (Array.isArray(value)) return { kind: 'list', items: value.map(untag) };
  if (typeof value !== 'object' || value === null) return { kind: 'word', text: String(value) };
  return { kind: 'record', fields: new Map(Object.entries(value).map(([key, each]) => [key.slice(1), untag(each)])) };
}

/** A list of similar records, as rows under their columns. */
export function asTable(items: Datum[]): { columns: string[]; rows: Map<string, Datum>[] } | undefined {
  const rows = items.flatMap((item) => (item.kind === 'record' ? [item.fields] : []));
  const columns = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const fits = rows.length === items.length && columns.length > 0 && columns.length <= MOST_COLUMNS;
  return fits ? { columns, rows } : undefined;
}
