import { api } from '../api/client.ts';
import { Task } from '../api/task.svelte.ts';
import type { VaultFindings } from '../api/types.ts';

export class VaultTest extends Task {
  findings = $state.raw<VaultFindings>();

  of(path: string): Promise<boolean> {
    this.clear();
    return this.run(async () => (this.findings = await api.post('/vaults/test', { path })));
  }

  clear(): void {
    this.findings = this.error = undefined;
  }
}
