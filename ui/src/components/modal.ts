/** Opens a dialog, and gives the focus back when it goes. */
export function modal(dialog: HTMLDialogElement): () => void {
  const opener = document.activeElement;
  dialog.showModal();
  return () => {
    if (opener instanceof HTMLElement) opener.focus();
  };
}
