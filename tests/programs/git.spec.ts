// Every result is checked with the real git program.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Approval, UndoReport } from '../../ui/src/api/types.ts';
import { expect, lastCall, test, Vault } from '../support/vault.ts';

interface Patches {
  items: { path: string; patch: string; truncated?: boolean }[];
  total: number;
}

const short = (vault: Vault) => vault.git('status', '--short', '--untracked-files=all', '--no-renames', ':/');
const lastFiles = (vault: Vault) => vault.git('show', '--format=', '--name-status', '--no-renames');

test('adding "." stages what git would, and no ignored file', async ({ vault, salver, connect }) => {
  vault.write({ '.gitignore': 'private/\n', 'a.md': 'a', 'gone.md': 'x', 'same.md': 's' }).initGit();
  vault.write({ 'a.md': 'b', '新/[n].md': 'n', 'private/p.md': 'p' });
  rmSync(vault.path('gone.md'));
  const [app, before] = [await connect(), short(vault)];
  expect(await app.json('Git_status')).toMatchObject({
    branch: 'main',
    items: [
      { path: 'a.md', unstaged: 'modified' },
      { unstaged: 'deleted' },
      { path: '新/[n].md', unstaged: 'untracked' },
    ],
  });
  expect((await app.error('Git_add', { paths: ['private/p.md'] })).message).toContain('ignored');
  expect((await app.error('Git_add', { paths: ['aa.md'] })).message).toContain('Did you mean a.md');

  await app.json('Git_add', { paths: ['.', 'same.md'] });
  const staged = vault.git('ls-files', '--stage');
  await salver.json('undo', (await lastCall(salver)).id);
  expect(short(vault)).toBe(before);
  vault.git('add', '.');
  expect(staged).toBe(vault.git('ls-files', '--stage'));
});

test("a commit with paths leaves the user's staged work staged, and is undone", async ({ vault, salver, connect }) => {
  vault.write({ 'mine.md': '1\n', 'a.md': '1\n' }).initGit().write({ 'mine.md': '2\n' });
  vault.git('add', 'mine.md');
  const [app, before, head] = [await connect(), short(vault), vault.git('rev-parse', 'HEAD')];
  await app.json('Obsidian_appendToFile', { vaultSubPath: 'a.md', content: '2\n' });
  await app.json('Git_add', { paths: ['a.md'] });
  await app.json('Obsidian_writeTextFile', { vaultSubPath: 'b.md', content: 'b\n' });
  const message = '--amend $(touch x) "会议"\n\n# Not a comment';
  const { revision } = await app.json('Git_commit', { message, paths: ['a.md', 'B.md'] });
  expect(vault.git('log', '-1', '--abbrev=12', '--format=%h %an %B')).toBe(`${String(revision)} Tester ${message}`);
  expect([lastFiles(vault), short(vault)]).toEqual(['M\ta.md\nA\tb.md', before]);
  expect((await app.error('Git_commit', { message, paths: ['a.md'] })).message).toContain('nothing to commit');

  await salver.json('undo', (await lastCall(salver)).chainId);
  expect([vault.git('rev-parse', 'HEAD'), short(vault), vault.text('a.md')]).toEqual([head, before, '1\n']);
  expect(vault.git('fsck', '--no-dangling')).toBe('');
});

test('a commit that others rest on stays, while the edits are undone', async ({ vault, salver, connect }) => {
  vault.write({ 'a.md': '1\n' }).initGit();
  const app = await connect();
  await app.json('Obsidian_appendToFile', { vaultSubPath: 'a.md', content: '2\n' });
  await app.json('Git_commit', { message: 'Two', paths: ['a.md'] });
  const { id, chainId } = await lastCall(salver);
  vault.git('update-ref', 'refs/remotes/origin/main', 'HEAD');
  expect((await salver.run(['undo', id])).stdout).toContain('origin/main holds it too');

  vault.commitAll('Mine');
  const { steps } = await salver.json<UndoReport>('undo', chainId);
  expect(steps.map(({ state }) => state)).toEqual(['irreversible', 'undone']);
  expect([vault.git('log', '--format=%s'), vault.text('a.md')]).toEqual(['Mine\nTwo\nFirst', '1\n']);
});

test('history follows a renamed note, and output is bounded', async ({ vault, connect }) => {
  const text = 'A line that stays.\n'.repeat(5);
  vault
    .write({ 'Old.md': text })
    .initGit()
    .write({ 'other.md': 'x\n'.repeat(50_000) })
    .commitAll('Other');
  vault.git('mv', 'Old.md', 'New.md');
  vault
    .commitAll('Rename')
    .write({ 'New.md': `${text}More\n` })
    .commitAll('More')
    .write({ 'New.md': 'Now\n' });
  const app = await connect();
  const messages = async (args = {}) =>
    (await app.json<{ items: { message: string }[] }>('Git_log', args)).items.map(({ message }) => message);

  expect(await messages({ path: 'new.md' })).toEqual(vault.git('log', '--follow', '--format=%s', 'New.md').split('\n'));
  expect([await messages({ since: '2020-01-01' }), await messages({ since: Date.now() + 60_000 })]).toEqual([
    ['More', 'Rename', 'Other', 'First'],
    [],
  ]);
  const comparisons: [object, string[]][] = [
    [{}, []],
    [{ from: 'HEAD~1' }, ['HEAD~1']],
    [{ from: 'HEAD~1', to: 'main', path: 'New.md' }, ['HEAD~1', 'main']],
    [{ from: 'HEAD~1', staged: true }, ['--staged', 'HEAD~1']],
  ];
  for (const [args, flags] of comparisons) {
    const { items } = await app.json<Patches>('Git_diff', { ...args });
    expect(items.map(({ patch }) => patch.trimEnd())).toEqual([vault.git('diff', ...flags).replace(/^.*?\n@@/s, '@@')]);
  }
  expect(await app.json('Git_show', { revision: 'HEAD~3', path: 'Old.md' })).toMatchObject({ content: text });
  expect(await app.json('Git_show', { revision: 'HEAD', path: 'other.md' })).toMatchObject({ nextOffset: 21_333 });
  expect(await app.json('Git_show', { revision: 'HEAD~2' })).toMatchObject({ files: { items: [{ truncated: true }] } });
  expect((await app.error('Git_show', { revision: 'nope' })).code).toBe('not_found');
});

test('a vault in a subfolder sees and commits only itself', async ({ salver, connect }) => {
  const vault = new Vault(salver, 'repo/notes').write({ 'a.md': '1', '../notes-x/secret.md': '1' }).initGit('..');
  vault.write({ '../notes-x/secret.md': '2' }).commitAll('Outside').write({ 'a.md': '2', '../notes-x/secret.md': '3' });
  vault.git('add', ':/');
  const app = await connect();
  expect(await app.json('Git_status')).toMatchObject({ items: [{ path: 'a.md', staged: 'modified' }], total: 1 });
  expect(await app.json('Git_log')).toMatchObject({ items: [{ message: 'First', files: ['a.md'] }], total: 1 });
  expect((await app.call('Git_diff', { from: 'HEAD~1' })).text).not.toContain('secret');
  for (const args of [{ revision: 'HEAD:notes-x/secret.md' }, { revision: 'HEAD', path: '../notes-x/secret.md' }]) {
    await app.error('Git_show', args);
  }
  await app.json('Git_commit', { message: 'Inside' });
  expect([lastFiles(vault), short(vault)]).toEqual(['M\tnotes/a.md', 'M  ../notes-x/secret.md']);
});

test('no repository, an empty one and no identity each work or say what to do', async ({ vault, salver, connect }) => {
  const app = await connect();
  const commit = { message: 'First', paths: ['.'] };
  expect((await app.error('Git_status')).message).toMatch(/run `git .*init`/);
  vault.write({ 'a.md': 'a' }).git('init');
  expect(await app.json('Git_log')).toMatchObject({ total: 0 });
  expect(await app.json('Git_diff')).toMatchObject({ items: [{ path: 'a.md', added: 1 }] });
  expect((await app.error('Git_commit', commit)).message).toContain('git config --global user.name');

  vault.git('config', '--global', 'user.name', 'Tester');
  vault.git('config', '--global', 'user.email', 'tester@example.test');
  await app.json('Git_commit', commit);
  expect([lastFiles(vault), short(vault)]).toEqual(['A\ta.md', '']);
  await salver.json('undo', (await lastCall(salver)).id);
  expect([vault.git('rev-list', '--all'), short(vault)]).toEqual(['', '?? a.md']);

  vault.commitAll('Mine').write({ 'a.md': 'b', '.git/MERGE_HEAD': `${vault.git('rev-parse', 'HEAD')}\n` });
  expect((await app.error('Git_commit', commit)).message).toContain('middle of a merge');
});

test('what git leaves out is left out, and what it takes is taken', async ({ vault, salver, connect }) => {
  vault.write({ '.gitignore': '*.tmp\n', 'd/.gitignore': '!keep.tmp\n', 'e/y.md': 'y', 'a.md': 'a' }).initGit();
  vault.git('sparse-checkout', 'set', 'd');
  vault.write({ 'a.md': 'b', 'n.md': 'n', 'd/keep.tmp': 'k' }).git('add', '--intent-to-add', 'n.md');
  vault.git('add', 'a.md');
  const app = await connect();
  await app.json('Git_commit', { message: 'Staged' });
  const before = short(vault);
  expect([lastFiles(vault), before]).toEqual(['M\ta.md', ' A n.md\n?? d/keep.tmp']);
  await app.json('Git_commit', { message: 'All', paths: ['.'] });
  expect([lastFiles(vault), vault.git('show', 'HEAD:n.md'), short(vault)]).toEqual(['A\td/keep.tmp\nA\tn.md', 'n', '']);
  await salver.json('undo', (await lastCall(salver)).id);
  expect(short(vault)).toBe(before);

  if (process.platform !== 'linux') return;
  vault.write({ 'A.md': 'another file', 'a.md': 'c' });
  await app.json('Git_commit', { message: 'Exact', paths: ['A'] });
  expect(lastFiles(vault)).toBe('A\tA.md');
});

test.describe('what only the git program can do', () => {
  test.skip(process.platform === 'win32', 'The hooks and filters here are shell scripts');

  test('a commit that runs hooks asks, and a refusal leaves all as it was', async ({ vault, salver, connect }) => {
    vault.initGit().write({ 'a.md': 'a\n', 'mine.md': 'm' }).git('add', 'mine.md');
    vault.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho Lint failed >&2; exit 1' }, 0o755);
    const [app, before] = [await connect(), short(vault)];
    const approved = async (message: string) => {
      const { approvalId = '' } = await app.error('Git_commit', { message, paths: ['a.md'] });
      return JSON.parse((await salver.run(['approvals', 'approve', approvalId, '--json'])).stdout) as Approval;
    };
    expect(await approved('One')).toMatchObject({
      state: 'failed',
      undoable: false,
      asksBecause: expect.stringContaining('pre-commit'),
      error: { message: expect.stringContaining('Lint failed') },
    });
    expect(short(vault)).toBe(before);

    vault.write({ '.git/hooks/pre-commit': '#!/bin/sh\necho tidy >> a.md; git add a.md' });
    expect((await approved('Two')).state).toBe('applied');
    expect([vault.git('show', 'HEAD:a.md'), lastFiles(vault), short(vault)]).toEqual([
      'a\ntidy',
      'A\ta.md',
      'A  mine.md',
    ]);
  });

  test('a commit is signed, or refused', async ({ vault, salver, connect }) => {
    const key = join(salver.scratch, 'key');
    vault.initGit().write({ 'a.md': 'a' });
    const config = { 'commit.gpgsign': 'true', 'gpg.format': 'ssh', 'user.signingkey': key };
    for (const setting of Object.entries(config)) vault.git('config', ...setting);
    const [app, commit] = [await connect(), { message: 'Signed', paths: ['a.md'] }];
    expect((await app.error('Git_commit', commit)).message).toContain('`git commit` failed');
    expect(short(vault)).toBe('?? a.md');

    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    await app.json('Git_commit', commit);
    expect([vault.git('cat-file', 'commit', 'HEAD'), short(vault)]).toEqual([
      expect.stringContaining('SSH SIGNATURE'),
      '',
    ]);
  });

  test('rules that only git reads are kept too', async ({ vault, salver, connect }) => {
    vault
      .write({ '.gitattributes': '"My Notes/**" filter=up\n' })
      .initGit()
      .git('config', 'filter.up.clean', 'tr a-z A-Z');
    const [app, commit] = [await connect(), { message: 'More', paths: ['.'] }];
    vault.write({ 'My Notes/s.md': 'secret' });
    await app.json('Git_commit', commit);
    expect(vault.git('show', 'HEAD:My Notes/s.md')).toBe('SECRET');

    vault.write({ '../signing': '[commit]\ngpgsign = true\n[gpg]\nprogram = false\n', 'a.md': 'a' });
    vault.git('remote', 'add', 'origin', '/work-remote/notes');
    vault.git(
      'config',
      '--global',
      'includeIf.hasconfig:remote.*.url:/work-remote/**.path',
      join(salver.scratch, 'signing'),
    );
    expect((await app.error('Git_commit', commit)).message).toContain('`git commit` failed');
  });

  test('a clean filter is applied, and a filtered file does not look modified', async ({ vault, connect }) => {
    vault.write({ '.gitattributes': '*.md filter=up\n' }).initGit().git('config', 'filter.up.clean', 'tr a-z A-Z');
    const app = await connect();
    vault.write({ '*.md': 'plain\n', 'other.md': 'x' });
    await app.json('Git_commit', { message: 'Filtered', paths: ['*.md'] });
    expect([vault.git('show', 'HEAD:*.md'), short(vault)]).toEqual(['PLAIN', '?? other.md']);

    rmSync(vault.path('other.md'));
    vault.write({ '*.md': 'plain\n' });
    expect([await app.json('Git_status'), await app.json('Git_diff')]).toMatchObject([{ total: 0 }, { total: 0 }]);
    vault.write({ '*.md': 'plain\nmore\n' });
    expect((await app.json<Patches>('Git_diff')).items[0]?.patch).toContain(' PLAIN\n+MORE');
  });
});
