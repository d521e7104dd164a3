// Pictures as pixels, decoded by ImageMagick.
import { execFileSync } from 'node:child_process';

export type Colour = [red: number, green: number, blue: number];

export interface Box {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export const isDark = (colour: Colour): boolean => Math.max(...colour) < 110;
export const isColoured = (colour: Colour): boolean => Math.max(...colour) - Math.min(...colour) > 50;

export class Pixels {
  readonly width: number;
  readonly height: number;
  readonly #data: Buffer;

  /** From a path or a file's bytes. `steps` are ImageMagick's options, such as `-resize`. */
  constructor(source: string | Buffer, ...steps: string[]) {
    const [name, input] = typeof source === 'string' ? [source, undefined] : ['-', source];
    const ppm = execFileSync('convert', [name, '-strip', ...steps, '-depth', '8', 'ppm:-'], {
      input,
      maxBuffer: 2 ** 28,
    });
    const [header = '', width, height] = /^P6\s(\d+) (\d+)\s255\s/.exec(ppm.toString('latin1', 0, 40)) ?? [];
    [this.width, this.height, this.#data] = [Number(width), Number(height), ppm.subarray(header.length)];
  }

  /** The places of the pixels that pass. */
  where(passes: (colour: Colour) => boolean, box?: Box): [x: number, y: number][] {
    const { left, top, right, bottom } = box ?? { left: 0, top: 0, right: this.width, bottom: this.height };
    const [found, data]: [[number, number][], Buffer] = [[], this.#data];
    for (let y = Math.max(top, 0); y < Math.min(bottom, this.height); y++) {
      for (let x = Math.max(left, 0); x < Math.min(right, this.width); x++) {
        const at = (y * this.width + x) * 3;
        if (passes([data[at] ?? 0, data[at + 1] ?? 0, data[at + 2] ?? 0])) found.push([x, y]);
      }
    }
    return found;
  }

  /** The box around the pixels that pass. */
  extent(passes: (colour: Colour) => boolean, within?: Box): Box {
    const box = { left: Infinity, top: Infinity, right: 0, bottom: 0 };
    for (const [x, y] of this.where(passes, within)) {
      [box.left, box.right] = [Math.min(box.left, x), Math.max(box.right, x + 1)];
      [box.top, box.bottom] = [Math.min(box.top, y), Math.max(box.bottom, y + 1)];
    }
    return box;
  }
}
