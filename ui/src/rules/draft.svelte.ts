// A rule's terms as the form holds them: lists and figures as they are typed.
import type { Policy, RuleLimit, RuleTerms, ServerView, ToolView } from '../api/types.ts';

const DAY_MS = 86_400_000;

/** As `days`: the end that the rule has already. */
export const SAME_END = -1;

const list = (typed: string) => typed.split(/[,，\n]/).filter((entry) => entry.trim());

/** A comma may stand before the decimals or between thousands, and a limit is no place to guess. */
function figure(typed: string, pattern: RegExp, advice: string): string | null {
  if (typed.trim() && !pattern.test(typed.trim())) throw new Error(`"${typed}" cannot be read. ${advice}`);
  return typed.trim() || null;
}

const amount = (typed: string) => figure(typed, /^\d{1,18}(\.\d{1,6})?$/, 'Write an amount like 1200.50.');

export class RuleDraft {
  /** Empty until the owner has chosen. */
  verdict = $state<Policy | ''>('');
  callerId = $state('');
  server = $state('');
  tool = $state('');
  amount = $state('');
  dailyAmount = $state('');
  currency = $state('');
  dailyCalls = $state('');
  folders = $state('');
  recipients = $state('');
  hosts = $state('');
  otherwise = $state<Policy | ''>('');
  despiteCautions = $state(false);
  despiteOutsideText = $state(false);
  /** 0 for no end. */
  days = $state(0);
  readonly #servers: () => ServerView[];
  readonly #proposed: RuleTerms | undefined;
  readonly #opened = Date.now();

  /** `proposed` is from a card, or from the rule that is edited. */
  constructor(servers: () => ServerView[], proposed?: RuleTerms) {
    [this.#servers, this.#proposed] = [servers, proposed];
    this.server = servers()[0]?.id ?? '';
    if (!proposed) return;
    this.verdict = proposed.verdict;
    this.callerId = proposed.callerId ?? '';
    this.server = proposed.server;
    this.tool = proposed.tool ?? '';
    this.amount = proposed.amount ?? '';
    this.dailyAmount = proposed.dailyAmount ?? '';
    this.currency = proposed.currency ?? '';
    this.dailyCalls = String(proposed.dailyCalls ?? '');
    this.days = proposed.expiresAt ? SAME_END : 0;
    this.folders = proposed.folders.join(', ');
    this.recipients = proposed.recipients.join(', ');
    this.hosts = proposed.hosts.join(', ');
    this.otherwise = proposed.otherwise ?? '';
    this.despiteCautions = proposed.despiteCautions;
    this.despiteOutsideText = proposed.despiteOutsideText;
  }

  get tools(): ToolView[] {
    return this.#servers().find(({ id }) => id === this.server)?.tools ?? [];
  }

  /** The kind of fact that the chosen tools' plans have. */
  get limit(): RuleLimit | undefined {
    const chosen = this.tools.filter(({ name }) => !this.tool || name === this.tool);
    return chosen.find(({ traits }) => traits.limit)?.traits.limit ?? undefined;
  }

  /** There are none without a verdict. Throws when a figure cannot be read. */
  get terms(): RuleTerms | undefined {
    const { limit, verdict } = this;
    if (!verdict) return undefined;
    const allows = verdict === 'allow';
    const calls = allows ? figure(this.dailyCalls, /^\d{1,9}$/, 'Write a whole number of calls.') : null;
    // A proposed folder may have a comma in its name.
    const folders = this.folders === this.#proposed?.folders.join(', ') ? this.#proposed.folders : list(this.folders);
    return {
      verdict,
      callerId: this.callerId || null,
      server: this.server,
      tool: this.tool || null,
      amount: limit === 'amount' ? amount(this.amount) : null,
      dailyAmount: limit === 'amount' && allows ? amount(this.dailyAmount) : null,
      currency: (limit === 'amount' && this.currency) || null,
      samplesOnly: limit === 'amount' && !!this.#proposed?.samplesOnly,
      dailyCalls: calls === null ? null : Number(calls),
      root: limit === 'folders' ? (this.#proposed?.root ?? null) : null,
      folders: limit === 'folders' ? folders : [],
      recipients: limit === 'recipients' ? list(this.recipients) : [],
      hosts: limit === 'hosts' ? list(this.hosts) : [],
      otherwise: (allows && this.otherwise) || null,
      despiteCautions: allows && this.despiteCautions,
      despiteOutsideText: allows && this.despiteOutsideText,
      expiresAt: this.#end,
    };
  }

  get #end(): number | null {
    if (this.days === SAME_END) return this.#proposed?.expiresAt ?? null;
    return this.days ? this.#opened + this.days * DAY_MS : null;
  }
}
