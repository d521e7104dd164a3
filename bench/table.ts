// Prints the benchmarks' rows as one Markdown table, when all have run.
import type { Reporter, TestCase, TestResult } from '@playwright/test/reporter';
import { machine, SCALE } from './measure.ts';
import { TOPICS, type Row } from './rows.ts';

export default class Table implements Reporter {
  readonly #rows: Row[] = [];
  readonly #unfinished: string[] = [];

  onTestEnd({ title }: TestCase, { status, annotations }: TestResult): void {
    if (status !== 'passed') return void this.#unfinished.push(`${title} (${status})`);
    for (const { type, description = '' } of annotations) {
      if (type === 'row') this.#rows.push(JSON.parse(description) as Row);
    }
  }

  onEnd(): void {
    if (this.#rows.length === 0) return;
    const rows = this.#rows
      .sort((a, b) => TOPICS.indexOf(a.topic) - TOPICS.indexOf(b.topic))
      .map((row) => [row.work, row.beside, row.theirs, row.ours, row.ratio, row.target, row.isMet ? 'met' : 'MISSED']);
    console.log(`\n${machine()}\n`);
    console.log(markdown(['Work', 'Beside', 'Its figure', 'Salver', 'Ratio', 'Target', 'Result'], rows));
    if (SCALE !== 1) console.log(`\nSizes were scaled by ${SCALE}, and the targets are for full sizes.`);
    if (this.#unfinished.length > 0) console.log(`\nNot measured: ${this.#unfinished.join(', ')}.`);
  }
}

function markdown(heads: string[], rows: string[][]): string {
  const widths = heads.map((head, column) => Math.max(head.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const line = (cells: string[]) => `| ${cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join(' | ')} |`;
  return [heads, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
