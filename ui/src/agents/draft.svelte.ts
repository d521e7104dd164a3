// What is in the editor, beside what is on disk.
import { api } from '../api/endpoints.ts';
import type { AgentDetail, AgentEdit } from '../api/types.ts';
import type { Edits } from './edits.svelte.ts';
import { withSwitches } from './header.ts';

export class Draft {
  #saved: () => AgentDetail;
  #edits: Edits;
  /** The page's own storage holds an edit until the host has it. */
  #key: string;

  constructor(saved: () => AgentDetail, edits: Edits, folder: string) {
    [this.#saved, this.#edits] = [saved, edits];
    this.#key = `draft ${folder}/${saved().file}`;
  }

  /** Takes up what was typed just before the window closed, or while the host was away. */
  recover(): void {
    const stored = localStorage.getItem(this.#key);
    if (stored === null) return;
    const edit = JSON.parse(stored) as Partial<AgentEdit> | null;
    this.#keep(edit && { text: edit.text ?? '', base: edit.base ?? '' });
  }

  get #onDisk(): string {
    return this.#saved().text ?? '';
  }

  /** Absent while the editor shows the file as it is. */
  get #edit(): AgentEdit | null {
    const edit = this.#edits.of(this.#saved().id);
    const upToDate = (text: string, base: string) => withSwitches(text, base, this.#onDisk);
    return edit && { text: upToDate(edit.text, edit.base), base: upToDate(edit.base, edit.base) };
  }

  get text(): string {
    return this.#edit?.text ?? this.#onDisk;
  }

  set text(text: string) {
    if (text === this.text) return;
    const isAsSaved = text === this.#onDisk && !this.#saved().isRemoved;
    this.#keep(isAsSaved ? null : { text, base: this.#edit?.base ?? this.#onDisk });
  }

  get unsaved(): boolean {
    return this.text !== this.#onDisk || this.#saved().isRemoved;
  }

  /** The file has come to say what the edit does. */
  get redundant(): boolean {
    return !!this.#edit && !this.unsaved;
  }

  /** The file has changed since this edit began. */
  get overtaken(): boolean {
    return this.unsaved && !this.#saved().isRemoved && this.#edit?.base !== this.#onDisk;
  }

  discard(): void {
    this.#keep(null);
  }

  /** `show` gets the file as it then is. What was typed during the save stays unsaved. */
  async save(show: (saved: AgentDetail) => void, { overwrite = false } = {}): Promise<void> {
    const [{ id, file, version: basedOn, isRemoved }, text] = [this.#saved(), this.text];
    if (!this.unsaved) return;
    if (this.overtaken && !overwrite) throw new Error(`${file} has changed. Nothing was overwritten.`);
    const saved = await (isRemoved ? api.saveAgentAnew(id, { text }) : api.saveAgent(id, { text, basedOn }));
    const rest = this.text === text || !this.#edit ? null : { text: this.text, base: saved.text ?? '' };
    if (saved.id === id) {
      this.#keep(rest);
    } else {
      this.#keep(null);
      void this.#edits.keep(saved.id, rest);
    }
    show(saved);
  }

  #keep(edit: AgentEdit | null): void {
    const stored = JSON.stringify(edit);
    localStorage.setItem(this.#key, stored);
    void this.#edits.keep(this.#saved().id, edit).then((isKept) => {
      if (isKept && localStorage.getItem(this.#key) === stored) localStorage.removeItem(this.#key);
    });
  }
}
