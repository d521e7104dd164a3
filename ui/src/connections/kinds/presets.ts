// What the usual providers need, so that nobody has to look it up.
import type { MailEndpoint, OAuthProvider } from '../../api/types.ts';

export interface MailPreset {
  label: string;
  /** Of the addresses that it hands out. */
  domains: string[];
  imap: MailEndpoint;
  smtp: MailEndpoint;
  /** Where its password comes from. None for a provider that takes only OAuth. */
  advice?: string;
  oauth?: OAuthProvider;
  /** Its IMAP server wants only the part before the @. */
  shortUsername?: boolean;
}

const servers = (imap: string, smtp: string, port = 465): Pick<MailPreset, 'imap' | 'smtp'> => ({
  imap: { host: imap, port: 993, security: 'tls' },
  smtp: { host: smtp, port, security: port === 465 ? 'tls' : 'starttls' },
});
const APPLE = 'An app-specific password, from your Apple Account under Sign-In and Security.';
const FASTMAIL = 'An app password, from Fastmail’s settings under Privacy & Security.';
const CODE =
  'Turn IMAP on in the mailbox’s settings, and use the authorisation code (授权码) that it gives you. There, also let mail apps receive all mail, and not only the last 30 days.';

export const MAIL_PRESETS: MailPreset[] = [
  {
    label: 'Gmail',
    domains: ['gmail.com', 'googlemail.com'],
    ...servers('imap.gmail.com', 'smtp.gmail.com'),
    advice:
      'An app password, from your Google Account. It needs 2-Step Verification. Your usual password will not work.',
    oauth: 'google',
  },
  {
    label: 'Outlook',
    domains: ['outlook.com', 'hotmail.com', 'live.com'],
    ...servers('outlook.office365.com', 'smtp.office365.com', 587),
    oauth: 'microsoft',
  },
  {
    label: 'iCloud',
    domains: ['icloud.com', 'me.com', 'mac.com'],
    ...servers('imap.mail.me.com', 'smtp.mail.me.com', 587),
    advice: APPLE,
    shortUsername: true,
  },
  {
    label: 'Fastmail',
    domains: ['fastmail.com'],
    ...servers('imap.fastmail.com', 'smtp.fastmail.com'),
    advice: FASTMAIL,
  },
  {
    label: 'Yahoo',
    domains: ['yahoo.com'],
    ...servers('imap.mail.yahoo.com', 'smtp.mail.yahoo.com'),
    advice:
      'An app password, from Yahoo’s Account Security page. Yahoo shows only the newest 10,000 messages of a folder.',
  },
  { label: '163', domains: ['163.com'], ...servers('imap.163.com', 'smtp.163.com'), advice: CODE },
  { label: 'QQ', domains: ['qq.com', 'foxmail.com'], ...servers('imap.qq.com', 'smtp.qq.com'), advice: CODE },
];

export const OAUTH_ADVICE: Record<OAuthProvider, string> = {
  google:
    'Of a “Desktop app” client that you make in the Google Cloud console. While it is in Testing, a sign-in lasts 7 days.',
  microsoft:
    'Of an app that you register in Microsoft Entra, as a desktop app that returns to http://localhost/oauth/callback. For Outlook.com or Hotmail, sign up for Azure first, and let the app take personal Microsoft accounts.',
};

export const CONTACTS_PRESETS = [
  { label: 'iCloud', url: 'https://contacts.icloud.com', advice: APPLE },
  { label: 'Fastmail', url: 'https://carddav.fastmail.com', advice: FASTMAIL },
  {
    label: 'Nextcloud',
    url: '',
    where: 'The address at which you open Nextcloud, followed by /remote.php/dav',
    advice: 'An app password, from Nextcloud’s personal settings under Security.',
  },
];
