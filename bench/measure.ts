// Taking samples, and printing what they come to.
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, loadavg, type } from 'node:os';
import { built } from '../tests/support/programs.ts';

const WARM_UP_ROUNDS = 3;

/** Takes one sample, such as a time in milliseconds. */
type Subject = () => Promise<number>;

/** Prints each subject's figures, and returns its median. They take turns, so that a busy moment costs all alike. */
export async function compare<Name extends string>(
  subjects: Record<Name, Subject>,
  { rounds, unit }: { rounds: number; unit: string },
): Promise<Record<Name, number>> {
  const series = Object.entries<Subject>(subjects).map(([name, take]) => ({ name, take, samples: [] as number[] }));
  for (let round = -WARM_UP_ROUNDS; round < rounds; round++) {
    for (const { take, samples } of series) {
      const sample = await take();
      if (round >= 0) samples.push(sample);
    }
  }

  console.log(`${built('salver')}, Node ${process.versions.node}, ${type()}`);
  console.log(`${availableParallelism()} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}, ${rounds} rounds`);
  for (const { name, samples } of series) {
    const [low, median, high] = [0.1, 0.5, 0.9].map((share) => quantile(samples, share).toFixed(1));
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

export function verdict(what: string, ratio: number, target: number): void {
  console.log(
    `  ${what}: ${ratio.toFixed(1)} times as fast. The target of ${target} is ${ratio >= target ? 'met' : 'MISSED'}.`,
  );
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

/** Linux only. `VmHWM` is the most that it has ever been. */
export function residentMiB(pid: number, field: 'VmRSS' | 'VmHWM' = 'VmRSS'): number {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
