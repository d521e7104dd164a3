import { api } from '../api/client.ts';
import { Task } from '../api/task.svelte.ts';
import type { ListedModel, ModelForm } from '../api/types.ts';

/** Asks a server for its models, which proves the address and the key and costs nothing. */
export class ModelTest extends Task {
  /** Null from a server that lists none. */
  models = $state.raw<ListedModel[] | null>();

  of(form: ModelForm): Promise<boolean> {
    this.clear();
    return this.run(async () => (this.models = await api.post('/model/test', form)));
  }

  clear(): void {
    this.models = this.error = undefined;
  }
}
