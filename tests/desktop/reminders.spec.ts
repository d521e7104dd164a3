import { expect, test } from '../support/desktop.ts';

test('a reminder that came due with no desktop app is shown when the app opens', async ({ desktop, salver }) => {
  const reminder = { title: 'Call Bo', body: 'About the kettle', at: new Date().toISOString() };
  await salver.json('call', 'System_sendNotification', JSON.stringify(reminder));
  expect(await salver.json('reminders', 'list')).toHaveLength(1);
  await salver.json('stop');

  await desktop.openApp();
  await expect.poll(() => desktop.notifications).toMatch(/Call Bo.*About the kettle/s);
  await expect.poll(() => salver.json('reminders', 'list')).toEqual([]);
});
