// A rule's limits hold as its words say: for one currency, in one total, and for samples alone if it was made on them.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { CallSummary, Rule, Status } from '../../ui/src/api/types.ts';
import { PYTHON } from '../support/daemon.ts';
import { expect, refund, test } from '../support/mcp.ts';
import { addRule, outcome, refundOf, stock, thawWithRules } from '../support/rules.ts';
import type { Salver } from '../support/salver.ts';

const [REFUNDS, ASKS] = ['--tool create_refund_ticket', 'pending_approval'];
const refundRules = async (salver: Salver) =>
  (await salver.json<Rule[]>('rule', 'list')).filter(({ terms }) => terms.server === 'order-admin');
const refusal = async (salver: Salver, words: string) => (await salver.run(['rule', ...words.split(' ')])).stderr;
const problems = async (salver: Salver) => (await salver.json<Status>('status')).problems;

test('an amount holds for one currency, and among several the choices are given', async ({ salver, connect }) => {
  expect(await refusal(salver, `add allow ${REFUNDS} --each 100`)).toContain('does not know yet');
  await stock(salver, ['99.00 KWD', '150 JPY', '90 JPY', '6000 JPY']);
  for (const verdict of ['allow', 'deny'])
    expect(await refusal(salver, `add ${verdict} ${REFUNDS} --each 100`)).toMatch(/are JPY, KWD\..*--currency/);
  expect(await refusal(salver, `add allow ${REFUNDS} --each 100 --currency any`)).toContain('for one currency');
  expect(await refusal(salver, `add deny ${REFUNDS} --each 100 --currency yens`)).toContain("not a currency's code");
  expect((await addRule(salver, `allow ${REFUNDS} --each 100 --currency jpy`)).words).toContain('100 JPY each');
  expect((await addRule(salver, `deny ${REFUNDS} --each 5000 --currency any`)).words).toContain('in any currency');
  const app = await connect();
  expect(await Promise.all([0, 1, 2, 3].map((it) => refundOf(app, it)))).toEqual([
    ASKS,
    ASKS,
    'ok',
    'denied_by_policy',
  ]);
});

test('raising, editing or remaking a rule keeps what it has spent', async ({ salver, connect }) => {
  await stock(salver, [...Array<string>(5).fill('100.00'), '100.00 EUR']);
  const daily = (total: number) => `allow --client stdio ${REFUNDS} --currency USD --per-day ${total}`;
  const [first, app] = [await addRule(salver, `${daily(150)} --days 9`), await connect()];
  expect([await refundOf(app, 0), await refundOf(app, 1)]).toEqual(['ok', ASKS]);
  const raised = await addRule(salver, `--like ${(await salver.onePending()).id}`);
  expect(raised).toMatchObject({ id: first.id, terms: { ...first.terms, dailyAmount: '200' }, used: { calls: 1 } });

  const { stdout } = await salver.run(['rule', 'add', ...daily(210).split(' ')]);
  expect(stdout).toContain(`In place of ${first.id}: ${raised.words}`);
  await salver.json('rule', 'edit', first.id, '--per-day', '250');
  await addRule(salver, `allow --client stdio ${REFUNDS} --currency EUR --per-day 100`);
  expect([await refundOf(app, 5), await refundOf(app, 2), await refundOf(app, 3)]).toEqual(['ok', 'ok', ASKS]);
  expect(await refundRules(salver)).toMatchObject([{ used: { amount: '200.00' } }, { used: { amount: '100.00' } }]);
  expect((await salver.json<CallSummary[]>('log')).at(-1)?.rule?.words).toBe(first.words);

  await salver.json('rule', 'remove', first.id);
  expect((await addRule(salver, daily(250))).used.amount).toBe('200.00');
  expect(await refundOf(app, 4)).toBe(ASKS);
});

test("a rule for anyone does not add to one caller's, even for calls that race", async ({ salver, connect }) => {
  await stock(salver, Array<string>(21).fill('50.00'));
  const shop = await connect({ client: await salver.addClient('shop'), transport: 'http' });
  await addRule(salver, `allow ${REFUNDS} --per-day 250`);
  await addRule(salver, `allow --client shop ${REFUNDS} --per-day 300`);
  const outcomes = await Promise.all(Array.from({ length: 20 }, (_, number) => refundOf(shop, number)));
  expect(outcomes.filter((code) => code === 'ok')).toHaveLength(6);
  expect(await refundOf(await connect(), 20)).toBe(ASKS);
});

test('a rule made on samples covers only samples, and none is saved that refuses its card', async ({
  salver,
  connect,
}) => {
  salver.writeSettings('[approvals]\nhold_seconds = 0');
  await salver.json('demo');
  const app = await connect();
  const id = (await app.error('create_refund_ticket', refund)).approvalId ?? '';
  const [fromCard, typed] = [await addRule(salver, `--like ${id}`), await addRule(salver, `allow ${REFUNDS}`)];
  for (const { words } of [fromCard, typed]) expect(words).toContain('on sample data only');

  const response = await fetch(`${salver.address.url}/api/rules?approval=${id}`, {
    method: 'POST',
    headers: { authorization: `Bearer ${salver.address.ownerToken}`, 'content-type': 'application/json' },
    body: JSON.stringify({ ...fromCard.terms, amount: '10', otherwise: 'deny' }),
  });
  expect(await response.text()).toContain('would refuse the request');
  expect(await refundRules(salver)).toEqual([fromCard, typed]);

  await stock(salver, ['95.00 GBP', '95.00 ']);
  expect([await refundOf(app, 0), await refundOf(app, 1)]).toEqual([ASKS, ASKS]);
  expect(await outcome(app, 'create_refund_ticket', { ...refund, orderNo: 'SO20261027004' })).toBe('ok');
});

test.describe('a stored rule that names no currency', () => {
  const MIXED = "UPDATE orders SET currency = iif(amount = '12.50', 'KWD', 'JPY');";
  const SAMPLE_CARD = `UPDATE requests SET plan_json = json_insert(plan_json, '$.plan.preview.blocks[#]',
    json('{"type":"text","label":"Note","value":"This is a sample order."}')) WHERE state = 'pending';`;
  const IN_GBP = "UPDATE orders SET currency = 'GBP';";
  const homes = [
    ['orders with no currency', '', 'for up to 100 each, where no currency is named.', ''],
    ['orders in one', IN_GBP, 'for up to 100 GBP each.', ''],
    ['only samples', 'UPDATE orders SET sample = 1;', 'on sample data only, for up to 100 each.', ''],
    ["a sample's card", IN_GBP + SAMPLE_CARD, 'on sample data only, for up to 100 each.', 'made on sample data'],
    ['several currencies', MIXED, 'for up to 100 each.', 'The choices are JPY, KWD.'],
  ];
  for (const [name, sql, words = '', notice = ''] of homes)
    test(`is settled in a home with ${name}`, async ({ salver }) => {
      thawWithRules(salver, [{ amount: '100' }, { verdict: 'deny', amount: '900' }], sql);
      const settled = await refundRules(salver);
      expect(settled).toMatchObject([
        { isOn: !notice, words: `Anyone may use “Refund an order” without asking, ${words}` },
        { isOn: true, words: 'Nobody may use “Refund an order”, for over 900, in any currency.' },
      ]);
      expect(await problems(salver)).toEqual(notice ? [expect.stringContaining(notice)] : []);
      await salver.json('stop');
      expect(await refundRules(salver)).toEqual(settled);
    });

  test('loosens nothing by being switched off, and holds again once it has one', async ({ salver, connect }) => {
    thawWithRules(
      salver,
      [
        { amount: '100', otherwise: 'ask' },
        { verdict: 'deny', amount: '900' },
      ],
      MIXED,
    );
    await stock(salver, ['500 JPY', '901 JPY', '901.00 EUR', '50 JPY', '50.00 EUR']);
    salver.writeSettings('[approvals]\nhold_seconds = 0\n[policy]\ncreate_refund_ticket = "allow"');
    await salver.json('stop');
    const app = await connect();
    expect(await Promise.all([0, 1, 2].map((it) => refundOf(app, it)))).toEqual([
      ASKS,
      'denied_by_policy',
      'denied_by_policy',
    ]);
    expect(await refusal(salver, 'on rule_0')).toMatch(/EUR, JPY, KWD.*rule edit rule_0 --currency/);
    await salver.json('rule', 'edit', 'rule_0', '--currency', 'JPY');
    expect([await refundOf(app, 3), await refundOf(app, 4), await problems(salver)]).toEqual(['ok', ASKS, []]);
  });

  test('shares its total with a second one, and the two become one when edited', async ({ salver, connect }) => {
    thawWithRules(salver, [{ dailyAmount: '250' }, { dailyAmount: '300' }], "UPDATE orders SET currency = 'USD';");
    await stock(salver, Array<string>(5).fill('100.00'));
    const app = await connect();
    for (const [number, code] of ['ok', 'ok', 'ok', ASKS].entries()) expect(await refundOf(app, number)).toBe(code);
    await salver.json('rule', 'edit', 'rule_1', '--per-day', '350');
    expect(await refundRules(salver)).toMatchObject([{ id: 'rule_1', used: { amount: '300.00' } }]);
  });

  test('is settled when an old backup brings it back, over an old database too', async ({ salver }) => {
    await salver.json('backup', 'new.zip');
    await salver.json('stop');
    const thawAnew = (rules: Parameters<typeof thawWithRules>[1], sql: string) => {
      rmSync(join(salver.home, 'data'), { recursive: true });
      thawWithRules(salver, rules, sql);
    };
    thawAnew([{ amount: '100' }], MIXED);
    const repack = `import sys, zipfile
new, old = zipfile.ZipFile("new.zip"), zipfile.ZipFile("old.zip", "w")
for name in new.namelist():
    old.writestr(name, open(sys.argv[1], "rb").read() if name.endswith("salver.db") else new.read(name))
old.close()`;
    execFileSync(PYTHON, ['-c', repack, join(salver.home, 'data', 'salver.db')], { cwd: salver.scratch });
    thawAnew([{ amount: '100' }, { verdict: 'deny', amount: '900' }], MIXED);

    const { warnings } = await salver.json<{ warnings: string[] }>('restore', 'old.zip');
    expect(warnings.join()).not.toContain('may be lost');
    expect(await refundRules(salver)).toMatchObject([{ isOn: false }, { isOn: true, terms: { currency: 'any' } }]);
    expect(await refusal(salver, 'on rule_0')).toContain('The choices are JPY, KWD.');
  });
});
