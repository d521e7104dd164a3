// kill -9 under load, again and again, with effects counted where they land.
// SALVER_KILLS=200 is the long form. SALVER_SEED picks another sequence of policies and moments.
import { EventEmitter, once } from 'node:events';
import { readFileSync, rmSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ApiError, Approval, ApprovalState } from '../../ui/src/api/types.ts';
import { query } from '../support/database.ts';
import { temporaryFiles } from '../support/disk.ts';
import type { Dovecot } from '../support/dovecot.ts';
import { account, expect, test, type Smtp } from '../support/mail.ts';
import { seeded } from '../support/random.ts';
import type { Salver } from '../support/salver.ts';
import { Vault } from '../support/vault.ts';
import { Endpoint, stateless, toolJson } from '../support/wire.ts';

const KILLS = Number(process.env.SALVER_KILLS ?? 12);
const SEED = Number(process.env.SALVER_SEED ?? 1);

const TOOLS = {
  refund: 'create_refund_ticket',
  append: 'Obsidian_appendToFile',
  overwrite: 'Obsidian_writeTextFile',
  send: 'Email_sendMessage',
};
type Kind = keyof typeof TOOLS;

/** Each is one caller. The two that append contend for one note. */
const LANES: Kind[] = ['refund', 'append', 'append', 'overwrite', 'send'];
const JOBS_PER_LANE = 2;

/** What kills are aimed at, and how often each is sure to come. A timer alone would seldom hit the short ones. */
const CHANCES = {
  held: 4,
  'note half written': 1,
  'mail accepted': 2,
  'answered pending': 6,
  'refund applying': 2,
  'note replaced': 4,
  'refund acknowledged': 2,
  'append acknowledged': 4,
  'overwrite acknowledged': 2,
  'send acknowledged': 2,
  starting: 1,
  'any time': 1,
};
type Moment = keyof typeof CHANCES;
const MOMENTS = Object.keys(CHANCES) as Moment[];

/** The long one takes long enough to write that a kill can land inside. */
const LOGS = {
  'Short.md': 'A line that was here before.\n',
  'Long.md': 'A line that was here before.\n'.repeat(40_000),
};
const entry = (name: string) => `${name} ${'and so on '.repeat(10)}${name}\n`;
const draft = (name: string) => `A draft of ${name}\n`;
const fair = (name: string) => `A line of the fair copy of ${name}\n`.repeat(1000);

interface Job {
  /** It is in the call's arguments, and in its effect. */
  name: string;
  kind: Kind;
  /** Where an append goes. */
  log: string;
  /** The most that the caller or the owner was told. */
  heard?: 'pending' | 'applied';
  isAnswered?: boolean;
  request?: Request;
}

interface Request {
  seq: number;
  id: string;
  job: string;
  state: ApprovalState;
  notice: string;
  asked: number;
}

class Harness {
  readonly jobs = new Map<string, Job>();
  /** How many kills found a request in each state. One kill finds several. */
  readonly landed: Record<string, number> = {};
  readonly vault: Vault;
  readonly #salver: Salver;
  readonly #smtp: Smtp;
  readonly #dovecot: Dovecot;
  readonly #random = seeded(SEED);
  readonly #moments = new EventEmitter<Record<Moment, []>>();
  /** Requests before this one have ended, and were audited. */
  #firstOpen = 0;
  #token = '';
  #log: keyof typeof LOGS = 'Short.md';
  /** For each overwrite that has ended, whether its note had the new text. */
  readonly #overwritten = new Map<string, number>();

  constructor(salver: Salver, dovecot: Dovecot, smtp: Smtp) {
    [this.#salver, this.#dovecot, this.#smtp] = [salver, dovecot, smtp];
    this.vault = new Vault(salver).write(LOGS);
  }

  async setUp(): Promise<void> {
    this.#configure(0, () => 'ask');
    const orders = Array.from({ length: KILLS * LANES.length * JOBS_PER_LANE }, (_, index) => nameOf(index));
    const rows = orders.map((name) => `${name},Ann,PAID,1.00,2026-10-01\n`).join('');
    writeFileSync(join(this.#salver.scratch, 'shop.csv'), `Order No,Customer,Status,Amount,Date\n${rows}`);
    await this.#salver.json('orders', 'import', 'shop.csv');
    this.#token = (await this.#salver.addClient('app')).token;
    await this.#salver.json('stop');
  }

  /** One life of the host, from its start to its kill. */
  async live(moment: Moment): Promise<void> {
    const isOwnerAway = moment === 'held' || moment === 'answered pending';
    const holds = moment === 'held' || (!isOwnerAway && this.#random(2));
    const asks = (kind: string) =>
      isOwnerAway || (moment === 'refund applying' && kind === 'refund') || this.#random(2);
    this.#configure(holds ? 45 : 0, (kind) => (asks(kind) ? 'ask' : 'allow'));
    this.#log = moment === 'note half written' || !this.#random(8) ? 'Long.md' : 'Short.md';
    const [watchers, litter] = [this.#watchFiles(), temporaryFiles(this.vault.root)];
    const host = this.#salver.spawn(['serve']);
    const ended = once(host, 'close');
    // The first time that its moment comes, or a later one.
    let [countdown, wasAimed] = [1 + this.#random(CHANCES[moment]), false];
    this.#moments.on(moment, () => --countdown || (wasAimed = host.kill('SIGKILL')));
    const cut = (error: unknown) => {
      // Only the kill may break a connection, and it explains no failed check.
      if (!host.killed || !(error instanceof TypeError || error instanceof SyntaxError)) throw error;
    };
    try {
      await Promise.race([once(host.stdout, 'data'), ended]);
      if (moment !== 'starting') {
        this.#audit();
        if (moment === 'any time') {
          void sleep(this.#random(1000)).then(() => host.killed || this.#moments.emit('any time'));
        }
        await this.#work(isOwnerAway, cut).catch(cut);
      }
    } finally {
      host.kill('SIGKILL');
      this.#moments.removeAllListeners();
      watchers.forEach((watcher) => watcher.close());
    }
    expect(await ended).toEqual([null, 'SIGKILL']);
    this.#tally(moment, wasAimed, litter);
  }

  /** The owner approves what is left. */
  async finish(): Promise<void> {
    await this.#salver.start();
    this.#audit();
    for (const request of await this.#salver.api<Approval[]>('GET', '/approvals')) await this.#approve(request);
    await this.#salver.json('stop');
    this.#audit();
    expect([...this.jobs.values()].filter((job) => job.request?.state === 'pending')).toEqual([]);
  }

  #configure(hold: number, policy: (kind: string) => string): void {
    const policies = Object.entries(TOOLS).map(([kind, tool]) => `${tool} = "${policy(kind)}"\n`);
    const vault = `[vault]\nroots = [${JSON.stringify(this.vault.root)}]\n`;
    const mail = account(this.#dovecot, this.#smtp.setting);
    this.#salver.writeSettings(`[approvals]\nhold_seconds = ${hold}\n[policy]\n${policies.join('')}${vault}${mail}`);
  }

  #watchFiles() {
    const on = (folder: string, moment: Moment, name: RegExp, kind = 'rename') =>
      watch(folder, (event, file) => event === kind && name.test(file ?? '') && this.#moments.emit(moment));
    return [
      on(this.vault.root, 'note half written', /\.tmp$/),
      on(this.vault.root, 'note replaced', /^(Short|Long)\.md$/),
      on(this.#dovecot.folder, 'mail accepted', /^accepted/, 'change'),
      on(join(this.#salver.home, 'run'), 'starting', /\.tmp$/),
    ];
  }

  /** Ends when the host is killed, or when all is done because its moment never came. */
  async #work(isOwnerAway: boolean, cut: (error: unknown) => void): Promise<void> {
    const app = new Endpoint({ url: `${this.#salver.address.url}/mcp`, token: this.#token });
    const refunds = new Set<string>();
    await this.#followEvents(refunds);
    const lane = async (kind: Kind) => {
      for (let count = 0; count < JOBS_PER_LANE; count++) await this.#call(app, this.#newJob(kind));
    };
    // An app that got no answer repeats its call, which must join the request that it made.
    const unanswered = [...this.jobs.values()].filter((job) => !job.isAnswered && job.request?.asked);
    const calls = [...unanswered.map((job) => this.#call(app, job)), ...LANES.map(lane)];
    let callers = calls.length;
    const own = async () => {
      const approvals = new Map<string, Promise<void>>();
      try {
        for (let isLast = false; !isLast; await sleep(10)) {
          isLast = !callers;
          for (const request of await this.#salver.api<Approval[]>('GET', '/approvals')) {
            if (request.tool === TOOLS.refund) refunds.add(request.id);
            if (!approvals.has(request.id)) approvals.set(request.id, this.#approve(request).catch(cut));
          }
        }
      } finally {
        await Promise.all(approvals.values());
      }
    };
    await Promise.all([
      ...calls.map((call) => call.catch(cut).finally(() => callers--)),
      isOwnerAway || own().catch(cut),
    ]);
  }

  async #followEvents(refunds: Set<string>): Promise<void> {
    const { url, ownerToken } = this.#salver.address;
    const { body } = await fetch(`${url}/api/events`, { headers: { authorization: `Bearer ${ownerToken}` } });
    const write = (text: string) => {
      for (const [, id = '', state] of text.matchAll(/"id":"(\w+)","state":"(\w+)"/g)) {
        if (state === 'pending') this.#moments.emit('held');
        if (state === 'applying' && refunds.has(id)) this.#moments.emit('refund applying');
      }
    };
    const events = body?.pipeThrough(new TextDecoderStream());
    events?.pipeTo(new WritableStream({ write })).catch(() => undefined);
  }

  #newJob(kind: Kind): Job {
    const job = { name: nameOf(this.jobs.size), kind, log: this.#log };
    this.jobs.set(job.name, job);
    if (kind === 'overwrite') this.vault.write({ [`${job.name}.md`]: draft(job.name) });
    return job;
  }

  async #call(app: Endpoint, job: Job): Promise<void> {
    const { name, kind, log } = job;
    const call = (tool: string, args: object) => app.request('tools/call', stateless({ name: tool, arguments: args }));
    const args = {
      refund: { orderNo: name, reason: name },
      append: { vaultSubPath: log, content: entry(name) },
      overwrite: { vaultSubPath: `${name}.md`, content: fair(name) },
      // An unknown outcome blocks its recipients, so no two mails share one.
      send: { to: [`${name}@example.test`], subject: name, body: 'Hello.' },
    }[kind];
    if (kind === 'overwrite' && !job.request) await call('Obsidian_readTextFile', { vaultSubPath: `${name}.md` });
    const answer = await call(TOOLS[kind], args);
    expect(answer.result, JSON.stringify(answer)).toBeDefined();
    job.isAnswered = true;
    if (!answer.result?.isError) return this.#acknowledge(job);
    const { code, message, replayed } = toolJson(answer) as ApiError;
    if (replayed) return;
    expect(['pending_approval', 'in_progress'], `${name}: ${message}`).toContain(code);
    job.heard ??= 'pending';
    this.#moments.emit('answered pending');
  }

  async #approve({ id, arguments: args }: Approval): Promise<void> {
    const { state, error } = await this.#salver.api<Approval>('POST', `/approvals/${id}/approve`);
    expect(state, error?.message).toBe('applied');
    this.#acknowledge(this.#job(/job-\d+/.exec(JSON.stringify(args))?.[0]));
  }

  #acknowledge(job: Job): void {
    job.heard = 'applied';
    this.#moments.emit(`${job.kind} acknowledged`);
  }

  #job(name = ''): Job {
    const job = this.jobs.get(name);
    if (!job) throw new Error(`Nobody asked for "${name}"`);
    return job;
  }

  #requests(): Request[] {
    const args = "json_extract(plan_json, '$.arguments')";
    const columns = `seq, id, state, notice, asked, substr(${args}, instr(${args}, 'job-'), 9) AS job`;
    return query(this.#salver, `SELECT ${columns} FROM requests WHERE seq >= ${this.#firstOpen} ORDER BY seq`);
  }

  /** How often each job's effect is at its receiver. A note that is torn fails here. */
  #effects(): (job: Job) => number {
    const appended = Object.entries(LOGS).flatMap(([log, start]) => {
      const text = this.vault.text(log);
      const names = [...text.matchAll(/^job-\d+/gm)].map(([name]) => name);
      expect(text === start + names.map(entry).join(''), `${log} is whole`).toBe(true);
      return names;
    });
    const tickets = query<{ reason: string }>(this.#salver, 'SELECT reason FROM refund_tickets');
    const mails = this.#smtp.accepted.map(({ headers }) => headers.subject);
    const counts = new Map(this.#overwritten);
    for (const name of [...appended, ...tickets.map(({ reason }) => reason), ...mails])
      counts.set(this.#job(name).name, (counts.get(name ?? '') ?? 0) + 1);
    for (const { name, kind } of this.jobs.values()) {
      if (kind !== 'overwrite' || counts.has(name)) continue;
      counts.set(name, [draft(name), fair(name)].indexOf(readFileSync(this.vault.path(`${name}.md`), 'utf8')));
      expect(counts.get(name), `${name}.md is whole`).not.toBe(-1);
    }
    return ({ name }) => counts.get(name) ?? 0;
  }

  /** Looks at what the kill left, before the next host settles it. */
  #tally(moment: Moment, wasAimed: boolean, litter: string[]): void {
    const effects = this.#effects();
    const states = this.#requests().flatMap(({ job: name, state, notice }) => {
      const job = this.#job(name);
      if (moment === 'starting') return [];
      if (state === 'pending') return notice === 'holding' ? 'held' : 'pending';
      if (state === 'applying')
        return [state, `applying: ${job.kind}, ${effects(job) ? 'after' : 'before'} its effect`];
      const isUntold = state === 'applied' && job.request?.state !== state && job.heard !== state;
      return isUntold ? ['just applied', 'just applied: nobody told yet'] : [];
    });
    if (moment.endsWith('acknowledged') && wasAimed) states.push('just applied');
    if (temporaryFiles(this.vault.root).some((name) => !litter.includes(name))) states.push('applying: inside a write');
    if (moment === 'starting' && wasAimed) states.push('starting');
    for (const state of new Set(states.length ? states : ['idle'])) this.landed[state] = (this.landed[state] ?? 0) + 1;
  }

  /** Holds the settled records, and all that was ever acknowledged, against the receivers. */
  #audit(): void {
    const requests = this.#requests();
    for (const request of requests) {
      const job = this.#job(request.job);
      if (job.request && request.seq < job.request.seq) continue;
      // Only a call that was cut short before its effect may be made anew.
      if (job.request?.state !== 'failed') expect(request.id, job.name).toBe(job.request?.id ?? request.id);
      job.request = request;
    }
    const lost = [...this.jobs.values()].filter(
      ({ request }) => request && request.seq >= this.#firstOpen && !requests.includes(request),
    );
    expect(lost, 'requests that have vanished').toEqual([]);
    this.#firstOpen = (requests.find(({ state }) => state === 'pending') ?? requests.at(-1))?.seq ?? this.#firstOpen;

    const effects = this.#effects();
    const faults = [...this.jobs.values()].flatMap((job) => {
      const fault = faultOf(job, effects(job));
      return fault ? [{ fault, effects: effects(job), ...job }] : [];
    });
    expect(faults).toEqual([]);

    // Otherwise the long form would spend its time on reading old notes.
    for (const job of this.jobs.values()) {
      const isOver = !job.request || (job.request.state !== 'pending' && (job.isAnswered || !job.request.asked));
      if (job.kind !== 'overwrite' || !isOver || this.#overwritten.has(job.name)) continue;
      this.#overwritten.set(job.name, effects(job));
      rmSync(this.vault.path(`${job.name}.md`));
    }
  }
}

const nameOf = (index: number) => `job-${String(index).padStart(5, '0')}`;

function faultOf({ kind, heard, request }: Job, effects: number): string | undefined {
  const state = request?.state;
  if (effects > 1) return 'applied twice';
  if (heard === 'applied' && state !== 'applied') return 'acknowledged, and lost';
  if (heard === 'pending' && !state) return 'answered "pending", and lost';
  if (state === 'unknown') return kind === 'send' ? undefined : 'a local effect is unknown';
  if (state && !['pending', 'applied', 'failed'].includes(state)) return `left ${state}`;
  return effects === Number(state === 'applied') ? undefined : 'the record and the receiver disagree';
}

test(`${KILLS} kills lose, double and tear nothing`, async ({ salver, dovecot, smtp }) => {
  test.setTimeout(60_000 + KILLS * 15_000);
  const harness = new Harness(salver, dovecot, smtp);
  await harness.setUp();
  for (let kill = 0; kill < KILLS; kill++) {
    const moment = MOMENTS[kill % MOMENTS.length] as Moment;
    await test.step(`kill ${kill + 1}: ${moment}`, () => harness.live(moment));
  }
  await harness.finish();

  const endings = [...harness.jobs.values()].map(({ kind, request }) =>
    request ? `${kind}, ${request.asked ? 'approved' : 'allowed'}: ${request.state}` : 'cut off before any request',
  );
  const table = (rows: [string, number][]) =>
    rows.sort().map(([label, count]) => `${String(count).padStart(6)}  ${label}`);
  console.log(
    [`Of ${KILLS} kills with seed ${SEED}, those that found a request:`, ...table(Object.entries(harness.landed))].join(
      '\n',
    ),
  );
  const counted = [...new Set(endings)].map((ending): [string, number] => [
    ending,
    endings.filter((each) => each === ending).length,
  ]);
  console.log([`Of ${endings.length} calls:`, ...table(counted)].join('\n'));

  expect(Object.keys(harness.landed)).toEqual(expect.arrayContaining(['held', 'pending', 'applying', 'just applied']));
  expect(temporaryFiles(harness.vault.root, salver.home)).toEqual([]);
});
