// A strict OAuth provider: PKCE, one use for each code, and a new refresh token at each refresh.
import { createHash } from 'node:crypto';
import type { ImapScript } from './imap-script.ts';
import { serveScript } from './service.ts';
import type { Page } from './site.ts';

export class OAuthProvider {
  url = '';
  /** How many tokens it has issued. Only the latest of each kind is good. */
  issued = 0;
  accessIsRevoked = false;
  refreshIsRevoked = false;
  #asked: URLSearchParams | undefined;

  async start(): Promise<this> {
    this.url = await serveScript(({ url = '' }, body) =>
      url === '/token' ? this.#token(new URLSearchParams(body)) : this.#authorize(new URL(url, this.url).searchParams),
    );
    return this;
  }

  get setting(): string {
    return `oauth = { client_id = "my-app", scope = "mail", authorize_url = "${this.url}/authorize", token_url = "${this.url}/token" }`;
  }

  /** Makes `imap` take its tokens, and no password. */
  guard(imap: ImapScript): void {
    imap.answer = async (command, talk) => {
      if (command.startsWith('LOGIN')) return 'NO Basic authentication is disabled.';
      if (command !== 'AUTHENTICATE XOAUTH2') return undefined;
      const isGood = atob(await talk.ask('+ ')) === `user=me\x01auth=Bearer good-${this.issued}\x01\x01`;
      if (isGood && !this.accessIsRevoked) return talk.letIn();
      return (await talk.ask(`+ ${btoa('{"status":"401"}')}`)) === ''
        ? 'NO [AUTHENTICATIONFAILED] Invalid'
        : talk.hangUp();
    };
  }

  #authorize(query: URLSearchParams): Page {
    const wanted = { response_type: 'code', client_id: 'my-app', scope: 'mail', code_challenge_method: 'S256' };
    if (Object.entries(wanted).some(([name, value]) => query.get(name) !== value)) return [400, {}, 'Bad request'];
    [this.#asked, this.refreshIsRevoked] = [query, false];
    return [302, { location: `${query.get('redirect_uri')}?code=the-code&state=${query.get('state')}` }];
  }

  #token(form: URLSearchParams): Page {
    const [asked, verifier] = [this.#asked, form.get('code_verifier') ?? ''];
    this.#asked = undefined;
    const isGood =
      form.get('grant_type') === 'refresh_token'
        ? form.get('refresh_token') === `planted-refresh-${this.issued}` && !this.refreshIsRevoked
        : form.get('code') === 'the-code' &&
          /^[\w.~-]{43,128}$/.test(verifier) &&
          form.get('redirect_uri') === asked?.get('redirect_uri') &&
          createHash('sha256').update(verifier).digest('base64url') === asked.get('code_challenge');
    if (!isGood || form.get('client_id') !== 'my-app') return [400, {}, '{"error":"invalid_grant"}'];
    [this.issued, this.accessIsRevoked] = [this.issued + 1, false];
    const tokens = { access_token: `good-${this.issued}`, refresh_token: `planted-refresh-${this.issued}` };
    return [200, {}, JSON.stringify({ ...tokens, token_type: 'Bearer', expires_in: 3600 })];
  }
}
