// The page's credential. It lasts as long as this tab and this run of the host.

const KEY = 'salver.token';

class Session {
  token = $state(sessionStorage.getItem(KEY));

  begin(token: string): void {
    sessionStorage.setItem(KEY, token);
    this.token = token;
  }

  /** Takes the token that was refused, because a late refusal must not end a newer session. */
  end(refused: string | null): void {
    if (refused !== this.token) return;
    sessionStorage.removeItem(KEY);
    this.token = null;
  }
}

export const session = new Session();
