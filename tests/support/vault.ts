// A vault in a test's scratch folder, and the real git program to check it with.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { CallSummary } from '../../ui/src/api/types.ts';
import { test as base, expect } from './mcp.ts';
import type { Salver } from './salver.ts';

export class Vault {
  readonly root: string;
  readonly #salver: Salver;

  /** Sets it up as the only root. What asks is answered "pending" at once. */
  constructor(salver: Salver, folder = 'vault') {
    this.#salver = salver;
    this.root = join(salver.scratch, folder);
    mkdirSync(this.root, { recursive: true });
    salver.writeSettings(`[approvals]\nhold_seconds = 0\n[vault]\nroots = [${JSON.stringify(this.root)}]\n`);
  }

  path(name: string): string {
    return join(this.root, name);
  }

  write(files: Record<string, string | Buffer>, mode?: number): this {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content, { mode });
    }
    return this;
  }

  text(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  git(...args: string[]): string {
    const options = { cwd: this.root, env: this.#salver.env, encoding: 'utf8', stdio: 'pipe' } as const;
    return execFileSync('git', ['-c', 'core.quotePath=false', ...args], options).trimEnd();
  }

  /** Makes `folder` a repository with an identity, and commits what is in it. */
  initGit(folder = '.'): this {
    this.git('init', '--initial-branch=main', folder);
    this.git('config', 'user.name', 'Tester');
    this.git('config', 'user.email', 'tester@example.test');
    return this.commitAll('First');
  }

  commitAll(message: string): this {
    this.git('add', '--all', ':/');
    this.git('commit', '--allow-empty', '--message', message);
    return this;
  }
}

export async function lastCall(salver: Salver): Promise<CallSummary> {
  return (await salver.json<CallSummary[]>('log'))[0] as CallSummary;
}

export const test = base.extend<{ vault: Vault }>({ vault: ({ salver }, use) => use(new Vault(salver)) });

export { expect };
