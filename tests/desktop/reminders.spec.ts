import { mergeTests } from '@playwright/test';
import { query } from '../support/database.ts';
import { expect, test as withDesktop } from '../support/desktop.ts';
import { ANN, Refusal, test as withTelegram } from '../support/telegram.ts';

const test = mergeTests(withDesktop, withTelegram);

test('a reminder that came due with no desktop app is shown when the app opens', async ({ desktop, salver }) => {
  const reminder = { title: 'Call Bo', body: 'About the kettle', at: new Date().toISOString() };
  await salver.json('call', 'System_sendNotification', JSON.stringify(reminder));
  expect(await salver.json('reminders', 'list')).toHaveLength(1);
  await salver.json('stop');

  await desktop.openApp();
  await expect.poll(() => desktop.notifications).toMatch(/Call Bo.*About the kettle/s);
  await expect.poll(() => salver.json('reminders', 'list')).toEqual([]);
});

test('a reminder that is days late still reaches a phone that is out of reach at first', async ({
  desktop,
  salver,
  telegram,
}) => {
  salver.writeSettings(telegram.settings(salver, 'notifications = true'));
  desktop.env.BOT_TOKEN = telegram.token;
  await telegram.pair(salver);
  const reminder = { title: 'Call Bo', body: 'About the kettle', at: Date.now() + 3_600_000 };
  await salver.json('call', 'System_sendNotification', JSON.stringify(reminder));
  await salver.json('stop');
  query(salver, `UPDATE reminders SET at = ${Date.now() - 3 * 86_400_000}`, 'rw');
  telegram.next('sendMessage', ...Array<Refusal>(10).fill(new Refusal(502, 'Bad Gateway')));

  await desktop.openApp();
  await expect.poll(() => desktop.notifications).toContain('Call Bo');
  await expect.poll(() => query(salver, 'SELECT id FROM reminders WHERE shown_at IS NOT NULL')).toHaveLength(1);
  telegram.next('sendMessage');
  await expect.poll(() => telegram.messagesTo(ANN).at(-1)?.text, { timeout: 45_000 }).toContain('Call Bo');
});
