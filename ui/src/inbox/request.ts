import type { Approval } from '../api/types.ts';

export function headline({ preview }: Approval): string {
  return `${preview.title} · ${preview.subject}`;
}

/** What the tool itself says to look out for. */
export function warningsOf({ preview, asksBecause }: Approval): string[] {
  const warnings = preview.blocks.flatMap((block) => (block.type === 'warning' ? [block.text] : []));
  return asksBecause ? [asksBecause, ...warnings] : warnings;
}
