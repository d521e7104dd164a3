import { expect, type Salver } from './salver.ts';

interface Check {
  id: string;
  status: 'passed' | 'warning' | 'failed';
  finding: string;
  advice: string | null;
}

/** The checks of `salver doctor` by id. Every fault must come with advice, and only a failure fails the command. */
export async function doctor(salver: Salver): Promise<Record<string, Check>> {
  const { code, stdout } = await salver.run(['doctor', '--json']);
  const checks = JSON.parse(stdout) as Check[];
  expect(checks.filter((check) => check.status !== 'passed' && !check.advice)).toEqual([]);
  expect(code).toBe(checks.some((check) => check.status === 'failed') ? 1 : 0);
  return Object.fromEntries(checks.map((check) => [check.id, check]));
}

export function saying(status: Check['status'], words: string, field: 'finding' | 'advice' = 'advice') {
  return { status, [field]: expect.stringContaining(words) };
}
