/** Absent for an empty field. It throws for anything but a port, so that a slip never becomes the usual port. */
export function portOf(typed: string, label: string): number | undefined {
  if (!typed.trim()) return undefined;
  const port = Number(typed);
  if (/^\s*\d+\s*$/.test(typed) && port > 0 && port < 2 ** 16) return port;
  throw new Error(`${label} must be a number from 1 to 65535.`);
}
