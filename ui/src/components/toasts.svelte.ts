import { messageOf } from '../api/client.ts';

interface Toast {
  id: number;
  text: string;
  failed: boolean;
}

const SHOWN_MS = 4000;
const MOST_SHOWN = 3;
let lastId = 0;

export const toasts = $state<{ shown: Toast[] }>({ shown: [] });

function show(text: string, failed: boolean): number {
  toasts.shown = [...toasts.shown, { id: ++lastId, text, failed }].slice(-MOST_SHOWN);
  return lastId;
}

export function dismiss(id: number): void {
  toasts.shown = toasts.shown.filter((each) => each.id !== id);
}

/** Says briefly that something was done. */
export function toast(text: string): void {
  const id = show(text, false);
  setTimeout(() => dismiss(id), SHOWN_MS);
}

/** For a failure with no place of its own: `work().catch(toastFailure)`. It stays until it is dismissed. */
export function toastFailure(failure: unknown): void {
  show(messageOf(failure), true);
}
