// Desktops that lack a part: GNOME shows no tray, and a build from source may find no library for one.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Desktop } from '../support/desktop.ts';
import { expect, refund, test as base } from '../support/mcp.ts';
import { built } from '../support/programs.ts';

class Trayless extends Desktop {
  override spawn(program: string, ...args: string[]) {
    return super.spawn(program === 'trayer' ? 'true' : program, ...args);
  }
}

const test = base.extend<{ desktop: Desktop }>({
  desktop: async ({ salver }, use) => {
    const desktop = new Trayless(salver);
    await desktop.start();
    await use(desktop);
    await salver.run(['stop']);
    await desktop.dispose();
  },
});

for (const lack of ['tray', 'tray library']) {
  test(`with no ${lack} the app serves, notifies, and opens when it is launched again`, async ({
    desktop,
    salver,
    connect,
  }) => {
    if (lack === 'tray library') {
      // The loader gives up on a name at the first file that has it.
      for (const name of ['libayatana-appindicator3', 'libappindicator3'])
        for (const ending of ['.so.1', '.so']) writeFileSync(join(salver.scratch, name + ending), '');
      desktop.env.LD_LIBRARY_PATH = salver.scratch;
    }
    salver.writeSettings('[approvals]\nhold_seconds = 0');
    const app = desktop.spawn(built('salver-desktop'), '--hidden');
    let complaints = '';
    app.stderr.on('data', (text) => (complaints += String(text)));
    await expect(async () => expect((await salver.run(['status'])).code, complaints).toBe(0)).toPass({
      timeout: 20_000,
    });
    expect(salver.address.pid).toBe(app.pid);

    await salver.json('demo');
    await (await connect()).error('create_refund_ticket', refund);
    await expect.poll(() => desktop.notifications).toContain(refund.orderNo);

    expect(await once(desktop.spawn(built('salver-desktop')), 'exit')).toEqual([0, null]);
    await expect.poll(() => desktop.windows('Salver')).toHaveLength(1);
    const quit = once(app, 'exit');
    await salver.json('stop');
    expect(await quit).toEqual([0, null]);
  });
}
