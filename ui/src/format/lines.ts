/** The lines of which some were chosen, as a tool takes them. */
export function chosenLines(
  lines: { id: string }[],
  chosen: Record<string, number | null>,
): { lineId: string; quantity: number }[] {
  return lines.map(({ id }) => ({ lineId: id, quantity: chosen[id] ?? 0 })).filter(({ quantity }) => quantity > 0);
}
