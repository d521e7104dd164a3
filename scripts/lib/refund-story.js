// @ts-check
// What a newcomer does with an installed Salver: import orders, connect Claude, and approve the refund that it asks for.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const ORDERS = 'Order No,Customer,Status,Amount,Date\nSO1001,张伟,Paid,399.00 EUR,2026-10-27\n';
const CLAUDE = '.config/Claude';

/**
 * Runs a program as the user, in their home folder and with their environment alone.
 * @typedef {[string, ...string[]]} AsUser
 */

/**
 * Throws at the first step that goes wrong. It leaves the host running.
 * @param {AsUser} asUser
 */
export async function refundStory([launcher, ...prefix]) {
  /** @type {(command: string[], input?: string) => string} */
  const run = (command, input) => execFileSync(launcher, [...prefix, ...command], { input, encoding: 'utf8' });
  /** @param {string[]} args */
  const salver = (...args) => JSON.parse(run(['salver', ...args, '--json']));

  run(['tee', 'orders.csv'], ORDERS);
  salver('orders', 'import', 'orders.csv');
  run(['mkdir', '-p', CLAUDE]);
  salver('connect', 'claude-desktop');
  // The AI app's launch must be what starts the host.
  salver('stop');

  const entry = JSON.parse(run(['cat', `${CLAUDE}/claude_desktop_config.json`])).mcpServers.salver;
  const app = new Client({ name: 'story', version: '1' });
  await app.connect(new StdioClientTransport({ command: launcher, args: [...prefix, entry.command, ...entry.args] }));
  /** @type {(name: string, args: Record<string, string>) => Promise<Record<string, unknown>>} */
  const call = async (name, args) => {
    const { content } = await app.callTool({ name, arguments: args });
    return JSON.parse(/** @type {{ text: string }[]} */ (content)[0]?.text ?? '');
  };
  const tickets = () => salver('call', 'list_refund_tickets').items;

  try {
    assert.equal((await call('get_order', { orderNo: 'SO1001' })).status, 'PAID');
    const refund = call('create_refund_ticket', { orderNo: 'SO1001', reason: 'The kettle arrived cracked' });
    let waiting = [];
    while (waiting.length === 0) {
      assert.equal(await Promise.race([refund, sleep(100)]), undefined, 'The refund did not wait for approval');
      waiting = salver('approvals', 'list');
    }
    assert.match(JSON.stringify(waiting), /张伟/);
    assert.equal(tickets().length, 0);

    salver('approvals', 'approve', waiting[0].id);
    assert.equal((await refund).orderStatus, 'REFUNDING');
    assert.equal(tickets().length, 1);
    assert.equal(salver('log', '--search', 'create_refund_ticket')[0].status, 'ok');
  } finally {
    await app.close();
  }
}
