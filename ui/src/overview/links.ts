/** To each change of a note, an order or a contact. */
export const traceLink = (name: string): string => `#/overview/changes/${encodeURIComponent(name)}`;
