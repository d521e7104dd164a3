// Routes are fragments: `#/screen`, `#/screen/item` or `#/screen/item/part`.

class Router {
  #hash = $state(location.hash);
  #parts = $derived(this.#hash.startsWith('#/') ? this.#hash.slice(2).split('/') : []);

  screen = $derived(this.#parts[0] ?? '');
  /** What is chosen on the screen, as it is spelled in the address. */
  item = $derived(this.#parts[1] || undefined);
  part = $derived(this.#parts[2] || undefined);

  constructor() {
    addEventListener('hashchange', () => (this.#hash = location.hash));
  }

  go(path: string): void {
    location.hash = path;
    this.#hash = location.hash;
  }

  /** Leaves no step for Back. */
  replace(path: string): void {
    history.replaceState(null, '', `#${path}`);
    this.#hash = location.hash;
  }
}

export const router = new Router();
