// Rehearsals against a real vault, repository, mailbox, address book and orders; and tracing what was changed.
import { mergeTests } from '@playwright/test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Overview, Rehearsal, Run, Traced } from '../../ui/src/api/types.ts';
import { test as withAgents, type Agents } from '../support/agents.ts';
import { passwordSetting } from '../support/daemon.ts';
import { test as withDav, vcard } from '../support/dav.ts';
import { account, expect, letter, test as withMail, type Items } from '../support/mail.ts';
import { refund } from '../support/mcp.ts';
import { call, type Steps } from '../support/model.ts';

const test = mergeTests(withAgents, withMail, withDav);

const rehearse = (agents: Agents, ...flags: string[]) =>
  agents.run('clerk', '--rehearse', ...flags) as Promise<Rehearsal>;
const field = (result: string, name: string) => (JSON.parse(result) as Record<string, string>)[name];
const states = ({ effects }: Rehearsal) => effects.map(({ state }) => state);

test('a rehearsal changes nothing, and applying it gives what it showed, once', async ({
  salver,
  agents,
  model,
  dovecot,
  smtp,
  radicale,
}) => {
  const { vault } = agents;
  vault.write({ 'CRM/Ann.md': '# Ann\n' }).initGit();
  const contacts = `[contacts]\nurl = "${radicale.url}"\nusername = "me"\n${passwordSetting(salver.scratch)}\n`;
  agents.configure(contacts + account(dovecot, smtp.setting));
  await radicale.send('PUT', 'contacts/ann.vcf', vcard('UID:ann', 'FN:Ann Lee'));
  dovecot.deliver(letter('Kettles'));
  await salver.json('demo');
  const world = async () => ({
    vault: [vault.git('status', '--porcelain'), vault.git('log', '--format=%s')],
    mail: [dovecot.messages().map(({ flags }) => flags), smtp.accepted.map(({ bodies }) => bodies.plain?.trim())],
    cards: radicale.cards().sort(),
    tickets: await salver.json<unknown[]>('orders', 'tickets'),
  });
  const before = await world();

  let readBack: string | undefined;
  function* steps(): Steps {
    const emailId = (JSON.parse(yield ['Email_listMessages', {}]) as Items).items[0]?.emailId;
    const note = { vaultSubPath: 'CRM/Bob.md' };
    const ifVersion = field(yield ['Obsidian_writeTextFile', { ...note, content: '# Bob\n' }], 'version');
    yield ['Obsidian_writeTextFile', { ...note, content: '# Bob\nKettles\n', ifVersion }];
    yield ['Git_commit', { message: 'Add Bob', paths: ['CRM/Bob'] }];
    yield ['Obsidian_updateFrontmatterProperties', { ...note, properties: { stage: 'lead' } }];
    readBack = field(yield ['Obsidian_readTextFile', note], 'content');
    yield ['Obsidian_appendToFile', { vaultSubPath: 'CRM/Ann.md', content: 'Knows [[Bob]].' }];
    yield ['Git_add', { paths: ['.'] }];
    yield ['Git_commit', { message: 'Link them' }];
    const found = JSON.parse(yield ['Contacts_searchContacts', { query: 'Ann' }]) as { items: { contactId: string }[] };
    const contactId = found.items[0]?.contactId;
    yield ['Contacts_updateContact', { contactId, organization: 'Kettle Co' }];
    yield ['Contacts_updateContact', { contactId, note: 'Likes tea' }];
    yield ['Contacts_createContact', { fullName: 'Bob Wu' }];
    yield ['Email_setFlags', { emailId, flagged: true }];
    yield ['Email_sendMessage', { replyToEmailId: emailId, body: 'Thanks.' }];
    yield ['create_refund_ticket', refund];
    yield ['System_sendNotification', { title: 'Done', body: 'All filed.' }];
  }
  const tools = (await salver.json<{ name: string }[]>('tools')).map(({ name }) => name);
  // It is rehearsed before it is ever saved.
  writeFileSync(join(salver.scratch, 'new.md'), `---\nagent_id: clerk\ntools: [${tools.join(', ')}]\n---\nWork.\n`);
  model.follow(steps());
  const rehearsal = await rehearse(agents, '--file', 'new.md');

  expect(await world()).toEqual(before);
  expect(await salver.json('approvals', 'list')).toEqual([]);
  expect(states(rehearsal)).toEqual(Array(14).fill('planned'));
  const asking = rehearsal.effects.filter(({ wouldAsk }) => wouldAsk).map(({ tool }) => tool);
  expect(asking).toEqual(['Email_sendMessage', 'create_refund_ticket']);
  expect(readBack).toBe('---\nstage: lead\n---\n# Bob\nKettles\n');

  await salver.crash();
  const apply = () => salver.json<Rehearsal>('rehearsal', 'apply', rehearsal.id);
  await salver.start();
  for (const applied of await Promise.all([apply(), apply()]))
    expect(states(applied)).toEqual(Array(14).fill('applied'));
  const after = await world();
  expect([vault.text('CRM/Bob.md'), after.vault]).toEqual([readBack, ['', 'Link them\nAdd Bob\nFirst']]);
  expect(after.mail).toEqual([[expect.stringContaining('F')], ['Thanks.']]);
  expect(after.cards.join('')).toMatch(/(?=.*Kettle Co)(?=.*Likes tea)(?=.*Bob Wu)/s);
  expect(after.tickets).toHaveLength(before.tickets.length + 1);

  for (const [name, count] of [
    ['Ann Lee', 2],
    [refund.orderNo.toLowerCase(), 1],
    ['crm/bob', 3],
  ] as const) {
    const changes = await salver.json<(Traced & { run: Run })[]>('trace', name);
    expect(changes, name).toHaveLength(count);
    expect(changes[0]).toMatchObject({ decidedBy: 'tester (command line)', run: { version: rehearsal.version } });
    expect(changes[0]?.reads[0]?.tool).toBe('Email_listMessages');
    const shown = rehearsal.effects.map(({ preview }) => preview);
    for (const { preview } of changes) expect(shown).toContainEqual(preview);
  }
});

test('one effect that is out of date holds back all, until it is left out; a dropped one stays dropped', async ({
  salver,
  agents,
  model,
}) => {
  const { vault } = agents;
  vault.write({ 'A.md': 'one\n', 'B.md': 'one\n' });
  agents.write('clerk', ['Obsidian_replaceText']);
  const edits = () =>
    ['A.md', 'B.md'].map((vaultSubPath) =>
      call('Obsidian_replaceText', { vaultSubPath, oldText: 'one', newText: 'two' }),
    );
  model.will(edits());
  const dropped = await rehearse(agents);
  await salver.json('rehearsal', 'drop', dropped.id);
  expect((await salver.run(['rehearsal', 'apply', dropped.id])).stderr).toContain('nothing to apply');

  model.will(edits());
  const { id, effects } = await rehearse(agents);
  vault.write({ 'B.md': 'one, by hand\n' });
  expect(await salver.run(['rehearsal', 'apply', id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('B.md has changed'),
  });
  expect(vault.text('A.md')).toBe('one\n');
  const applied = await salver.json<Rehearsal>('rehearsal', 'apply', id, '--without', effects[1]?.id ?? '');
  expect([states(applied), vault.text('A.md'), vault.text('B.md')]).toEqual([
    ['applied', 'dropped'],
    'two\n',
    'one, by hand\n',
  ]);
  expect(await agents.view('clerk')).toMatchObject({ lastRun: null });

  await salver.json('undo', applied.effects[0]?.appliedIn ?? '');
  expect(await salver.json('trace', 'A.md')).toMatchObject([{ tool: 'undo' }, { isUndone: true }]);
  const { all, callers } = await salver.api<Overview>('GET', '/overview');
  expect(callers[0]).toMatchObject({ caller: { name: 'clerk (agent)' } });
  expect([all.length, all.reduce((sum, { calls }) => sum + calls, 0)]).toEqual([30, 6]);
});

test('against a past run, reads come from its record, and the first difference is shown', async ({ agents, model }) => {
  const { vault } = agents;
  vault.write({ 'Price.md': 'Ten', 'Other.md': 'Today', 'Log.md': 'Start\n' });
  agents.write('clerk', ['Obsidian_readTextFile', 'Obsidian_replaceText'], '', 'It is ${START_EPOCH}.');
  const seen: (string | undefined)[] = [];
  function* steps(newText: string, ...more: string[]): Steps {
    seen.push(field(yield ['Obsidian_readTextFile', { vaultSubPath: 'Price.md' }], 'content'));
    yield ['Obsidian_replaceText', { vaultSubPath: 'Log.md', oldText: 'Start', newText }];
    for (const vaultSubPath of ['Log.md', ...more])
      seen.push(field(yield ['Obsidian_readTextFile', { vaultSubPath }], 'content'));
  }
  model.follow(steps('Old way'));
  const past = await agents.run('clerk');
  vault.write({ 'Price.md': 'Twelve' });

  model.follow(steps('Old way'));
  expect((await rehearse(agents, '--against', past.id)).comparison?.partsAt).toBeNull();
  seen.length = 0;
  model.follow(steps('New way', 'Other.md'));
  const { comparison, effects } = await rehearse(agents, '--against', past.id);
  expect(seen).toEqual(['Ten', 'New way\n', 'Today']);
  expect(comparison?.partsAt).toBe(1);
  expect(comparison?.pairs.map(({ source }) => source)).toEqual(['record', 'planned', 'live', 'unrecorded']);
  expect(JSON.stringify(effects[0]?.preview)).toContain('-Start');
  expect(model.requests.at(-1)?.system).toEqual(model.requests[0]?.system);
  expect(vault.text('Log.md')).toBe('Old way\n');
});

test('a rehearsal keeps to totals, and repeats nothing that a real run has done', async ({
  salver,
  agents,
  model,
  dovecot,
  smtp,
}) => {
  agents.configure(account(dovecot, smtp.setting));
  agents.vault.write({ 'Long.md': 'line\n'.repeat(150) });
  agents.write('clerk', ['Email_sendMessage', 'Obsidian_deleteFile', 'create_refund_ticket']);
  await salver.json('demo');
  await salver.json('rule', 'add', 'allow', '--tool', 'Email_sendMessage', '--calls-per-day', '1');
  const send = (name: string) =>
    call('Email_sendMessage', { to: [`${name}@shop.test`], subject: 'Invoice', body: 'Due.' });
  const refunds = ['a', 'b'].map((reason) => call('create_refund_ticket', { ...refund, reason }));
  model.will([
    send('ann'),
    send('ann'),
    send('bob'),
    call('Obsidian_deleteFile', { vaultSubPath: 'Long.md' }),
    ...refunds,
  ]);
  const { id, effects } = await rehearse(agents);
  expect(effects.map(({ wouldAsk }) => wouldAsk)).toEqual([false, true, true, true]);

  model.will([send('ann')]);
  const real = await agents.run('clerk');
  agents.vault.write({ 'Long.md': `${'line\n'.repeat(150)}Mine\n` });
  const refused = await salver.run(['rehearsal', 'apply', id, '--json']);
  expect(states(JSON.parse(refused.stdout) as Rehearsal)).toEqual(['stale', 'planned', 'stale', 'planned']);
  model.will([send('ann')]);
  const again = await rehearse(agents, '--against', real.id);
  expect((await salver.run(['rehearsal', 'apply', again.id])).stderr).toContain('may be a duplicate');
  expect(smtp.accepted).toHaveLength(1);
  await salver.json('rehearsal', 'apply', again.id, '--despite', again.effects[0]?.id ?? '');
  expect(smtp.accepted).toHaveLength(2);
});
