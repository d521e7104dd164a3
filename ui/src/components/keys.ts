/** Whether a key press is free to be a shortcut: no modifier, no field being typed in, and no dialog in the way. */
export function isShortcut(event: KeyboardEvent): boolean {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return false;
  const typing = 'input:not([type=checkbox]), textarea, select, [contenteditable]';
  return !(event.target instanceof Element && event.target.closest(typing)) && !document.querySelector('dialog[open]');
}

export const MODIFIER = navigator.userAgent.includes('Mac OS') ? '⌘' : 'Ctrl';
