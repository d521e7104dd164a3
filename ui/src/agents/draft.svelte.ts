// What is in the editor, beside what is on disk. Unsaved text outlives the screen and the window.
import { api } from '../api/endpoints.ts';
import type { AgentDetail, AgentSave } from '../api/types.ts';

export class Draft {
  #saved: () => AgentDetail;
  #key: string;
  /** Absent while the editor shows the file as it is. */
  #edit = $state.raw<AgentSave>();

  constructor(saved: () => AgentDetail, folder: string) {
    this.#saved = saved;
    this.#key = `draft ${folder}/${saved().file}`;
    this.#edit = (JSON.parse(localStorage.getItem(this.#key) ?? 'null') as AgentSave | null) ?? undefined;
  }

  get text(): string {
    return this.#edit?.text ?? this.#saved().text ?? '';
  }

  set text(text: string) {
    const { text: onDisk, version } = this.#saved();
    this.#keep(text === onDisk ? undefined : { text, basedOn: this.#edit?.basedOn ?? version });
  }

  get unsaved(): boolean {
    return this.text !== (this.#saved().text ?? '');
  }

  /** The file has changed since this edit began. */
  get overtaken(): boolean {
    return this.unsaved && this.#edit?.basedOn !== this.#saved().version;
  }

  discard(): void {
    this.#keep(undefined);
  }

  /** `show` gets the file as it then is. What was typed during the save stays unsaved. */
  async save(show: (saved: AgentDetail) => void, { overwrite = false } = {}): Promise<void> {
    const { id, version } = this.#saved();
    if (!this.#edit || !this.unsaved) return;
    const sent = overwrite ? { ...this.#edit, basedOn: version } : this.#edit;
    const saved = await api.saveAgent(id, sent);
    this.#keep(this.text === sent.text ? undefined : { text: this.text, basedOn: saved.version });
    show(saved);
  }

  #keep(edit: AgentSave | undefined): void {
    this.#edit = edit;
    if (edit) localStorage.setItem(this.#key, JSON.stringify(edit));
    else localStorage.removeItem(this.#key);
  }
}
