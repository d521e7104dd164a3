// The form of a tool passes on what was typed, or refuses it. It never sends something else.
import { mergeTests } from '@playwright/test';
import { test as withContacts } from '../support/dav.ts';
import { serveScript } from '../support/service.ts';
import { expect, test as withWindow } from '../support/window.ts';

const test = mergeTests(withWindow, withContacts);

const ID = '1234567890123456789';

/** It answers with the body that it was sent. The document is text, since it holds integers that JavaScript rounds. */
async function servePets() {
  const document = `
openapi: 3.0.0
info: { title: Pets, version: '1' }
paths:
  /pets/{id}:
    put:
      operationId: putPet
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer, maximum: 9223372036854775807 } }
        - { name: owner, in: query, schema: { type: integer, enum: [9007199254740993] } }
        - { name: weight, in: query, schema: { type: number } }
      requestBody: { content: { application/json: { schema: { type: object } } } }
`;
  const sent: string[] = [];
  const url = await serveScript((request, body) => {
    if (request.url === '/openapi.yaml') return [200, {}, document];
    sent.push(`${request.url} ${body.replace(/\s/g, '')}`);
    return [200, { 'content-type': 'application/json' }, body];
  });
  return { url, sent };
}

test('a long number keeps its digits from the form to the API, the card and Activity', async ({
  page,
  open,
  salver,
}) => {
  const { url, sent } = await servePets();
  await salver.start();
  await salver.api('POST', '/hosted/pets', { openapi: `${url}/openapi.yaml`, base_url: url });
  await open('/tools/pets_putPet');
  const details = page.getByRole('region', { name: 'Details' });
  const field = (label: string) => details.getByLabel(label, { exact: true });
  const run = () => details.getByRole('button', { name: 'Run' }).click();
  await field('Id').fill(ID);
  for (const inexact of ['0.12345678901234567890123', '18446744073709551616', '1e999']) {
    await field('Weight').fill(inexact);
    await run();
    await expect(details.getByRole('alert')).toContainText(`Weight: ${inexact} has more digits`);
  }
  await salver.pending(0);

  const body = '{"chips":[18446744073709551615,-9007199254740993]}';
  await field('Weight').fill('0.30000000000000004');
  await field('Owner').selectOption({ label: '9007199254740993' });
  await field('Body').fill(body);
  await run();
  await page.getByTestId('result').getByRole('link', { name: 'Review' }).click();
  const { chainId, callId } = await salver.onePending();
  await page.getByText('Raw arguments').click();
  await expect(page.getByTestId('approval-card')).toContainText(`"id": ${ID},`);
  await page.getByRole('button', { name: /^Approve/ }).click();
  await expect.poll(() => sent).toEqual([`/pets/${ID}?owner=9007199254740993&weight=0.30000000000000004 ${body}`]);

  await open(`/activity/${chainId}/${callId}`);
  await expect(page.getByRole('definition').filter({ hasText: new RegExp(`^\\s*${ID}\\s*$`) })).toHaveCount(1);
  // It stands once among the arguments, and once in the result.
  await expect(page.getByText('18446744073709551615', { exact: true })).toHaveCount(2);

  // This screen measures each tool's schema, which here holds long integers.
  await open('/connections');
  await page.getByRole('button', { name: 'Add client' }).click();
  await expect(page.getByRole('dialog')).toContainText(/about [\d,]+ tokens/);
});

test('a list is taken as its hint shows it, or by lines, and what is no address is refused', async ({
  page,
  open,
  radicale,
}) => {
  await open('/tools/Contacts_createContact');
  const details = page.getByRole('region', { name: 'Details' });
  const run = () => details.getByRole('button', { name: 'Run' }).click();
  await details.getByLabel('Full name').fill('Cy Lee');
  await details.getByLabel('Phones').fill('+47 912 34 567\n555 0100');
  for (const [typed, refusal] of [
    ['["cy@x.test"', 'Emails is not a whole JSON list'],
    ['[cy@x.test]', 'is not a mail address'],
  ] as const) {
    await details.getByLabel('Emails').fill(typed);
    await run();
    await expect(details).toContainText(refusal);
  }
  expect(radicale.cards()).toEqual([]);

  await details.getByLabel('Emails').fill('["cy@x.test", "cy@y.test"]');
  await run();
  await expect(page.getByTestId('result')).toContainText('Cy Lee');
  expect(
    radicale
      .cards()
      .join('')
      .match(/^(EMAIL|TEL).*/gm),
  ).toEqual(['EMAIL:cy@x.test', 'EMAIL:cy@y.test', 'TEL:+47 912 34 567', 'TEL:555 0100']);
});
