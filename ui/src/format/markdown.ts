// Markdown from a model, as a tree of a few known elements. No HTML is read from it or made of it.
import MarkdownIt, { type Token } from 'markdown-it';

export interface Part {
  /** An element's name, or `text`. */
  tag: string;
  /** The words of `text`, `code` and `pre`, and the description of an `img`. */
  text: string;
  /** Of a link or a picture, as the model wrote it. */
  address: string;
  /** The first number of a numbered list. */
  start?: number;
  /** Of a table's cell. */
  align?: string;
  parts: Part[];
}

const parser = new MarkdownIt({ html: false, breaks: true, linkify: true });
// A file such as Ann.md is not a site, so a bare address needs its scheme.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// Every link is read, so that one that cannot be followed still shows its words. `destination` decides which can.
parser.validateLink = () => true;

const LEAVES: Record<string, string> = { text: 'text', fence: 'pre', code_block: 'pre', softbreak: 'br' };

export function parse(markdown: string): Part[] {
  const whole: Part[] = [];
  const open = [whole];
  const add = (token: Token) => {
    if (token.hidden) return;
    if (token.type === 'inline') return token.children?.forEach(add);
    if (token.nesting < 0) return void open.pop();
    const tag = LEAVES[token.type] ?? (token.tag || 'text');
    const part: Part = {
      tag,
      text: tag === 'pre' ? token.content.trimEnd() : token.content,
      address: String(token.attrGet('href') ?? token.attrGet('src') ?? ''),
      start: Number(token.attrGet('start') ?? 1),
      align: String(token.attrGet('style')).match(/right|center/)?.[0],
      parts: [],
    };
    open.at(-1)?.push(part);
    if (token.nesting > 0) open.push(part.parts);
  };
  parser.parse(markdown, {}).forEach(add);
  return whole;
}

/** Where a link leads, if that is a web page or a mail address. Any other scheme could start a program. */
export function destination(address: string): { href: string; place: string } | undefined {
  try {
    const { href, protocol, host, pathname } = new URL(address);
    if (protocol === 'mailto:') return { href, place: pathname };
    return ['http:', 'https:'].includes(protocol) ? { href, place: host } : undefined;
  } catch {
    return undefined;
  }
}

const INLINE = ['text', 'code', 'a', 'em', 'strong', 's', 'img'];

export function wordsOf(parts: Part[]): string {
  return parts.map(({ tag, text, parts }) => (INLINE.includes(tag) ? '' : ' ') + text + wordsOf(parts)).join('');
}

/** The start of a report on one line, without its marks. */
export function gist(markdown: string): string {
  const LONGEST = 300;
  const start = markdown.slice(0, 4 * LONGEST);
  return wordsOf(parse(start)).replace(/\s+/g, ' ').trim().slice(0, LONGEST);
}
