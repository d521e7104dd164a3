import type { Approval } from '../api/types.ts';

export function headline({ preview }: Approval): string {
  return `${preview.title} · ${preview.subject}`;
}

/** What to look out for. */
export function warningsOf({ preview, asksBecause, grounds }: Approval): string[] {
  const warnings = preview.blocks.flatMap((block) => (block.type === 'warning' ? [block.text] : []));
  if (grounds.read[0]) warnings.unshift(`This comes after text from outside. ${grounds.read[0].what}`);
  return asksBecause ? [asksBecause, ...warnings] : warnings;
}
