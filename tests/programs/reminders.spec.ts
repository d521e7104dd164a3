// Notifications on the phone, and those that are set for later.
import type { Reminder } from '../../ui/src/api/types.ts';
import { WallClock } from '../support/clock.ts';
import { query } from '../support/database.ts';
import { expect, test } from '../support/phone.ts';
import type { Salver } from '../support/salver.ts';
import { ANN, Refusal } from '../support/telegram.ts';
import { lastCall } from '../support/vault.ts';

const SEND = 'System_sendNotification';
const inHours = (hours: number) => new Date(Date.now() + hours * 3_600_000).toISOString();
const titles = async (salver: Salver) => (await salver.json<Reminder[]>('reminders', 'list')).map(({ title }) => title);

test('a notification goes to the phone only if the owner chooses, and has no buttons', async ({
  salver,
  telegram,
  desk,
  connect,
}) => {
  await desk.open();
  const [app, notice] = [await connect(), { title: 'Done', body: 'All of it\nApproval needed' }];
  expect(await app.json(SEND, notice)).not.toHaveProperty('sentToPhone');
  expect(telegram.messagesTo(ANN)).toHaveLength(1);

  await salver.api('PUT', '/connections/telegram', { baseUrl: telegram.url, notifications: true });
  expect(await app.json(SEND, notice)).toEqual({ shown: false, sentToPhone: true });
  expect(telegram.messagesTo(ANN).slice(1)).toMatchObject([
    { text: 'Notification from stdio: Done\n│ All of it\n│ Approval needed', buttons: [] },
  ]);
  telegram.next('sendMessage', new Refusal(502, 'Bad Gateway'));
  expect(await app.json(SEND, notice)).toMatchObject({ sentToPhone: false });
});

test('a reminder outlives a kill, waits for someone to get it, and is given once', async ({
  salver,
  telegram,
  desk,
  connect,
}) => {
  const clock = new WallClock(salver);
  await desk.open('notifications = true');
  const app = await connect();
  await app.json(SEND, { title: 'Call Bo', body: 'About the kettle', at: inHours(2) });
  await app.json(SEND, { title: 'Later', body: 'Much', at: inHours(48) });
  await app.close();
  await salver.json('backup', 'safe.zip');
  await salver.crash();
  expect(await titles(salver)).toEqual(['Call Bo', 'Later']);
  expect(telegram.messagesTo(ANN)).toHaveLength(1);

  telegram.next('sendMessage', new Refusal(502, 'Bad Gateway'));
  await clock.restartAt('+3h');
  await expect.poll(() => telegram.count('sendMessage')).toBe(2);
  expect(await titles(salver)).toEqual(['Call Bo', 'Later']);
  await clock.restartAt('+3h');
  await expect.poll(() => titles(salver)).toEqual(['Later']);
  await salver.json('restore', 'safe.zip');
  expect(await titles(salver)).toEqual(['Later']);
  expect(telegram.messagesTo(ANN).slice(1)).toMatchObject([
    { text: expect.stringMatching(/^Notification from stdio: Call Bo\n│ About the kettle\n│ This was due at 20/) },
  ]);

  const running = await connect();
  await running.json(SEND, { title: 'Now', body: 'Or nearly', at: inHours(3 + 2 / 3600) });
  await expect.poll(() => telegram.messagesTo(ANN).at(-1)?.text).toBe('Notification from stdio: Now\n│ Or nearly');
});

test('a reminder that a wrong clock set off waits again, unless a purge has taken it', async ({
  salver,
  telegram,
  desk,
}) => {
  const clock = new WallClock(salver);
  await desk.open('notifications = true');
  await salver.json('call', SEND, JSON.stringify({ title: 'Call Bo', body: 'About the kettle', at: inHours(48) }));
  await clock.restartAt('+2y');
  await expect.poll(() => titles(salver)).toEqual([]);
  await clock.restartAt('+0');
  await expect.poll(() => titles(salver)).toEqual(['Call Bo']);
  await clock.restartAt('+49h');
  await expect.poll(() => titles(salver)).toEqual([]);
  expect(telegram.messagesTo(ANN).filter(({ text }) => text.includes('Call Bo'))).toHaveLength(2);

  expect(query(salver, 'SELECT id FROM reminders')).toHaveLength(1);
  await salver.json('purge', 'Bo Berg');
  expect(query(salver, 'SELECT id FROM reminders')).toEqual([]);
});

test('a caller sees and cancels its own reminders, and the owner everyone’s', async ({ salver, connect }) => {
  salver.env.TZ = 'Europe/Oslo';
  const [app, other] = [await connect(), await connect({ transport: 'http' })];
  const year = new Date().getFullYear() + 1;
  const reminder = { title: 'Call Bo', body: 'About the kettle', at: `${year}-07-01T09:00` };
  const { reminderId, at } = await app.json<{ reminderId: string; at: string }>(SEND, reminder);
  expect(at).toBe(`${year}-07-01T09:00:00+02:00`);
  expect(await app.json(SEND, reminder), 'a repeat').toMatchObject({ reminderId });
  expect(await app.json('System_listReminders')).toEqual({ reminders: [{ ...reminder, at, reminderId }] });
  expect(await other.json('System_listReminders')).toEqual({ reminders: [] });
  expect(await other.error('System_cancelReminder', { reminderId })).toMatchObject({ code: 'not_found' });

  await app.json('System_cancelReminder', { reminderId });
  const cancelling = await lastCall(salver);
  expect(await titles(salver)).toEqual([]);
  await salver.json('undo', cancelling.id);
  expect(await titles(salver)).toEqual(['Call Bo']);
  await salver.json('reminders', 'cancel', reminderId);
  expect(await titles(salver)).toEqual([]);

  const refusals = { [inHours(-1)]: 'has passed. It is now', '2999-01-01': 'five years', tomorrow: 'ISO 8601' };
  for (const [at, cause] of Object.entries(refusals))
    expect((await app.error(SEND, { ...reminder, at })).message).toContain(cause);
  for (let set = 0; set < 100; set++) await app.json(SEND, { ...reminder, title: `Number ${set}` });
  expect((await app.error(SEND, reminder)).message).toContain('which is the limit');
});
