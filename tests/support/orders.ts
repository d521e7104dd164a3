// Shops' exports, and refunds of the orders in them.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Approval, ImportReport } from '../../ui/src/api/types.ts';
import type { Connection } from './mcp.ts';
import { repository } from './programs.ts';
import type { Salver } from './salver.ts';

export const shopExport = (name: string): string => join(repository, 'tests', 'fixtures', 'shops', name);

export function scratchFile(salver: Salver, lines: string[]): string {
  const file = join(salver.scratch, 'shop.csv');
  writeFileSync(file, lines.join('\n'));
  return file;
}

export function importLines(salver: Salver, lines: string[], ...options: string[]): Promise<ImportReport> {
  return salver.json('orders', 'import', scratchFile(salver, lines), ...options);
}

/** Opens a ticket, and returns the card that was approved. */
export async function approveRefund(
  salver: Salver,
  app: Connection,
  orderNo: string,
  reason = 'Broken',
): Promise<Approval> {
  const answer = app.json('create_refund_ticket', { orderNo, reason });
  const card = await salver.onePending();
  await salver.json('approvals', 'approve', card.id);
  await answer;
  return card;
}
