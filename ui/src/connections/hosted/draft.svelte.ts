// A hosted server's settings while they are being typed.
import { api } from '../../api/client.ts';
import type { ApiOutline, HostedKind, HostedServer, HostedSettings, Supplied } from '../../api/types.ts';

type Place = 'env' | 'headers' | 'query';

export interface Value {
  name: string;
  text: string;
  secret: boolean;
  inQuery?: boolean;
  prefix?: string | null;
  /** What the settings point to now. It stands while nothing is typed. */
  kept?: Supplied;
}

/** Past this many, none is ticked at first: a long list makes a model choose badly. */
const FEW_OPERATIONS = 20;

/** Quotes group words. Nothing else is special, since no shell runs it. */
export function words(line: string): string[] {
  const found = line.match(/(?:[^\s"']+|"[^"]*"|'[^']*'|["'])+/g) ?? [];
  return found.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
}

function quoted(word: string): string {
  return /^[^\s"']+$/.test(word) ? word : `"${word.replaceAll('"', `"'"'"`)}"`;
}

export class Draft {
  id = $state('');
  kind = $state<HostedKind>('command');
  /** The command, the address or the document. */
  target = $state('');
  baseUrl = $state('');
  values = $state<Value[]>([]);
  outline = $state<ApiOutline>();
  operations = $state<string[]>([]);
  readonly isNew: boolean;
  readonly #held: HostedSettings;

  constructor(server?: HostedServer) {
    const held = (this.#held = server?.settings ?? {});
    this.isNew = !server;
    [this.id, this.kind, this.baseUrl] = [server?.id ?? '', server?.kind ?? 'command', held.base_url ?? ''];
    this.target =
      held.url ?? held.openapi ?? (held.command ? [held.command, ...(held.args ?? [])].map(quoted).join(' ') : '');
    this.values = (['env', 'headers', 'query'] as const).flatMap((place) =>
      Object.entries(held[place] ?? {}).map(([name, it]): Value => {
        const common = { name, inQuery: place === 'query' };
        return typeof it === 'string'
          ? { ...common, text: it, secret: false }
          : { ...common, text: '', secret: true, prefix: it.prefix, kept: it };
      }),
    );
  }

  get #path(): string {
    return `/hosted/${encodeURIComponent(this.id.trim())}`;
  }

  /** Launches nothing. For an API, it reads the document. */
  async check(): Promise<void> {
    if (this.isNew) await api.get(`${this.#path}/free`);
    if (this.kind !== 'openapi') return;
    const outline = await api.post<ApiOutline>('/openapi-outline', await this.#settings());
    const usable = outline.operations.filter(({ obstacle }) => !obstacle);
    const named = this.#held.operations;
    const isTicked = (id: string, route: string) =>
      named ? named.includes(id) || named.includes(route) : !this.isNew || usable.length <= FEW_OPERATIONS;
    this.operations = usable.filter(({ id, route }) => isTicked(id, route)).map(({ id }) => id);
    this.baseUrl ||= outline.baseUrl ?? '';
    const { credential } = outline;
    if (credential && !this.values.some(({ name }) => name.toLowerCase() === credential.name.toLowerCase())) {
      this.values.push({
        name: credential.name,
        text: '',
        secret: true,
        inQuery: credential.isInQuery,
        prefix: credential.prefix,
      });
    }
    this.outline = outline;
  }

  async save(): Promise<HostedServer> {
    if (this.kind === 'openapi' && !this.operations.length) throw new Error('Tick at least one operation.');
    return (this.isNew ? api.post : api.put)<HostedServer>(this.#path, await this.#settings());
  }

  async #settings(): Promise<HostedSettings> {
    const { title, cwd, ca_file, timeout_seconds } = this.#held;
    const settings: HostedSettings = { title, cwd, ca_file, timeout_seconds };
    for (const value of this.values.filter(
      ({ name, text, secret, kept }) => name.trim() && (text || !secret || kept),
    )) {
      const place: Place = this.kind === 'command' ? 'env' : value.inQuery ? 'query' : 'headers';
      settings[place] = { ...settings[place], [value.name.trim()]: await this.#supplied(value) };
    }
    const target = this.target.trim();
    if (this.kind === 'url') return { ...settings, url: target };
    if (this.kind === 'openapi')
      return { ...settings, openapi: target, base_url: this.baseUrl.trim() || null, operations: this.operations };
    const [command, ...args] = words(target);
    return { ...settings, command, args: args.length ? args : null };
  }

  async #supplied({ name, text, secret, prefix, kept }: Value): Promise<Supplied> {
    if (!secret) return `${prefix ?? ''}${text}`;
    if (!text && kept) return kept;
    const stored = `${this.id.trim()}-${name.trim().replace(/[^\w-]+/g, '_')}`.slice(0, 64);
    await api.put(`/secrets/${encodeURIComponent(stored)}`, { value: text });
    return { secret: stored, prefix: prefix && !text.startsWith(prefix) ? prefix : undefined };
  }
}
