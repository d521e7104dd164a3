// A real Dovecot. Tests fill and inspect it through its Maildir and through plain IMAP, never through Salver.
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  chownSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { connect } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Daemon, freePort, makeCertificates, PASSWORD, type Certificates } from './daemon.ts';

const NOBODY = 65534;
const FOLDERS = { Sent: 'Sent', Drafts: 'Drafts', Trash: 'Trash', Junk: 'Junk', Archive: 'Archive' };

export interface Delivery {
  folder?: string;
  user?: string;
  /** When it arrived. */
  at?: Date | string;
  /** Maildir's letters: S seen, F flagged, T deleted. */
  flags?: string;
}

export class Dovecot {
  readonly folder = mkdtempSync(join(tmpdir(), 'dovecot-'));
  readonly certificates: Certificates = makeCertificates(this.folder);
  /** In the clear, and with STARTTLS. */
  port = 0;
  tlsPort = 0;
  #daemon: Daemon | undefined;
  #delivered = 0;
  /** Dovecot refuses to keep mail as root. */
  readonly #owner = userInfo().uid === 0 ? { uid: NOBODY, gid: NOBODY } : { uid: userInfo().uid, gid: userInfo().gid };

  /** `settings` are added to its own. Started again, it keeps its ports and its mail. */
  async start(settings = ''): Promise<this> {
    await this.kill();
    this.port ||= await freePort();
    this.tlsPort ||= await freePort();
    const { folder, certificates } = this;
    const { uid, gid } = this.#owner;
    const [user, group] = ['-un', '-gn'].map((flag) =>
      execFileSync('id', [flag, String(uid)], { encoding: 'utf8' }).trim(),
    );
    const mailboxes = Object.entries(FOLDERS).map(
      ([name, use]) => `mailbox ${name} {\nauto = create\nspecial_use = \\${use}\n}`,
    );
    writeFileSync(join(folder, 'users'), ['me', 'other'].map((name) => `${name}:{PLAIN}${PASSWORD}\n`).join(''));
    const configuration = `protocols = imap
      listen = 127.0.0.1
      base_dir = ${folder}/run
      state_dir = ${folder}/state
      log_path = ${folder}/log
      ssl_cert = <${certificates.cert}
      ssl_key = <${certificates.key}
      auth_failure_delay = 0
      mail_fsync = never
      mail_location = maildir:~/Maildir
      first_valid_uid = 1
      default_internal_user = ${user}
      default_internal_group = ${group}
      default_login_user = ${user}
      passdb {\ndriver = passwd-file\nargs = ${folder}/users\n}
      userdb {\ndriver = static\nargs = uid=${uid} gid=${gid} home=${folder}/%u\n}
      service anvil {\nchroot =\nunix_listener anvil-auth-penalty {\nmode = 0\n}\n}
      service imap-login {
        chroot =
        inet_listener imap {\nport = ${this.port}\n}
        inet_listener imaps {\nport = ${this.tlsPort}\n}
      }
      namespace inbox {\ninbox = yes\n${mailboxes.join('\n')}\n}
      ${settings}\n`;
    writeFileSync(join(folder, 'dovecot.conf'), configuration);
    rmSync(join(folder, 'run'), { recursive: true, force: true });
    execFileSync('chown', ['-R', `${uid}:${gid}`, folder]);
    this.#daemon = new Daemon(this.tlsPort, 'dovecot', ['-F', '-c', join(folder, 'dovecot.conf')], this.#owner);
    await this.#daemon.start();
    return this;
  }

  async kill(): Promise<void> {
    await this.#daemon?.kill();
  }

  async dispose(): Promise<void> {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  /** A folder's Maildir, made if need be. */
  maildir(folder = 'INBOX', user = 'me'): string {
    const home = join(this.folder, user);
    const path = join(home, 'Maildir', folder === 'INBOX' ? '' : `.${folder}`);
    if (mkdirSync(join(path, 'tmp'), { recursive: true })) {
      for (const part of ['cur', 'new']) mkdirSync(join(path, part), { recursive: true });
      execFileSync('chown', ['-R', `${this.#owner.uid}:${this.#owner.gid}`, home]);
    }
    return path;
  }

  /** Returns its file. */
  deliver(message: string | Buffer, { folder, user, at = new Date(), flags = '' }: Delivery = {}): string {
    // Dovecot numbers new files in the order of their names.
    const [maildir, name] = [this.maildir(folder, user), `${1_000_000_000 + ++this.#delivered}.${randomUUID()}`];
    const [waiting, file] = [join(maildir, 'tmp', name), join(maildir, 'cur', `${name}:2,${flags}`)];
    writeFileSync(waiting, message);
    chownSync(waiting, this.#owner.uid, this.#owner.gid);
    utimesSync(waiting, new Date(at), new Date(at));
    renameSync(waiting, file);
    return file;
  }

  /** What a folder holds, oldest first. */
  messages(folder = 'INBOX', user = 'me'): { flags: string; text: string; subject: string }[] {
    const maildir = this.maildir(folder, user);
    const files = ['cur', 'new'].flatMap((part) =>
      readdirSync(join(maildir, part)).map((name) => join(maildir, part, name)),
    );
    return files.sort().map((file) => {
      const text = readFileSync(file, 'utf8');
      return { flags: file.split(':2,')[1] ?? '', text, subject: /^Subject: (.*?)\r?$/m.exec(text)?.[1] ?? '' };
    });
  }

  /** Acts as another mail app, and returns all that the server said. */
  async imap(...commands: string[]): Promise<string> {
    const socket = connect(this.port, '127.0.0.1');
    const signIn = `LOGIN me {${Buffer.byteLength(PASSWORD)}+}\r\n${PASSWORD}`;
    const waiting = [signIn, ...commands, 'LOGOUT'];
    let answers = '';
    // One at a time, since Dovecot runs those that come together in any order.
    for await (const line of createInterface({ input: socket })) {
      answers += `${line}\r\n`;
      if (/^T (NO|BAD)/.test(line)) throw new Error(answers);
      if (/^(T OK|\* OK \[CAPABILITY)/.test(line) && waiting.length) socket.write(`T ${waiting.shift()}\r\n`);
    }
    return answers;
  }
}
