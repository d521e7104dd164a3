// Shopify's search syntax, as far as orders need it. What it cannot parse is an error, where Shopify would list everything.
import type { Order } from './shopify-order.ts';

type Test = (order: Order) => boolean;

const TOKEN = /\s*(?:(AND\b|OR\b|[()])|(?:(\w+):(<=|>=|<|>)?)?(?:"((?:\\.|[^"\\])*)"|'([^']*)'))/y;
const words = (text: string) => ` ${(text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ')} `;

function term(field: string | undefined, comparison: string | undefined, value: string): Test {
  const same = (text = '') => text.toLowerCase() === value.toLowerCase();
  return (order) => {
    const { name, email, customer = 'Ann Lee', lines } = order.seed;
    if (field === 'name') return name.toLowerCase().startsWith(value.toLowerCase());
    if (field === 'email') return same(email);
    if (field === 'sku') return lines.some((line) => same(line.sku));
    if (field === 'processed_at' || field === 'updated_at') {
      const at = field === 'updated_at' && order.refunds.length > 0 ? Date.now() : Date.parse(order.processedAt);
      const later = at - Date.parse(value);
      return later === 0 ? comparison?.endsWith('=') !== false : comparison?.startsWith(later > 0 ? '>' : '<') === true;
    }
    if (field) throw new Error(`Invalid search field ${field}`);
    return [name, email ?? '', customer, ...lines.map((line) => line.name)].some((it) =>
      words(it).includes(words(value)),
    );
  };
}

export function parseSearch(query: string): Test {
  const tokens: (string | Test)[] = [];
  for (TOKEN.lastIndex = 0; TOKEN.lastIndex < query.length;) {
    const match = TOKEN.exec(query);
    if (!match) throw new Error(`Cannot parse the search ${query}`);
    tokens.push(match[1] ?? term(match[2], match[3], match[4]?.replace(/\\(.)/g, '$1') ?? match[5] ?? ''));
  }
  const joined = (word: string, part: () => Test) => {
    const parts = [part()];
    while (tokens[0] === word && tokens.shift()) parts.push(part());
    return parts;
  };
  // In Shopify's syntax, OR binds more tightly than AND.
  const all = (): Test => {
    const parts = joined('AND', () => {
      const choices = joined('OR', one);
      return (order) => choices.some((test) => test(order));
    });
    return (order) => parts.every((test) => test(order));
  };
  const one = (): Test => {
    const token = tokens.shift();
    const test = token === '(' ? all() : token;
    if (typeof test !== 'function' || (token === '(' && tokens.shift() !== ')')) throw new Error(`Bad search ${query}`);
    return test;
  };
  const test = tokens.length > 0 ? all() : () => true;
  if (tokens.length > 0) throw new Error(`Bad search ${query}`);
  return test;
}
