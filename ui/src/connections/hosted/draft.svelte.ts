// A hosted server's settings while they are being typed.
import { api } from '../../api/endpoints.ts';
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

/** An argument or an address that is a secret stands in its field as `[secret:NAME]`. */
function shown(argument: Supplied): string {
  if (typeof argument === 'string') return argument;
  return `${argument.prefix ?? ''}[secret:${argument.secret ?? argument.env ?? argument.file}]`;
}

function supplied({ text, secret, prefix, kept }: Value): Supplied {
  const missingPrefix = prefix && !text.startsWith(prefix) ? prefix : undefined;
  if (!secret) return `${missingPrefix ?? ''}${text}`;
  if (!text && kept) return kept;
  return { typed: text, prefix: missingPrefix };
}

/** A document may be a path, which has none. */
const originOf = (address: string) => /^https?:\/\/[^/?#]+/i.exec(address)?.[0].toLowerCase();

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
  /** The document that the address and the ticks are from. */
  #document: string | undefined;
  /** The keys that had been typed for that document's API when the owner went back. */
  #keysForDocument: string[] = [];

  constructor(server?: HostedServer) {
    const held = (this.#held = server?.settings ?? {});
    this.isNew = !server;
    this.#document = held.openapi ?? undefined;
    [this.id, this.kind, this.baseUrl] = [server?.id ?? '', server?.kind ?? 'command', held.base_url ?? ''];
    this.target =
      (held.url ? shown(held.url) : undefined) ??
      held.openapi ??
      (held.command ? [held.command, ...(held.args ?? [])].map(shown).map(quoted).join(' ') : '');
    this.values = (['env', 'headers', 'query'] as const).flatMap((place) =>
      Object.entries(held[place] ?? {}).map(([name, it]): Value => {
        const common = { name, inQuery: place === 'query' };
        return typeof it === 'string'
          ? { ...common, text: it, secret: false }
          : { ...common, text: '', secret: true, prefix: it.prefix, kept: it };
      }),
    );
    if (server?.needsKey) this.#offerKey();
  }

  /** Offers the header that most servers take a key in, unless the settings have a place for a key already. */
  #offerKey(): void {
    if (this.values.some(({ name, secret }) => secret || name.toLowerCase() === 'authorization')) return;
    this.values.push({ name: 'Authorization', text: '', secret: true, prefix: 'Bearer ' });
  }

  leaveReview(): void {
    this.#keysForDocument = this.values.filter(({ secret }) => secret).map(({ text }) => text);
  }

  /** Launches and stores nothing. For an API, it reads the document. */
  async check(): Promise<void> {
    if (this.isNew) await api.checkHostedId(this.id.trim());
    if (this.kind !== 'openapi') return;
    const document = this.target.trim();
    const isOther = document !== this.#document;
    const settings = isOther ? this.#leaveApi(document) : this.#settings(this.values);
    const outline = await api.outlineApi(settings);
    if (isOther || !this.outline) {
      const usable = outline.operations.filter(({ obstacle }) => !obstacle);
      // What was left out stays out, so another document never ticks more than the owner chose.
      const wasNarrowed = this.outline?.operations.some(
        ({ id, obstacle }) => !obstacle && !this.operations.includes(id),
      );
      const named = wasNarrowed ? this.operations : this.#held.operations;
      const isTicked = (id: string, route: string) =>
        named ? named.includes(id) || named.includes(route) : !this.isNew || usable.length <= FEW_OPERATIONS;
      this.operations = usable.filter(({ id, route }) => isTicked(id, route)).map(({ id }) => id);
    }
    if (isOther || !this.baseUrl) this.baseUrl = outline.baseUrl ?? '';
    this.#document = document;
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
    return (this.isNew ? api.addHosted : api.changeHosted)(this.id.trim(), this.#settings(this.values));
  }

  /** Forgets what was typed for the last document's API, and returns the settings to read another document with. */
  #leaveApi(document: string): HostedSettings {
    for (const value of this.values) if (value.secret && this.#keysForDocument.includes(value.text)) value.text = '';
    this.#keysForDocument = [];
    const keyHolder = originOf(this.#held.base_url ?? this.#held.openapi ?? '');
    const values = this.values.filter(({ kept, text }) => !kept || text || keyHolder === originOf(document));
    return { ...this.#settings(values), base_url: null };
  }

  #url(typed: string): Supplied {
    if (this.#held.url && shown(this.#held.url) === typed) return this.#held.url;
    if (typed.includes('[secret:'))
      throw new Error('Leave an address with [secret:…] as it is, or type all of it again.');
    return typed;
  }

  #settings(values: Value[]): HostedSettings {
    const { title, cwd, ca_file, timeout_seconds } = this.#held;
    const settings: HostedSettings = { title, cwd, ca_file, timeout_seconds };
    for (const value of values.filter(({ name, text, secret, kept }) => name.trim() && (text || !secret || kept))) {
      const place: Place = this.kind === 'command' ? 'env' : value.inQuery ? 'query' : 'headers';
      settings[place] = { ...settings[place], [value.name.trim()]: supplied(value) };
    }
    const target = this.target.trim();
    if (this.kind === 'url') return { ...settings, url: this.#url(target) };
    if (this.kind === 'openapi')
      return { ...settings, openapi: target, base_url: this.baseUrl.trim() || null, operations: this.operations };
    const [command, ...typed] = words(target);
    const args = typed.map((word) => this.#held.args?.find((held) => shown(held) === word) ?? word);
    if (args.some((word) => typeof word === 'string' && word.includes('[secret:')))
      throw new Error('Leave an argument with [secret:…] as it is, or type the key in its place.');
    return { ...settings, command, args: args.length ? args : null };
  }
}
