const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const dateOnly = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const timeOnly = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' });
const hourAndMinute = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const WITH_WEEKDAY = { weekday: 'short', month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const;

/** With the year, when that is too far ahead to go without saying. */
export const weekdayTime = (at: number): string =>
  new Date(at).toLocaleString(undefined, {
    ...WITH_WEEKDAY,
    year: at - Date.now() > 180 * DAY ? 'numeric' : undefined,
  });
export const fullTime = (at: number): string => dateAndTime.format(at);
export const fullDate = (at: number): string => dateOnly.format(at);
export const shortTime = (at: number): string => hourAndMinute.format(at);
export const clockTime = (at: number): string => timeOnly.format(at);

/** "5 min ago" or "in 3 days", and the date when it is over a month away. */
export function relativeTime(at: number, now: number): string {
  const gap = Math.abs(at - now);
  if (gap < MINUTE) return at > now + 5 * SECOND ? 'in under a minute' : 'just now';
  if (gap > 30 * DAY) return dateOnly.format(at);
  const minutes = Math.round(gap / MINUTE);
  const hours = Math.round(gap / HOUR);
  const span = minutes < 60 ? `${minutes} min` : hours < 48 ? `${hours} h` : `${Math.round(gap / DAY)} days`;
  return at < now ? `${span} ago` : `in ${span}`;
}

export function duration(ms: number): string {
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  if (ms < SECOND) return `${Math.floor(ms)} ms`;
  if (ms < MINUTE) return `${(ms / SECOND).toFixed(1)} s`;
  return ms < HOUR ? `${Math.round(ms / MINUTE)} min` : `${(ms / HOUR).toFixed(1)} h`;
}
