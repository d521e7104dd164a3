// Agents' files in a test's home, with a vault and a model of its own.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentView, Run } from '../../ui/src/api/types.ts';
import { FakeModel, KEY } from './model.ts';
import { test as base, expect, type Salver } from './salver.ts';
import { Vault } from './vault.ts';

/** Files of exactly this shape are in users' hands. */
export const USERS_FILE = `---
agent_id: crm-email-sync
schedule: 0 */60 * * * ?
tools:
  - EmailStore_findAllMessageMetadataSinceDateReceived
  - EmailStore_findMessagesByEmailIds
  - Obsidian_readTextFile
  - Obsidian_writeTextFile
  - Obsidian_updateFrontmatterProperties
  - System_getTimeAsFormat
---
The body is the system prompt. It is now \${START_EPOCH}.
`;

export class Agents {
  folder: string;
  readonly vault: Vault;
  readonly #salver: Salver;
  readonly #url: string;

  constructor(salver: Salver, url: string) {
    [this.#salver, this.#url] = [salver, url];
    this.vault = new Vault(salver);
    this.folder = join(salver.home, 'agents');
    salver.env.MODEL_KEY = KEY;
    this.configure('');
  }

  /** Adds tables to the settings of the vault and the model. */
  configure(more: string): void {
    const model = `[model]\nbase_url = "${this.#url}"\napi_key = { env = "MODEL_KEY" }`;
    this.#salver.writeSettings(`[vault]\nroots = [${JSON.stringify(this.vault.root)}]\n${model}\n${more}`);
  }

  /** Returns the file's path. */
  save(name: string, text: string | Buffer): string {
    mkdirSync(this.folder, { recursive: true });
    writeFileSync(join(this.folder, name), text);
    return join(this.folder, name);
  }

  write(id: string, tools: string[] = [], keys = '', prompt = 'Do the work.'): string {
    const list = tools.map((name) => `  - ${name}\n`).join('');
    return this.save(`${id}.md`, `---\nagent_id: ${id}\ntools:\n${list}${keys && `${keys}\n`}---\n${prompt}\n`);
  }

  text(id: string): string {
    return readFileSync(join(this.folder, `${id}.md`), 'utf8');
  }

  git(...args: string[]): string {
    return this.vault.git('-C', this.folder, ...args);
  }

  /** `salver agent run`, whose exit code must agree with the status. */
  async run(id: string, ...flags: string[]): Promise<Run> {
    const { code, stdout, stderr } = await this.#salver.run(['agent', 'run', id, ...flags, '--json']);
    expect(stdout, stderr).not.toBe('');
    const run = JSON.parse(stdout) as Run;
    expect(code).toBe(run.status === 'succeeded' ? 0 : 1);
    return run;
  }

  async view(id: string): Promise<AgentView | undefined> {
    return (await this.#salver.json<AgentView[]>('agent', 'list')).find((agent) => agent.id === id);
  }

  /** Oldest first. */
  async runs(...id: string[]): Promise<Run[]> {
    return (await this.#salver.json<Run[]>('agent', 'runs', ...id)).reverse();
  }

  async statuses(...id: string[]): Promise<string[]> {
    return (await this.runs(...id)).map(({ status }) => status);
  }
}

export const test = base.extend<{ model: FakeModel; agents: Agents }>({
  model: async ({}, use) => {
    const model = await new FakeModel().start();
    await use(model);
    model.close();
    expect(model.refused).toEqual([]);
  },
  agents: ({ salver, model }, use) => use(new Agents(salver, model.url)),
});

export { expect };
