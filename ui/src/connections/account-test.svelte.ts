import { Task } from '../api/task.svelte.ts';
import type { AccountFinding } from '../api/types.ts';

/** Tries an account, and keeps what was found for showing. */
export class AccountTest extends Task {
  findings = $state.raw<AccountFinding[]>([]);
  /** Counts the times that the form has changed, so that an answer about an earlier form is dropped. */
  #version = 0;

  of(test: () => Promise<AccountFinding[]>): Promise<boolean> {
    if (!this.busy) this.clear();
    const version = this.#version;
    return this.run(async () => {
      const findings = await test();
      if (version === this.#version) this.findings = findings;
    });
  }

  clear(): void {
    this.#version++;
    this.findings = [];
    this.error = undefined;
  }
}
