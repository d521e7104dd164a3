// The keys that have controls of their own. Using one while an edit is unsaved changes the file and the edit alike.

const KEYS = ['agent_id', 'enabled', 'follow_up'];

/** Where the key's line is, and where its header ends. Lines are enough, and work in a header that is half typed. */
function find(lines: string[], key: string): { at: number; close: number } {
  const open = lines.findIndex((line) => line.trimEnd() === '---');
  const close = lines.findIndex((line, index) => index > open && line.trimEnd() === '---');
  const isKey = (line: string, index: number) =>
    (close < 0 || index < close) && line.toLowerCase().startsWith(`${key}:`);
  return { at: lines.findIndex(isKey), close: close < 0 ? open + 1 : close };
}

function lineOf(text: string, key: string): string | undefined {
  const lines = text.split('\n');
  return lines[find(lines, key).at];
}

function withLine(text: string, key: string, line: string): string {
  const lines = text.split('\n');
  const { at, close } = find(lines, key);
  lines.splice(at < 0 ? close : at, at < 0 ? 0 : 1, line);
  return lines.join('\n');
}

/** `text` with those of these keys that changed from `before` to `after`. */
export function withSwitches(text: string, before: string, after: string): string {
  return KEYS.reduce((edited, key) => {
    const line = lineOf(after, key);
    return line && line !== lineOf(before, key) ? withLine(edited, key, line) : edited;
  }, text);
}
