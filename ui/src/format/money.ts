// Amounts are decimal strings from end to end: no float ever holds one that is added up.

export interface Amount {
  amount: string;
  currency: string | null;
}

/** `1299.00` becomes `1,299.00`. The scale stays as it is. */
export function groupDigits(amount: string): string {
  return amount.replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));
}

const cents = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD' });
const fractions = new Intl.NumberFormat('en', { style: 'currency', currency: 'USD', maximumFractionDigits: 4 });

/** What a model costs, rounded for the eye: `$1.25`, or `$0.0031` below ten cents. */
export function dollars(amount: string): string {
  const rough = Number(amount);
  return rough > 0 && rough < 0.00005 ? 'under $0.0001' : (rough < 0.1 ? fractions : cents).format(rough);
}

/** One total for each currency, in order of first appearance. */
export function totals(amounts: Amount[]): Amount[] {
  const sums = new Map<string | null, string>();
  for (const { amount, currency } of amounts) sums.set(currency, add(sums.get(currency) ?? '0', amount));
  return [...sums].map(([currency, amount]) => ({ amount, currency }));
}

export const isZero = (amount: string): boolean => !/[1-9]/.test(amount);

export function isAtLeast(amount: string, other: string): boolean {
  return !add(amount, other.startsWith('-') ? other.slice(1) : `-${other}`).startsWith('-');
}

function add(...terms: string[]): string {
  const parts = terms.map((term) => term.split('.'));
  const scale = Math.max(...parts.map(([, fraction = '']) => fraction.length));
  const sum = parts.reduce((sum, [whole, fraction = '']) => sum + BigInt(whole + fraction.padEnd(scale, '0')), 0n);
  const digits = (sum < 0n ? -sum : sum).toString().padStart(scale + 1, '0');
  return (sum < 0n ? '-' : '') + (scale ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
}
