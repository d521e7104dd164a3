// JSON whose numbers are never rounded. The browser's own turns 1234567890123456789 into 1234567890123456800, and the
// oldest WebKit that the window supports has no JSON.rawJSON. Here such an integer is a bigint, so anything that may
// hold a tool's arguments or schema must be written with `stringifyJson`.
import { compareNumber, isInteger, parse, stringify } from 'lossless-json';

/** Every integer that a JavaScript number cannot hold has at least this many digits. */
const MANY_DIGITS = /\d{16}/;
/** The host keeps integers of 64 bits, with or without a sign, and any other number as a double. */
const [LEAST_INTEGER, GREATEST_INTEGER] = [-(2n ** 63n), 2n ** 64n - 1n];

/** A number that the host would have to round. */
export class InexactNumber extends Error {}

function numberOf(text: string): number | bigint {
  return isInteger(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}

/** Reads an answer of the host. The browser's parser is much faster, so it reads those that it cannot harm. */
export function parseJson(text: string): unknown {
  return MANY_DIGITS.test(text) ? parse(text, null, numberOf) : JSON.parse(text);
}

/** Reads what the owner typed. It throws `InexactNumber` for a number that would not reach a tool with its value. */
export function parseTypedJson(text: string): unknown {
  return parse(text, null, (digits) => {
    const number = numberOf(digits);
    const isExact =
      typeof number === 'bigint'
        ? number >= LEAST_INTEGER && number <= GREATEST_INTEGER
        : Number.isFinite(number) && compareNumber(digits, String(number)) === 0;
    if (!isExact) throw new InexactNumber(`${digits} has more digits than Salver can pass on exactly.`);
    return number;
  });
}

/** As `JSON.stringify` does, this gives `undefined` for `undefined`, and is typed as if it never did. */
export function stringifyJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) as string;
}
