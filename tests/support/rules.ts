// Orders to refund, and rules about them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Rule, RuleTerms } from '../../ui/src/api/types.ts';
import { thaw } from './frozen.ts';
import type { Connection } from './mcp.ts';
import type { Salver } from './salver.ts';

export const addRule = (salver: Salver, words: string) => salver.json<Rule>('rule', 'add', ...words.split(' '));

/** The code of its error, or "ok". */
export async function outcome(app: Connection, tool: string, args: Record<string, unknown>): Promise<string> {
  const { isError, text } = await app.call(tool, args);
  return isError ? (JSON.parse(text) as { code: string }).code : 'ok';
}

/** Orders A0, A1 and so on, of amounts such as "30.00", which is in USD, or "150 JPY". */
export async function stock(salver: Salver, amounts: string[]): Promise<void> {
  salver.writeSettings('[approvals]\nhold_seconds = 0\n');
  const rows = amounts.map((money, number) => {
    const [amount, currency = 'USD'] = money.split(' ');
    return `A${number},Ann,PAID,${amount},${currency},2026-10-27\n`;
  });
  writeFileSync(join(salver.scratch, 'orders.csv'), `order,customer,status,amount,currency,date\n${rows.join('')}`);
  await salver.json('orders', 'import', 'orders.csv');
}

export const refundOf = (app: Connection, number: number) =>
  outcome(app, 'create_refund_ticket', { orderNo: `A${number}`, reason: 'Cracked' });

/** The frozen home of format 2 with rules about refunds, as that release stored them. `more` is SQL. */
export function thawWithRules(salver: Salver, rules: Partial<RuleTerms>[], more = ''): void {
  const rows = rules.map((given, number) => {
    const terms = { verdict: 'allow', server: 'order-admin', tool: 'create_refund_ticket', ...given };
    const words = `Anyone may use “Refund an order” without asking, for up to ${given.amount} each.`;
    return `INSERT INTO rules SELECT 'rule_${number}', '${JSON.stringify(terms)}', '${words}', 1, max(created_at), 'tester', NULL FROM requests;`;
  });
  thaw(salver, '2', rows.join('') + more);
}
