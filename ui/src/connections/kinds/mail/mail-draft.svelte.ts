// What is typed into the mail form, and the account that it comes to.
import type { MailEndpoint, MailFields, MailForm, MailSecurity, OAuthProvider } from '../../../api/types.ts';
import { portOf } from '../../port.ts';
import { MAIL_PRESETS, type MailPreset } from '../presets.ts';

export interface ServerDraft {
  host: string;
  port: string;
  /** Empty follows the port. */
  security: MailSecurity | '';
  username?: string;
}

const draftOf = (server?: MailEndpoint): ServerDraft => ({
  host: server?.host ?? '',
  port: String(server?.port ?? ''),
  security: server?.security ?? '',
  username: server?.username,
});
const filled = (text: string) => text.trim() || undefined;
const shortName = (address: string) => address.trim().split('@')[0];

function endpointOf({ host, port, security, username }: ServerDraft, protocol: string): MailEndpoint | undefined {
  return host.trim()
    ? { host: host.trim(), port: portOf(port, `The ${protocol} port`), security: security || undefined, username }
    : undefined;
}

export class MailDraft {
  readonly #replaces: string | undefined;
  readonly #taken: string[];
  preset = $state.raw<MailPreset>();
  typed = $state({
    name: '',
    address: '',
    displayName: '',
    username: '',
    clientId: '',
    tenant: '',
    caFile: '',
    folders: '',
  });
  secrets = $state({ password: '', clientSecret: '', sendgridKey: '' });
  imap = $state(draftOf());
  smtp = $state(draftOf());
  usesOauth = $state(false);
  provider = $state<OAuthProvider>();
  usesSendgrid = $state(false);

  /** `taken` are the other accounts' names. */
  constructor(taken: string[], held?: MailFields) {
    [this.#taken, this.#replaces] = [taken, held?.name];
    if (!held) return;
    const {
      name,
      address,
      displayName = '',
      username = '',
      clientId = '',
      tenant = '',
      caFile = '',
      folders = [],
    } = held;
    this.typed = { name, address, displayName, username, clientId, tenant, caFile, folders: folders.join(', ') };
    [this.imap, this.smtp] = [draftOf(held.imap), draftOf(held.smtp)];
    [this.usesOauth, this.provider, this.usesSendgrid] = [!!clientId, held.provider, held.usesSendgrid];
    this.preset = MAIL_PRESETS.find(({ imap }) => imap.host === held.imap?.host);
    // The form worked that one out, and does so again unless a user name is typed. No field shows it.
    if (this.preset?.shortUsername && this.imap.username === shortName(address)) this.imap.username = undefined;
  }

  choose(preset?: MailPreset): void {
    // A list reports its first choice when it appears, which must not clear the servers of an account being edited.
    if (preset === this.preset) return;
    [this.preset, this.imap, this.smtp] = [preset, draftOf(preset?.imap), draftOf(preset?.smtp)];
    [this.usesOauth, this.provider] = [!!preset && !preset.advice, preset?.oauth];
  }

  /** Chooses the provider that the address names, while no server is filled in. */
  recognise(): void {
    const domain = this.typed.address.trim().split('@')[1]?.toLowerCase() ?? '';
    const preset = MAIL_PRESETS.find(({ domains }) => domains.includes(domain));
    if (preset && !this.imap.host && !this.smtp.host) this.choose(preset);
  }

  /** For an account that is given none. */
  get usualName(): string {
    const name = this.preset?.label.toLowerCase() ?? this.typed.address.split('@')[1]?.split('.')[0] ?? '';
    return this.#taken.includes(name) ? this.typed.address.trim() : name;
  }

  get form(): MailForm {
    const { typed, secrets, usesOauth, usesSendgrid } = this;
    const short = this.preset?.shortUsername && !filled(typed.username) ? shortName(typed.address) : undefined;
    const folders = typed.folders.split(/[,，]/).flatMap((name) => filled(name) ?? []);
    const fields: MailFields = {
      name: filled(typed.name) ?? this.usualName,
      address: typed.address,
      displayName: filled(typed.displayName),
      username: filled(typed.username),
      imap: endpointOf({ ...this.imap, username: this.imap.username ?? short }, 'IMAP'),
      smtp: usesSendgrid ? undefined : endpointOf(this.smtp, 'SMTP'),
      usesSendgrid,
      clientId: usesOauth ? typed.clientId.trim() : undefined,
      provider: usesOauth ? this.provider : undefined,
      tenant: usesOauth && this.provider === 'microsoft' ? filled(typed.tenant) : undefined,
      caFile: filled(typed.caFile),
      folders: folders.length ? folders : undefined,
    };
    return {
      replaces: this.#replaces,
      fields,
      // Google shows its app passwords in groups of four.
      password: (this.preset?.oauth === 'google' ? secrets.password.replace(/\s/g, '') : secrets.password) || undefined,
      clientSecret: filled(secrets.clientSecret),
      sendgridKey: filled(secrets.sendgridKey),
    };
  }
}
