// Months as a summary names them, such as 2026-05. They are counted from year 0, so that a range is a subtraction.

const MONTH = /^\d{4}-\d\d$/;
/** More bars than this would be too thin to see. */
const MOST_CHARTED = 60;
const words = new Intl.DateTimeFormat(undefined, { month: 'short', year: 'numeric' });

const indexOf = (name: string) => Number(name.slice(0, 4)) * 12 + Number(name.slice(5, 7)) - 1;
const nameOf = (index: number) =>
  `${String(Math.floor(index / 12)).padStart(4, '0')}-${String((index % 12) + 1).padStart(2, '0')}`;
const thisMonth = () => new Date().getFullYear() * 12 + new Date().getMonth();

/** "May 2026". A group that is no month keeps its name. */
export const monthInWords = (name: string): string =>
  MONTH.test(name) ? words.format(new Date(`${name}-15T12:00`)) : name;

/** The first day of a period of so many months, of which this month is the last. */
export const startOfLast = (months: number): string => `${nameOf(thisMonth() - months + 1)}-01`;

/** The months that a chart has bars for, the empty ones too. With no `since`, they span those that are named. */
export function monthsToChart(names: string[], since?: string): string[] {
  const months = names.filter((name) => MONTH.test(name)).map(indexOf);
  if (since) months.push(indexOf(since), thisMonth());
  if (!months.length) return [];
  const last = Math.max(...months);
  const length = Math.min(last - Math.min(...months) + 1, MOST_CHARTED);
  return Array.from({ length }, (_, place) => nameOf(last - length + 1 + place));
}
