// Taking samples, and printing what they come to.
import { availableParallelism, cpus, loadavg, type } from 'node:os';
import { built } from '../tests/support/programs.ts';

/** Under 1, it shrinks the data, for trying a benchmark out. */
export const SCALE = Number(process.env.SALVER_BENCH_SCALE ?? 1);

export function scaled(size: number): number {
  return Math.round(size * SCALE);
}

/** Takes one sample, such as a time in milliseconds. */
type Subject = () => Promise<number>;

/** Prints each subject's figures, and returns its median. They take turns, so that a busy moment costs all alike. */
export async function compare<Name extends string>(
  subjects: Record<Name, Subject>,
  { rounds, warmUp = 3, unit }: { rounds: number; warmUp?: number; unit: string },
): Promise<Record<Name, number>> {
  const series = Object.entries<Subject>(subjects).map(([name, take]) => ({ name, take, samples: [] as number[] }));
  for (let round = -warmUp; round < rounds; round++) {
    for (const { take, samples } of series) {
      const sample = await take();
      if (round >= 0) samples.push(sample);
    }
  }

  console.log(`${rounds} rounds, load ${loadavg()[0]?.toFixed(1)}`);
  for (const { name, samples } of series) {
    const [low, median, high] = [0.1, 0.5, 0.9].map((share) => figure(quantile(samples, share)));
    console.log(`  ${name}: median ${median} ${unit}, 10th to 90th percentile ${low} to ${high}`);
  }
  return Object.fromEntries(series.map(({ name, samples }) => [name, quantile(samples, 0.5)])) as Record<Name, number>;
}

function quantile(samples: number[], share: number): number {
  return [...samples].sort((a, b) => a - b)[Math.round((samples.length - 1) * share)] ?? NaN;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** The answer is checked once the clock has stopped, since Playwright reports each `expect` to another process. */
export async function timedAnswer(
  ask: () => Promise<{ text: string }>,
  check: (answer: unknown) => void,
): Promise<number> {
  let text = '';
  const elapsed = await timed(async () => ({ text } = await ask()));
  check(JSON.parse(text));
  return elapsed;
}

/** Three significant digits, or the whole number. */
export function figure(value: number): string {
  return value.toLocaleString('en', value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}

export function machine(): string {
  return `${built('salver')}, Node ${process.versions.node}, ${type()}, ${availableParallelism()} × ${cpus()[0]?.model}`;
}
