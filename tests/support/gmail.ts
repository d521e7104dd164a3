// Gmail's labels and IMAP extensions, scripted in front of a real Dovecot. Each label is a folder with a copy.
import type { Dovecot } from './dovecot.ts';
import { ImapScript } from './imap-script.ts';
import { letter } from './mail.ts';

const VIEWS: Record<string, string> = { All: '\\All', Starred: '\\Flagged', Important: '\\Important' };

export class Gmail extends ImapScript {
  /** The subject of each message whose bytes were sent, once for each time. */
  readonly downloads: string[] = [];
  readonly #dovecot: Dovecot;
  #wantsIds = false;

  constructor(dovecot: Dovecot) {
    super();
    this.#dovecot = dovecot;
    for (const view of Object.keys(VIEWS)) dovecot.maildir(view);
  }

  override translate = (command: string) => {
    if (command.includes('UID FETCH')) this.#wantsIds = command.includes(' X-GM-MSGID');
    const byLabel = (term: string) => term.replace(/^-/, 'NOT ').replace('in:', 'HEADER X-Labels ');
    return command
      .replace(' X-GM-MSGID', '')
      .replace(/X-GM-RAW "(.*?)"/, (_, query: string) => query.split(' ').map(byLabel).join(' '));
  };

  override rewrite = (line: string) => {
    this.downloads.push(...(/^Subject: (.*)\r/.exec(line)?.slice(1) ?? []));
    const folder = /^\* LIST .* (\w+)\r/.exec(line)?.[1] ?? '';
    if (folder === 'Archive') return '';
    if (folder in VIEWS) return line.replace(/\(.*\)/, `(${VIEWS[folder]})`);
    const arrived = this.#wantsIds && /INTERNALDATE "(.*?)"/.exec(line)?.[1];
    if (arrived) return line.replace('FETCH (', `FETCH (X-GM-MSGID ${Date.parse(arrived)} `);
    return line.replace(/^\* CAPABILITY .*(?=\r)/, '$& X-GM-EXT-1');
  };

  /** Puts it in All Mail too. Its time of arrival makes its X-GM-MSGID, so no two may share one. */
  deliver(subject: string, at: Date | string, labels: string[], body?: string): void {
    const message = letter(subject, body, { 'X-Labels': labels.join(' ') });
    for (const folder of ['All', ...labels]) this.#dovecot.deliver(message, { folder, at });
  }
}
