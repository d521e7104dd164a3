import { mergeTests } from '@playwright/test';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentDetail, AgentReport, AgentRevision, AgentTemplate, AgentView } from '../../ui/src/api/types.ts';
import { test as withAgents, expect, USERS_FILE } from '../support/agents.ts';
import { test as withClients } from '../support/mcp.ts';
import { repository } from '../support/programs.ts';

const test = mergeTests(withAgents, withClients);

test('a file as users have it passes, and spends nothing while its server is missing', async ({
  agents,
  model,
  salver,
}) => {
  const file = agents.save('crm.md', USERS_FILE);
  const times = await salver.run(['agent', 'next', file, '--after', '2026-12-25T18:17:00+08:00', '--count', '2']);
  expect(times.stdout).toBe('2026-12-25T11:00:00Z\n2026-12-25T12:00:00Z\n');
  expect((await salver.run(['status'])).code).toBe(1);

  const { findings, timetable } = await salver.json<AgentReport>('agent', 'check', file);
  expect(findings.map(({ line, severity }) => `${line} ${severity}`)).toEqual(['5 warning', '6 warning']);
  expect(timetable?.words).toBe('Every hour');
  expect(await agents.run('crm-email-sync')).toMatchObject({
    status: 'failed',
    message: expect.stringContaining('email-store'),
  });
  expect(model.requests).toEqual([]);
});

test('an error names its line, and one broken file stops no other', async ({ agents, salver }) => {
  const typo = agents.write('typo', ['get_order', 'Obsidian_readTxtFile']);
  const { code, stderr } = await salver.run(['agent', 'check', typo]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/line 5: error: .*Did you mean Obsidian_readTextFile/)]);

  agents.write('sound');
  agents.save('sound 1.md', agents.text('sound'));
  agents.save('yaml.md', '---\nagent_id: [\n---\nText');
  agents.save('wide.md', Buffer.from(`\ufeff${agents.text('sound')}`, 'utf16le'));
  agents.save('README.md', 'These are my agents.');
  const listed = await salver.json<AgentView[]>('agent', 'list');
  expect(listed.map(({ id, reason }) => [id, reason])).toEqual([
    ['sound', null],
    ['sound 1.md', expect.stringContaining('Another file has the agent_id sound')],
    ['typo', expect.stringContaining('line 5')],
    ['wide', expect.stringContaining('UTF-8')],
    ['yaml', expect.stringContaining('not valid YAML')],
  ]);
  expect((await agents.run('sound')).status).toBe('succeeded');
  expect((await salver.run(['agent', 'run', 'sond'])).stderr).toContain('Did you mean sound');
});

test('every change is a commit, and a run records its version', async ({ agents, salver }) => {
  await salver.start();
  const original = '\ufeff---\r\nagent_id: notes # mine\r\ntags: [a]\r\n---\r\nFirst.\r\n';
  const file = agents.save('notes.md', original);
  await expect(() => expect(agents.git('log', '--format=%s')).toBe('Add the agent notes.md')).toPass();

  const opened = await salver.api<AgentDetail>('GET', '/agents/notes');
  const edit = { text: opened.text?.replace('First', 'Second'), basedOn: opened.version };
  await salver.api('PUT', '/agents/notes', edit);
  expect(agents.text('notes')).toBe(original.replace('First', 'Second'));
  await expect(salver.api('PUT', '/agents/notes', edit)).rejects.toThrow('Nothing was overwritten');

  agents.save('notes.md', original.replace('First', 'Third'));
  const { version } = await agents.run('notes');
  expect(agents.git('show', `${version}`)).toContain('Third');
  const history = await salver.api<AgentRevision[]>('GET', '/agents/notes/history');
  expect(history.map(({ message }) => message.split('\n').at(-1))).toEqual([
    'Changed outside Salver.',
    'Edited in Salver.',
    'Changed outside Salver.',
  ]);
  await salver.api('POST', '/agents/notes/history', { revision: history[2]?.id, basedOn: version });
  expect(agents.text('notes')).toBe(original);

  rmSync(file);
  await expect.poll(() => agents.git('log', '-1', '--format=%s')).toBe('Remove the agent notes.md');
  expect(agents.git('status', '--porcelain')).toBe('');
});

for (const hooked of [false, true]) {
  test(`in a vault's repository only the agent is committed, ${hooked ? 'with' : 'without'} hooks`, async ({
    agents,
    connect,
  }) => {
    const vault = agents.vault
      .write({ 'a.md': 'a' })
      .initGit()
      .write({ 'staged.md': 's', 'a.md': 'edited', 'Bots/Ideas.md': 'Mine' });
    vault.git('add', 'staged.md');
    if (hooked) vault.write({ '.git/hooks/commit-msg': '#!/bin/sh\necho Hooked >> "$1"\n' }, 0o755);
    agents.folder = vault.path('Bots');
    agents.configure(`[agents]\nfolder = ${JSON.stringify(agents.folder)}`);
    agents.write('helper');
    await agents.run('helper');

    expect(vault.git('show', '--name-only', '--format=%an')).toBe('Tester\n\nBots/helper.md');
    expect(vault.git('log', '-1').includes('Hooked')).toBe(hooked);
    expect(vault.git('status', '--porcelain').split('\n')).toEqual([' M a.md', 'A  staged.md', '?? Bots/Ideas.md']);
    const refusal = await (
      await connect()
    ).error('Obsidian_writeTextFile', { vaultSubPath: 'bots/new.md', content: 'x' });
    expect(refusal.message).toContain("among Salver's agents");
  });
}

test('every starter is a template, switched off, whose prompt names only its own tools', async ({ agents, salver }) => {
  await salver.start();
  const templates = await salver.api<AgentTemplate[]>('GET', '/agent-templates');
  expect(templates.map(({ id }) => `${id}.md`).sort()).toEqual(readdirSync(join(repository, 'agents')).sort());
  for (const { id } of templates) {
    const made = await salver.api<AgentDetail>('POST', '/agents', { id: `my-${id}`, template: id });
    expect(made.state).toBe('off');
    expect(made.findings.filter(({ message }) => !message.includes('is not set up'))).toEqual([]);
    expect(made.tools).toEqual(expect.arrayContaining(made.text?.match(/\b[A-Z][A-Za-z]+_[a-z]\w+/g) ?? []));
  }
  await salver.json('agent', 'on', 'my-blank');
  expect(agents.text('my-blank')).toContain('enabled: true\n');
});

test('a slip in a file does not hand its id to a copy', async ({ agents, salver }) => {
  agents.write('crm', [], 'schedule: * 0 9 * * ?');
  agents.save('Our CRM (conflicted copy).md', agents.text('crm'));
  expect((await salver.run(['agent', 'check', join(agents.folder, 'crm.md')])).stdout).toContain(
    'several times a minute',
  );
  agents.write('crm', [], 'description: a: b');
  expect(await agents.view('crm')).toMatchObject({ file: 'crm.md', state: 'broken' });
});

test('a file is deleted only once git has its text', async ({ agents, salver }) => {
  agents.write('sound');
  agents.save('Ideas.md', 'Only a note');
  await salver.start();
  await salver.api('DELETE', '/agents/Ideas');
  expect(agents.git('show', 'HEAD~:Ideas.md')).toBe('Only a note');

  agents.git('checkout', '--quiet', '--detach');
  agents.write('sound', [], '', 'Not committed.');
  await expect(salver.api('DELETE', '/agents/sound')).rejects.toThrow('was not deleted');
  expect(agents.text('sound')).toContain('Not committed.');
});
