// A desktop of its own for each test: a virtual display with a window manager, a tray and a notification daemon.
import { execFileSync, spawn, type ChildProcessWithoutNullStreams as Child } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { SessionBus } from './keyring.ts';
import { test as base } from './mcp.ts';
import { built } from './programs.ts';
import { expect, type Salver } from './salver.ts';
import { RealWindow } from './webdriver.ts';

const [WIDTH, HEIGHT, TRAY] = [1280, 860, 32];

export class Desktop {
  /** Everything that the notification daemon has shown. */
  notifications = '';
  readonly env: Record<string, string>;
  readonly #bus = new SessionBus();
  readonly #children: Child[] = [];
  #menuOwner = ':0.0';

  constructor(salver: Salver) {
    this.env = { ...salver.env, LANG: 'C.UTF-8', DBUS_SESSION_BUS_ADDRESS: this.#bus.address };
  }

  async start(): Promise<void> {
    await this.#bus.start();
    // Xvfb otherwise resets when the first xdotool leaves, and drops a window manager that is still connecting.
    const flags = `-noreset -displayfd 1 -nolisten tcp -screen 0 ${WIDTH}x${HEIGHT}x24`;
    const display = this.spawn('Xvfb', ...flags.split(' '));
    this.env.DISPLAY = `:${String(await once(display.stdout, 'data')).trim()}`;
    this.spawn('openbox');
    await expect(() => this.run('xdotool', 'get_num_desktops')).toPass();
    this.spawn('trayer', ...`--edge top --align right --widthtype pixel --width ${TRAY} --height ${TRAY}`.split(' '));
    this.spawn('dunst', '-print').stdout.on('data', (text) => (this.notifications += String(text)));
    await expect(() => this.run('dunstctl', 'count')).toPass();
  }

  spawn(program: string, ...args: string[]): Child {
    const child = spawn(program, args, { env: this.env });
    child.stderr.resume();
    this.#children.push(child);
    return child;
  }

  run(program: string, ...args: string[]): string {
    return execFileSync(program, args, { env: this.env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  /** Launches the app under WebDriver. */
  async openApp(): Promise<RealWindow> {
    const probe = createServer().listen(0, '127.0.0.1');
    await once(probe, 'listening');
    const { port } = probe.address() as AddressInfo;
    await once(probe.close(), 'close');
    this.spawn('env', 'TAURI_WEBVIEW_AUTOMATION=true', 'WebKitWebDriver', '--host=127.0.0.1', `--port=${port}`);
    return RealWindow.launch(`http://127.0.0.1:${port}`, built('salver-desktop'));
  }

  /** The ids of the visible windows with this title. */
  windows(title: string): string[] {
    try {
      return this.run('xdotool', 'search', '--onlyvisible', '--name', `^${title}$`).split('\n');
    } catch {
      return [];
    }
  }

  /** A new window is hidden again for a moment, while it is given its frame. */
  async activate(title: string): Promise<void> {
    await expect(() => {
      const found = this.windows(title);
      expect(found).toHaveLength(1);
      this.run('xdotool', 'windowactivate', '--sync', ...found);
    }).toPass({ timeout: 20_000 });
  }

  /** The labels of the tray's menu, as the app offers them on the session bus. */
  trayMenu(): string[] {
    const ask = (...args: string[]) => this.run('dbus-send', '--print-reply', '--reply-timeout=1000', ...args);
    const names = ask('--dest=org.freedesktop.DBus', '/', 'org.freedesktop.DBus.ListNames').match(/:\d+\.\d+/g) ?? [];
    const menu = ['/org/ayatana/NotificationItem/tray_icon_tray_app_salver/Menu', 'com.canonical.dbusmenu.GetLayout'];
    for (const name of [this.#menuOwner, ...names]) {
      try {
        const layout = ask(`--dest=${name}`, ...menu, 'int32:0', 'int32:-1', 'array:string:label');
        this.#menuOwner = name;
        // The first label is the menu's own.
        return [...layout.matchAll(/variant\s+string "(.*)"/g)].map(([, label = '']) => label).slice(1);
      } catch {
        // Not the app's connection.
      }
    }
    return [];
  }

  /** Clicks the tray icon, and walks down its menu with the keyboard. `then` are keys for a submenu. */
  async chooseInTray(label: string | RegExp, ...then: string[]): Promise<void> {
    // The first line is a summary, which cannot be chosen.
    const place = () => this.trayMenu().findIndex((each, index) => index > 0 && each.match(label));
    await expect.poll(place, { message: `${label} in the tray's menu` }).toBeGreaterThan(0);
    this.run('xdotool', 'mousemove', `${WIDTH - TRAY / 2}`, `${TRAY / 2}`, 'click', '1');
    await expect.poll(() => this.windows('salver-desktop')).not.toEqual([]);
    this.screenshot('tray-menu');
    this.run('xdotool', 'key', '--delay', '100', 'Home', ...Array<string>(place() - 1).fill('Down'), 'Return');
    if (then.length) this.run('xdotool', 'sleep', '0.5', 'key', ...then);
  }

  /** Types a path into the system's file dialog. */
  async answerFileDialog(title: string, path: string): Promise<void> {
    await this.activate(title);
    this.run('xdotool', 'sleep', '1', 'key', 'ctrl+l', 'sleep', '0.5');
    this.run('xdotool', 'key', 'ctrl+a', 'type', '--delay', '60', path);
    this.run('xdotool', 'sleep', '0.5', 'key', 'Return');
    await expect.poll(() => this.windows(title)).toEqual([]);
  }

  /** Saved only when SALVER_SCREENSHOTS names a folder. */
  screenshot(name: string): void {
    const folder = process.env.SALVER_SCREENSHOTS;
    if (folder) this.run('sh', '-c', 'sleep 0.7; import -window root "$0"', `${folder}/desktop-${name}.png`);
  }

  async dispose(): Promise<void> {
    for (const child of this.#children.reverse()) if (child.kill()) await once(child, 'exit');
    await this.#bus.dispose();
  }
}

export const test = base.extend<{ desktop: Desktop }>({
  desktop: async ({ salver }, use, info) => {
    const desktop = new Desktop(salver);
    await desktop.start();
    await use(desktop);
    if (info.status !== info.expectedStatus) desktop.screenshot('failure');
    await salver.run(['stop']);
    await desktop.dispose();
  },
});

export { expect };
