import { mergeTests } from '@playwright/test';
import { readFileSync } from 'node:fs';
import { BY_ANN, endsAs, NO_HOLD, test as withPhone } from '../support/phone.ts';
import { ANN } from '../support/telegram.ts';
import { expect, expectAccessible, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withPhone);

test('a bot is added, a phone is paired and decides, and is unpaired', async ({
  page,
  open,
  salver,
  telegram,
  desk,
}) => {
  salver.writeSettings(NO_HOLD);
  await salver.json('demo');
  await open('/connections');
  await page.getByRole('button', { name: 'Add Telegram bot' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText('Cards pass through Telegram');
  await expectAccessible(page, 'telegram-form');
  await dialog.getByText('More settings').click();
  await dialog.getByLabel('Bot API server').fill(telegram.url);
  const tries = {
    '@tea_house_bot': 'not a bot',
    '1:wrong-token': 'refused the bot',
    [`Use this token to access the HTTP API: ${telegram.token} Keep it secure`]: 'that of @tea_house_bot',
  };
  for (const [token, finding] of Object.entries(tries)) {
    await dialog.getByLabel('Bot token').fill(token);
    await dialog.getByRole('button', { name: 'Test' }).click();
    await expect(dialog).toContainText(finding);
  }
  await dialog.getByLabel('Refunds up to').fill('1,000');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(dialog).toContainText('"1,000" is not an amount');
  await dialog.getByLabel('Refunds up to').fill('500');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(dialog).toContainText('Say which currency the limit is in');
  await dialog.getByLabel('Only in the currency').fill('None');
  await dialog.getByRole('button', { name: 'Save' }).click();
  const row = page.getByRole('list', { name: 'Telegram bot' });
  await expect(row).toContainText(/@tea_house_bot.*Refunds · Amounts up to 500.*Nobody is paired yet/s);
  expect(readFileSync(salver.settingsFile, 'utf8')).toContain('token = { secret = "telegram-token" }');

  await row.getByRole('button', { name: 'Pair a phone' }).click();
  const code = await dialog.getByTestId('pairing-code').innerText();
  await expectAccessible(page, 'telegram-pairing');
  telegram.say(ANN, code);
  await expect(dialog).toContainText('Ann Lee is paired');
  await dialog.getByRole('button', { name: 'Done' }).click();
  await expectAccessible(page, 'telegram-paired');

  await row.getByRole('button', { name: 'Edit @tea_house_bot' }).click();
  await dialog.getByLabel('Cards to send').selectOption({ label: 'All cards of the servers that I choose' });
  await dialog.getByRole('checkbox', { name: /^Web/ }).check();
  await dialog.getByLabel('Send notifications').check();
  await expectAccessible(page, 'telegram-servers');
  await dialog.getByRole('button', { name: 'Save' }).click();
  await expect(row).toContainText(/Cards of .*, Web · Amounts up to 500 with no currency · Notifications/);

  const id = await desk.ask();
  const card = await telegram.card();
  telegram.tap(ANN, card, 'Approve');
  await endsAs(card, 'Done.');
  await open(`/inbox/${id}`);
  await expect(page.getByTestId('approval-card')).toContainText(`Decided by ${BY_ANN}`);
  await expect(page.getByRole('region', { name: 'Decided' })).toContainText(`By ${BY_ANN}`);
  await expectAccessible(page, 'telegram-decided');
  await page.getByRole('link', { name: 'Show in Activity' }).click();
  await expect(page.getByRole('heading', { name: 'Activity', level: 1 })).toBeVisible();
  await expect(page.getByRole('main')).toContainText(`Decided by ${BY_ANN}`);

  await open('/connections');
  await row.getByRole('button', { name: 'Unpair Ann Lee' }).click();
  await dialog.getByRole('button', { name: 'Unpair' }).click();
  await expect(row).toContainText('Nobody is paired yet');
});

test('reminders are listed as they are set, and can be taken back', async ({ page, open, connect }) => {
  await open('/settings');
  const list = page.getByRole('list', { name: 'Reminders' });
  await expect(list).toContainText('None is waiting');
  const at = new Date(Date.now() + 86_400_000).toISOString();
  await (await connect()).json('System_sendNotification', { title: 'Call Bo', body: 'About <b>the</b> kettle', at });
  await expect(list).toContainText(/Call Bo.*About <b>the<\/b> kettle.*set by stdio/s);
  await list.scrollIntoViewIfNeeded();
  await expectAccessible(page, 'reminders');
  await list.getByRole('button', { name: 'Cancel the reminder Call Bo' }).click();
  await expect(list).toContainText('None is waiting');
});
