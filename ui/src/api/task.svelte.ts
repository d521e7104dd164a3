import { messageOf } from './client.ts';

/** Something that the owner sets off: one run at a time, with its failure kept for showing. */
export class Task {
  busy = $state(false);
  error = $state<string>();

  /** Resolves to whether `work` ran and succeeded. */
  async run(work: () => Promise<unknown>): Promise<boolean> {
    if (this.busy) return false;
    this.busy = true;
    this.error = undefined;
    try {
      await work();
      return true;
    } catch (failure) {
      this.error = messageOf(failure);
      return false;
    } finally {
      this.busy = false;
    }
  }
}
