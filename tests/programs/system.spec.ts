import { expect, test } from '../support/mcp.ts';

const at = Date.parse;

test('time is told, converted and counted on the calendar', async ({ salver, connect }) => {
  salver.env.TZ = 'America/New_York';
  const app = await connect();
  const adding = (from: string, amount: number, unit: string) => ({ epochMillis: at(from), amount, unit });
  const cases: [string, Record<string, unknown>, Record<string, unknown>][] = [
    ['getTimeAsFormat', { format: 'yyyy-MM-dd HH:mm', epochMillis: 1793111400000 }, { formatted: '2026-10-27 10:30' }],
    ['getTimeAsFormat', { format: '%H:%M', epochMillis: '1793111400', timeZone: 'UTC+8' }, { formatted: '22:30' }],
    ['convertToEpoch', { dateTime: '2026-10-27', timeZone: 'asia/tokyo' }, { epochMillis: at('2026-10-26T15:00Z') }],
    [
      'convertToEpoch',
      { dateTime: '2026-03-08 02:30' },
      { dateTime: '2026-03-08T03:30:00-04:00', note: expect.stringContaining('skip') },
    ],
    [
      'convertToEpoch',
      { dateTime: '2026-11-01T01:30' },
      { dateTime: '2026-11-01T01:30:00-04:00', note: expect.stringContaining('twice') },
    ],
    [
      'convertTimeZone',
      { dateTime: '2026-10-27T09:00', toTimeZone: 'Europe/Oslo' },
      { dateTime: '2026-10-27T14:00:00+01:00' },
    ],
    ['addToEpoch', adding('2026-03-07T12:00-05:00', 1, 'DAYS'), { dateTime: '2026-03-08T12:00:00-04:00' }],
    ['addToEpoch', adding('2026-03-07T12:00-05:00', 24, 'hours'), { dateTime: '2026-03-08T13:00:00-04:00' }],
    ['addToEpoch', adding('2028-01-31T12:00-05:00', 1, 'month'), { dateTime: '2028-02-29T12:00:00-05:00' }],
    ['addToEpoch', adding('2028-02-29T12:00-05:00', -1, 'years'), { dateTime: '2027-02-28T12:00:00-05:00' }],
    ['getTimeBetween', { from: '2026-03-07', to: '2026-03-09' }, { totalDays: 2, totalHours: 47 }],
    [
      'getTimeBetween',
      { from: at('2026-12-25T05:00Z'), to: '2025-10-20' },
      { calendar: { years: -1, months: -2, days: -5 } },
    ],
  ];
  for (const [tool, args, expected] of cases)
    expect(await app.json(`System_${tool}`, args), tool).toMatchObject(expected);

  const refusals: [string, Record<string, unknown>, string][] = [
    ['getTimeAsFormat', { format: 'HH', timeZone: 'Tokyo' }, 'Did you mean Asia/Tokyo'],
    ['convertToEpoch', { dateTime: '03/04/2026' }, 'ISO 8601'],
    ['addToEpoch', { epochMillis: 0, amount: 1, unit: 'fortnight' }, 'not a unit'],
    ['addToEpoch', { epochMillis: 0, amount: 1e9, unit: 'years' }, 'outside the years'],
  ];
  for (const [tool, args, cause] of refusals)
    expect((await app.error(`System_${tool}`, args)).message).toContain(cause);
});

test('UUIDs are of the version that was asked for', async ({ connect }) => {
  const app = await connect();
  const { uuids } = await app.json<{ uuids: string[] }>('System_generateUuid', { version: 7, count: 100 });
  expect([...new Set(uuids)].sort()).toEqual(uuids);
  expect(uuids[0]).toMatch(/^[\da-f]{8}-[\da-f]{4}-7/);
  expect(await app.json('System_generateUuid')).toEqual({ uuids: [expect.stringMatching(/^.{14}4.{21}$/)] });
});

test('a notification says when no desktop shows it, and a flood is refused', async ({ connect }) => {
  const [app, notice] = [await connect(), { title: 'Done', body: 'All of it' }];
  for (let sent = 0; sent < 5; sent++)
    expect(await app.json('System_sendNotification', notice)).toMatchObject({ shown: false });
  expect(await app.error('System_sendNotification', notice)).toMatchObject({ retryable: true });
});
