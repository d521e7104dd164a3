/** It belongs to no server, so it is in no list of tools. */
export const NOTEPAD_TOOL = 'Salver_writeNotepad';
export const NOTEPAD_TITLE = 'Write the notepad';
