// A provider's quirks, scripted in front of a real Dovecot.
import { connect, createServer, type Socket } from 'node:net';
import { listen, PASSWORD } from './daemon.ts';
import type { Dovecot } from './dovecot.ts';

export interface Talk {
  /** The commands of this connection so far, without their tags. */
  earlier: string[];
  /** Sends a line, and resolves to the client's next. */
  ask(line: string): Promise<string>;
  /** Signs in to Dovecot in the client's place. */
  letIn(): Promise<undefined>;
  hangUp(): never;
}

export class ImapScript {
  port = 0;
  /** Of every connection, without their tags. A literal follows its `{n}` and a line break. */
  readonly commands: string[] = [];
  /** Returns the tagged reply to give in Dovecot's place, or nothing to pass the command on. */
  answer: (command: string, talk: Talk) => string | undefined | Promise<string | undefined> = () => undefined;
  /** Of each command that is passed on, with its tag and its ending. */
  translate = (command: string) => command;
  /** Of each line that Dovecot sends. */
  rewrite = (line: string) => line;
  /** How a literal is asked for. */
  goAhead = '+ OK';

  async start(dovecot: Dovecot): Promise<this> {
    this.port = await listen(createServer((client) => void this.#serve(client, dovecot).catch(() => client.destroy())));
    return this;
  }

  get setting(): string {
    return `imap = { host = "127.0.0.1", port = ${this.port}, security = "none" }`;
  }

  async #serve(client: Socket, dovecot: Dovecot): Promise<void> {
    const server = connect(dovecot.port, '127.0.0.1').setNoDelay();
    for (const socket of [client, server])
      socket
        .unref()
        .on('error', () => undefined)
        .on('close', () => [client.end(), server.destroy()]);
    void (async () => {
      for await (const line of lines(server)) client.write(this.rewrite(line), 'latin1');
    })().catch(() => undefined);

    const [heard, earlier] = [lines(client.setNoDelay()), [] as string[]];
    const ask = async (line: string) => {
      client.write(`${line}\r\n`);
      return String((await heard.next()).value).trimEnd();
    };
    for await (let whole of heard) {
      for (let wanted; (wanted = /\{(\d+)\}\r\n$/.exec(whole));) {
        client.write(`${this.goAhead}\r\n`);
        const end = whole.length + Number(wanted[1]);
        while (whole.length <= end) whole += String((await heard.next()).value);
      }
      const [tag] = whole.split(' ', 1);
      const command = Buffer.from(whole, 'latin1').toString().replace(/^\S+ /, '').trimEnd();
      this.commands.push(command);
      const letIn = () => {
        whole = Buffer.from(`${tag} LOGIN me {${Buffer.byteLength(PASSWORD)}}\r\n${PASSWORD}\r\n`).toString('latin1');
        return Promise.resolve(undefined);
      };
      const hangUp = () => {
        throw new Error('The script hangs up');
      };
      const reply = await this.answer(command, { earlier, ask, letIn, hangUp });
      earlier.push(command);
      if (reply) client.write(`${tag} ${reply}\r\n`);
      else server.write(this.translate(whole).replace(/\{(\d+)\}\r\n/g, '{$1+}\r\n'), 'latin1');
    }
  }
}

/** With their endings, one character for each byte. */
async function* lines(socket: Socket): AsyncGenerator<string, void> {
  let rest = '';
  for await (const text of socket.setEncoding('latin1')) {
    const all = (rest + String(text)).split(/(?<=\n)/);
    rest = all.at(-1)?.endsWith('\n') ? '' : (all.pop() ?? '');
    yield* all;
  }
}
