// Every agent's unsaved edit. The host keeps them, so that they outlive the window.
import { SvelteMap } from 'svelte/reactivity';
import { api } from '../api/endpoints.ts';
import { live } from '../api/live.svelte.ts';
import type { AgentEdit } from '../api/types.ts';
import { concernsAgents } from './agents.ts';

/** The least time between two requests while someone types. */
const REST_MS = 300;

/** Create it while a component starts. */
export class Edits {
  readonly kept = live(api.listAgentEdits, concernsAgents);
  /** What the host has yet to confirm. `null` is an edit that was discarded. */
  #unconfirmed = new SvelteMap<string, AgentEdit | null>();
  #sending = Promise.resolve(true);
  #rested: Promise<unknown> = Promise.resolve();

  /** Of the agents that have one. Their files may be gone. */
  get ids(): string[] {
    const all = { ...this.kept.value, ...Object.fromEntries(this.#unconfirmed) };
    return Object.keys(all).filter((id) => all[id]);
  }

  of(id: string): AgentEdit | null {
    const typed = this.#unconfirmed.get(id);
    const kept = Object.entries(this.kept.value ?? {}).find(([agentId]) => agentId === id)?.[1];
    return typed === undefined ? (kept ?? null) : typed;
  }

  /** Resolves to whether the host has this edit, and it is still the latest. */
  keep(id: string, edit: AgentEdit | null): Promise<boolean> {
    this.#unconfirmed.set(id, edit);
    const isLatest = () => this.#unconfirmed.get(id) === edit;
    const send = async () => {
      await this.#rested;
      if (!isLatest()) return false;
      this.#rested = new Promise((resolve) => setTimeout(resolve, REST_MS));
      this.kept.set(await api.keepAgentEdit(id, { edit }));
      return isLatest() && this.#unconfirmed.delete(id);
    };
    return (this.#sending = this.#sending.then(send).catch(() => false));
  }
}
