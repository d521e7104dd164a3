import { mergeTests } from '@playwright/test';
import { expect, test as withDesktop } from '../support/desktop.ts';
import { idOf, letter, test as withMail } from '../support/mail.ts';
import { serveSite } from '../support/site.ts';

const test = mergeTests(withMail, withDesktop);

test('a reply is approved in the real window, which loads nothing that it names', async ({
  desktop,
  dovecot,
  smtp,
  connect,
}) => {
  const site = await serveSite({});
  dovecot.deliver(letter('Kettles'));
  const window = await desktop.openApp();
  const app = await connect();
  const html = `<link rel="stylesheet" href="${site.url}/a"><p>They <b>ship</b> today.</p><img src="${site.url}/b">`;
  await app.error('Email_sendMessage', { replyToEmailId: await idOf(app, 'Kettles'), body: 'They ship today.', html });

  await window.click('a[href="#/inbox"]');
  await window.expectText('[data-testid=approval-card]', /ann@example.test.*Re: Kettles.*They ship today.*not loaded/s);
  desktop.screenshot('mail');
  await window.click('[data-testid=approve]');
  await expect.poll(() => dovecot.messages('Sent')).toHaveLength(1);
  expect([smtp.accepted.length, site.requests]).toEqual([1, []]);
});
