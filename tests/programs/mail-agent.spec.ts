// An agent file of the shape that is in users' hands, from mail in Dovecot to a note in the vault.
import { mergeTests } from '@playwright/test';
import { test as withAgents, USERS_FILE, type Agents } from '../support/agents.ts';
import { account, expect, letter, SINCE, test as withMail, type Items } from '../support/mail.ts';
import type { FakeModel, Steps } from '../support/model.ts';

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
    for (let batch = 0; batch < 3; batch++) {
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
