// A scripted model that takes the steps of the CRM starter's prompt, in as many turns as the prompt has them.
import { SINCE, type Item, type Items } from './mail.ts';
import { call, say, type FakeModel } from './model.ts';

export type Call = [tool: string, input: object];
/** Yields a turn's calls, and is given their results. */
export type Turns<Result = void> = Generator<Call[], Result, string[]>;

type Mail = Item & { dateReceived: string; cc: string[]; fromMe?: boolean; automatic?: boolean };
type Mails = Omit<Items, 'items'> & { items: Mail[]; notRead?: string[] };
interface Notes {
  today: string;
  items: { vaultSubPath: string; values: { email: string | string[]; last_contact?: string } }[];
  nextPage?: number;
}

const STATE = 'CRM/Sync state.md';
const parsed = <T>(result = '') => JSON.parse(result) as T;
const contentOf = (result?: string) => parsed<{ content?: string }>(result).content;
const names = (people: string[], addresses: string[]) =>
  people.some((person) => addresses.includes((/<(.*)>$/.exec(person)?.[1] ?? person).toLowerCase()));

/** Each run of the agent starts the turns afresh. */
export function followTurns(model: FakeModel, start: () => Turns): void {
  let turns = start();
  model.otherwise = ({ messages }) => {
    if (messages.length === 1) turns = start();
    const results = messages.at(-1)?.content.filter(({ type }) => type === 'tool_result') ?? [];
    const turn = turns.next(results.map(({ content }) => content?.[0]?.text ?? ''));
    return { blocks: turn.done ? [say('Done.')] : turn.value.map((it) => call(...it)) };
  };
}

/** What the model has been sent so far, at four characters a token, whether or not it was cached. */
export function effort({ requests }: FakeModel) {
  const parts = requests.flatMap(({ tools, system, messages }) => [tools, system, messages]);
  const lastTurns = requests.flatMap(({ messages }) => messages.at(-1)?.content ?? []);
  return {
    turns: requests.length,
    calls: lastTurns.filter(({ type }) => type === 'tool_result').length,
    inputTokens: parts.reduce((sum, part) => sum + (JSON.stringify(part).length >> 2), 0),
  };
}

export function* crmStarter(): Turns {
  const query = { folder: 'CRM', where: 'email' };
  const [stateNote, firstPage] = yield [
    ['Obsidian_readTextFile', { vaultSubPath: STATE }],
    ['Obsidian_queryNotes', query],
  ];
  const { today, items } = parsed<Notes>(firstPage);
  const contacts = items.map(({ vaultSubPath, values }) => ({
    vaultSubPath,
    addresses: [values.email].flat().map((address) => address.toLowerCase()),
    lastContact: values.last_contact ?? '',
  }));
  const addresses = contacts.flatMap((contact) => contact.addresses);

  let state = contentOf(stateNote);
  if (state === undefined) {
    state = `---\nsince: ${new Date(Date.parse(today) - 14 * 86_400_000).toISOString().slice(0, 10)}\n---\n`;
    yield [['Obsidian_appendToFile', { vaultSubPath: STATE, content: state }]];
  }
  const [dateReceived, saved] = [/since: "?([\d-]+)/.exec(state)?.[1], /cursor: "?(\w+)/.exec(state)?.[1]];
  const known: string[] | undefined = state.match(/[\w.]+@[\w.]+/g) ?? undefined;
  const added = addresses.filter((address) => known && !known.includes(address));

  const list = (cursor?: string): Call => [SINCE, { dateReceived, cursor, limit: 200, addresses }];
  const earlier = added.map((address): Call => ['EmailStore_findMessagesByParticipant', { address }]);
  const answers = (yield [list(saved), ...earlier]).map((result) => parsed<Mails>(result));
  const listed = answers.flatMap((answer) => answer.items);
  let batch = answers[0] as Mails;
  while (batch.remaining && listed.length < 150) {
    batch = parsed<Mails>((yield [list(batch.cursor)])[0]);
    listed.push(...batch.items);
  }

  const ids = [...new Set(listed.filter((mail) => !mail.automatic).map((mail) => mail.emailId))];
  if (ids.length) {
    const { mails, notes } = yield* read(ids);
    const writes = contacts.flatMap(({ vaultSubPath, addresses, lastContact }): Call[] => {
      const theirs = mails.filter((mail) => names([...mail.from, ...mail.to, ...mail.cc], addresses));
      const who = (mail: Mail) => (mail.fromMe ? 'I' : names(mail.from, addresses) ? 'they' : mail.from.join());
      const day = (mail: Mail) => mail.dateReceived.slice(0, 10);
      const lines = theirs
        .filter((mail) => !notes.get(vaultSubPath)?.includes(mail.emailId))
        .map((it) => `- ${day(it)}, ${who(it)} wrote: ${it.subject}. ${it.text.split('.')[0]}. %%${it.emailId}%%`);
      const newest = theirs.findLast((mail) => ['I', 'they'].includes(who(mail)));
      const calls: Call[] = [];
      if (lines.length)
        calls.push([
          'Obsidian_editSection',
          { vaultSubPath, heading: 'Mail', mode: 'append', content: lines.join('\n') },
        ]);
      if (newest && day(newest) > lastContact)
        calls.push([
          'Obsidian_updateFrontmatterProperties',
          { vaultSubPath, properties: { last_contact: day(newest) } },
        ]);
      return calls;
    });
    if (writes.length) yield writes;
  }

  const properties = {
    ...(batch.cursor !== saved && { cursor: batch.cursor }),
    ...((!known || (added.length > 0 && batch.copy.complete)) && { known: addresses }),
  };
  if (Object.keys(properties).length)
    yield [['Obsidian_updateFrontmatterProperties', { vaultSubPath: STATE, properties }]];
}

/** The messages, oldest first, and the text of each note that has one of them already. */
function* read(ids: string[]): Turns<{ mails: Mail[]; notes: Map<string, string | undefined> }> {
  const fetch = (emailIds: string[]) =>
    Array.from({ length: Math.ceil(emailIds.length / 50) }, (_, at): Call => [
      'EmailStore_findMessagesByEmailIds',
      { emailIds: emailIds.slice(50 * at, 50 * at + 50) },
    ]);
  const [found, ...first] = yield [
    ['Obsidian_searchNotes', { query: ids.join('|'), regex: true, folder: 'CRM' }],
    ...fetch(ids),
  ];
  const mails: Mail[] = [];
  for (let results = first; results.length;) {
    const answers = results.map((result) => parsed<Mails>(result));
    mails.push(...answers.flatMap((answer) => answer.items));
    const rest = answers.flatMap((answer) => answer.notRead ?? []);
    results = rest.length ? yield fetch(rest) : [];
  }
  const paths = parsed<Notes>(found).items.map((note) => note.vaultSubPath);
  const texts = paths.length
    ? yield paths.map((vaultSubPath): Call => ['Obsidian_readTextFile', { vaultSubPath }])
    : [];
  return {
    mails: mails.sort((a, b) => a.dateReceived.localeCompare(b.dateReceived)),
    notes: new Map(paths.map((path, at) => [path, contentOf(texts[at])])),
  };
}
