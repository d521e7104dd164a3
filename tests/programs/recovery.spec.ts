// A database that refuses a run's ending, what a crash leaves to servers that start late, and an undo that is overtaken.
import { mergeTests } from '@playwright/test';
import type { CallSummary, Run } from '../../ui/src/api/types.ts';
import { test as withAgents } from '../support/agents.ts';
import { query } from '../support/database.ts';
import { moodyServer, section } from '../support/hosted.ts';
import { expect, test as withClients } from '../support/mcp.ts';

const test = mergeTests(withAgents, withClients);

test('a run whose ending cannot be saved is shown as ended, and saved once it can be', async ({ salver, agents }) => {
  agents.write('clerk');
  await salver.start();
  const refuse = "BEFORE UPDATE ON runs WHEN new.ended_at NOT NULL BEGIN SELECT raise(ABORT, 'disk is full'); END";
  query(salver, `CREATE TRIGGER refuse ${refuse}`, 'rw');
  const stored = () => query<Run>(salver, 'SELECT status FROM runs ORDER BY seq').map(({ status }) => status);

  const { id, status } = await agents.run('clerk');
  expect([status, stored()]).toEqual(['succeeded', ['running']]);
  expect(await agents.view('clerk')).toMatchObject({ lastRun: { status: 'succeeded' } });
  expect(await salver.api('POST', `/runs/${id}/stop`)).toMatchObject({ status: 'succeeded' });
  await salver.api('POST', '/agents/clerk/runs', {});

  query(salver, 'DROP TRIGGER refuse', 'rw');
  await expect.poll(stored).toEqual(['succeeded', 'succeeded']);
});

test("after a crash, a deleted agent's rules go off, and a hosted read is not left unknown", async ({
  salver,
  agents,
  connect,
}) => {
  const policy = '[approvals]\nhold_seconds = 0\n[policy]\nmoody_look = "ask"\nScheduler_deleteJob = "ask"\n';
  agents.configure(policy + section('moody', moodyServer(salver)));
  agents.write('clerk', ['Obsidian_deleteFile']);
  await salver.json('rule', 'add', 'allow', '--tool', 'Obsidian_deleteFile', '--agent', 'clerk');
  const app = await connect();
  await app.error('moody_look');
  const { approvalId } = await app.error('Scheduler_deleteJob', { agentId: 'clerk' });
  await salver.json('approvals', 'approve', approvalId ?? '');
  await app.close();
  await salver.json('stop');

  // The read had begun, and the agent's file was just gone.
  query(salver, "UPDATE requests SET state = 'applying', finished_at = NULL, output_json = NULL", 'rw');
  query(salver, 'UPDATE rules SET is_on = 1', 'rw');
  await salver.start();
  expect(query(salver, 'SELECT state FROM requests ORDER BY seq')).toEqual([{ state: 'failed' }, { state: 'applied' }]);
  expect(await salver.json('rule', 'list')).toMatchObject([{ isOn: false }]);
});

test('after a dry run, undo takes back only what that showed', async ({ salver, agents, connect }) => {
  const app = await connect();
  const append = (vaultSubPath: string) => app.json('Obsidian_appendToFile', { vaultSubPath, content: 'Called.' });
  agents.vault.write({ 'Ann.md': '# Ann\n', 'Bob.md': '# Bob\n' });
  await append('Ann.md');
  const [{ chainId }] = await salver.json<[CallSummary]>('log');
  await salver.json('undo', chainId, '--dry-run');
  await append('Bob.md');

  expect(await salver.run(['undo', chainId])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('did not show'),
  });
  expect([agents.vault.text('Ann.md'), agents.vault.text('Bob.md')]).toEqual([
    '# Ann\n',
    expect.stringContaining('Called'),
  ]);
  await salver.json('undo', chainId);
  expect(agents.vault.text('Bob.md')).toBe('# Bob\n');
});
