// As much of WebDriver as it takes to use the real window.
import { expect } from './salver.ts';

const ELEMENT = 'element-6066-11e4-a52e-4f735466cecf';

async function command<T>(method: string, url: string, body?: unknown): Promise<T> {
  const response = await fetch(url, { method, body: JSON.stringify(body) });
  const { value } = (await response.json()) as { value: T };
  if (!response.ok) throw new Error(`WebDriver ${method} ${url}: ${JSON.stringify(value)}`);
  return value;
}

export class RealWindow {
  readonly #session: string;

  private constructor(session: string) {
    this.#session = session;
  }

  /** Has the driver at `driver` launch the app. */
  static async launch(driver: string, binary: string): Promise<RealWindow> {
    const capabilities = { alwaysMatch: { 'webkitgtk:browserOptions': { binary, args: [] } } };
    await expect(() => command('GET', `${driver}/status`)).toPass();
    const { sessionId } = await command<{ sessionId: string }>('POST', `${driver}/session`, { capabilities });
    return new RealWindow(`${driver}/session/${sessionId}`);
  }

  /** Empty when nothing matches. */
  text(selector: string): Promise<string> {
    const script = 'return document.querySelector(arguments[0])?.innerText ?? ""';
    return command('POST', `${this.#session}/execute/sync`, { script, args: [selector] });
  }

  /** The widths of the pictures that have loaded. */
  pictureWidths(selector: string): Promise<number[]> {
    const script = 'return [...document.querySelectorAll(arguments[0])].map((img) => img.naturalWidth).filter(Boolean)';
    return command('POST', `${this.#session}/execute/sync`, { script, args: [selector] });
  }

  async expectText(selector: string, text: string | RegExp): Promise<void> {
    await expect.poll(() => this.text(selector), { message: selector }).toMatch(text);
  }

  /** Waits until the element is there and enabled. */
  async click(selector: string): Promise<void> {
    await expect(async () => {
      const element = await this.#find(selector);
      expect(await command('GET', `${element}/enabled`)).toBe(true);
      await command('POST', `${element}/click`, {});
    }).toPass({ timeout: 20_000 });
  }

  async type(selector: string, text: string): Promise<void> {
    await command('POST', `${await this.#find(selector)}/value`, { text });
  }

  /** WebKit shows no file chooser while it is driven. */
  async chooseFile(path: string): Promise<void> {
    await command('POST', `${await this.#find('input[type=file]')}/value`, { text: path });
  }

  /** Takes a CSS selector, or an XPath. */
  async #find(value: string): Promise<string> {
    const using = value.startsWith('//') ? 'xpath' : 'css selector';
    const found = await command<Record<string, string>>('POST', `${this.#session}/element`, { using, value });
    return `${this.#session}/element/${found[ELEMENT]}`;
  }
}
