// Cards in other currencies and scripts, and a bot that is blocked or replaced.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { doctor, saying } from '../support/doctor.ts';
import { importLines } from '../support/orders.ts';
import { endsAs, expect, labels, NO_HOLD, test } from '../support/phone.ts';
import { ANN, BOB } from '../support/telegram.ts';

const HEADER = 'order,customer,status,amount,currency,date';

test('a limit holds in one currency, never at face value in all', async ({ salver, telegram, desk }) => {
  await desk.open('max_amount = 5000');
  const save = (more: object) => salver.api('PUT', '/connections/telegram', { baseUrl: telegram.url, ...more });
  const headlines = () => telegram.cardsOf(ANN).map(({ text }) => text.split('\n')[2]?.split(' · ')[0]);
  await importLines(salver, [HEADER, 'J1,Aiko,PAID,5000,JPY,2026-10-27']);
  await desk.ask({ orderNo: 'J1' });
  await desk.ask();
  await expect.poll(headlines).toEqual(['Refund 399.00']);
  expect((await doctor(salver))['telegram limit']).toMatchObject(saying('warning', 'names no currency', 'finding'));

  await save({ maxAmount: '5000' });
  await expect.poll(headlines, 'the only currency in use is taken').toEqual(['Refund 5,000 JPY']);
  await importLines(salver, [HEADER, 'K1,Badr,PAID,4999.125,KWD,2026-10-27', 'J2,Chie,PAID,1,JPY,2026-10-27']);
  for (const orderNo of ['K1', 'J2']) await desk.ask({ orderNo });
  await expect.poll(headlines).toEqual(['Refund 5,000 JPY', 'Refund 1 JPY']);

  await expect(save({ maxAmount: '5000' })).rejects.toThrow('Your orders have: JPY, KWD');
  await expect(save({ maxAmount: '5000', currency: 'any' })).rejects.toThrow('not a currency');
  await save({ maxAmount: '5000', currency: 'yen' });
  expect((await doctor(salver))['telegram limit']).toMatchObject(saying('warning', 'no such order', 'finding'));
});

test('items of one name are told apart by their codes', async ({ salver, telegram, desk, connect }) => {
  await desk.open();
  await importLines(salver, [
    'Name,Financial Status,Currency,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku',
    '#1001,paid,USD,30.00,2026-10-02,1,Mug,10.00,MUG-S',
    '#1001,,,,2026-10-02,1,Mug,20.00,MUG-L',
  ]);
  const { text } = await (await connect()).call('get_order', { orderNo: '1001' });
  const lineId = [...text.matchAll(/"lineId":"([^"]+)"/g)].at(-1)?.[1];
  await desk.ask({ orderNo: '1001', items: [{ lineId, quantity: 1 }] });
  expect((await telegram.card()).text).toContain('Items: 1 of 1 × Mug (MUG-L), 20.00 USD');
});

test('Chinese and emoji count as Telegram counts them, up to the last unit', async ({ salver, telegram, desk }) => {
  await desk.open('servers = ["system"]\n[policy]\nSystem_sendNotification = "ask"');
  const cardWith = async (body: string) => {
    const id = await desk.ask({ title: 'Hi', body }, 'System_sendNotification');
    const card = await telegram.card();
    const shown = structuredClone(card);
    await salver.json('approvals', 'deny', id);
    await endsAs(card, 'Denied');
    return shown;
  };
  const words = '张😀'.repeat(1200);
  const room = 4096 - (await cardWith(words)).text.length;
  const full = await cardWith(words + '伟'.repeat(room));
  expect([full.text.length, labels(full)]).toEqual([4096, ['Approve', 'Deny']]);
  const over = await cardWith(`${words}${'伟'.repeat(room - 1)}😀`);
  expect([over.text.slice(0, 15), labels(over)]).toEqual(['It does not fit', ['Deny']]);
});

test('a card that ended while the bot was blocked is edited once it is unblocked', async ({
  salver,
  telegram,
  desk,
}) => {
  await desk.open();
  await telegram.pair(salver, BOB);
  const id = await desk.ask();
  const [anns, bobs] = [await telegram.card(ANN), await telegram.card(BOB)];
  telegram.blockedBy.add(ANN.id);
  await salver.json('approvals', 'deny', id);
  await endsAs(bobs, 'Denied');
  await expect.poll(async () => JSON.stringify(await salver.json('telegram', 'people'))).toContain('blocked');
  telegram.blockedBy.clear();
  telegram.say(ANN, '/start');
  await endsAs(anns, 'Denied');
});

test('a code for a bot whose token was put in the file a moment ago pairs', async ({ salver, telegram }) => {
  const file = join(salver.scratch, 'token');
  writeFileSync(file, telegram.token);
  salver.writeSettings(
    `${NO_HOLD}[telegram]\ntoken = { file = ${JSON.stringify(file)} }\nbase_url = "${telegram.url}"\n`,
  );
  await telegram.pair(salver);
  await telegram.settled();
  // The old bot's poll stays open, and nothing tells Salver that its token is no longer the one in the file.
  const polls = telegram.count('getUpdates');
  telegram.next('getUpdates', 'stall');
  await expect.poll(() => telegram.count('getUpdates')).toBeGreaterThan(polls);
  telegram.token = '999:another-bot-altogether';
  writeFileSync(file, telegram.token);
  await telegram.pair(salver, BOB);
  expect(await salver.json('telegram', 'people')).toMatchObject([{ name: 'Bob' }]);
});
