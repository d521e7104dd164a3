// A wall clock that a test sets for its Salver, through libfaketime.
import { existsSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Salver } from './salver.ts';

export class WallClock {
  readonly #salver: Salver;
  readonly #file: string;

  /** Make it before the host starts. */
  constructor(salver: Salver) {
    const places = readdirSync('/usr/lib').map((system) => `/usr/lib/${system}/faketime/libfaketimeMT.so.1`);
    const library = places.find((path) => existsSync(path));
    if (!library) throw new Error('libfaketime is missing. Install the package faketime.');
    [this.#salver, this.#file] = [salver, join(salver.scratch, 'faketime')];
    this.set('+0');
    Object.assign(salver.env, {
      LD_PRELOAD: library,
      FAKETIME_TIMESTAMP_FILE: this.#file,
      FAKETIME_NO_CACHE: '1',
      DONT_FAKE_MONOTONIC: '1',
      NO_FAKE_STAT: '1',
    });
  }

  /** To a distance from the real time, such as `+2y` or `-1d`. A running host sees it at once. */
  set(offset: string): void {
    writeFileSync(`${this.#file}.new`, `${offset}\n`);
    renameSync(`${this.#file}.new`, this.#file);
  }

  async restartAt(offset: string): Promise<void> {
    await this.#salver.json('stop');
    this.set(offset);
    await this.#salver.start();
  }
}
