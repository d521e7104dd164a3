// The CRM starter, and an agent file of the shape that is in users' hands, from mail in Dovecot to a note in the vault.
import { mergeTests } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test as withAgents, USERS_FILE, type Agents } from '../support/agents.ts';
import { crmStarter, effort, followTurns } from '../support/crm-starter.ts';
import { account, expect, letter, ME, SINCE, test as withMail, type Items } from '../support/mail.ts';
import type { FakeModel, Steps } from '../support/model.ts';
import { repository } from '../support/programs.ts';

const test = mergeTests(withAgents, withMail);

/** Has the model take these steps in one run. */
function run(agents: Agents, model: FakeModel, steps: Steps) {
  model.follow(steps);
  return agents.run('crm-email-sync');
}

/** With the schedule's hour out of reach, so that only the test starts runs. */
function install(agents: Agents, settings: string): void {
  agents.configure(settings);
  agents.save('crm.md', new Date().getMinutes() < 55 ? USERS_FILE : USERS_FILE.replace('0 */60', '0 30/60'));
}

const contentOf = (result: string) => (JSON.parse(result) as { content: string }).content;

test("new mail updates a contact's note and nothing else in it, and one undo reverts the run", async ({
  salver,
  dovecot,
  agents,
  model,
}) => {
  const note =
    '\uFEFF---\r\n# by hand\r\nemail: "ann@example.test"\r\nzip: 01234\r\nlast_contact: 2026-01-05\r\n---\r\n# Ann  \r\n\r\n## Mail\r\n';
  agents.vault.write({ 'CRM/Ann.md': note });
  install(agents, account(dovecot));
  dovecot.deliver(letter('Old'), { at: '2026-01-05' });
  await salver.json('sync', 'mail');
  const lastRun = Date.now();
  dovecot.deliver(letter('Kettles', 'Please send 40 kettles.'), { at: '2026-10-27T09:58:00Z' });

  function* steps(): Steps {
    const { items } = JSON.parse(yield [SINCE, { dateReceived: lastRun }]) as Items;
    const [mail] = (
      JSON.parse(yield ['EmailStore_findMessagesByEmailIds', { emailIds: items.map((it) => it.emailId) }]) as Items
    ).items;
    const vaultSubPath = 'CRM/Ann.md';
    const content = contentOf(yield ['Obsidian_readTextFile', { vaultSubPath }]);
    yield ['Obsidian_writeTextFile', { vaultSubPath, content: `${content}- ${mail?.subject}: ${mail?.text}\r\n` }];
    yield ['Obsidian_updateFrontmatterProperties', { vaultSubPath, properties: { last_contact: '2026-10-27' } }];
  }
  const { status, chainId } = await run(agents, model, steps());

  expect(status).toBe('succeeded');
  expect(agents.vault.text('CRM/Ann.md')).toBe(
    `${note.replace('2026-01-05', '2026-10-27')}- Kettles: Please send 40 kettles.\r\n`,
  );
  await salver.json('undo', chainId);
  expect(agents.vault.text('CRM/Ann.md')).toBe(note);
});

test('successive runs clear a backlog of 3,000 mails, with none skipped or doubled', async ({
  dovecot,
  agents,
  model,
}) => {
  // A hundred share each second, so no time could stand in for the cursor.
  const deliver = (number: number) =>
    dovecot.deliver(letter(`${number}`), { at: new Date(1.7e12 + (number % 30) * 1000) });
  for (let number = 0; number < 2990; number++) deliver(number);
  agents.vault.write({ 'State.md': '---\ncursor: ""\n---\n' });
  install(agents, account(dovecot));
  const seen: number[] = [];
  let isDone = false;

  function* steps(): Steps {
    const vaultSubPath = 'State.md';
    let cursor = /cursor: "?(\w*)/.exec(contentOf(yield ['Obsidian_readTextFile', { vaultSubPath }]))?.[1];
    for (let batch = 0; batch < 6; batch++) {
      const answer = JSON.parse(yield [SINCE, { dateReceived: 0, limit: 200, cursor }]) as Items;
      seen.push(...answer.items.map(({ subject }) => Number(subject)));
      [cursor, isDone] = [answer.cursor, answer.copy.complete && !answer.remaining];
    }
    yield ['Obsidian_updateFrontmatterProperties', { vaultSubPath, properties: { cursor } }];
  }
  for (let runs = 0; !isDone; runs++) {
    expect((await run(agents, model, steps())).status).toBe('succeeded');
    if (runs === 1) for (let number = 2990; number < 3000; number++) deliver(number);
  }
  expect(seen.sort((a, b) => a - b)).toEqual([...Array(3000).keys()]);
});

const STARTER = readFileSync(join(repository, 'agents', 'crm-email-sync.md'), 'utf8');
const contact = (email: string) => `---\nemail: ${email}\nlast_contact: 2020-01-01\n---\n## Mail\n`;
const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000);
const logged = (agents: Agents, name: string) => agents.vault.text(`CRM/${name}.md`).match(/(?<=^- .{12}).*?(?=\. )/gm);

test('the starter says who wrote, gives a new contact their earlier mail, and logs nothing twice', async ({
  salver,
  dovecot,
  agents,
  model,
}) => {
  salver.env.TZ = 'UTC';
  agents.vault.write({ 'CRM/Ann.md': contact('Ann@example.test') });
  agents.configure(account(dovecot));
  agents.save('crm.md', STARTER);
  followTurns(model, crmStarter);
  const [bob, answeredAt] = ['bob@acme.test', daysAgo(2)];
  dovecot.deliver(letter('Long ago', 'Hi.', { From: bob }), { at: daysAgo(300), folder: 'Archive' });
  dovecot.deliver(letter('Kettles'), { at: daysAgo(3), folder: 'Archive' });
  dovecot.deliver(letter('Offer', 'Here.', { From: ME, To: 'ann@example.test' }), { at: answeredAt, folder: 'Sent' });
  dovecot.deliver(letter('Away', 'Back soon.', { 'Auto-Submitted': 'auto-replied' }), { at: daysAgo(1) });
  dovecot.deliver(letter('Lunch', 'Noon.', { From: bob, Cc: 'ann@example.test' }), { at: daysAgo(1) });
  const ofAnn = ['they wrote: Kettles', 'I wrote: Offer', `${bob} wrote: Lunch`];

  expect((await agents.run('crm-email-sync')).status).toBe('succeeded');
  expect(logged(agents, 'Ann')).toEqual(ofAnn);
  expect(agents.vault.text('CRM/Ann.md')).toContain(`last_contact: ${answeredAt.toISOString().slice(0, 10)}`);

  agents.vault.write({ 'CRM/Bob.md': contact(bob) });
  await expect
    .poll(async () => JSON.stringify(await salver.json('call', 'Obsidian_queryNotes', '{"where": "email"}')))
    .toContain('Bob.md');
  expect((await agents.run('crm-email-sync')).status).toBe('succeeded');
  expect([logged(agents, 'Ann'), logged(agents, 'Bob')]).toEqual([
    ofAnn,
    ['they wrote: Long ago', 'they wrote: Lunch'],
  ]);
  expect(agents.vault.text('CRM/Sync state.md')).toContain(bob);
});

test('the starter logs a backlog of 176 mails in at most 43 calls', async ({ salver, dovecot, agents, model }) => {
  const people = Array.from({ length: 12 }, (_, number) => `person${number}`);
  agents.vault.write(Object.fromEntries(people.map((name) => [`CRM/${name}.md`, contact(`${name}@client.test`)])));
  agents.configure(account(dovecot));
  agents.save('crm.md', STARTER);
  await salver.json('sync', 'mail');
  const body = `Please send the offer by Friday. ${'We talked about the kettles and what they would cost. '.repeat(10)}`;
  // Of each eight: three from contacts, one to a contact, two newsletters and two from strangers.
  for (let number = 0, withContacts = 0; number < 176; number++) {
    const kind = number % 8;
    const person = kind < 4 ? `${people[withContacts++ % 12]}@client.test` : `other${number}@elsewhere.test`;
    const headers =
      kind === 3 ? { From: ME, To: person } : { From: person, To: ME, 'List-Unsubscribe': kind > 5 ? '<x>' : '' };
    const delivery = { at: daysAgo(13 - number / 14), folder: kind === 3 ? 'Sent' : 'INBOX' };
    dovecot.deliver(letter(`About order ${number}`, body, { 'List-Unsubscribe': '', ...headers }), delivery);
  }
  await salver.json('sync', 'mail');
  followTurns(model, crmStarter);

  // A run is told of 50 mails, and the rest wake it again.
  for (let isWaiting = true; isWaiting;) {
    const { status, news } = await agents.run('crm-email-sync');
    expect(status).toBe('succeeded');
    isWaiting = news.some(({ remaining }) => remaining > 0);
  }
  const lines = people.flatMap((name) => logged(agents, name) ?? []);
  expect([lines.length, new Set(lines).size]).toEqual([88, 88]);
  const spent = effort(model);
  test.info().annotations.push({ type: 'effort', description: JSON.stringify(spent) });
  expect(spent.calls).toBeLessThanOrEqual(43);
  expect(spent.inputTokens).toBeLessThan(260_000);
});
