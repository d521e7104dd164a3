// The `model` line of an agent's header, read and changed without touching the rest.

const HEADER = /^(\s*---[ \t]*\n)((?:.*\n)*?)(?=---[ \t]*$)/m;
/** With the indented lines of a value that goes on below. */
const LINE = /^model:(.*(?:\n[ \t]+\S.*)*)\n/m;

function headerOf(text: string): { start: number; lines: string } | undefined {
  const [, opening, lines] = HEADER.exec(text) ?? [];
  return opening && lines !== undefined && text.startsWith(opening) ? { start: opening.length, lines } : undefined;
}

/** Empty if the file names no model, and undefined if it has no whole header. */
export function modelOf(text: string): string | undefined {
  const header = headerOf(text);
  if (!header) return undefined;
  const value = LINE.exec(header.lines)?.[1] ?? '';
  return value
    .replace(/\s#.*/g, '')
    .trim()
    .replace(/^(["'])(.*)\1$/, '$2');
}

/** An empty `model` removes the line. */
export function withModel(text: string, model: string): string {
  const header = headerOf(text);
  if (!header) return text;
  const { start, lines } = header;
  const line = model && `model: ${/^[a-z][\w./:@-]*\w$/i.test(model) ? model : JSON.stringify(model)}\n`;
  const edited = LINE.test(lines) ? lines.replace(LINE, () => line) : lines + line;
  return text.slice(0, start) + edited + text.slice(start + lines.length);
}
