// Characters that take no room, or that reorder their neighbours, can make a card say what it will not do.

export interface Piece {
  text: string;
  hidden: boolean;
}

const HIDDEN = String.raw`[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]`;
const EMOJI = String.raw`[\p{Extended_Pictographic}\p{Emoji_Modifier}]`;
/** Ordinary white space, and the joiners inside an emoji. */
const HARMLESS = String.raw`[\n\t]|\r\n|(?<=${EMOJI})\uFE0F|\uFE0F\u20E3|(?<=${EMOJI}\uFE0F?)\u200D${EMOJI}`;
const RUN = new RegExp(`((?:(?!${HARMLESS})${HIDDEN})+)`, 'u');
const MOST_NAMED = 3;

/** Splits text into what can be seen, and labels such as `U+202E` for what cannot. */
export function reveal(text: string): Piece[] {
  const pieces = text
    .split(RUN)
    .map((part, index) => ({ text: index % 2 ? label(part) : part, hidden: index % 2 > 0 }));
  return pieces.filter((piece) => piece.text);
}

/** For places that take no markup, such as a label or an option. */
export function revealed(text: string): string {
  return reveal(text)
    .map((piece) => (piece.hidden ? `[${piece.text}]` : piece.text))
    .join('');
}

function label(run: string): string {
  const codes = [...run].map((each) => `U+${each.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`);
  return codes.length > MOST_NAMED ? `${codes.length} hidden characters` : codes.join(' ');
}
